import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from experiments.export.files import export_study
from experiments.lifecycle import exclusions
from experiments.lifecycle import services as lifecycle
from experiments.models import Consent, Decline, Experiment, Exposure
from experiments.panel import texts
from movielens.accounts.services import delete_account
from tagging.errors import RefusedError
from tagging.models import Tag
from tagging.site.members import set_opted_out
from tests.experiments.studies import counts, report_of, tags_shown
from tests.factories import make_member, make_movie

pytestmark = pytest.mark.django_db

INVITATION = "Would you help a study"


def launch(slug="secret-name", **design):
    # Both arms put the long tag first, and the site's default ranker the much-applied one.
    design = {"name": slug, "rankers": ["tag-length"] * 2, "opt_in": True} | design
    experiment = lifecycle.draft_experiment(slug=slug, **design)
    lifecycle.launch(experiment=experiment)
    return experiment


@pytest.fixture
def movie():
    return make_movie(id=1, tags={"noir": 9, "a much longer tag": 1})


@pytest.fixture
def study(movie):
    return launch(contact="lab@example.org")


@pytest.fixture
def answer(client, member, study):
    def answer(word, **fields):
        form = {"answer": word, "study": study.pk, "member": member.pk} | fields
        return client.post("/study/", form, follow=True)

    return answer


def browse_and_thumb(client, value="up"):
    """Gives the first tag, which is the same on the page and in the API."""
    page, first = client.get("/movies/1/"), client.get("/api/v1/movies/1/").json()["tags"][0]["name"]
    assert page.context["shown"].tags[0].name == first
    client.get("/movies/")
    client.get("/api/v1/movies/")
    noir, other = Tag.objects.order_by("pk")
    client.post("/movies/1/tags/", {"act": f"{value}:{noir.pk}"})
    client.put(f"/api/v1/movies/1/tags/{other.pk}/thumb/", {"value": value}, "application/json")
    return first


def test_a_member_is_in_the_study_only_from_consent_to_withdrawal(client, member, study, answer):
    assert browse_and_thumb(client, "down") == "noir"
    assert (Exposure.objects.count(), counts(report_of(study))) == (0, (0, 0))

    answer("consent")
    assert browse_and_thumb(client) == "a much longer tag"
    assert counts(report_of(study)) == (2, 2)

    assert "You have withdrawn" in answer("withdraw").text
    assert browse_and_thumb(client, "down") == "noir"
    report = report_of(study)
    assert (counts(report), tags_shown(report), report["opt_in"]["consented"]) == ((0, 0), 0, 0)
    assert member.thumbs.count() == 2
    assert INVITATION not in client.get("/").text

    answer("consent")
    browse_and_thumb(client)
    assert counts(report_of(study)) == (2, 2)


def test_consent_is_recorded_once_with_its_version_and_time_and_can_be_downloaded(
    client, study, answer, time_machine
):
    time_machine.move_to(given_at := study.starts_at + study.starts_at.resolution, tick=False)
    answer("consent")
    time_machine.shift(60)
    answer("consent")
    assert Consent.objects.values_list("version", "given_at").get() == (study.consent_version, given_at)
    assert f"study consent,,,,{study.consent_version}," in client.get("/me/data.csv").text
    assert [row["kind"] for row in client.get("/api/v1/me/data/").json()] == ["study consent"]


@pytest.mark.parametrize("word", ["consent", "decline"])
def test_the_invitation_stays_until_either_answer_and_leads_back(client, member, answer, word):
    assert all(INVITATION in client.get(page).text for page in ("/", "/movies/", "/movies/1/"))
    assert answer(word, next="/movies/1/").redirect_chain == [("/movies/1/", 302)]
    elsewhere = Client()
    elsewhere.force_login(member.user)
    assert INVITATION not in elsewhere.get("/").text
    assert 'href="/study/"' in elsewhere.get("/me/settings/").text


def test_those_who_cannot_take_part_are_not_invited_and_cannot_consent(client, member, study, answer):
    assert INVITATION not in Client().get("/").text
    lifecycle.pause(experiment=study, reason="A fault")
    assert INVITATION not in client.get("/").text
    lifecycle.resume(experiment=study)
    set_opted_out(member=member, opted_out=True)
    for person in (member, make_member(group="Researchers")):
        client.force_login(person.user)
        assert INVITATION not in client.get("/").text
        assert "can’t take part" in answer("consent", member=person.pk).text
    assert not Consent.objects.exists()


def test_a_study_that_does_not_ask_invites_nobody_and_counts_everyone(client, member, movie):
    study = launch(opt_in=False)
    assert INVITATION not in client.get("/").text
    assert "No study is asking" in client.get("/study/").text
    assert browse_and_thumb(client) == "a much longer tag"
    assert "opt_in" not in report_of(study)


def test_the_page_shows_the_text_as_text_and_does_not_name_the_study(client, member, movie):
    launch(information="<script>x</script>", contact="lab@example.org")
    page = client.get("/study/").text
    assert "&lt;script&gt;x" in page and "mailto:lab@example.org" in page
    assert "secret-name" not in page and "tag-length" not in page


def test_a_page_left_open_answers_for_no_other_study_or_member(study, answer, member):
    assert "another member" in answer("consent", member=member.pk + 1).text
    assert "Nothing was recorded" in answer("maybe").text
    assert answer("consent", next="//example.org/").redirect_chain == [("/", 302)]
    assert "already agreed" in answer("decline").text
    lifecycle.stop(experiment=study, reason="Enough")
    later = launch("later")
    assert "has ended, so nothing was recorded" in answer("consent").text
    assert "can no longer be taken out" in answer("withdraw").text
    assert (later.consents.count(), report_of(study)["opt_in"]["consented"]) == (0, 1)


def test_going_in_and_out_is_limited_but_never_the_way_out(answer, set_limit):
    set_limit("consents", 1)
    answer("consent")
    assert "You have withdrawn" in answer("withdraw").text
    assert "TAGLENS_CONSENTS_PER_HOUR" in answer("consent").text
    assert not Consent.objects.filter(withdrawn_at=None).exists()


@pytest.mark.parametrize(("remove", "thumbs"), [(False, 2), (True, 0)])
def test_deleting_an_account_keeps_the_consent_without_a_name(client, member, study, answer, remove, thumbs):
    answer("decline")
    answer("consent")
    browse_and_thumb(client)
    delete_account(user=member.user, remove_contributions=remove)
    assert (Consent.objects.get().member.user, Decline.objects.count()) == (None, 0)
    assert report_of(study)["thumbs"] == thumbs


def test_excluding_a_member_who_has_not_consented_is_refused(member, study):
    with pytest.raises(RefusedError, match="takes no part"):
        exclusions.exclude_member(experiment=study, member=member, reason="Spam")


@pytest.mark.parametrize("word", [None, "consent", "decline"])
def test_a_pages_query_count_is_the_same_for_one_movie_as_for_twenty(client, answer, word):
    for number in range(20):
        make_movie("Many", tags={f"tag {number}": 1})
    if word:
        answer(word)
    found = {}
    for title in ("lantern", "lantern", "many"):
        with CaptureQueriesContext(connection) as queries:
            movies = len(client.get("/movies/", {"q": title}).context["lists"])
        found[movies] = len(queries)
    assert found[1] == found[20]


def test_the_report_and_export_say_how_many_consented(study, answer, tmp_path):
    answer("consent")
    lifecycle.stop(experiment=study, reason="Enough")
    export_study(experiment=study, folder=tmp_path)
    opt_in = json.loads((tmp_path / "report.json").read_text())["opt_in"]
    assert opt_in == {"consented": 1, "consent_version": study.consent_version}
    assert "opt-in: 1 member consented" in (tmp_path / "report.html").read_text()
    assert "opt-in: 1 signed-in member consented" in (tmp_path / "methods.md").read_text()


def test_a_researcher_drafts_it_by_command_or_form_with_a_model_text(client, movie, tmp_path):
    call_command("experiment", "create", "a", "--opt-in", stdout=StringIO())
    assert Experiment.objects.get().information == texts.BROWSING_INFORMATION
    (tmp_path / "text").write_text("Ours")
    with pytest.raises(CommandError, match="Add --opt-in"):
        call_command("experiment", "create", "b", "--information", str(tmp_path / "text"))

    client.force_login(make_member(group="Researchers").user)
    assert "use the site as you normally would" in client.get(reverse("dashboard:new")).text
    form = {"name": "c", "ranker_0": "tag-length", "ranker_1": "tag-length", "planned_raters": 9}
    draft = client.post(reverse("dashboard:new"), form | {"opt_in": "on", "information": "Our words"})
    assert "names nobody to ask" in client.get(draft.url).text
    assert "Our words" in client.get(f"{draft.url}launch/").text
