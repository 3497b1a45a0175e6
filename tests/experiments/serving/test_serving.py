"""What is logged, and which thumbs are credited to an arm."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from experiments.models import CreditedThumb, Exposure, Pause
from experiments.serving import services as serving
from experiments.serving.services import set_thumb, show_tags
from experiments.studies.live import live_study
from tagging import clock
from tagging.models import Tag, Thumb
from tagging.serving.tag_lists import rank_tags
from tagging.site.members import set_opted_out
from tagging.tags.services import apply_tag
from tagging.training.services import rescale_starters
from tests.factories import make_member, make_movie, make_running_experiment

pytestmark = pytest.mark.django_db
TAGS = {"first": 4, "second": 3, "third": 2, "fourth": 1}


class Visit:
    def __init__(self, member=None):
        self.member, self.movie = member or make_member(), make_movie(tags=TAGS)

    def look(self, page=Exposure.Page.SEARCH):
        self.movie.refresh_from_db()
        return [tag.name for tag in show_tags(movies=[self.movie], viewer=self.member, page=page)[0].tags]

    def thumb(self, name, value):
        set_thumb(member=self.member, movie=self.movie, tag=Tag.objects.get(key=name), value=value)


def credited():
    return list(CreditedThumb.objects.order_by("pk").values_list("tag__key", "value"))


@pytest.fixture
def study():
    return make_running_experiment(["num-item-apps", "tag-share"])


@pytest.mark.slow
def test_each_list_is_ranked_by_its_arm_and_logged_with_its_model():
    study = make_running_experiment()
    member, movies = (
        make_member(),
        [make_movie(tags={"aa": 2, "a much longer tag": 1, "middling": 1, "b": 1}) for _ in range(20)],
    )
    rescale_starters()
    for page in (Exposure.Page.SEARCH, Exposure.Page.MOVIE):
        for shown in show_tags(movies=movies, viewer=member, page=page):
            logged = Exposure.objects.get(movie=shown.movie, page=page)
            rankers = {shown.movie.pk: logged.arm.ranker}
            (expected,) = rank_tags(
                movies=[shown.movie], viewer=member, limit=len(shown.tags), rankers=rankers
            )
            assert logged.tag_ids == [tag.id for tag in shown.tags] == [tag.id for tag in expected.tags]
            assert len(logged.tag_ids) == (3 if page == Exposure.Page.SEARCH else 4)
            assert logged.arm == live_study().arm_of(member.pk, shown.movie.pk)
            assert (logged.model and logged.model.ranker) == (
                logged.arm.ranker if logged.arm.position else None
            )
    assert Exposure.objects.values("arm").distinct().count() == study.arms.count()


def test_a_thumb_is_credited_to_the_exposure_that_showed_its_tag(study):
    visit = Visit()
    visit.look()
    apply_tag(member=make_member(), movie=visit.movie, name="first")
    visit.look(Exposure.Page.MOVIE)
    visit.look()
    visit.thumb("fourth", Thumb.DOWN)
    outcome = CreditedThumb.objects.get()
    assert (outcome.page, outcome.position, outcome.value) == ("movie", 4, Thumb.DOWN)
    assert outcome.density == sum(TAGS.values())
    assert outcome.arm == live_study().arm_of(visit.member.pk, visit.movie.pk)


def test_a_tag_that_no_exposure_showed_feeds_the_features_but_not_the_study(study):
    visit = Visit()
    visit.look()
    visit.thumb("fourth", Thumb.UP)
    assert credited() == []
    assert Tag.objects.get(key="fourth").ups == 1


def test_changing_and_taking_back_are_logged_in_order(study):
    visit = Visit()
    visit.look()
    for value in (Thumb.UP, Thumb.DOWN, Thumb.NONE, Thumb.NONE):
        visit.thumb("first", value)
    assert credited() == [("first", 1), ("first", -1), ("first", 0)]


def test_a_thumb_from_before_the_study_counts_only_if_set_again():
    visit = Visit()
    visit.thumb("first", Thumb.UP)
    make_running_experiment(["num-item-apps", "tag-share"])
    visit.look()
    assert credited() == []
    visit.thumb("first", Thumb.UP)
    assert credited() == [("first", 1)]


def test_a_thumb_on_a_members_own_tag_does_not_count(study):
    visit = Visit()
    apply_tag(member=visit.member, movie=visit.movie, name="first")
    visit.look()
    visit.thumb("first", Thumb.UP)
    assert credited() == []


def test_a_pause_logs_nothing_new_but_ends_a_state_that_changes(study):
    visit = Visit()
    visit.look()
    visit.thumb("first", Thumb.UP)
    Pause.objects.create(experiment=study, started_at=clock.now())
    visit.look()
    visit.thumb("second", Thumb.UP)
    visit.thumb("first", Thumb.DOWN)
    assert Exposure.objects.count() == 1
    assert credited() == [("first", 1), ("first", 0)]


def test_staff_and_visitors_are_outside_the_study(study):
    visit = Visit(make_member(group="Researchers"))
    visit.look()
    visit.thumb("first", Thumb.UP)
    show_tags(movies=[visit.movie], viewer=None, page=Exposure.Page.MOVIE)
    assert not Exposure.objects.exists()
    assert credited() == []


def test_a_member_is_outside_from_the_moment_they_opt_out(study):
    visit = Visit()
    visit.look()
    visit.thumb("first", Thumb.UP)
    set_opted_out(member=visit.member, opted_out=True)
    visit.look()
    visit.thumb("second", Thumb.UP)
    assert Exposure.objects.count() == 1
    assert credited() == [("first", 1)]


def test_a_study_keeps_to_its_dates_without_a_worker(study):
    visit = Visit()
    visit.look()
    for instant in (study.starts_at - timedelta(seconds=1), study.ends_at):
        with clock.at(instant):
            visit.look()
            visit.thumb("first", Thumb.UP)
    assert Exposure.objects.count() == 1
    assert credited() == []


def test_the_next_page_load_has_counted_a_members_thumbs():
    make_running_experiment(["all-implicit-explicit"])
    visit = Visit()
    rescale_starters()
    best = visit.look()[0]
    visit.thumb(best, Thumb.DOWN)
    assert best not in visit.look()


@pytest.mark.parametrize("path", ["/", "/movies/", "/movies/{}/"])
def test_a_page_reads_the_site_once_and_the_study_again_only_to_log(client, study, path):
    visit = Visit()
    client.force_login(visit.member.user)
    with CaptureQueriesContext(connection) as queries:
        client.get(path.format(visit.movie.pk))
    assert sum('FROM "tagging_site"' in query["sql"] for query in queries) == 1
    assert sum("AS paused" in query["sql"] for query in queries) == 2
    assert Exposure.objects.count() == 1


@pytest.mark.parametrize("path", ["/movies/", "/movies/{}/"])
def test_a_page_logs_nothing_if_the_study_is_paused_while_it_ranks(client, study, monkeypatch, path):
    def rank_and_pause(**asked):
        Pause.objects.create(experiment=study, started_at=clock.now())
        return rank_tags(**asked)

    visit = Visit()
    client.force_login(visit.member.user)
    monkeypatch.setattr(serving, "rank_tags", rank_and_pause)
    assert "first" in client.get(path.format(visit.movie.pk)).text
    assert not Exposure.objects.exists()
