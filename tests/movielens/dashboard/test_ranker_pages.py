"""The dashboard's Rankers, Survey and "Why this tag?" pages."""

import csv
from io import StringIO

import pytest
from django.utils import timezone

from experiments.models import Exposure
from tagging.common import jobs
from tagging.common.access import MODERATORS, RESEARCHERS
from tagging.models import AuditEntry, JobRun, Tag, TagSearch, Thumb, TrainedModel
from tagging.ranking import RANKERS
from tagging.site.selectors import current_site, live_models
from tagging.tags.services import store_thumb
from tagging.tasks import train_models
from tests.factories import confirmed_user, make_member, make_movie, make_running_experiment
from tests.tagging.training.test_versions import store

pytestmark = pytest.mark.django_db
RANKERS_PAGE, VERSIONS_PAGE = "/dashboard/rankers/", "/dashboard/rankers/all-implicit/"


@pytest.fixture
def staff(client):
    client.force_login(make_member("rae", RESEARCHERS).user)
    return client


def rows(response):
    return list(csv.DictReader(StringIO(response.text.lstrip("\ufeff"))))


def test_only_researchers_see_or_change_anything(client):
    client.force_login(make_member(group=MODERATORS).user)
    for page in ("rankers", "rankers/extended", "survey", "evaluation", "why", "runs/1/progress"):
        assert client.get(f"/dashboard/{page}/").status_code == 403
        assert client.post(f"/dashboard/{page}/", {"act": "train"}).status_code == 403
    assert not JobRun.objects.exists()


def test_staff_train_roll_back_and_choose_the_default_on_the_record(staff):
    store(1)
    assert "Waiting for a worker" in staff.post(RANKERS_PAGE, {"act": "train"}, follow=True).text
    train_models()
    assert "Version 3 is not live. Untrained: " in staff.get(RANKERS_PAGE).text  # after the nightly run too
    store(2)
    live = live_models()["all-implicit"].version
    act = {"ranker": "all-implicit", "version": live, "reason": "it got worse"}
    assert "v1 is live and pinned" in staff.post(VERSIONS_PAGE, act | {"act": "back"}, follow=True).text
    assert "live version changed" in staff.post(VERSIONS_PAGE, act | {"act": "back"}, follow=True).text
    staff.post(VERSIONS_PAGE, {"act": "default", "ranker": "all-implicit"})
    assert current_site().default_ranker == "all-implicit"
    assert [
        (row["Who"], row["Action"].split()[0], row["Reason"])
        for row in rows(staff.get(VERSIONS_PAGE + "?csv=acts"))
    ] == [
        ("rae", "Made", ""),
        ("rae", "Rolled", "it got worse"),
        ("rae", "Asked", ""),
    ]
    first = rows(staff.get(VERSIONS_PAGE + "?csv=versions"))[-1]
    assert (first["version"], first["pinned"], first["tag-length"]) == ("1", "True", "1.0")


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        ({"act": "default", "ranker": "best"}, "no ranker"),
        ({"act": "pin", "ranker": "extended"}, "has no version"),
        ({"act": "unpin", "ranker": "extended"}, "is pinned"),
        ({"act": "dance"}, "Reload"),
    ],
)
def test_a_wrong_act_is_explained_and_changes_nothing(staff, act, cause):
    assert cause in staff.post(RANKERS_PAGE, act, follow=True).text
    assert not AuditEntry.objects.exists()


def test_a_version_of_the_earlier_formula_says_so_and_offers_no_pin(staff):
    store(1)
    old = TrainedModel.objects.get()
    TrainedModel.objects.update(ranker="concise", live=False, payload=old.payload | {"format": 1})
    page = staff.get("/dashboard/rankers/concise/").text
    assert "It can’t go live. It was made for the formula" in page and "Make version 1 live" not in page


def test_a_killed_run_shows_until_the_next_one_succeeds(staff):
    store(1)
    long_ago = timezone.now() - 2 * jobs.PRESUMED_DEAD
    JobRun.objects.create(job="train", state="running", started_at=long_ago, alive_at=long_ago)
    page = staff.get(VERSIONS_PAGE).text
    assert "The last training run was killed" in page and "Version 1 is live" in page
    train_models()
    assert "was killed" not in staff.get(RANKERS_PAGE).text


def test_staff_open_the_survey_invite_and_close_it(staff, mailoutbox, django_capture_on_commit_callbacks):
    confirmed_user("ann", "ann@example.org")
    assert "Invite 1 member" in staff.post("/dashboard/survey/", {"act": "open"}, follow=True).text
    with django_capture_on_commit_callbacks(execute=True):
        staff.post("/dashboard/survey/", {"act": "invite"})
    page = staff.post("/dashboard/survey/", {"act": "close"}, follow=True).text
    assert len(mailoutbox) == 1 and "0.0% of those invited have responded: 0 of 1" in page
    assert not current_site().survey_open and AuditEntry.objects.filter(actor__username="rae").count() == 3


def test_staff_see_each_term_and_every_ranker_for_any_member_and_nothing_is_logged(staff):
    make_running_experiment()
    movie, ann = make_movie(tags={"noir": 3, "=rain $x$": 2, "jazz": 1}), make_member("ann")
    store_thumb(member=ann, movie=movie, tag=Tag.objects.get(key="noir"), value=Thumb.DOWN)
    page = "/dashboard/why/?movie=lantern&member=Ann&ranker=extended"
    terms = rows(staff.get(page + "&csv=contributions"))
    assert [row.pop("Tag") for row in terms] == ["jazz", "'=rain $x$", "noir"]
    constants = [float(row.pop("Score")) - sum(map(float, row.values())) for row in terms]
    assert constants == pytest.approx([constants[0]] * 3) and float(terms[-1]["user-rating"]) == -50
    first = {row["Ranker"]: row["First"] for row in rows(staff.get(page + "&csv=side_by_side"))}
    assert first.keys() == RANKERS.keys() and (first["num-item-apps"], first["num-searches"]) == ("noir", "")
    assert "=rain $x$" in staff.get(page + "&svg=contributions").text
    assert not Exposure.objects.exists() and not TagSearch.objects.exists()


@pytest.mark.parametrize(
    ("query", "says"),
    [
        ("movie=7", "Nobody has tagged"),
        ("movie=zzz", "No movie has"),
        ("movie=7&member=zed", "There is no member"),
    ],
)
def test_a_look_up_that_finds_nothing_says_so(staff, query, says):
    make_movie(id=7)
    assert says in staff.get(f"/dashboard/why/?{query}").text
