"""Features that span the site, which are too costly to move with each event.

A full pass reads every event. Between two of them, a large site only follows its changes.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from django.db.models import Count, Max

from tagging.common.batches import store_columns
from tagging.common.jobs import run_job, run_when_free, storing
from tagging.common.locks import wait_for_members
from tagging.common.site import update_site
from tagging.models import JobRun, LastRefresh, ModerationAct, MovieTag, Site, Tag, TagSearch
from tagging.ranking.community import Community
from tagging.ranking.events import sitewide
from tagging.ranking.plugins import PLUGINS
from tagging.search.indexing import update_index
from tagging.serving.changes import Changes, follow
from tagging.serving.corrections import FILING_ACTS, REPEAT_ACTS
from tagging.serving.findings import store_findings
from tagging.serving.records import read_community
from tagging.serving.shortlist_building import build_shortlists
from tagging.site.selectors import current_site, live_models
from tagging.tags.fit_storing import refresh_fits
from tagging.tags.marks import any_marks, clear_marks, read_marks

JOB = "refresh"
# Its run is the record of a night's full pass, which takes the lock of JOB like any other refresh.
NIGHTLY_JOB = "refresh-all"
# Up to this many applications and thumbs, a full pass takes a few seconds, and so follows every change.
SMALL_SITE = 100_000
# A full pass is also the quicker way past so many marks, or so many movies with other applications.
MOST_MARKS, MOST_RETAGGED_MOVIES = 10_000, 1_000
BUSY_TAGGER = 100  # applications
# One new application shifts every pair's echo by a hair. Changes under a five-hundredth of a feature's usual
# spread are stored only so many a run, the largest first: all of them, on a small site.
SLIGHT = 1e-4
SLIGHT_CHANGES_A_RUN = 50_000
# `Site.refreshed_for` holds one of these, or else the rankers that the shortlists were built for.
_STALE, _UNDER_WAY, _NO_SHORTLISTS = "", "under way", "no shortlists"
_UNSEEN = (np.nan, np.nan)


def refresh_if_stale() -> None:
    if (
        current_site().refreshed_for != _state_of_rankers()
        or any_marks()
        or not LastRefresh.objects.filter(last_search=_last_search()).exists()
    ):
        _keep_only(run_job(JOB, lambda run: _refresh()))


def mark_features_stale() -> None:
    """Ask for a full pass, after a change that marks no tags or pairs, such as new priors."""
    update_site(refreshed_for=_STALE)


def refresh_features() -> None:
    """Make a full pass now, after any refresh that is under way: that one may have read older events."""
    _keep_only(run_when_free(JOB, lambda run: _refresh_all()))


def _keep_only(run: JobRun) -> None:
    """It runs every few minutes; only its latest success is worth a row."""
    JobRun.objects.filter(job=JOB, state=JobRun.State.DONE, pk__lt=run.pk).delete()


def _refresh() -> None:
    last, stored = LastRefresh.objects.first(), current_site().refreshed_for
    if not last or stored in (_STALE, _UNDER_WAY):
        _refresh_all()
    elif last.applications + last.thumbs > SMALL_SITE:
        _follow_changes(last, has_shortlists=stored == _state_of_rankers())
    elif any_marks():
        _refresh_all()
    else:
        _refresh_shortlists()


def _follow_changes(last: LastRefresh, *, has_shortlists: bool) -> None:
    is_current, last_search, marks = _until_a_moderator_acts(), _last_committed_search(), read_marks()
    new = TagSearch.objects.filter(pk__gt=last.last_search, pk__lte=last_search)
    searches = Counter(new.values_list("tag", flat=True))
    changes = Changes(marks, searches) if len(marks) + len(searches) <= MOST_MARKS else None
    if not changes or len(changes.retagged_movies) > MOST_RETAGGED_MOVIES:
        _refresh_all()
        return
    if follow(changes, last, is_current=is_current):
        with storing():
            LastRefresh.objects.update(last_search=last_search)
    if not has_shortlists:
        _refresh_shortlists()


def _refresh_all() -> None:
    with storing():
        update_site(refreshed_for=_UNDER_WAY)
    marks = read_marks()
    update_index()
    is_whole = _store_site_wide()
    refresh_fits(MovieTag.objects.all())
    if is_whole:
        with storing():
            Site.objects.filter(refreshed_for=_UNDER_WAY).update(refreshed_for=_NO_SHORTLISTS)
    _refresh_shortlists()
    clear_marks(marks)


def _store_site_wide() -> bool:
    """False if a moderator acted meanwhile, so that findings are unstored, or a renamed tag was missed."""
    is_current, community = _until_a_moderator_acts(), read_community()
    fresh = community.site_wide()
    tags = Tag.objects.values_list("pk", "avg_fraction", "reputation", "key").iterator(20_000)
    _store(Tag, ("avg_fraction", "reputation"), (row[:3] + fresh.tags.get(row[3], _UNSEEN) for row in tags))
    pairs = MovieTag.objects.values_list("pk", "coherence", "echo", "movie", "tag__key").iterator(20_000)
    _store(MovieTag, ("coherence", "echo"), (row[:3] + fresh.pairs.get(row[3:], _UNSEEN) for row in pairs))
    _store_totals(community)
    return store_findings(community, is_current=is_current) and is_current()


def _store_totals(community: Community) -> None:
    counts, member_ids = community.counts, list(community.codes.users)
    records = np.transpose(counts.taggers)
    busy = np.flatnonzero(counts.taggers.applications >= BUSY_TAGGER)
    totals = {
        "applications": len(community.applications),
        "thumbs": len(community.thumbs),
        "usual_repetition": sitewide.usual_repetition(counts.taggers),
        "opinions": sitewide.opinions(counts.rated, counts.user_ups),
        "busy_taggers": {member_ids[code]: records[code].tolist() for code in busy},
    }
    with storing():
        LastRefresh.objects.update_or_create(pk=1, defaults=totals)


def _refresh_shortlists() -> None:
    rankers, last_search = _state_of_rankers(), _last_committed_search()
    build_shortlists()
    with storing():
        LastRefresh.objects.update(last_search=last_search)
        Site.objects.exclude(refreshed_for__in=[_STALE, _UNDER_WAY]).update(refreshed_for=rankers)


def _store(
    model: type[Tag] | type[MovieTag], columns: tuple[str, str], rows: Iterable[Sequence[float | None]]
) -> None:
    """A row is an id, the two stored values, and the two fresh ones."""
    table = np.fromiter(rows, dtype=(float, 5))
    table = table[np.argsort(table[:, 0])]
    stored, fresh = np.hsplit(np.nan_to_num(table[:, 1:], nan=1e9), 2)
    change = np.abs(fresh - stored).max(axis=1)
    due = change > SLIGHT
    slight = np.flatnonzero(~due & (change > 0))
    due[slight[np.argsort(-change[slight])[:SLIGHT_CHANGES_A_RUN]]] = True
    values = np.where(np.isnan(table[due, 3:]), None, table[due, 3:])  # type: ignore[call-overload]
    store_columns(model, columns, zip(table[due, 0].astype(int).tolist(), *values.T, strict=True))


def _until_a_moderator_acts() -> Callable[[], bool]:
    """A test that what is read from now on is still current. Findings read before an act would undo it."""
    kinds = (ModerationAct.Kind.MERGE, ModerationAct.Kind.RENAME, *FILING_ACTS, *REPEAT_ACTS)
    acts = ModerationAct.objects.filter(kind__in=kinds)

    def state() -> dict[str, int]:
        return acts.aggregate(Count("pk"), Count("undone_at"))

    before = state()
    return lambda: state() == before


def _last_search() -> int:
    return int(TagSearch.objects.aggregate(last=Max("pk", default=0))["last"])


def _last_committed_search() -> int:
    """On PostgreSQL a lower id can commit after a higher one, and would be passed over."""
    last = _last_search()
    if not LastRefresh.objects.filter(last_search=last).exists():
        wait_for_members()
    return last


def _state_of_rankers() -> str:
    models = sorted(model.pk for model in live_models().values())
    return " ".join(map(str, ["rankers", *models, *sorted(set(PLUGINS.packages.values()))]))
