"""Giving a closed panel's answers to the site as thumbs, now that they can sway no participant's lists."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import QuerySet

from experiments.models import Experiment, Judgement, Task
from experiments.panel.selectors import in_headline
from experiments.panel.tasks import THUMBS
from experiments.results.panel import headline_tasks
from tagging.common.batching import batched
from tagging.common.site import lock_site
from tagging.models import Thumb
from tagging.tags.services import add_thumbs

TASKS_AT_ONCE = 1_500


def turn_answers_into_thumbs(experiment: Experiment) -> None:
    """Store the headline's ups and downs, a few participants at a time. It is safe to repeat."""
    members = list(in_headline(experiment.panel).values_list("member", flat=True))
    at_once = max(1, TASKS_AT_ONCE // experiment.panel.movies)
    for batch in batched(members, at_once):
        thumbs = list(_as_thumbs(headline_tasks(experiment).filter(participant__member__in=batch)))
        with transaction.atomic():
            lock_site()
            # Another process may be at it too, or may have been killed midway.
            if not Thumb.objects.filter(member__in=batch).exists():
                add_thumbs(thumbs)


def thumbs_from(experiment: Experiment) -> QuerySet[Thumb]:
    return Thumb.objects.filter(member__in=in_headline(experiment.panel).values("member"))


def _as_thumbs(tasks: QuerySet[Task]) -> Iterator[Thumb]:
    given = Judgement.objects.filter(task__in=tasks, answer__in=THUMBS).order_by("pk")
    columns = ("task__participant__member", "task__pool_movie__movie", "tag", "answer", "task__ended_at")
    for member, movie, tag, answer, at, positions in given.values_list(*columns, "positions"):
        if any(positions):  # not an attention check
            yield Thumb(member_id=member, movie_id=movie, tag_id=tag, value=THUMBS[answer], set_at=at)
