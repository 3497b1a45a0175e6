"""Keeps the site's thumbs equal to the answers in a closed panel's headline result."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from experiments.models import Experiment, Judgement
from experiments.panel.selectors import recruited
from experiments.panel.tasks import THUMBS
from experiments.results.panel import headline_tasks
from experiments.studies.erasing import remove_thumbs
from tagging.common.batching import batched
from tagging.common.site import audit, lock_site
from tagging.models import Thumb
from tagging.tags.services import add_thumbs

TASKS_AT_ONCE = 1_500


def update_thumbs(experiment: Experiment) -> None:
    everyone = list(recruited(experiment.panel).values_list("member", flat=True))
    thumbs = Thumb.objects.filter(member__in=everyone)
    had_thumbs, at_once = thumbs.exists(), max(1, TASKS_AT_ONCE // experiment.panel.movies)
    replaced = [_replace(experiment, batch) for batch in batched(_outdated(experiment, everyone), at_once)]
    if any(replaced):
        action = f"{thumbs.count():,} answers of the panel “{experiment.slug}” became thumbs"
        # This subject puts the entry in a running browsing study's trail, whose arms learn from them.
        audit(actor=None, subject="ranker:*", action=action + ", in place of the earlier ones" * had_thumbs)


@transaction.atomic
def _replace(experiment: Experiment, members: Sequence[int]) -> bool:
    """Rewrite these members' thumbs. Return False if another process has done it meanwhile."""
    lock_site()
    if outdated := _outdated(experiment, members):
        remove_thumbs(outdated)
        add_thumbs(
            Thumb(member_id=member, movie_id=movie, tag_id=tag, value=THUMBS[answer], set_at=at)
            for member, movie, tag, answer, at in _answers(experiment, outdated)
        )
    return bool(outdated)


def _outdated(experiment: Experiment, members: Sequence[int]) -> list[int]:
    """The members whose thumbs don't match their answers. It compares movies, as a merge changes tags."""
    stored = set(Thumb.objects.filter(member__in=members).values_list("member", "movie"))
    wanted = {(member, movie) for member, movie, *_ in _answers(experiment, members)}
    return sorted({member for member, _ in stored ^ wanted})


def _answers(experiment: Experiment, members: Sequence[int]) -> list[list[Any]]:
    """Each Yes and No of theirs in the headline, without the attention checks.

    Answers beside counts are left out: they may echo popularity, and rankers would learn that as worth.
    """
    tasks = headline_tasks(experiment).filter(participant__member__in=members, shows_counts=False)
    given = Judgement.objects.filter(task__in=tasks, answer__in=THUMBS).order_by("pk")
    columns = ("task__participant__member", "task__pool_movie__movie", "tag", "answer", "task__ended_at")
    return [row for *row, positions in given.values_list(*columns, "positions") if any(positions)]
