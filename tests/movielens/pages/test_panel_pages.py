"""A participant's pages, as plain forms."""

import re
from html import unescape

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.test import Client

from experiments.lifecycle import services as lifecycle
from experiments.lifecycle.waves import start_next_wave
from experiments.models import Consent, Judgement, Participant
from tests.experiments.panels import ARMS, draft_panel, launched_panel, tagged_movies, take_part
from tests.sites import every_row

pytestmark = pytest.mark.django_db
LINK = "/join/panel/"


@pytest.fixture
def panel():
    tagged_movies()
    return launched_panel(checks=1, return_url="https://recruiter.example.org/done?cc=DONE42", guests=True)


def send(client, page, **fields):
    return client.post(page.request["PATH_INFO"], {"task": page.context["task"].pk, **fields}, follow=True)


def all_down(page):
    return {f"tag-{each.place}": each.expected or "down" for each, _ in page.context["questions"]}


def finish(client, page):
    while "task" in page.context:
        page = send(client, page, **(all_down(page) if "questions" in page.context else {"knows": "yes"}))
    return page


@pytest.mark.slow
def test_nothing_is_stored_before_consent_and_no_account_after_it(client, panel):
    before = every_row()
    page = client.get(f"{LINK}?PROLIFIC_PID=abc123&STUDY_ID=1&SESSION_ID=2")
    assert "It takes about 3 minutes" in page.text and "lab@example.org" in page.text
    assert "Nothing about you" in client.get(f"{LINK}declined/").text and every_row() == before
    client.post(f"{LINK}?PROLIFIC_PID=abc123&STUDY_ID=1")
    assert (Participant.objects.get().recruiter_id, Consent.objects.get().version) == (
        "abc123",
        panel.consent_version,
    )
    assert not User.objects.exists() and not Session.objects.exists()
    assert client.get("/me/").url.startswith("/accounts/login/")


@pytest.mark.slow
def test_the_code_and_debrief_come_only_at_the_end_and_again_on_any_device(client, panel):
    page, seen = client.post(f"{LINK}?pid=ann", follow=True), ""
    assert "shared by both" not in page.text
    while "task" in page.context:
        seen += page.text
        page = send(client, page, **(all_down(page) if "questions" in page.context else {"knows": "yes"}))
    assert not any(secret in seen for secret in ("DONE42", "Most sites show", *ARMS, 'href="/movies'))
    for end in (page, Client().get(f"{LINK}?pid=ann", follow=True)):
        assert all(text in end.text for text in ("DONE42", "Most sites show", "recruiter.example.org/done"))


@pytest.mark.slow
def test_no_markup_tells_the_arms_tags_or_an_attention_check_apart(client, panel):
    page = client.post(LINK, follow=True)
    page = send(client, page, knows="yes")
    page = send(client, send(client, page, **all_down(page)), knows="yes")
    rows = re.findall(r'<div class="question".*?</div>\s*</div>', page.text, re.DOTALL)
    assert (
        len(rows) == 7 and len({re.sub(r'<bdi translate="no">.*</bdi>|-\d+', "", row) for row in rows}) == 1
    )


@pytest.mark.slow
def test_a_stale_page_changes_nothing_and_says_so(client, panel):
    movie = client.post(LINK, follow=True)
    tags = send(client, movie, knows="yes")
    assert send(client, movie, knows="no").context["task"] == tags.context["task"]
    send(client, tags, **all_down(tags))
    again = send(client, tags, **dict.fromkeys(all_down(tags), "up"))
    assert "already answered" in again.text and "Movie 2 of 2" in again.text
    assert set(Judgement.objects.values_list("answer", flat=True)) == {"down"}


@pytest.mark.slow
def test_a_missing_answer_keeps_the_others(client, panel):
    tags = send(client, client.post(LINK, follow=True), knows="yes")
    page = send(client, tags, **{"tag-2": "cant-tell", "tag-3": "maybe"})
    assert "answer every tag" in page.text and 'name="tag-2" value="cant-tell" required checked' in page.text


@pytest.mark.slow
def test_a_shared_link_resumes_in_one_browser_and_lets_the_next_person_start(client, panel):
    end = finish(client, client.post(LINK, follow=True))
    guest = Participant.objects.get().recruiter_id
    assert guest in end.text and end.request["PATH_INFO"] in client.get(LINK).text
    assert "DONE42" in Client().get(LINK, {"pid": guest}, follow=True).text
    second = client.post(f"{LINK}?new").url
    assert second in client.get(LINK).text and Participant.objects.count() == 2


def consent_form(page):
    return dict(re.findall(r'<input type="hidden" name="(\w+)" value="(\w+)">', page.text))


@pytest.mark.slow
def test_a_consent_that_is_sent_again_before_its_answer_came_starts_no_second_task(panel):
    take_part(panel)
    form = consent_form(Client().get(LINK))
    first, second = Client().post(LINK, form), Client().post(LINK, form)  # the first cookie never arrived
    assert first.url == second.get("Location") and first.cookies.keys() == second.cookies.keys()
    assert Participant.objects.count() == 2


@pytest.mark.slow
def test_the_next_person_at_a_computer_can_go_back_without_starting_twice(client, panel):
    end = finish(client, client.post(LINK, follow=True))
    [new_start] = re.findall(r'href="([^"]+)">Start as a new participant', end.text)
    task = client.post(new_start, consent_form(client.get(new_start))).url
    assert task != end.request["PATH_INFO"] and task in client.get(new_start).text


def new_start(page):
    return unescape(re.search(r'href="([^"]+)">Start as a new participant', page.text)[1])


@pytest.mark.slow
def test_the_next_person_need_not_finish_a_task_that_was_left_open(client, panel):
    left = client.post(LINK, follow=True)
    assert Participant.objects.get().recruiter_id not in left.text
    assert client.post(new_start(client.get(LINK, follow=True))).url != left.request["PATH_INFO"]
    assert "Movie 1 of 2" in Client().get(left.request["PATH_INFO"]).text


@pytest.mark.slow
def test_a_computer_of_the_first_wave_serves_new_people_in_the_second(client, panel):
    finish(client, client.post(LINK, follow=True))
    assert "new participant" not in finish(client, client.post(f"{LINK}?pid=ann", follow=True)).text
    panel.refresh_from_db()
    link = start_next_wave(experiment=panel, return_url="https://example.org/").panel.join_url
    assert "new participant" not in client.get(f"{link}?pid=ann").text
    first = client.post(new_start(client.get(link)), follow=True)
    second = client.post(new_start(first), follow=True)
    assert first.context["participant"] != second.context["participant"]


@pytest.mark.slow
def test_a_newcomer_is_told_why_they_can_not_join(client):
    tagged_movies()
    panel = draft_panel()
    assert "not open yet" in client.post(LINK).text
    lifecycle.launch(experiment=panel)
    lifecycle.pause(experiment=panel, reason="A break")
    assert "is paused" in client.post(LINK).text
    lifecycle.resume(experiment=panel)
    finish(client, client.post(LINK, follow=True))
    take_part(panel)
    assert "This study is full" in Client().post(LINK).text and Participant.objects.count() == 2
    panel.refresh_from_db()
    wave = start_next_wave(experiment=panel)
    assert "already taken part" in client.post(wave.panel.join_url).text


@pytest.mark.slow
def test_a_participant_withdraws_and_keeps_a_code_that_they_earned(client, panel):
    address = finish(client, client.post(LINK, follow=True)).request["PATH_INFO"]
    assert "You still count as having completed the study" in client.get(f"{address}withdraw/").text
    page = client.post(f"{address}withdraw/", follow=True)
    assert "have been removed" in page.text and "DONE42" in page.text
    assert not panel.credited_thumbs.exists()


@pytest.mark.slow
def test_a_researcher_walks_through_a_draft_and_nobody_else_can(admin_client):
    tagged_movies()
    draft_panel()
    address = "/dashboard/experiments/panel/walk-through/"
    assert Client().post(address).url.startswith("/accounts/login/")
    assert "This is a walk-through" in admin_client.get(address).text
    assert "DONE42" in finish(admin_client, admin_client.post(address, follow=True)).text
    assert not Consent.objects.exists()


@pytest.mark.slow
def test_an_error_page_leads_back_to_the_study_and_not_into_the_site(client, panel):
    task = client.post(LINK).url
    cut_short = task[:-5] + "/"
    pages = client.post(cut_short), client.get(cut_short)
    assert [page.status_code for page in pages] == [404, 404]
    assert [re.findall(r'<a [^>]*href="(/[^"]*)"', page.text) for page in pages] == [[cut_short], []]
    assert "Browse movies" in client.get("/nowhere/").text
