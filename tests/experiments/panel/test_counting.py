"""What a panel's answers count for, and when."""

from collections import Counter
from datetime import timedelta

import pytest

from experiments import results
from experiments.lifecycle import services as lifecycle
from experiments.lifecycle.planning import recent_traffic
from experiments.lifecycle.waves import start_next_wave
from experiments.models import Experiment, Judgement, Participant, Task
from experiments.panel import joining, tasks
from experiments.panel.preregistration import digest
from experiments.panel.selectors import finishers
from experiments.results import freezing
from experiments.studies.live import live_study
from movielens.moderation.services import merge
from tagging import clock
from tagging.errors import RefusedError
from tagging.models import Member, Tag, Thumb
from tagging.tags.counters import find_differences
from tagging.tags.services import apply_tag
from tagging.training.selectors import ranker_history
from tests.experiments.panels import draft_panel, launched_panel, report_of, tagged_movies, take_part, work
from tests.factories import make_running_experiment

pytestmark = pytest.mark.django_db


def test_an_answer_counts_for_every_arm_that_chose_its_tag_as_in_the_worked_example():
    tagged_movies(1)
    panel = launched_panel(participants=4, movies=1)
    names = ["shared by both arms 0", "p0", "q0", "a long tag 0", "a longer tag 0"]
    for given in ("UUDUU", "DDDUD", "UDUUU", "UU?DU"):
        answers = dict(zip(names, map({"U": "up", "D": "down", "?": "cant-tell"}.get, given), strict=True))
        take_part(panel, answer=lambda judgement, answers=answers: answers[judgement.name])
    report = report_of(panel)
    assert [(arm["ups"], arm["thumbs"]) for arm in report["arms"].values()] == [(6, 11), (9, 12)]
    (contrast,) = report["contrasts"]
    assert (contrast["difference"], contrast["se"]) == pytest.approx((0.20454545, 0.13351041))
    assert (report["state"], report["frozen"], report["always_valid"]) == ("finished", False, False)
    assert contrast["paper"] is None and "Sample ratio" not in [check["name"] for check in report["health"]]
    assert report["panel"]["arms"]["num-item-apps"] == {"tags_per_movie": 3, "cant_tell": 1 / 12}
    telling = {tag["tag"]: tag["effect"] for tag in report["panel"]["telling_tags"][0]["tags"]}
    assert telling.keys() == set(names[1:]) and telling["q0"] > 0


@pytest.mark.slow
def test_movies_are_spread_over_the_density_bins_and_a_pass_is_replaced():
    tagged_movies(12)
    participant = joining.join(panel=launched_panel(movies=8).panel)
    passed = tasks.open_task(participant)
    tasks.say_if_known(participant=participant, task_id=passed.pk, knows=False)
    judged = work(participant).tasks.filter(state=Task.State.JUDGED)
    assert Counter(judged.values_list("pool_movie__bin", flat=True)) == dict.fromkeys(range(4), 2)
    assert not passed.judgements.exists()


def test_someone_who_knows_too_few_movies_finishes_when_the_pool_runs_out():
    tagged_movies(2)
    participant = joining.join(panel=launched_panel().panel)
    while task := tasks.open_task(participant):
        tasks.say_if_known(participant=participant, task_id=task.pk, knows=False)
    assert participant.state == Participant.State.JUDGED_NOTHING
    assert not finishers(participant.panel)  # they judged nothing, so they fill none


def test_the_arms_hold_still_and_answers_become_thumbs_only_at_the_close():
    movies = tagged_movies(2)
    panel = launched_panel()
    first = take_part(panel)
    for movie in movies:
        apply_tag(member=Member.objects.create(), movie=movie, name="the longest tag, added after the launch")
    assert not Thumb.objects.exists() and report_of(panel)["always_valid"]
    second = take_part(panel)
    seen = [
        set(Judgement.objects.filter(task__participant=each).values_list("name")) for each in (first, second)
    ]
    assert seen[0] == seen[1]
    assert report_of(panel) and Thumb.objects.count() == 20 and not list(find_differences())


@pytest.mark.slow
def test_the_headline_holds_finishers_who_passed_their_checks_and_only_they_give_thumbs():
    tagged_movies()
    panel = launched_panel(participants=3, movies=4, checks=2, failures_allowed=1)
    take_part(panel, movies=1)
    careless, careful = take_part(panel, answer=lambda _: "up"), take_part(panel)
    with clock.at(clock.now() + timedelta(hours=2)):
        take_part(panel)
        report = report_of(panel)
    checks = [each for each in Judgement.objects.filter(task__participant=careless) if each.is_check]
    assert (len(checks), careless.failed_checks, careful.failed_checks) == (4, 2, 0)
    assert (report["raters"], report["without_exclusions"]["raters"]) == (2, 4)
    counts = {
        "started": 4,
        "finished": 3,
        "failed_checks": 1,
        "in_headline": 2,
        "unfinished": 1,
        "withdrawn": 0,
    }
    assert report["panel"]["participants"] == counts
    assert Thumb.objects.count() == 2 * 4 * 5 and not careless.member.thumbs.exists()


@pytest.mark.slow
def test_people_are_admitted_until_enough_have_finished_and_a_latecomer_still_finishes_uncounted():
    tagged_movies()
    panel = launched_panel()
    take_part(panel)
    slow = take_part(panel, "slow", movies=1)
    assert take_part(panel, "third", movies=0).state == Participant.State.WORKING
    with clock.at(clock.now() + timedelta(minutes=61)):
        assert slow.state == Participant.State.TIMED_OUT
        take_part(panel)
        before = report_of(panel)
        assert take_part(panel, "slow").state == Participant.State.LATE
        assert report_of(panel) == before and before["raters"] == 2


@pytest.mark.slow
def test_a_panel_that_was_extended_as_a_reader_met_its_deadline_stays_open():
    tagged_movies()
    panel = launched_panel()
    take_part(panel)
    as_read = Experiment.objects.get(pk=panel.pk)
    lifecycle.extend(experiment=panel, ends_at=panel.ends_at + timedelta(days=1), reason="One to go")
    with clock.at(as_read.ends_at):
        freezing.freeze_if_over(as_read)
        assert results.read_report(panel)["state"] == "running" and not Thumb.objects.exists()


@pytest.mark.slow
def test_a_panels_answers_are_no_traffic_from_which_to_plan_a_browsing_study():
    tagged_movies()
    panel = launched_panel()
    take_part(panel), take_part(panel)
    assert report_of(panel) and Thumb.objects.count() == 20
    assert recent_traffic(28) is None


def test_answers_that_became_thumbs_are_no_action_on_a_ranker_named_thumbs():
    tagged_movies(1)
    panel = launched_panel(movies=1)
    take_part(panel), take_part(panel)
    assert report_of(panel) and "became thumbs" in ranker_history().get().action
    assert not ranker_history("thumbs")


def test_a_tag_that_moderators_hide_or_merge_is_not_asked_again_and_counts_as_it_was_seen():
    tagged_movies(1)
    panel = launched_panel(movies=1)
    take_part(panel)
    merge(source=Tag.objects.get(key="q0"), target=Tag.objects.get(key="p0"), actor=None)
    Tag.objects.filter(key="a long tag 0").update(hidden=True, name="A Long Tag 0")
    asked = take_part(panel).tasks.get().judgements.values_list("name", flat=True)
    assert sorted(asked) == ["a longer tag 0", "p0", "shared by both arms 0"]
    assert [arm["thumbs"] for arm in report_of(panel)["arms"].values()] == [5, 5]
    result = results.count_result(panel)
    seen = sorted(Judgement.objects.values_list("name", flat=True))
    for rows in (
        {(row["member"], row["tag"]) for row in result.thumbs()},
        {(row.member, tag) for row in result.exposures for tag in row.tags},
    ):
        assert sorted(tag for _, tag in rows) == seen
    assert not list(find_differences())


@pytest.mark.slow
def test_a_walk_through_counts_for_nothing_on_a_draft_or_a_launched_panel():
    tagged_movies()
    panel = draft_panel()
    assert work(joining.start_walkthrough(panel=panel.panel)).finished_at
    lifecycle.launch(experiment=panel)
    for _ in range(2):
        work(joining.start_walkthrough(panel=panel.panel))
    lifecycle.look(experiment=panel)
    report = report_of(panel)
    assert (report["state"], report["thumbs"], report["panel"]["participants"]["started"]) == (
        "running",
        0,
        0,
    )


def test_a_panel_runs_beside_a_browsing_study_and_changes_no_page():
    tagged_movies()
    launched_panel("first")
    assert live_study() is None
    study = make_running_experiment()
    launched_panel("second")
    assert live_study().experiment == study


def test_the_launch_fixes_the_preregistration_and_refuses_too_small_a_pool():
    with pytest.raises(RefusedError, match="only 0 of the pool"):
        launched_panel("early")
    tagged_movies()
    panel = launched_panel()
    fixed = digest(panel.panel.preregistration)
    assert fixed in report_of(panel)["audit"][-1]["action"] and "DONE42" not in panel.panel.preregistration


@pytest.mark.parametrize("erased", [False, True])
def test_a_second_wave_has_the_first_ones_thumbs_and_none_of_its_people(erased):
    tagged_movies(2)
    first = launched_panel(rankers=("num-item-apps", "global-app-avg"))
    for name in ("ann", "bo"):
        take_part(first, name, answer=lambda each: "up" if each.name.startswith("q") else "down")
    first.refresh_from_db()
    if erased:
        results.erase_ids(panel=first.panel)
        assert set(first.panel.participants.values_list("recruiter_id", flat=True)) == {""}
    second = start_next_wave(experiment=first)
    liked = set(Tag.objects.filter(key__startswith="q").values_list("pk", flat=True))
    assert {each.lists[1][0] for each in second.panel.pool.all()} == liked
    with pytest.raises(joining.NoPlaceError, match="later round"):
        take_part(second, "ann")
    assert take_part(second, "cy").finished_at and second.slug == "panel-wave-2"


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"participants": 1}, "participants is from 2"),
        ({"checks": 3}, "attention checks is from 0 to 2"),
        ({"pool_ids": [7, 8]}, "lacks: id 7"),
        ({"return_url": "https://example.org/complete?cc=THEIRS"}, "holds the code THEIRS"),
        ({"return_url": "https://example.org/?id=${e://Field/pid}"}, "write {pid}"),
        ({"return_url": "javascript:alert(1)"}, "web address"),
        ({"participants": 1_000, "movies": 100}, "at most 30,000"),
    ],
)
def test_a_draft_that_can_not_work_is_refused_with_its_cause(choices, cause):
    with pytest.raises(RefusedError, match=cause):
        draft_panel(**choices)
