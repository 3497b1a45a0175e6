"""The links by which recruiters and classes send people to a panel, and those by which they return."""

import re
from html import unescape
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.test import Client

from experiments import results
from experiments.lifecycle.checklist import launch_checklist
from experiments.lifecycle.waves import start_next_wave
from experiments.models import Judgement, Panel, Participant
from experiments.panel.selectors import id_digest
from tests.experiments.panel.test_researcher import command
from tests.experiments.panels import draft_panel, launched_panel, tagged_movies, take_part
from tests.experiments.recruiters import Prolific, Sona
from tests.movielens.pages.test_panel_pages import LINK, consent_form, finish, new_start

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _movies():
    tagged_movies(2)


def agree(client, link):
    return client.post(link, consent_form(client.get(link)), follow=True)


def ids():
    return list(Participant.objects.order_by("pk").values_list("recruiter_id", flat=True))


def return_link(page):
    return unescape(re.search(r'href="([^"]+)"[^>]*>Return and complete', page.text)[1])


def test_a_link_whose_id_is_not_filled_in_is_called_incomplete():
    launched_panel()
    stand_ins = (
        "undefined NULL None NaN N/A %23N/A - XXXX PROLIFIC_PID {{%PROLIFIC_PID%}} %SURVEY_CODE% "
        "${e://Field/pid} [THEIR-ID] THEIR-ID [object+Object] $pid *|EMAIL|* __PID__ <id> ab01%3FSTUDY_ID=b1"
    )
    queries = [f"pid={value}" for value in ["", "a" * 101, *stand_ins.split()]]
    for query in [*queries, "STUDY_ID=b1", "respondent=7", "pid=class&PROLIFIC_PID=ab01"]:
        for send in (Client().get, Client().post):
            assert "link is not complete" in send(f"{LINK}?{query}").text, query
    assert ids() == []


@pytest.mark.parametrize(
    ("query", "listed"),
    [
        ("PROLIFIC_PID=ab01?PROLIFIC_PID=ab01&STUDY_ID=b1", "ab01"),
        ("STUDY_ID=b1&amp;PROLIFIC_PID=ab01", "ab01"),
        ("PROLIFIC_PID={{%PROLIFIC_PID%}}&PROLIFIC_PID=ab01", "ab01"),
        ("participantId=-aB_9&utm_source=mail", "-aB_9"),
        ("id=50001", "50001"),
        ("pid=kim+two@example.org", "kim+two@example.org"),
        ("pid=Zo%C3%AB+Quux", "Zoë Quux"),
        ("fbclid=IwAR0&utm_medium=social", "guest-"),
        ("authuser=0", "guest-"),
    ],
)
def test_the_id_is_read_from_a_link_as_tools_leave_it(client, query, listed):
    launched_panel()
    agree(client, f"{LINK}?{query}")
    assert [re.sub(r"(?<=^guest-).*", "", each) for each in ids()] == [listed]


@pytest.mark.parametrize("erased", [False, True])
def test_an_id_in_another_case_is_one_person_in_this_wave_and_the_next(erased):
    panel = launched_panel()
    for first, again in (("CD77", "cd77"), ("ÉmiLie", "émilie")):
        take_part(panel, first, movies=1)
        client = Client()
        assert "Thank you" in finish(client, client.get(LINK, {"pid": again}, follow=True)).text
    assert ids() == ["CD77", "ÉmiLie"]
    panel.refresh_from_db()
    if erased:
        results.erase_ids(panel=panel.panel)
    link = start_next_wave(experiment=panel).panel.join_url
    assert all("already taken part" in Client().get(link, {"pid": pid}).text for pid in ("Cd77", "ÉMILIE"))


def test_ids_that_a_release_stored_in_two_cases_or_erased_still_work(client):
    panel = launched_panel(participants=3)
    upper, lower = take_part(panel, "Maria", movies=1), take_part(panel, "other", movies=1)
    Participant.objects.filter(pk=lower.pk).update(recruiter_id="maria")
    opened = [client.get(LINK, {"pid": pid}, follow=True).context["participant"] for pid in ids()]
    assert opened == [upper, lower]
    Panel.objects.update(erased_ids=[id_digest(panel.panel, "Ann")])
    assert "already taken part" in client.get(f"{LINK}?pid=ann").text


def test_the_upgrade_keeps_a_class_open_to_guests_though_a_release_gave_every_panel_a_code():
    sent_back = {"return_url": "https://example.org/done", "guests": None}
    launched_panel("running", **sent_back), draft_panel("recruited", **sent_back)
    draft_panel("class", guests=None, completion_code="MADEUP")
    import_module("experiments.migrations.0010_instructed_checks").update_panels(apps, None)
    admits = {panel.experiment.slug: panel.admits_guests for panel in Panel.objects.all()}
    assert admits == {"running": True, "recruited": False, "class": True}


def test_the_plain_link_says_whose_task_the_browser_holds_and_offers_a_new_start(client):
    launched_panel(participants=3)
    task = agree(client, f"{LINK}?pid=maria").request["PATH_INFO"]
    page = client.get(LINK)
    assert "maria</strong>, who began" in page.text and task in page.text
    guest = finish(client, agree(client, new_start(page))).context["participant"]
    page = client.get(LINK)
    assert guest.is_guest and "has finished" in page.text and guest.recruiter_id not in page.text


def test_an_id_alone_resumes_a_task_but_can_not_erase_its_answers(client):
    launched_panel()
    own = agree(client, f"{LINK}?pid=ann").request["PATH_INFO"]
    other = Client()
    end = finish(other, first := other.post(f"{LINK}?pid=ann", follow=True))
    resumed = end.request["PATH_INFO"]
    refusal = other.post(f"{resumed}withdraw/", follow=True)
    assert "DONE42" in end.text and "ask the researcher" in refusal.text and Judgement.objects.count() == 10
    key = Participant.objects.get().key
    assert not any(key in text for text in (first.text, end.text, refusal.text, str(other.cookies)))
    assert other.get(resumed[:-2] + "x/").status_code == 404
    assert client.get(f"{LINK}?pid=ANN").url == own
    assert "have been removed" in client.post(f"{own}withdraw/", follow=True).text


def test_a_browser_that_blocks_cookies_can_take_part_and_withdraw():
    class NoCookies(Client):
        def request(self, **request):
            self.cookies.clear()
            return super().request(**request)

    launched_panel()
    client = NoCookies(enforce_csrf_checks=True)
    end = finish(client, agree(client, LINK))
    assert "DONE42" in end.text
    assert "have been removed" in client.post(end.request["PATH_INFO"] + "withdraw/", follow=True).text


@pytest.mark.parametrize(
    ("choices", "admitted"),
    [
        ({"completion_code": "", "guests": None}, True),
        ({"completion_code": "", "guests": False}, False),
        ({"completion_code": "C1ABCDEF", "guests": None}, False),
        ({"completion_code": "C1ABCDEF", "guests": True}, True),
        ({"return_url": "https://example.org/done"}, False),
        ({"return_url": "https://example.org/done", "guests": True}, True),
    ],
)
def test_a_recruited_panel_needs_an_id(client, choices, admitted):
    launched_panel(**choices)
    assert ("link is not complete" not in client.post(LINK, follow=True).text) == admitted == bool(ids())


def test_prolific_replaces_someone_who_returned_their_place_and_accepts_both_ways_back():
    prolific = Prolific(places=2)
    design = ["--design=panel", "--participants=2", "--movies=2", f"--return-url={prolific.completion_url}"]
    command("create", "panel", *design), command("launch", "panel")
    study_url = f"{LINK}?{prolific.PARAMETERS}"
    (leaver, first), (stayer, second) = prolific.send(study_url), prolific.send(study_url)
    agree(Client(), first), agree(Client(), second)
    prolific.states[leaver] = "RETURNED"
    replacement, third = prolific.send(study_url)
    end = finish(client := Client(), agree(client, third))
    assert prolific.accepts(replacement, return_link(end))
    end = finish(client := Client(), client.get(second, follow=True))
    assert prolific.accepts(stayer, re.search(r'id="code"[^>]*>(\w+)', end.text)[1])
    assert ids() == [leaver, stayer, replacement] and command("report", "panel")["raters"] == 2


@pytest.mark.parametrize("place_of_id", ["XXXX", "{pid}"])
def test_sona_credits_two_students_at_one_computer_and_a_next_wave_needs_its_own_link(client, place_of_id):
    sona, next_study = Sona(), Sona(study=456)
    panel = launched_panel(completion_code="", return_url=sona.completion_url.replace("XXXX", place_of_id))
    for _ in range(2):
        end = finish(client, agree(client, sona.send(f"{LINK}?sona_id=%SURVEY_CODE%")[1]))
        assert sona.accepts(return_link(end)) and "completion code" not in end.text
    assert ids() == sorted(sona.credited) == ["50001", "50002"]

    with pytest.raises(CommandError, match="return link of the recruiter’s new study"):
        command("next-wave", panel.slug)
    command("next-wave", panel.slug, "--return-url", next_study.completion_url)
    next_study.codes = sona.codes
    _, link = next_study.send("/join/panel-wave-2/?sona_id=%SURVEY_CODE%")
    back = return_link(finish(client, agree(client, link)))
    assert next_study.accepts(back) and not sona.accepts(back)


def test_a_drafted_wave_drops_the_old_return_link_and_says_so():
    panel = launched_panel(completion_code="", return_url=Prolific().completion_url)
    take_part(panel, "ann"), take_part(panel, "bo")
    panel.refresh_from_db()
    wave = start_next_wave(experiment=panel, launch=False)
    assert wave.panel.code != panel.panel.code and not (wave.panel.return_url or wave.panel.admits_guests)
    assert "Return link" in [check.name for check in launch_checklist(wave)]


def test_the_wave_after_a_recruiters_code_needs_a_new_code_and_an_id(capsys):
    panel = launched_panel(completion_code="C1ABCDEF", guests=None)
    take_part(panel, "ann"), take_part(panel, "bo")
    with pytest.raises(CommandError, match="code or return link of the recruiter’s new study"):
        command("next-wave", panel.slug)
    call_command("experiment", "next-wave", panel.slug, "--completion-code", "C2ABCDEF")
    wave = Panel.objects.get(previous_wave=panel.panel)
    assert (wave.code, wave.admits_guests) == ("C2ABCDEF", False)
    assert "needs each person's id" in capsys.readouterr().err


def test_an_id_is_quoted_in_the_return_link():
    panel = launched_panel(return_url="https://example.org/{pid}/?who={pid}")
    quoted = "a%2Bb%5C1%40c.org"
    assert take_part(panel, r"a+b\1@c.org").return_url == f"https://example.org/{quoted}/?who={quoted}"
