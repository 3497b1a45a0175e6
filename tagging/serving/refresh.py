"""The refresh: one pass over all events, which stores whatever is too costly to update with each event."""

import json
import time
from datetime import timedelta
from functools import partial

from django.db.models import Count, F, Max, QuerySet, Sum

from tagging import clock
from tagging.common.jobs import run_job, run_when_free, storing
from tagging.common.site import update_site
from tagging.models import Application, JobRun, ModerationAct, MovieTag, Site, Tag, TagSearch, Thumb
from tagging.ranking.plugins import PLUGINS
from tagging.search.indexing import update_index
from tagging.serving.features import count_moderators_actions, store_features
from tagging.serving.records import read_events
from tagging.serving.shortlists import build_shortlists
from tagging.site.selectors import current_site, live_models
from tagging.tags.fit import refresh_fits
from tagging.tags.surges import queue_surges

JOB = "refresh"
# The record of the nightly refresh, which runs whether or not a change was noticed.
NIGHTLY_JOB = "refresh-all"
# After a refresh, the job rests this many times as long as the refresh took.
REST_FACTOR = 10
# The job is started every two minutes, so this ends the rest at the nearest start.
_HALF_A_PERIOD = timedelta(minutes=1)
# `Site.refreshed_for` holds one of these, or else the fingerprint that the last refresh began with.
_STALE, _RUNNING = "", "running"


def refresh_if_stale() -> None:
    """Refresh if something has changed and the rest after the last refresh is over.

    It gives only new movie tags a fit, so that lists keep their order while members page through them.
    """
    if not _is_resting() and current_site().refreshed_for != _fingerprint():
        _delete_runs_before(run_job(JOB, partial(_refresh, to_fit=MovieTag.objects.filter(fit=0))))


def refresh_features() -> None:
    """Refresh now. A refresh that is already running may have read older events, so wait for it first."""
    _delete_runs_before(run_when_free(JOB, partial(_refresh, to_fit=MovieTag.objects.all())))


def mark_features_stale() -> None:
    """Ask for a refresh after a change that the fingerprint misses, such as new priors."""
    update_site(refreshed_for=_STALE)


def _refresh(run: JobRun, to_fit: QuerySet[MovieTag]) -> dict[str, float]:
    started = time.monotonic()
    with storing():
        update_site(refreshed_for=_RUNNING)
    # Taken first, so that a change made during this refresh causes another.
    fingerprint = _fingerprint()
    update_index()
    queue_surges()
    last_ids, moderators_actions = _last_ids(Application, Thumb), count_moderators_actions()
    events = read_events(dated=False)
    store_features(events, moderators_actions)
    refresh_fits(to_fit)
    build_shortlists(events, *last_ids)
    with storing():
        Site.objects.filter(refreshed_for=_RUNNING).update(refreshed_for=fingerprint)
    return {"seconds": round(time.monotonic() - started, 1)}


def _fingerprint() -> str:
    """Text that changes with the events, the moderators' actions and the rankers. It scans only the tags.

    The newest ids reveal an added event, and the counters a removed or changed one. Each counter is
    weighted by its tag's id, so that opposite changes to two tags don't cancel out.
    """
    counters = ("num_apps", "ups", "thumbs", "num_searches")
    return json.dumps(
        [
            _last_ids(Application, Thumb, TagSearch),
            Tag.objects.aggregate(**{f"all_{name}": Sum(F(name) * F("pk")) for name in counters}),
            ModerationAct.objects.aggregate(actions=Count("pk"), undone=Count("undone_at")),
            sorted(model.pk for model in live_models().values()),
            sorted(set(PLUGINS.packages.values())),
        ],
        default=int,  # PostgreSQL sums large integers as decimals
    )


def _last_ids(*models: type[Application | Thumb | TagSearch]) -> list[int]:
    return [model.objects.aggregate(id=Max("pk", default=0))["id"] for model in models]


def _is_resting() -> bool:
    last = JobRun.objects.filter(job=JOB, state=JobRun.State.DONE, result__has_key="seconds").last()
    if not last or not last.finished_at:
        return False
    rest = timedelta(seconds=REST_FACTOR * last.result["seconds"])
    return timedelta(0) <= clock.now() - last.finished_at < rest - _HALF_A_PERIOD


def _delete_runs_before(run: JobRun) -> None:
    """The job runs every few minutes, so only its latest success is kept."""
    JobRun.objects.filter(job=JOB, state=JobRun.State.DONE, pk__lt=run.pk).delete()
