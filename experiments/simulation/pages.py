"""The pages that simulated members open."""

from dataclasses import dataclass
from itertools import accumulate
from random import Random

from experiments.models import Exposure
from tagging.models import Genre, Movie, MovieTag, Tag
from tagging.search.selectors import search_movies

PAGE_SIZE = 20
LAST_PAGE = 10
# Shares of page views, set so that search results carry about 95% of tag views, as in the paper.
KINDS = {"movie": 0.04, "title": 0.68, "tag": 0.15, "genre": 0.13}


@dataclass(frozen=True)
class Page:
    kind: Exposure.Page
    movies: list[Movie]
    searched: Tag | None = None


class Catalogue:
    """The tagged movies as they stood at the start. Much-tagged movies and tags draw more visits."""

    def __init__(self) -> None:
        pairs = MovieTag.objects.visible().order_by("movie", "tag__key")
        rows = list(pairs.values_list("movie", "tag", "tag__name", "num_apps"))
        self._pairs = [(movie, tag, name) for movie, tag, name, _ in rows]
        self._weights = list(accumulate(applications for *_, applications in rows))
        self._names: dict[int, list[str]] = {}
        for movie, _, name in self._pairs:
            self._names.setdefault(movie, []).append(name)
        self._movies = {movie.pk: movie for movie in Movie.objects.filter(num_apps__gt=0).only("num_apps")}
        self._genres: list[Genre | None] = [None, *Genre.objects.all()]
        self._results: dict[Tag | Genre | None, list[Movie]] = {}

    def draw_page(self, rng: Random) -> Page:
        movie_id, tag_id, _ = self._draw_pair(rng)
        match rng.choices(list(KINDS), list(KINDS.values()))[0]:
            case "movie":
                return Page(Exposure.Page.MOVIE, [self._movies[movie_id]])
            case "tag":
                tag = Tag(pk=tag_id)
                return Page(Exposure.Page.SEARCH, self._search(tag=tag)[:PAGE_SIZE], tag)
            case "genre" if found := self._search(genre=rng.choice(self._genres)):
                start = rng.randrange(0, len(found), PAGE_SIZE)
                return Page(Exposure.Page.SEARCH, found[start : start + PAGE_SIZE])
        return Page(Exposure.Page.SEARCH, [self._movies[movie_id]])

    def draw_names(self, movie: Movie, rng: Random) -> list[str]:
        """Tags that could come to a member's mind: two that the movie has, and one from anywhere."""
        return [*rng.choices(self._names[movie.pk], k=2), self._draw_pair(rng)[2]]

    def _draw_pair(self, rng: Random) -> tuple[int, int, str]:
        return rng.choices(self._pairs, cum_weights=self._weights)[0]

    def _search(self, *, tag: Tag | None = None, genre: Genre | None = None) -> list[Movie]:
        if (query := tag or genre) not in self._results:
            movies = search_movies(tags=[tag] if tag else [], genre=genre)
            found = movies.values_list("pk", flat=True)[: LAST_PAGE * PAGE_SIZE]
            self._results[query] = [self._movies[pk] for pk in found if pk in self._names]
        return self._results[query]
