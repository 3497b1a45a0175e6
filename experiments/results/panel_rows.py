"""A panel's judgements and participants under pseudonyms, as they stood when it closed.

They need no frozen copy, because answers can't change after the freeze and later work is left out.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache, partial

from django.db.models import Exists, F, OuterRef, QuerySet

from experiments.models import Experiment, Judgement, Participant, Task
from experiments.panel.selectors import recruited
from experiments.results.panel import headline_tasks
from experiments.results.rows import Row
from experiments.studies.selectors import pseudonym

State = Participant.State


def judgement_rows(experiment: Experiment) -> Iterator[Row]:
    arms, alias = [arm.name for arm in experiment.arms.all()], cache(partial(pseudonym, experiment))
    headline = set(headline_tasks(experiment).values_list("pk", flat=True))
    columns = ("pk", "participant__member", "pool_movie__movie", "pool_movie__movie__title")
    tasks = {
        pk: about
        for pk, *about in _judged(experiment).values_list(*columns, "pool_movie__density", "ended_at")
    }
    given = Judgement.objects.filter(task__participant__panel=experiment.panel).order_by("task", "place")
    for each in given.iterator():
        if each.task_id not in tasks:
            continue
        member, movie, title, density, ended_at = tasks[each.task_id]
        yield {
            "member": alias(member),
            "movie": movie,
            "title": title,
            "tag": each.name,
            "count": each.count,
            "place": each.place,
            "answer": each.answer,
            "attention_check": each.is_check,
            "arms": {arm: position for arm, position in zip(arms, each.positions, strict=True) if position},
            "density": density,
            "judged_at": ended_at,
            "with_exclusions": each.task_id in headline,
        }


def participant_rows(experiment: Experiment) -> list[Row]:
    """Everyone who did not withdraw. They are sorted by pseudonym, as joining order could identify them."""
    # Read these first, so that everyone listed has a consent in the later query.
    people = list(recruited(experiment.panel).filter(withdrawn_at=None))
    judged = Counter(_judged(experiment).values_list("participant", flat=True))
    passes = _tasks(experiment).filter(state=Task.State.PASSED, ended_at__lte=experiment.closes_at)
    passed = Counter(passes.values_list("participant", flat=True))
    given = Judgement.objects.filter(task__in=_judged(experiment)).annotate(who=F("task__participant"))
    failed = Counter({each.task_id: each.who for each in given.iterator() if each.fails_check}.values())
    headline = set(headline_tasks(experiment).values_list("participant", flat=True))
    versions = dict(experiment.consents.values_list("member", "version"))
    rows: list[Row] = []
    for each in people:
        assert each.member_id
        has_finished = each.state in (State.FINISHED, State.FAILED_CHECKS)
        rows.append(
            {
                "member": pseudonym(experiment, each.member_id),
                "state": each.state.value if has_finished else "unfinished",
                "movies_judged": judged[each.pk],
                "movies_passed": passed[each.pk],
                "failed_checks": failed[each.pk],
                "minutes": each.minutes if has_finished else None,
                "consent_version": versions[each.member_id],
                "with_exclusions": each.pk in headline,
            }
        )
    return sorted(rows, key=lambda row: row["member"])


def _tasks(experiment: Experiment) -> QuerySet[Task]:
    return Task.objects.filter(participant__panel=experiment.panel)


def _judged(experiment: Experiment) -> QuerySet[Task]:
    """The judged tasks that count. A walk-through, or a movie judged after the close, has no exposure."""
    shown = experiment.exposures.filter(
        member=OuterRef("participant__member"), movie=OuterRef("pool_movie__movie")
    )
    return _tasks(experiment).filter(Exists(shown))
