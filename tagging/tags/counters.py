"""Counters against the events that they are derived from."""

from collections.abc import Iterator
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
from tagging.common.db import execute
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
    TurnDown,
)
from tagging.site.selectors import site_priors
from tagging.tags.thumb_counts import recount_wrong_thumbs, wrong_thumb_counts

# Short transactions, so that members' writes get in between.
BATCH = 2_000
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
        for movie_id, tag_id in _pairs_without_a_row(events):
            yield Difference("movietag", f"movie {movie_id}, tag {tag_id}", "row", None, 1)
    for model, counters in _definitions().items():
        for name, counted in counters.items():
            wrong = model.objects.filter(_differs(name, counted)).annotate(counted=counted)
            for pk, stored, value in wrong.values_list("pk", name, "counted"):
                yield Difference(model.__name__.lower(), str(pk), name, stored, value)
    for member_id, tag_id, *tallies in wrong_thumb_counts():
        for name, stored, value in zip(("ups", "thumbs"), *tallies, strict=True):
            if stored != value:
                yield Difference("thumbcount", f"member {member_id}, tag {tag_id}", name, stored, value)


def strays() -> Iterator[tuple[str, int, int]]:
    """What lies on merged tags, where nothing should: the table, the tag's id and the number of rows."""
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
        _add_missing_pairs(events)
    recount_wrong_thumbs()
    # Pairs come first, since a member's act moves a tag's num_items by what its pair says.
    for model in (MovieTag, Movie, Tag):
        recount_wrong(model)


def recount_wrong(model: Counted) -> None:
    # Finding the wrong rows takes no lock, and most of a catalogue's movies have nothing to count.
    wrong = Q(*starmap(_differs, _definitions()[model].items()), _connector=Q.OR)
    ids = list(model.objects.filter(wrong).order_by("pk").values_list("pk", flat=True))
    for batch in batched(ids, BATCH):
        recount(model.objects.filter(pk__in=batch))


@transaction.atomic
def recount(rows: QuerySet[Any]) -> None:
    """Recount these movies, tags or pairs."""
    # Waiting for the rows first lets the counts see every writer that held one.
    lock_rows(rows)
    rows.update(**_definitions()[rows.model])


def _add_missing_pairs(events: type[Application] | type[Thumb]) -> None:
    """In SQL, since after a large import there are a million of them."""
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
    of_pair = {"movie": OuterRef("movie"), "tag": OuterRef("tag")}
    apps, thumbs, searches = Application.objects, Thumb.objects, TagSearch.objects
    return {
        MovieTag: {
            "num_apps": _count(apps.filter(**of_pair)),
            "ups": _count(thumbs.filter(**of_pair, value=Thumb.UP)),
            "thumbs": _count(thumbs.filter(**of_pair)),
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
    prior = site_priors().user_tag
    return RawSQL(
        """SELECT COALESCE(SUM(user_avg), 0) FROM (
               SELECT (COUNT(*) FILTER (WHERE value = 1) + %s) / (COUNT(*) + %s) AS user_avg
               FROM tagging_thumb WHERE tag_id = tagging_tag.id GROUP BY member_id
           ) AS raters""",
        [float(prior.a), float(prior.a + prior.b)],
        output_field=FloatField(),
    )


def _pairs_without_a_row(events: type[Application] | type[Thumb]) -> QuerySet[Any, tuple[int, int]]:
    row = MovieTag.objects.filter(movie=OuterRef("movie"), tag=OuterRef("tag"))
    return events.objects.filter(~Exists(row)).values_list("movie", "tag").order_by("movie", "tag").distinct()
