"""The pairs that may lead from one movie or tag to another, read a few at a time by their stored fit."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import F, QuerySet

from tagging.common.db import among, condition, fetch, first, join_by_id, one_of
from tagging.models import Member, MovieTag
from tagging.ranking.choosing.repeats import CROWD


class Pair(NamedTuple):
    movie: int
    id: int  # the tag's, as are the next four
    key: str
    name: str
    num_items: int
    num_users: int
    fit: float
    thumbs: int
    repeats: str


def telling_pairs() -> QuerySet[MovieTag]:
    """Visible, and neither a spoiler, a filing label nor voted down."""
    return MovieTag.objects.visible().filter(
        spoiler=False, tag__filing=False, tag__disliked=False, thumbs__lte=F("num_apps") + 2 * F("ups")
    )


def best_tags_of(movie_ids: Collection[int], each: int) -> list[Pair]:
    best = f"{_ids()} AND pair.movie_id = movie.id ORDER BY pair.fit DESC, pair.tag_id {first(each)}"
    return _pairs(
        f"tagging_movie AS movie JOIN tagging_movietag AS pair ON pair.id {among(best)}",
        f"movie.id {one_of(movie_ids)}",
    )


def best_movies_of(
    tag_ids: Collection[int], each: int, new_to: Member | None
) -> list[tuple[int, int, float]]:
    """Each pair's movie, tag and fit. None is of a movie that `new_to` has tagged or thumbed."""
    unseen = "".join(
        f"AND pair.movie_id NOT IN (SELECT movie_id FROM {events} WHERE member_id = {new_to.pk:d})"
        for events in ("tagging_application", "tagging_thumb")
        if new_to
    )
    best = f"{_ids()} AND pair.tag_id = asked.id {unseen} ORDER BY pair.fit DESC, pair.movie_id {first(each)}"
    return fetch(
        f"""SELECT movie_id, tag_id, fit FROM tagging_tag AS asked
            JOIN tagging_movietag AS found ON found.id {among(best)} WHERE asked.id {one_of(tag_ids)}"""
    )


def pairs_between(movie_ids: Collection[int], tag_ids: Collection[int]) -> list[Pair]:
    return _pairs(
        "tagging_movietag AS pair",
        f"pair.movie_id {one_of(movie_ids)} AND pair.tag_id {one_of(tag_ids)} AND {_is_telling()}",
    )


def without_repeats(best_first: Iterable[Pair]) -> list[Pair]:
    """Of tags that say the same, the first."""
    kept, said = [], set[str]()
    for pair in best_first:
        repeated = pair.repeats.splitlines()
        if said.isdisjoint([pair.key, *(line for line in repeated if line.startswith(CROWD))]):
            kept.append(pair)
            said.update(repeated)
    return kept


def _pairs(tables: str, where: str) -> list[Pair]:
    rows = fetch(
        f"""SELECT pair.movie_id, tag.id, tag.key, tag.name, tag.num_items, tag.num_users,
                pair.fit, pair.thumbs, pair.repeats
            FROM {tables} {_tag()} WHERE {where}"""
    )
    return list(map(Pair._make, rows))


def _ids() -> str:
    return f"SELECT pair.id FROM tagging_movietag AS pair {_tag()} WHERE {_is_telling()}"


def _tag() -> str:
    return join_by_id("tagging_tag", "tag", "pair.tag_id")


def _is_telling() -> str:
    return condition(telling_pairs, tagging_movietag="pair", tagging_tag="tag")
