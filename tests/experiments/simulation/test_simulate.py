import fcntl
import json
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime, timedelta
from io import StringIO
from random import Random

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Avg

from experiments.models import CreditedThumb, DailyPrecision, Experiment, Exposure, FrozenThumb, Judgement
from experiments.panel.choices import PANEL_ARMS
from experiments.simulation import study
from experiments.studies.live import live_study
from tagging.common.site import update_site
from tagging.datasets.records import ApplicationRecord, MovieRecord
from tagging.models import Application, JobRun, Member, Site, SurveyRating, TagSearch, Thumb
from tagging.site.selectors import current_site
from tagging.tags.counters import find_differences
from tagging.transfer.importing import store_records
from tests.experiments.panels import report_of, tagged_movies
from tests.factories import make_member, make_movie, make_running_experiment

pytestmark = pytest.mark.django_db

NEWEST = datetime(2023, 7, 20, 15, tzinfo=UTC)
TINY = ("--members=5", "--days=1")


def rewind_member_ids():
    """Ids decide arms, and so every later draw. Earlier tests and rollbacks leave them used up."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("UPDATE sqlite_sequence SET seq = 0 WHERE name = %s", [Member._meta.db_table])
        for statement in connection.ops.sequence_reset_sql(no_style(), [Member]):
            cursor.execute(statement)


@pytest.fixture(autouse=True)
def fresh_member_ids(db):
    rewind_member_ids()


@pytest.fixture
def catalogue():
    rng = Random(0)
    times = (NEWEST - timedelta(days=day) for day in range(400))
    store_records(
        movies=[MovieRecord(movie, f"Film {movie} (1999)", ("Drama",)) for movie in range(1, 26)],
        applications=[
            ApplicationRecord(str(rng.randrange(30)), rng.randint(1, 25), f"tag {rng.randrange(40)}", time)
            for time in times
        ],
    )


def simulate(*options, slug="trial"):
    printed = StringIO()
    call_command("simulate", f"--slug={slug}", "--json", *options, verbosity=0, stdout=printed)
    return json.loads(printed.getvalue())


@contextmanager
def rolled_back():
    with transaction.atomic():
        rewind_member_ids()
        yield
        transaction.set_rollback(True)


def events_of(*options):
    with rolled_back():
        simulate("--members=6", "--raters=3", "--days=1", *options)
        shown = Exposure.objects.order_by("pk").values_list(
            "member", "movie", "arm__name", "tag_ids", "shown_at"
        )
        return list(shown), list(CreditedThumb.objects.order_by("pk").values_list("member", "tag", "value"))


@pytest.mark.slow
def test_a_study_runs_from_the_thumbs_before_its_launch_to_its_frozen_result(catalogue):
    result = simulate("--members=30", "--raters=8", "--days=2")
    experiment = Experiment.objects.get(slug="trial")

    assert experiment.simulated
    assert experiment.state == Experiment.State.FINISHED
    assert current_site().kind == Site.Kind.SIMULATED
    assert experiment.ends_at == datetime(2023, 7, 20, tzinfo=UTC) == experiment.starts_at + timedelta(days=2)
    assert Exposure.objects.values("member").distinct().count() == 30
    assert Thumb.objects.filter(set_at__lt=experiment.starts_at).count() > 10
    assert FrozenThumb.objects.count() == pytest.approx(result["thumbs"], rel=0.05)
    assert CreditedThumb.objects.values("arm").distinct().count() == 3
    assert CreditedThumb.objects.values("member", "movie").distinct().count() < result["thumbs"] / 1.5
    assert TagSearch.objects.filter(created_at__gte=experiment.starts_at).count() == result["searches"] > 0
    added = Application.objects.filter(member__source="simulated:trial", created_at__gte=experiment.starts_at)
    assert added.count() == result["tags_adopted"] + result["tags_typed"] > 0
    for job in ("train", "log-precision"):
        assert JobRun.objects.filter(job=job, state=JobRun.State.DONE).values("night").distinct().count() == 5
    assert DailyPrecision.objects.values("day").distinct().count() == 2
    assert not list(find_differences())


@pytest.mark.slow
def test_the_seed_alone_decides_the_events_whatever_the_day(catalogue, monkeypatch):
    events = events_of("--seed=1")
    assert all(events)
    # Nor may reading the settings once a day change anything.
    monkeypatch.setattr(study, "cached_reads", lambda **_: nullcontext())
    with time_machine.travel(NEWEST + timedelta(hours=1)):
        assert events_of("--seed=1") == events
    assert events_of("--seed=-1") != events


@pytest.mark.slow
def test_a_second_study_gets_dates_and_members_of_its_own(catalogue):
    first, second = simulate(*TINY), simulate(*TINY, "--rankers=random, random", slug="again")
    assert second["ends_at"] < first["starts_at"]
    assert Member.objects.filter(source="simulated:again").count() == 5
    with pytest.raises(CommandError, match="already is an experiment “trial”"):
        simulate(*TINY)


def test_the_demo_stays_a_demo_and_its_study_keeps_running():
    make_movie(tags={"noir": 2, "slow": 1})
    make_member()
    update_site(kind=Site.Kind.DEMO)
    running = make_running_experiment()
    simulate(*TINY)
    assert current_site().kind == Site.Kind.DEMO
    assert live_study().experiment == running
    assert not running.exposures.exists()


def assert_refused_untouched(message, *options, sizes=TINY):
    members = Member.objects.count()
    with pytest.raises(CommandError, match=message):
        simulate(*sizes, *options)
    assert current_site().kind == Site.Kind.REAL
    assert Member.objects.count() == members
    assert not any(model.objects.exists() for model in (Experiment, Thumb, JobRun))


def test_a_site_with_a_login_is_refused_and_told_how_to_rehearse():
    make_movie(tags={"noir": 1})
    make_member()
    assert_refused_untouched("TAGLENS_HOME=rehearsal taglens simulate")


def test_a_catalogue_without_tags_is_refused():
    make_movie()
    assert_refused_untouched("no tagged movies")


def test_an_unknown_ranker_is_refused():
    make_movie(tags={"noir": 1})
    assert_refused_untouched("no ranker “best”", "--rankers=random,best")


def test_a_site_that_is_running_is_refused(settings):
    make_movie(tags={"noir": 1})
    with (settings.TAGLENS_HOME / "up.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert_refused_untouched("is running")


def test_ctrl_c_leaves_nothing_behind(monkeypatch):
    def interrupt(experiment):
        assert Exposure.objects.exists()
        raise KeyboardInterrupt

    make_movie(tags={"noir": 1})
    monkeypatch.setattr(study, "finish_study", interrupt)
    assert_refused_untouched("Nothing was stored")


@pytest.mark.slow
def test_a_panel_runs_from_consent_to_its_frozen_result(catalogue):
    result = simulate("--design=panel", "--members=4", "--movies=5")
    experiment = Experiment.objects.get(slug="trial")
    report = report_of(experiment)

    assert experiment.is_panel and experiment.state == Experiment.State.FINISHED
    assert report["simulated"] and report["frozen"] and current_site().kind == Site.Kind.SIMULATED
    assert [arm.ranker for arm in experiment.arms.all()] == result["rankers"] == list(PANEL_ARMS)
    assert report["raters"] == experiment.consents.count() == result["members"] == 4
    assert all(contrast["se"] > 0 for contrast in report["contrasts"] if not contrast["tied"])
    assert result["movies_judged"] == 4 * 5 and result["movies_passed"] > 0
    assert set(Judgement.objects.values_list("answer", flat=True)) == set(Judgement.Answer.values)
    assert Thumb.objects.count() == result["answers"] - Judgement.objects.filter(answer="cant-tell").count()
    assert experiment.starts_at < experiment.filled_at == experiment.finished_at < NEWEST
    assert not list(find_differences())


def answers_of(*options):
    with rolled_back():
        simulate("--design=panel", "--members=2", "--movies=3", *options)
        return list(Judgement.objects.order_by("pk").values_list("task__ended_at", "name", "answer"))


@pytest.mark.slow
def test_the_seed_alone_decides_a_panels_answers_whatever_the_day(catalogue):
    answers = answers_of("--seed=1")
    with time_machine.travel(NEWEST + timedelta(hours=1)):
        assert answers_of("--seed=1") == answers
    assert answers_of("--seed=-1") != answers


def test_a_panel_on_a_small_catalogue_asks_for_no_more_movies_than_it_has():
    tagged_movies(2)
    assert simulate("--design=panel", "--members=2")["movies"] == 2


@pytest.mark.slow
def test_simulated_participants_pass_their_attention_checks():
    tagged_movies()
    simulate("--design=panel", "--members=2", "--movies=3")
    assert [each.fails_check for each in Judgement.objects.all() if each.is_check] == [False] * 12


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--days=3", "--days is only for a browsing study"),
        ("--members=1", "participants is from 2 to 1,000, not 1"),
        ("--members=99999999999999", "Plan for 1 to"),
        ("--movies=0", "movies for each participant is from 1 to 100, not 0"),
        ("--movies=3", "only 2 of the pool have tags"),
    ],
)
def test_a_panel_that_can_not_be_simulated_is_refused_with_its_cause(option, cause):
    tagged_movies(2)
    assert_refused_untouched(cause, option, sizes=["--design=panel"])


@pytest.mark.parametrize(
    "sizes", [("--members=8", "--raters=8", "--days=1"), ("--design=panel", "--members=12")]
)
def test_members_thumb_only_labelled_tags_by_their_stars_and_the_labels_are_not_stored(tmp_path, sizes):
    first, second, _ = tagged_movies(3)
    stars = {(first.pk, "p0"): 5, (first.pk, "shared by both arms 0"): 1, (second.pk, "p1"): 5}
    rows = "".join(f"ann,{movie},{tag.upper()},{rating}\n" for (movie, tag), rating in stars.items())
    (tmp_path / "labels.csv").write_text("userId,movieId,tag,rating\n" + rows)
    simulate(f"--labels={tmp_path / 'labels.csv'}", *sizes)
    thumbs = Thumb.objects.values_list("movie", "tag__key").annotate(mean=Avg("value"))
    assert {(movie, tag): mean > 0 for movie, tag, mean in thumbs} == {
        pair: rating == 5 for pair, rating in stars.items()
    }
    assert not SurveyRating.objects.exists()


def test_labels_that_match_nothing_are_refused(tmp_path):
    movie = make_movie(id=900_000, tags={"noir": 1})
    (tmp_path / "labels.csv").write_text(f"userId,movieId,tag,rating\nann,{movie.pk},western,5\n")
    assert_refused_untouched("No label matches", "--labels=shipped")
    assert_refused_untouched("No label matches", f"--labels={tmp_path / 'labels.csv'}")
    assert_refused_untouched("missing.csv", f"--labels={tmp_path / 'missing.csv'}")
