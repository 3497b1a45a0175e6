"""Checking counters against the events that they are derived from, and recounting them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any

from django.db import transaction
from django.db.models import (
    Count,
    Exists,
    Expression,
    F,
    FloatField,
    Func,
    IntegerField,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
)
from django.db.models.expressions import RawSQL
from django.db.models.functions import Abs
from django.db.models.lookups import GreaterThan

from tagging.common.batching import batched
from tagging.common.db import execute, insert_many
from tagging.common.locks import lock_rows
from tagging.common.site import lock_site
from tagging.models import (
    Application,
    Movie,
    MovieTag,
    SuggestionOffer,
    SurveyRating,
    Tag,
    TagReport,
    TagSearch,
    Thumb,
    ThumbCount,
    TurnDown,
)
from tagging.site.selectors import site_priors
from tagging.tags.fit import store_fits

# Rows for each transaction. Members' writes wait until it ends.
BATCH = 2_000
TAGS_AT_ONCE = 100  # for `ThumbCount`, in which a popular tag has thousands of rows
Counted = type[Movie] | type[Tag] | type[MovieTag]


@dataclass(frozen=True)
class Difference:
    table: str
    row: str
    counter: str
    stored: float | None
    counted: float


def find_differences() -> Iterator[Difference]:
    for table, tag_id, rows in strays():
        yield Difference(table, f"tag {tag_id}", "rows on a merged tag", rows, 0)
    for events in (Application, Thumb):
        for movie_id, tag_id in _missing_movie_tags(events):
            yield Difference("movietag", f"movie {movie_id}, tag {tag_id}", "row", None, 1)
    for model, counters in _definitions().items():
        for name, counted in counters.items():
            wrong = model.objects.filter(_differs(name, counted)).annotate(counted=counted)
            for pk, stored, value in wrong.values_list("pk", name, "counted"):
                yield Difference(model.__name__.lower(), str(pk), name, stored, value)
    for member_id, tag_id, *counts in _all_wrong_thumb_counts():
        for name, stored, value in zip(("ups", "thumbs"), *counts, strict=True):
            if stored != value:
                yield Difference("thumbcount", f"member {member_id}, tag {tag_id}", name, stored, value)


def strays() -> Iterator[tuple[str, int, int]]:
    """Rows that belong to a merged tag, which should have none. Yields (table, tag id, number of rows)."""
    merged = Tag.objects.exclude(merged_into=None)
    for model in (
        Application,
        Thumb,
        SurveyRating,
        TagSearch,
        TagReport,
        SuggestionOffer,
        TurnDown,
        MovieTag,
    ):
        counted = model.objects.filter(tag__in=merged).values_list("tag").annotate(Count("pk"))
        for tag_id, rows in counted.order_by("tag"):
            yield model.__name__.lower(), tag_id, rows


def rebuild_counters() -> None:
    """Recount everything. Safe on a live site, and safe to repeat after being killed."""
    for events in (Application, Thumb):
        _add_missing_movie_tags(events)
    for tag_ids in batched(sorted({row[1] for row in _all_wrong_thumb_counts()}), TAGS_AT_ONCE):
        _recount_thumbs(tag_ids)
    # Movie tags come first, because applying a tag reads its movie tag to update the tag's `num_items`.
    for model in (MovieTag, Movie, Tag):
        recount_wrong(model)


def recount_wrong(model: Counted) -> None:
    # Finding the wrong rows needs no lock, and usually few are wrong.
    wrong = Q(*starmap(_differs, _definitions()[model].items()), _connector=Q.OR)
    ids = list(model.objects.filter(wrong).order_by("pk").values_list("pk", flat=True))
    for batch in batched(ids, BATCH):
        recount(model.objects.filter(pk__in=batch))


@transaction.atomic
def recount_tags(
    tag_ids: Collection[int], movie_tags: QuerySet[MovieTag], member_ids: Collection[int] | None = None
) -> None:
    """Recount after events on these tags were stored, moved or deleted in bulk.

    `movie_tags` must include those of the events, and `member_ids`, if given, their members.
    """
    _recount_thumbs(tag_ids, member_ids)
    recount(Tag.objects.filter(pk__in=tag_ids))
    recount(Movie.objects.filter(pk__in=movie_tags.values("movie")))
    recount(movie_tags)
    store_fits(movie_tags)


@transaction.atomic
def recount(rows: QuerySet[Any]) -> None:
    """Recount these movies, tags or movie tags."""
    # Lock in a separate query, so that the counts include the writers that we waited for.
    lock_rows(rows)
    rows.update(**_definitions()[rows.model])


@transaction.atomic
def _recount_thumbs(tag_ids: Collection[int], member_ids: Collection[int] | None = None) -> None:
    """Recount `ThumbCount`, whose rows the tag's lock protects. `member_ids` limits it to those members."""
    lock_rows(Tag.objects.filter(pk__in=tag_ids))
    filters = {"tag__in": tag_ids} | ({} if member_ids is None else {"member__in": member_ids})
    rows = [(member, tag, *counted) for member, tag, _, counted in _wrong_thumb_counts(**filters)]
    replace = "(member_id, tag_id) DO UPDATE SET ups = excluded.ups, thumbs = excluded.thumbs"
    insert_many(ThumbCount._meta.db_table, ("member_id", "tag_id", "ups", "thumbs"), rows, replace)
    ThumbCount.objects.filter(**filters, thumbs=0).delete()


def _all_wrong_thumb_counts() -> Iterator[tuple[Any, ...]]:
    tag_ids = Thumb.objects.values_list("tag", flat=True).union(ThumbCount.objects.values_list("tag"))
    for batch in batched(sorted(tag_ids), TAGS_AT_ONCE):
        yield from _wrong_thumb_counts(tag__in=batch)


def _wrong_thumb_counts(**filters: Any) -> Iterator[tuple[Any, ...]]:
    """Yields (member id, tag id, stored, counted). The last two are pairs of ups and thumbs."""
    thumbs = Thumb.objects.filter(**filters).values_list("member", "tag")
    rows = thumbs.annotate(ups=Count("value", filter=Q(value=Thumb.UP)), thumbs=Count("*"))
    counted = {row[:2]: row[2:] for row in rows}
    counts = ThumbCount.objects.filter(**filters).values_list("member", "tag", "ups", "thumbs")
    stored = {row[:2]: row[2:] for row in counts}
    for key in sorted({key for key, _ in stored.items() ^ counted.items()}):
        yield *key, stored.get(key, (0, 0)), counted.get(key, (0, 0))


def _add_missing_movie_tags(events: type[Application] | type[Thumb]) -> None:
    """This is SQL because a large import leaves a million of them to insert."""
    table = events._meta.db_table
    ids = list(events.objects.order_by("pk").values_list("pk", flat=True))[::BATCH]
    for first, following in pairwise([*ids, 2**63 - 1]):
        with transaction.atomic():
            lock_site()
            execute(
                f"""INSERT INTO tagging_movietag (movie_id, tag_id, num_apps)
                    SELECT movie_id, tag_id, (
                        SELECT COUNT(*) FROM tagging_application
                        WHERE movie_id = event.movie_id AND tag_id = event.tag_id
                    )
                    FROM {table} AS event
                    WHERE id >= %s AND id < %s AND NOT EXISTS (
                        SELECT 1 FROM tagging_movietag
                        WHERE movie_id = event.movie_id AND tag_id = event.tag_id
                    )
                    ON CONFLICT DO NOTHING""",
                first,
                following,
            )


def _differs(counter: str, counted: Expression) -> GreaterThan:
    return GreaterThan(Abs(F(counter) - counted, output_field=FloatField()), 1e-6)


def _definitions() -> dict[Counted, dict[str, Expression]]:
    of_tag = {"tag": OuterRef("pk")}
    of_movie = {"movie": OuterRef("pk")}
    of_movie_tag = {"movie": OuterRef("movie"), "tag": OuterRef("tag")}
    apps, thumbs, searches = Application.objects, Thumb.objects, TagSearch.objects
    return {
        MovieTag: {
            "num_apps": _count(apps.filter(**of_movie_tag)),
            "ups": _count(thumbs.filter(**of_movie_tag, value=Thumb.UP)),
            "thumbs": _count(thumbs.filter(**of_movie_tag)),
        },
        Movie: {
            "num_apps": _count(apps.filter(**of_movie)),
            "num_taggers": _count(apps.filter(**of_movie), distinct="member"),
        },
        Tag: {
            "num_apps": _count(apps.filter(**of_tag)),
            "num_users": _count(apps.filter(**of_tag), distinct="member"),
            "num_items": _count(apps.filter(**of_tag), distinct="movie"),
            "num_searches": _count(searches.filter(**of_tag)),
            "num_search_users": _count(searches.filter(**of_tag), distinct="member"),
            "ups": _count(thumbs.filter(**of_tag, value=Thumb.UP)),
            "thumbs": _count(thumbs.filter(**of_tag)),
            "num_raters": _count(thumbs.filter(**of_tag), distinct="member"),
            "user_avg_sum": _user_avg_sum(),
        },
    }


def _count(events: QuerySet[Any], distinct: str | None = None) -> Any:
    # Func, unlike Count, adds no GROUP BY, so no events give 0 rather than no row.
    template = "COUNT(DISTINCT %(expressions)s)" if distinct else "COUNT(%(expressions)s)"
    count = Func(F(distinct or "pk"), template=template, output_field=IntegerField())
    return Subquery(events.values(count=count))


def _user_avg_sum() -> RawSQL:
    """This is SQL because the ORM can't nest one aggregate in another within an update."""
    prior = site_priors().user_tag
    return RawSQL(
        """SELECT COALESCE(SUM(user_avg), 0) FROM (
               SELECT (COUNT(*) FILTER (WHERE value = 1) + %s) / (COUNT(*) + %s) AS user_avg
               FROM tagging_thumb WHERE tag_id = tagging_tag.id GROUP BY member_id
           ) AS raters""",
        [float(prior.a), float(prior.a + prior.b)],
        output_field=FloatField(),
    )


def _missing_movie_tags(events: type[Application] | type[Thumb]) -> QuerySet[Any, tuple[int, int]]:
    row = MovieTag.objects.filter(movie=OuterRef("movie"), tag=OuterRef("tag"))
    return events.objects.filter(~Exists(row)).values_list("movie", "tag").order_by("movie", "tag").distinct()
