"""Site-wide features of a few tags or pairs, by the library's formulas, from the events near them alone."""

import random
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from numpy.typing import NDArray

from tagging.common.batching import batched
from tagging.common.db import snapshot
from tagging.models import Application, LastRefresh, MovieTag, Tag, Thumb
from tagging.ranking.choosing.filing import find_by_words
from tagging.ranking.choosing.findings import disliked
from tagging.ranking.choosing.wording import words_of
from tagging.ranking.events import sitewide
from tagging.ranking.events.combinations import Combinations, coded, total
from tagging.ranking.formulas import mean_user_avg
from tagging.serving.corrections import read_corrections
from tagging.site.selectors import site_priors

# The coherence of a tag with more movies than this is estimated from so many of them.
SAMPLED_MOVIES = 200
# Up to so many, as just after a large import, what is usual shifts from hour to hour. So all are read.
FEW_THUMBS = 20_000
_MEMBERS_AT_ONCE = 5_000

# Each is an id, and then the values that the function names.
Rows = list[tuple[Any, ...]]


@snapshot()
def thumbs_verdicts(tag_ids: Collection[int], last: LastRefresh) -> Rows:
    """Of those tags for which they have changed: the favour, and whether it is disliked."""
    thumbs, tags = Thumb.objects.filter(tag__in=tag_ids), Tag.objects.filter(pk__in=tag_ids)
    site: tuple[float, float] | None = tuple(last.opinions)
    if tag_ids and last.thumbs <= FEW_THUMBS:
        thumbs, site = Thumb.objects.all(), None
        tags |= Tag.objects.filter(pk__in=thumbs.values("tag"))
    stored = list(tags.order_by("pk").values_list("pk", "favour", "disliked"))
    ids = [row[0] for row in stored]
    member, movie, tag, value = _columns(thumbs, "member", "movie", "tag", "value")
    tag, up = np.searchsorted(ids, tag), value == Thumb.UP
    rated, thumbed = Combinations(coded(member)[1], tag), Combinations(coded(movie)[1], tag)
    favour = sitewide.favour(rated, rated.sum(up), len(ids), site)
    is_disliked = disliked(rated, rated.sum(up), thumbed, thumbed.sum(up), len(ids))
    return sorted(set(zip(ids, favour.tolist(), is_disliked.tolist(), strict=True)).difference(stored))


@snapshot()
def tag_features(tag_ids: Collection[int], last: LastRefresh) -> Rows:
    """Each tag's avg_fraction and reputation, its filing rule, and whether it is a filing label."""
    tags = list(Tag.objects.filter(pk__in=tag_ids).order_by("pk").values_list("pk", "key", "filing_rule"))
    member, tag = _columns(Application.objects.filter(tag__in=tag_ids), "member", "tag")
    (member_ids, member), tag = coded(member), np.searchsorted([pk for pk, _, _ in tags], tag)
    user_tags, members = Combinations(member, tag), _taggers(member_ids, last)
    fractions = sitewide.avg_fraction(user_tags, members, len(tags), site_priors()).tolist()
    reputations = sitewide.reputation(user_tags, members, len(tags)).tolist()
    by_words = find_by_words([words_of(key) for _, key, _ in tags], Combinations(tag, member))
    marked, applied, rows = read_corrections().filing, set(tag.tolist()), []
    for code, (pk, key, stored) in enumerate(tags):
        # Only the whole site can tell a habit, so that verdict stands until the full pass.
        rule = by_words.get(code, stored if stored == "habit" and code in applied else "")
        features = (fractions[code], reputations[code]) if code in applied else (None, None)
        rows.append((pk, *features, rule, marked.get(key, bool(rule))))
    return rows


@snapshot()
def echoes(pair_ids: Collection[int], last: LastRefresh) -> Rows:
    """Each pair's echo."""
    applied = MovieTag.objects.filter(pk__in=pair_ids, tag__applications__movie=F("movie"))
    (ids, pair), (member_ids, member) = map(coded, _columns(applied, "pk", "tag__applications__member"))
    pairs = Combinations(pair, np.zeros_like(pair))
    echo = sitewide.echo(member, pairs, _taggers(member_ids, last), last.usual_repetition)
    return list((dict.fromkeys(pair_ids) | dict(zip(ids, echo.tolist(), strict=True))).items())


@snapshot()
def coherences_of_movie(movie_id: int) -> Rows:
    """The coherence of each of its tags."""
    return _coherences([movie_id], None, elsewhere=_applied().exclude(movie=movie_id))


@snapshot()
def coherences_of_tag(tag_id: int, movie_ids: Collection[int]) -> Rows:
    """Its coherence on each of these movies."""
    others = sorted(set(_applied().filter(tag=tag_id).values_list("movie", flat=True)).difference(movie_ids))
    sample = random.Random(tag_id).sample(others, min(len(others), SAMPLED_MOVIES))
    return _coherences(movie_ids, tag_id, elsewhere=_applied().filter(movie__in=sample))


def _applied() -> QuerySet[MovieTag]:
    return MovieTag.objects.filter(num_apps__gt=0)


def _coherences(movie_ids: Collection[int], tag_id: int | None, elsewhere: QuerySet[MovieTag]) -> Rows:
    """Of other movies, only the tags that these have count, and their weights do not."""
    here = _applied().filter(movie__in=movie_ids)
    ids, movie, tag, apps, tag_items = _columns(here, "pk", "movie", "tag", "num_apps", "tag__num_items")
    tag_ids, tag = coded(tag)
    if not tag_ids:
        return []
    other_movie, other_tag = _columns(elsewhere.filter(tag__in=tag_ids), "movie", "tag")
    movie, other_movie = np.split(coded(np.r_[movie, other_movie])[1], [len(movie)])
    pairs = Combinations(
        np.r_[np.repeat(movie, apps), other_movie],
        np.r_[np.repeat(tag, apps), np.searchsorted(tag_ids, other_tag)],
    )
    # An import's pairs are there before their tags are recounted.
    movies_with = total(pairs.right, len(tag_ids))
    np.maximum.at(movies_with, tag, tag_items)
    wanted = np.full(len(tag), True) if tag_id is None else np.array(tag_ids)[tag] == tag_id
    coherence = sitewide.coherence(pairs, movies_with, np.unique(tag[wanted]))[pairs.find(movie, tag)]
    return list(zip(ids[wanted].tolist(), coherence[wanted].tolist(), strict=True))


def _taggers(member_ids: Sequence[int], last: LastRefresh) -> sitewide.Taggers:
    """A busy member's record is long to read and slow to change, so it is taken from the last full pass."""
    records = {pk: last.busy_taggers.get(str(pk)) for pk in member_ids}
    unknown = [pk for pk, record in records.items() if not record]
    for batch in batched(unknown, _MEMBERS_AT_ONCE):
        records.update(_read_records(batch))
    table = np.array(list(records.values()), dtype=float).reshape(-1, len(sitewide.Taggers._fields))
    return sitewide.Taggers(*table.T)


def _read_records(member_ids: Sequence[int]) -> Iterable[tuple[int, Any]]:
    pair = MovieTag.objects.filter(movie=OuterRef("movie"), tag=OuterRef("tag"))
    counts = Coalesce(Subquery(pair.values("num_apps")), 1), "tag__num_raters"
    theirs = Application.objects.filter(member__in=member_ids)
    rows = list(theirs.values_list("tag__user_avg_sum", "member", "movie", "tag", *counts))
    member, movie, tag, pair_apps, raters = np.array([row[1:] for row in rows]).T
    (ids, member), (tag_ids, tag) = coded(member), coded(tag)
    liking = np.empty(len(tag_ids))
    liking[tag] = mean_user_avg(np.array([row[0] for row in rows]), raters, site_priors())
    user_tags, user_items = Combinations(member, tag), Combinations(member, coded(movie)[1])
    return zip(ids, np.transpose(sitewide.taggers(user_tags, user_items, pair_apps, liking)), strict=True)


def _columns(rows: QuerySet[Any], *names: str) -> NDArray[np.int64]:
    return np.fromiter(rows.values_list(*names), dtype=(np.int64, len(names))).T
