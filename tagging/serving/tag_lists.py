"""What a viewer is shown of a movie's tags. No count or score leaves this module."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tagging.common.db import fetch, join_by_id, one_of
from tagging.models import Member, Movie, MovieTag, Thumb, TrainedModel
from tagging.ranking.choosing.choice import Choice
from tagging.ranking.ties import by_group, rounded
from tagging.serving.candidates import visible_candidates
from tagging.serving.scoring import LiveRankers, live_rankers
from tagging.serving.shortlists import LENGTH, MANY_TAGS, Shortlisted, read_shortlists
from tagging.site.selectors import current_site
from tagging.tags.selectors import REMOVED

TAGS_IN_A_RESULT = 3
TAGS_ON_A_MOVIE_PAGE = 30

TagRow = tuple[int, str, bool]  # the tag's id and name, and whether it is a spoiler


@dataclass(frozen=True)
class ShownTag:
    id: int
    name: str
    thumb: int = Thumb.NONE
    mine: bool = False
    spoiler: bool = False
    gone: bool = False  # removed or hidden since it was thumbed, as its `name` says
    hidden: bool = False  # on this movie or everywhere; only those who applied it still see it


@dataclass(frozen=True)
class TagList:
    movie: Movie
    tags: list[ShownTag]
    own: list[ShownTag]
    model: TrainedModel | None = None
    ranker: str | None = None  # that chose the tags: the fallback, if the one asked for is missing


def rank_tags(
    *,
    movies: Sequence[Movie],
    viewer: Member | None,
    limit: int,
    rankers: Mapping[int, str] | None = None,
    exact: bool = False,
) -> list[TagList]:
    """Each movie's best tags, by the ranker given for its id or else the site's default. It logs nothing.

    `own` is left empty: see `with_own_tags`. Unless `exact` is set, only the shortlisted tags of a
    much-tagged movie are scored.
    """
    live = live_rankers()
    wanted = {movie.pk: (rankers or {}).get(movie.pk, live.default) for movie in movies}
    return live.with_fallback(
        lambda available: _tag_lists(
            movies, {pk: available(name) for pk, name in wanted.items()}, live, viewer, limit, exact
        )
    )


def _tag_lists(
    movies: Sequence[Movie],
    ranker_of: Mapping[int, str],
    live: LiveRankers,
    viewer: Member | None,
    limit: int,
    exact: bool,
) -> list[TagList]:
    much_tagged = (
        [] if exact or limit > LENGTH else [movie.pk for movie in movies if movie.num_apps > MANY_TAGS]
    )
    shortlisted = read_shortlists({pk: ranker_of[pk] for pk in much_tagged}, live, viewer)
    best = _best_tags(ranker_of, shortlisted, live, viewer, limit)
    if unsure := {pk: ranker for pk, ranker in ranker_of.items() if pk not in best}:
        best |= _best_tags(unsure, Shortlisted(), live, viewer, limit)
    rankers = [ranker_of[movie.pk] for movie in movies]
    return [
        TagList(movie, best[movie.pk], [], live.versions.get(ranker), ranker)
        for movie, ranker in zip(movies, rankers, strict=True)
    ]


def _best_tags(
    ranker_of: Mapping[int, str],
    shortlisted: Shortlisted,
    live: LiveRankers,
    viewer: Member | None,
    limit: int,
) -> dict[int, list[ShownTag]]:
    """A movie is left out if too few shortlisted tags reach its floor, since another tag may be better."""
    floors = shortlisted.floors
    found = visible_candidates(
        movie_ids=ranker_of.keys() - floors.keys(), movie_tag_ids=shortlisted.movie_tag_ids, viewer=viewer
    )
    evidence, movie_ids = found.evidence, found.movie_ids.tolist()
    scores, used = np.empty(len(movie_ids)), np.array([ranker_of[movie] for movie in movie_ids], dtype=object)
    for ranker in set(used):
        its_rows = np.flatnonzero(used == ranker)
        scores[its_rows] = rounded(live.score(ranker, evidence.only(its_rows)))
    ranked, best = by_group(found.movie_ids, scores, evidence.noise), {}
    standing = list(zip(scores.tolist(), evidence.noise.tolist(), strict=True))
    for movie, ranker in ranker_of.items():
        rows, floor = ranked.get(movie, []), floors.get(movie)
        while floor and rows and standing[rows[-1]] < floor:
            rows.pop()
        choice = live.rankers[ranker].choose(evidence, rows, limit) if rows else Choice([], is_final=False)
        if choice.is_final or not floor:
            best[movie] = [
                ShownTag(
                    found.tag_ids[row],
                    found.names[row],
                    int(evidence.user_rating[row]),
                    spoiler=found.spoilers[row],
                )
                for row in choice.shown
            ]
    return best


def gone_tag(tag_id: int, name: str, thumb: int, spoiler: bool) -> ShownTag:
    """A tag that has left a movie, under its `readable_name`. A spoiler stays folded."""
    if name == REMOVED:
        return ShownTag(tag_id, name, thumb, gone=True)
    return ShownTag(
        tag_id, f"{name} (no longer on this {current_site().item})", thumb, spoiler=spoiler, gone=True
    )


def with_own_tags(lists: Sequence[TagList], viewer: Member | None) -> list[TagList]:
    """Add the viewer's own tags to each list, and mark those that were ranked too."""
    own = own_tags(viewer, [shown.movie.pk for shown in lists])

    def marked(shown: TagList) -> TagList:
        mine = {tag.id for tag in own[shown.movie.pk]}
        tags = [replace(tag, mine=True) if tag.id in mine else tag for tag in shown.tags]
        return replace(shown, tags=tags, own=own[shown.movie.pk])

    return [marked(shown) if own[shown.movie.pk] else shown for shown in lists]


def own_tags(viewer: Member | None, movie_ids: Sequence[int]) -> dict[int, list[ShownTag]]:
    """The viewer's own tags by movie id, in the order in which they added them."""
    own: dict[int, list[ShownTag]] = defaultdict(list)
    if not viewer:
        return own
    # Every page runs this, so it is written by hand like the query for candidates.
    same_pair = "movie_id = applied.movie_id AND tag_id = applied.tag_id"
    rows = fetch(
        f"""SELECT movie_id, tag_id, name,
                (SELECT value FROM tagging_thumb WHERE member_id = applied.member_id AND {same_pair}),
                tag.hidden OR (SELECT hidden FROM tagging_movietag WHERE {same_pair})
            FROM tagging_application AS applied {join_by_id("tagging_tag", "tag", "tag_id")}
            WHERE member_id = %s AND movie_id {one_of(movie_ids)} ORDER BY applied.id""",
        viewer.pk,
    )
    for movie, tag, name, thumb, hidden in rows:
        own[movie].append(ShownTag(tag, name, thumb or Thumb.NONE, mine=True, hidden=bool(hidden)))
    return own


def tags_by_name(movie: Movie) -> list[TagRow]:
    """From A to Z. No ranker orders this list, so it is not logged as exposures."""
    movie_tags = MovieTag.objects.visible().filter(movie=movie).order_by("tag__key")
    return list(movie_tags.values_list("tag", "tag__name", "spoiler"))


def as_seen_by(viewer: Member | None, movie: Movie, rows: Iterable[TagRow]) -> list[ShownTag]:
    thumbs: dict[int, int] = {}
    mine: set[int] = set()
    if (rows := list(rows)) and viewer:
        thumbs = dict(viewer.thumbs.filter(movie=movie).values_list("tag", "value"))
        mine = set(viewer.applications.filter(movie=movie).values_list("tag", flat=True))
    return [
        ShownTag(tag, name, thumbs.get(tag, Thumb.NONE), tag in mine, spoiler) for tag, name, spoiler in rows
    ]
