"""The parts of a report that only a panel has, and a panel's health checks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

from django.db.models import QuerySet

from experiments.models import Arm, Experiment, Judgement, Task
from experiments.panel.preregistration import digest, read_preregistration
from experiments.panel.selectors import finishers, median_minutes, recruited
from experiments.results.thumb_log import is_excluded
from experiments.studies.checks import Check, Status

Answer = Judgement.Answer
TAGS_LISTED = 10
EXAMPLES = 2
MANY_LOST = 0.2
OFTEN_UNSURE = 0.3


class Answered(NamedTuple):
    movie: int
    title: str
    tag: str
    positions: list[int | None]
    answer: str
    counts_shown: bool


def panel_result(experiment: Experiment, arms: Sequence[Arm]) -> dict[str, Any]:
    panel, tasks = experiment.panel, headline_tasks(experiment)
    fixed = read_preregistration(panel.preregistration)
    columns = ("task__pool_movie__movie", "task__pool_movie__movie__title", "name", "positions", "answer")
    rows = map(
        Answered._make, Judgement.objects.filter(task__in=tasks).values_list(*columns, "task__shows_counts")
    )
    answers = [row for row in rows if any(row.positions)]
    on_view = [] if experiment.hides_differences else [row for row in answers if not row.counts_shown]
    without_counts = tasks.filter(state=Task.State.JUDGED, shows_counts=False).count()
    states = Counter(tasks.values_list("state", flat=True))
    return {
        "preregistration_sha256": digest(panel.preregistration),
        "previous_wave": fixed["previous_wave"],
        "movies_each": panel.movies,
        "pool_movies": fixed["pool"]["movies"],
        "exclusion_rule": fixed["exclusion_rule"],
        "participants": _participants(experiment),
        "median_minutes": median_minutes(panel),
        "movies_judged": states[Task.State.JUDGED],
        "movies_passed": states[Task.State.PASSED],
        "answers": len(answers),
        "arms": {arm.name: _arm(arm, on_view, without_counts) for arm in arms},
        "telling_tags": [_tag_effects(a, b, on_view) for a, b in combinations(arms, 2)],
    }


def check_panel(result: dict[str, Any], *, is_over: bool) -> list[Check]:
    return [
        Check("Attention checks", *_attention(result["participants"])),
        Check("Dropping out", *_dropping_out(result["participants"], is_over)),
        Check("Can’t tell", *_unsure(result)),
    ]


def headline_tasks(experiment: Experiment) -> QuerySet[Task]:
    excluded = is_excluded(experiment, "ended_at", member_field="participant__member")
    return Task.objects.filter(participant__panel=experiment.panel).alias(out=excluded).filter(out=False)


def _participants(experiment: Experiment) -> dict[str, int]:
    panel = experiment.panel
    started, finished = recruited(panel).count(), finishers(panel).count()
    withdrawn = recruited(panel).exclude(withdrawn_at=None).count()
    return {
        "started": started,
        "finished": finished,
        "failed_checks": finishers(panel).filter(failed_checks__gt=panel.failures_allowed).count(),
        "in_headline": headline_tasks(experiment).values("participant").distinct().count(),
        "unfinished": started - finished - withdrawn,
        "withdrawn": withdrawn,
    }


def _arm(arm: Arm, answers: Sequence[Answered], movies: int) -> dict[str, Any]:
    own = [row.answer for row in answers if row.positions[arm.position]]
    return {
        "tags_per_movie": len(own) / movies if answers else None,
        "cant_tell": own.count(Answer.CANT_TELL) / len(own) if own else None,
    }


def _tag_effects(a: Arm, b: Arm, answers: Sequence[Answered]) -> dict[str, Any]:
    """The tags that contribute most to the difference between two arms, in either direction.

    A tag is pooled over the movies on which only one of the arms chose it. Its effect is the number of ups
    that it got beyond the arms' mean precision, divided by its arm's thumbs.
    """
    thumbs = {
        arm: [row for row in answers if row.positions[arm.position] and row.answer != Answer.CANT_TELL]
        for arm in (a, b)
    }
    both = [row.answer == Answer.UP for rows in thumbs.values() for row in rows]
    mean = sum(both) / max(len(both), 1)
    tags: list[dict[str, Any]] = []
    for arm, other, sign in ((a, b, -1), (b, a, 1)):
        own: dict[str, list[Answered]] = defaultdict(list)
        for row in thumbs[arm]:
            if not row.positions[other.position]:
                own[row.tag].append(row)
        for tag, rows in own.items():
            ups = sum(row.answer == Answer.UP for row in rows)
            movies = Counter(sorted((row.title, row.movie) for row in rows))
            tags.append(
                {
                    "tag": tag,
                    "arm": arm.name,
                    "ups": ups,
                    "thumbs": len(rows),
                    "effect": sign * (ups - mean * len(rows)) / len(thumbs[arm]),
                    "movies": len(movies),
                    "examples": [title for (title, _), _ in movies.most_common(EXAMPLES)],
                }
            )
    tags.sort(key=lambda each: (-abs(each["effect"]), each["tag"]))
    return {"a": a.name, "b": b.name, "tags": tags[:TAGS_LISTED]}


def _attention(people: dict[str, int]) -> tuple[Status, str]:
    if not people["finished"]:
        return Status.WAITING, "Nobody has finished yet."
    found = f"{people['failed_checks']:,} of {people['finished']:,} finishers failed too many."
    if people["failed_checks"] > MANY_LOST * people["finished"]:
        return Status.WARNING, f"{found} Walk through the task, in case it misleads people."
    return Status.OK, found


def _dropping_out(people: dict[str, int], is_over: bool) -> tuple[Status, str]:
    lost = people["unfinished"] + people["withdrawn"]
    found = f"{lost:,} of {people['started']:,} who began have not finished, or have withdrawn."
    if not is_over:
        return Status.WAITING, found
    if lost > MANY_LOST * people["started"]:
        return Status.WARNING, f"{found} Say so when you report the result."
    return Status.OK, found


def _unsure(result: dict[str, Any]) -> tuple[Status, str]:
    shares = {name: arm["cant_tell"] for name, arm in result["arms"].items() if arm["cant_tell"] is not None}
    if not shares:
        return Status.WAITING, "No answers are on view yet."
    name = max(shares, key=shares.__getitem__)
    found = f"It was the answer to at most {shares[name]:.0%} of an arm’s tags ({name})."
    if shares[name] > OFTEN_UNSURE:
        return (
            Status.WARNING,
            f"{found} Those answers count for no arm, so choose better-known movies next time.",
        )
    return Status.OK, found
