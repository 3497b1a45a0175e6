"""Freezes an ended study: copies its rows under pseudonyms, and stores its final report."""

import json
from collections.abc import Iterator

from django.db import transaction
from django.db.models import Max, QuerySet

from experiments.models import Experiment, FrozenExposures, FrozenThumb, Judgement, StoredReport, Task
from experiments.panel.selectors import in_headline
from experiments.panel.tasks import THUMBS
from experiments.results.daily import log_missing_days
from experiments.results.panel import headline_tasks
from experiments.results.report import Report, audit_entries, build_report
from experiments.results.rows import logged_exposures, logged_thumbs, pack
from experiments.results.thumb_log import ThumbLog, read_thumb_log
from tagging import clock
from tagging.common.batching import batched
from tagging.common.locks import wait_for_members
from tagging.common.site import audit, lock_site
from tagging.models import Thumb
from tagging.tags.services import add_thumbs

THUMBS_AT_ONCE = 5_000
TASKS_AT_ONCE = 1_500


def freeze_ended() -> None:
    for experiment in Experiment.objects.unfrozen():
        freeze_if_over(experiment)


def freeze_if_over(experiment: Experiment) -> None:
    """Freeze the study if it has ended.

    It copies in short transactions. Another process may be doing the same, or may have been killed halfway,
    so each step first checks what has already been copied.
    """
    if experiment.finished_at or not experiment.is_over:
        return
    wait_for_members()
    experiment.refresh_from_db()
    if not experiment.is_over:  # staff extended it at the last moment
        return
    _copy_exposures(experiment)
    if experiment.is_panel:
        _turn_answers_into_thumbs(experiment)
    log_missing_days(experiment)
    log = read_thumb_log(experiment)
    _copy_thumbs(experiment, log)
    _store_result(experiment, build_report(experiment, log))


def _copy_thumbs(experiment: Experiment, log: ThumbLog) -> None:
    for number, batch in enumerate(batched(logged_thumbs(experiment, log), THUMBS_AT_ONCE)):
        with transaction.atomic():
            lock_site()
            already_copied = experiment.frozen_thumbs.count() - number * THUMBS_AT_ONCE
            FrozenThumb.objects.bulk_create(
                FrozenThumb(experiment=experiment, **row) for row in batch[already_copied:]
            )


def _copy_exposures(experiment: Experiment) -> None:
    while batch := logged_exposures(experiment, after := _copied_through(experiment)):
        revision, packed = experiment.revision, pack(batch.values())
        with transaction.atomic():
            lock_site()
            experiment.refresh_from_db(fields=["revision"])
            # The revision changes if a participant has withdrawn since the batch was read.
            if (_copied_through(experiment), experiment.revision) == (after, revision):
                FrozenExposures.objects.create(experiment=experiment, through=max(batch), packed=packed)


def _copied_through(experiment: Experiment) -> int:
    return FrozenExposures.objects.filter(experiment=experiment).aggregate(last=Max("through"))["last"] or 0


@transaction.atomic
def _store_result(experiment: Experiment, report: Report) -> None:
    lock_site()
    experiment.refresh_from_db()
    if experiment.finished_at:
        return
    experiment.pauses.filter(ended_at=None).update(ended_at=experiment.closes_at)
    experiment.finished_at = clock.now()
    experiment.save(update_fields=["finished_at"])
    if experiment.is_panel and (thumbs := _thumbs_from(experiment).count()):
        action = f"{thumbs:,} answers of the panel “{experiment.slug}” became thumbs"
        # This subject puts the entry in a running browsing study's trail, whose arms learn from them.
        audit(actor=None, subject="ranker:*", action=action)
    audit(actor=None, subject=experiment.subject, action="Froze the result")
    text = json.dumps({**report, "frozen": True, "audit": audit_entries(experiment)}, allow_nan=False)
    StoredReport.objects.update_or_create(experiment=experiment, defaults={"text": text, "raters": []})


def _turn_answers_into_thumbs(experiment: Experiment) -> None:
    """Give the site the headline's answers as thumbs, now that they can't affect any participant."""
    members = list(in_headline(experiment.panel).values_list("member", flat=True))
    at_once = max(1, TASKS_AT_ONCE // experiment.panel.movies)
    for batch in batched(members, at_once):
        thumbs = list(_as_thumbs(headline_tasks(experiment).filter(participant__member__in=batch)))
        with transaction.atomic():
            lock_site()
            if not Thumb.objects.filter(member__in=batch).exists():
                add_thumbs(thumbs)


def _thumbs_from(experiment: Experiment) -> QuerySet[Thumb]:
    return Thumb.objects.filter(member__in=in_headline(experiment.panel).values("member"))


def _as_thumbs(tasks: QuerySet[Task]) -> Iterator[Thumb]:
    given = Judgement.objects.filter(task__in=tasks, answer__in=THUMBS).order_by("pk")
    columns = ("task__participant__member", "task__pool_movie__movie", "tag", "answer", "task__ended_at")
    for member, movie, tag, answer, at, positions in given.values_list(*columns, "positions"):
        if any(positions):  # not an attention check
            yield Thumb(member_id=member, movie_id=movie, tag_id=tag, value=THUMBS[answer], set_at=at)
