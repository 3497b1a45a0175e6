"""A page left open saves only what its user changed, and a form that arrives twice does no harm."""

import pytest
from django.contrib.auth.models import Group, Permission, User
from rest_framework.authtoken.models import Token

from experiments.lifecycle.services import draft_experiment
from experiments.models import Experiment
from tagging.models import AuditEntry, Genre, ModerationAct, Movie, SurveyRating, Synopsis, Tag
from tagging.moderation.services import report_tag
from tests.experiments import panels
from tests.factories import PAPER_ARMS, make_member, make_movie
from tests.forms import form_with
from tests.movielens.pages.test_survey_pages import answer, open_survey

pytestmark = pytest.mark.django_db
DRAFT = {"name": "Spring", "planned_raters": 600, "ranker_0": "random", "ranker_1": "extended"}


class Tab:
    def __init__(self, browser, address):
        self.browser, self.address = browser, address
        self.fields = form_with("seen", browser.get(address))

    def save(self, untick=None, **typed):
        """True if it was saved. Otherwise the tab shows the page that came back."""
        fields = {name: value for name, value in (self.fields | typed).items() if name != untick}
        self.page = self.browser.post(self.address, fields)
        if self.page.status_code == 200:
            self.fields = form_with("seen", self.page)
        return self.page.status_code == 302


@pytest.fixture
def survey_tabs(client, member):
    open_survey(1)
    page = client.get("/survey/")
    fields = form_with("seen", page)
    return f"/survey/{page.context['movie'].pk}/", fields, [name for name in fields if "tag-" in name]


def stars():
    return sorted(SurveyRating.objects.values_list("stars", flat=True))


@pytest.mark.parametrize("act", ["pause", "next"])
def test_an_older_survey_tab_keeps_newer_ratings(client, survey_tabs, act):
    address, older, (one, two, three, _) = survey_tabs
    client.post(address, older | {one: 1, two: 2, "act": "pause"})
    client.post(address, older | {"act": act})
    assert stars() == [1, 2]
    client.post(address, older | {three: 3, "act": act})
    assert stars() == [1, 2, 3]


def test_a_survey_page_takes_back_a_rating_that_it_showed(client, survey_tabs):
    address, fields, (one, two, *_) = survey_tabs
    client.post(address, fields | {one: 1, two: 2, "act": "pause"})
    client.post(address, form_with("seen", client.get("/survey/")) | {one: "", "act": "pause"})
    assert stars() == [2]


def test_skipping_drops_only_ratings_that_the_page_showed(client, survey_tabs):
    address, older, (one, *_) = survey_tabs
    client.post(address, older | {one: 4, "act": "pause"})
    refused = client.post(address, {"seen": older["seen"], "act": "skip"}, follow=True)
    assert "rated this movie on another page" in refused.text and stars() == [4]
    client.post(address, {"seen": form_with("seen", refused)["seen"], "act": "skip"})
    assert stars() == []


@pytest.fixture
def edit_panel(owner):
    panels.tagged_movies()
    owner.post(
        address := "/dashboard/new-experiment/?design=panel",
        form_with("name", owner.get(address)) | {"name": "Spring", "movies": 3},
    )
    return lambda: Tab(owner, "/dashboard/experiments/spring/edit/")


def test_an_older_page_of_a_draft_keeps_a_newer_consent_text_link_date_and_arm(edit_panel):
    older = edit_panel()
    newer = {"information": "Ours.\r\nAll ours.", "return_url": "https://example.org/done"}
    assert edit_panel().save(**newer, ranker_0="random", ends_at="2030-01-01T10:00")
    assert older.save(name="Summer")
    study = Experiment.objects.get()
    assert (study.name, study.information, study.ends_at.year) == ("Summer", "Ours.\nAll ours.", 2030)
    assert (study.panel.return_url, study.arms.first().ranker) == (newer["return_url"], "random")


def test_a_field_that_two_people_changed_is_replaced_only_by_saving_again(edit_panel):
    older = edit_panel()
    assert edit_panel().save(information="Theirs.", contact="Ada")
    assert not older.save(information="Mine.")
    assert "someone has changed “What people read before they consent”" in older.page.text
    assert Experiment.objects.get().information == "Theirs."
    assert older.save()
    assert Experiment.objects.values_list("information", "contact").get() == ("Mine.", "Ada")


def test_the_same_edit_can_be_sent_twice(edit_panel):
    tab = edit_panel()
    assert tab.save(name="Summer") and tab.save(name="Summer")


def test_an_older_page_keeps_a_box_that_was_since_ticked_or_unticked(owner):
    address = draft_experiment(slug="s", name="S", rankers=PAPER_ARMS).get_absolute_url() + "edit/"
    unticked = Tab(owner, address)
    assert Tab(owner, address).save(opt_in="on") and unticked.save(name="T")
    assert Experiment.objects.get().opt_in
    ticked = Tab(owner, address)
    assert Tab(owner, address).save(untick="opt_in") and ticked.save(name="U")
    assert not Experiment.objects.get().opt_in


@pytest.mark.parametrize("had_a_synopsis", [True, False])
def test_an_older_page_of_a_movie_keeps_a_newer_synopsis_id_and_genre(owner, had_a_synopsis):
    movie = make_movie()
    if had_a_synopsis:
        Synopsis.objects.create(movie=movie, text="Old.\n\nWords.")
    older, newer = (Tab(owner, f"/admin/tagging/movie/{movie.pk}/change/") for _ in range(2))
    genre = Genre.objects.create(name="Western")
    assert newer.save(imdb_id=7, genres=[genre.pk], **{"synopsis-0-text": "New words."})
    assert older.save(listed_title="Lamp (2001)")
    movie = Movie.objects.get()
    assert (movie.title, movie.imdb_id, movie.synopsis.text) == ("Lamp", 7, "New words.")
    assert movie.genre_names == ["Western"]


def test_an_older_page_of_a_synopsis_keeps_a_newer_text(owner):
    synopsis = Synopsis.objects.create(movie=make_movie(), text="Old.")
    older, newer = (Tab(owner, f"/admin/tagging/synopsis/{synopsis.pk}/change/") for _ in range(2))
    assert newer.save(text="New.") and older.save(licence="CC0")
    assert Synopsis.objects.values_list("text", "licence").get() == ("New.", "CC0")


def test_an_older_page_of_a_group_does_not_give_back_a_permission(owner):
    group = Group.objects.create(name="Editors")
    group.permissions.add(Permission.objects.get(codename="change_site"))
    older, newer = (Tab(owner, f"/admin/auth/group/{group.pk}/change/") for _ in range(2))
    assert newer.save(permissions=[]) and older.save(name="Writers")
    assert not Group.objects.get(name="Writers").permissions.exists()


def test_an_older_page_of_a_login_keeps_a_newer_name(owner):
    member = make_member("dave")
    older, newer = (Tab(owner, f"/admin/auth/user/{member.user_id}/change/") for _ in range(2))
    assert newer.save(username="david") and older.save(last_name="Lister")
    assert User.objects.get(member=member, last_name="Lister").username == "david"


def test_an_older_settings_page_does_not_replace_a_newer_token(client, member):
    client.post("/me/token/", {"token": "make"})
    key = Token.objects.get().key
    assert "You have a token already" in client.post("/me/token/", {"token": "make"}, follow=True).text
    assert Token.objects.get().key == key
    client.post("/me/token/", {"token": "replace"})
    assert Token.objects.get().key != key


def test_a_draft_that_is_sent_and_launched_twice_is_saved_and_launched_once(owner):
    for address, fields in [("new-experiment", DRAFT), ("experiments/spring/manage/launch", {})]:
        for _ in range(2):
            owner.post(f"/dashboard/{address}/", fields)
    assert Experiment.objects.get().launched_at and AuditEntry.objects.count() == 2


def test_reports_are_dismissed_once(owner):
    movie, tag = make_movie(tags={"noir": 1}), Tag.objects.get()
    report_tag(member=make_member(), movie=movie, tag=tag, reason="spam")
    for _ in range(2):
        owner.post(f"/moderation/tags/{tag.pk}/act/", {"kind": "dismiss", "movie": movie.pk})
    assert ModerationAct.objects.count() == 1


def test_the_surveys_last_movie_ends_in_thanks_however_often_it_is_sent(client, member):
    open_survey(6)
    page = client.get("/survey/")
    for _ in range(4):
        page = answer(client, page)
    assert all("completes the survey" in answer(client, page).text for _ in range(2))
