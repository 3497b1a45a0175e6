"""What a viewer is shown of a movie's tags. No count or score leaves this module."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import OuterRef, Subquery

from tagging.models import Member, Movie, MovieTag, Thumb, TrainedModel
from tagging.ranking.ties import order
from tagging.selectors.candidates import read_candidates
from tagging.selectors.scoring import live_rankers
from tagging.selectors.tags import visible_pairs
from tagging.sql import fetch, id_list


@dataclass(frozen=True)
class ShownTag:
    id: int
    name: str
    thumb: int = Thumb.NONE
    mine: bool = False
    spoiler: bool = False
    gone: bool = False  # its last application was removed after the page was drawn


@dataclass(frozen=True)
class TagList:
    movie: Movie
    tags: list[ShownTag]
    own: list[ShownTag]
    model: TrainedModel | None = None


def rank_tags(
    *, movies: Sequence[Movie], viewer: Member | None, limit: int, rankers: Mapping[int, str] | None = None
) -> list[TagList]:
    """Each movie's best tags, by the ranker given for its id or else the site's default. Logs nothing."""
    live = live_rankers()
    ranker_of = {movie.pk: (rankers or {}).get(movie.pk, live.default) for movie in movies}
    found = read_candidates(visible_pairs().filter(movie__in=list(ranker_of)), viewer)
    scores = {ranker: live.score(ranker, found.evidence) for ranker in set(ranker_of.values())}
    own = own_tags(viewer, list(ranker_of))

    def tag_list(movie: Movie) -> TagList:
        ranker, mine = ranker_of[movie.pk], {tag.id for tag in own[movie.pk]}
        rows = np.flatnonzero(found.movie_ids == movie.pk)
        tags = [
            ShownTag(
                id=found.tag_ids[row],
                name=found.names[row],
                thumb=int(found.evidence.user_rating[row]),
                mine=found.tag_ids[row] in mine,
                spoiler=found.spoilers[row],
            )
            for row in rows[order(scores[ranker][rows], found.evidence.noise[rows])[:limit]]
        ]
        return TagList(movie, tags, own[movie.pk], live.versions.get(ranker))

    return [tag_list(movie) for movie in movies]


def redraw_tags(*, movie: Movie, viewer: Member, tag_ids: Sequence[int]) -> TagList:
    """The tags that a page already shows, in the same order, in their present state."""
    own = own_tags(viewer, [movie.pk])[movie.pk]
    mine = {tag.id for tag in own}
    pairs = MovieTag.objects.filter(movie=movie, tag__in=tag_ids, hidden=False, tag__hidden=False)
    rows = pairs.annotate(thumb=_thumb_of(viewer)).values_list(
        "tag", "tag__name", "thumb", "spoiler", "num_apps"
    )
    tags = {
        tag: ShownTag(tag, name, thumb or Thumb.NONE, tag in mine, spoiler, gone=not num_apps)
        for tag, name, thumb, spoiler, num_apps in rows
    }
    return TagList(movie, [tags[tag] for tag in tag_ids if tag in tags], own)


def own_tags(viewer: Member | None, movie_ids: Sequence[int]) -> dict[int, list[ShownTag]]:
    """By movie, in the order added."""
    own: dict[int, list[ShownTag]] = defaultdict(list)
    if viewer:
        rows = fetch(
            f"""SELECT movie_id, tag_id, name, value FROM tagging_application AS applied
                LEFT JOIN tagging_thumb USING (member_id, movie_id, tag_id)
                JOIN tagging_tag AS tag ON tag.id = tag_id
                WHERE member_id = %s AND movie_id IN {id_list(movie_ids)} ORDER BY applied.id""",
            viewer.pk,
        )
        for movie, tag, name, thumb in rows:
            own[movie].append(ShownTag(tag, name, thumb or Thumb.NONE, mine=True))
    return own


def _thumb_of(viewer: Member) -> Subquery:
    thumb = Thumb.objects.filter(member=viewer, movie=OuterRef("movie"), tag=OuterRef("tag"))
    return Subquery(thumb.values("value"))
