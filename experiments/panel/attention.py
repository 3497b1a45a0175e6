"""Attention checks: tags of unrelated movies that plainly don't fit, such as “Pixar” on Se7en.

That a movie lacks a tag proves little, since “atmospheric” fits many on which nobody put it. So a check is
a tag that stands for a genre which the movie lacks.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count

from tagging.models import Movie, MovieTag, Tag
from tagging.search.selectors import best_known_movies, load_genres
from tagging.text.tags import tag_key

# Whoever has seen a movie knows whether it is one of these. War and Crime are as plain, but their tags
# name atrocities. A Documentary is easily confused with a true story.
PLAIN_GENRES = ("Animation", "Sci-Fi", "Western")
# Only for a movie that those leave without a check: some of its tags are moods, and “scary” fits widely.
SPARE_GENRE = "Horror"
CHOICES = 3
# Only the tags of most members and the movies of most taggers are read.
TAGS_READ = 500
MOVIES_READ = 2_000
# A marker stands for a genre. That several members use it rules out one member's filing label, and taking
# only the most used leaves words that everyone knows.
MARKER_SHARE = 0.9
MARKER_MOVIES = 4
MARKER_MEMBERS = 3
MARKERS_PER_GENRE = 3
# A movie counts as of a genre if it has a tag that leans this far towards it, as Apollo 13 has “space”.
HINT_SHARE = 0.5
# The genres that a check's own movies share with the movie, on average. A nearer one is a last resort.
MOST_OVERLAP = 0.4


@dataclass(frozen=True)
class Spread:
    """How a tag's movies are spread over the genres."""

    tag_id: int
    key: str
    members: int
    movies: int
    genres: Counter[str]

    def share(self, genre: str) -> float:
        return self.genres[genre] / self.movies

    def hints_at(self, genre: str) -> bool:
        return self.genres[genre] > 1 and self.share(genre) > HINT_SHARE

    def overlap(self, movie: Movie) -> float:
        return sum(self.share(genre) for genre in movie.genre_names)


def misfits(movies: Sequence[Movie]) -> dict[int, list[int]]:
    """For each movie, the ids of up to three tags that can serve as its check."""
    load_genres(movies)
    spreads = _read_spreads()
    plain = {genre: _markers(genre, spreads) for genre in PLAIN_GENRES}
    spare = {SPARE_GENRE: _markers(SPARE_GENRE, spreads)}
    by_id, own = {spread.tag_id: spread for spread in spreads}, defaultdict(list)
    pairs = MovieTag.objects.filter(movie__in=[movie.pk for movie in movies], tag__in=by_id)
    for movie_id, tag_id in pairs.values_list("movie", "tag"):
        own[movie_id].append(by_id[tag_id])
    found = {}
    for movie in movies:
        has = own[movie.pk]
        if any([*plain.values(), *spare.values()]):
            tags = _of_other_genres(movie, has, plain) or _of_other_genres(movie, has, spare)
        else:
            tags = _strangers(movie, has, spreads)
        found[movie.pk] = [spread.tag_id for spread in tags[:CHOICES]]
    return found


def _markers(genre: str, spreads: list[Spread]) -> list[Spread]:
    """Never the genre's own name, which people stretch: to some, Star Wars is a western."""
    common = [tag for tag in spreads if tag.members >= MARKER_MEMBERS and tag.movies >= MARKER_MOVIES]
    marking = [tag for tag in common if tag.share(genre) >= MARKER_SHARE and tag.key != tag_key(genre)]
    return marking[:MARKERS_PER_GENRE]


def _of_other_genres(movie: Movie, own: list[Spread], markers: dict[str, list[Spread]]) -> list[Spread]:
    """A marker of each of these genres that the movie lacks, those least like its own genres first."""
    furthest = [
        min(tags, key=lambda tag: tag.overlap(movie))
        for genre, tags in markers.items()
        if tags and genre not in movie.genre_names and not any(tag.hints_at(genre) for tag in own)
    ]
    furthest.sort(key=lambda tag: tag.overlap(movie))
    return [tag for tag in furthest if tag.overlap(movie) <= MOST_OVERLAP] or furthest[:1]


def _strangers(movie: Movie, own: list[Spread], spreads: list[Spread]) -> list[Spread]:
    """For a site too small to have markers: tags that are on no movie of any of its genres."""
    return [tag for tag in spreads if not tag.overlap(movie) and tag not in own]


def _read_spreads() -> list[Spread]:
    """The tags of most members first."""
    tags = list(Tag.objects.visible().order_by("-num_users", "key").only("key", "num_users")[:TAGS_READ])
    movie_ids = list(best_known_movies().values_list("pk", flat=True)[:MOVIES_READ])
    pairs = MovieTag.objects.visible().filter(tag__in=tags, movie__in=movie_ids, spoiler=False)
    movies = dict(pairs.values_list("tag").annotate(Count("pk")))
    genres: dict[int, Counter[str]] = defaultdict(Counter)
    for tag_id, genre, count in pairs.values_list("tag", "movie__genres__name").annotate(Count("pk")):
        genres[tag_id][genre] = count
    return [
        Spread(tag.pk, tag.key, tag.num_users, movies[tag.pk], genres[tag.pk])
        for tag in tags
        if tag.pk in movies
    ]
