"""Simulated members, who browse, tag and thumb through the same services as real members."""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate
from random import Random

from experiments.models import Exposure
from experiments.serving.services import set_thumb, show_tags
from experiments.simulation.scenario import Visit
from experiments.simulation.taste import Taste
from tagging import clock
from tagging.models import Genre, Member, Movie, MovieTag, Tag, Thumb
from tagging.search.selectors import search_movies
from tagging.serving.tag_lists import ShownTag, TagList
from tagging.tags.services import adopt_tag, apply_tag, record_search
from tagging.text.tags import tag_key

PAGE_SIZE = 20
LAST_PAGE = 10
# Shares of page views, set so that search results carry about 95% of tag views, as in the paper.
KINDS = {"movie": 0.04, "title": 0.68, "tag": 0.15, "genre": 0.13}

# The probabilities that a rater skips a tag, reconsiders a thumb, and adopts or types a tag on a page.
PASSES_OVER = 0.2
RECONSIDERS = 0.03
ADOPTS = 0.03
TYPES = 0.03

ACTIONS = (
    "page_views",
    "tag_views",
    "search_tag_views",
    "searches",
    "thumbs",
    "changes_of_mind",
    "tags_adopted",
    "tags_typed",
)


@dataclass(frozen=True)
class Page:
    kind: Exposure.Page
    movies: list[Movie]
    searched: Tag | None = None


class Catalogue:
    """The tagged movies as they stood at the start. Much-tagged movies and tags draw more visits.

    It holds only the tags that members have an opinion of, and so only their movies.
    """

    def __init__(self, taste: Taste) -> None:
        pairs = MovieTag.objects.visible().order_by("movie", "tag__key")
        found = pairs.values_list("movie", "tag__key", "tag", "tag__name", "num_apps")
        rows = [row for row in found if taste.has_opinion(row[0], row[1])]
        self._pairs = [(movie, tag, name) for movie, _, tag, name, _ in rows]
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
            case "tag" if found := self._search(tag=Tag(pk=tag_id)):
                return Page(Exposure.Page.SEARCH, found[:PAGE_SIZE], Tag(pk=tag_id))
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


class Crowd:
    """Members are numbered from 0, and number n has the external id n + 1. Each joins on first visiting."""

    def __init__(self, *, source: str, taste: Taste, rng: Random) -> None:
        self.source, self.taste, self.rng = source, taste, rng
        self.catalogue = Catalogue(taste)
        self.actions: Counter[str] = Counter()
        self._members = {int(each.external_id) - 1: each for each in Member.objects.filter(source=source)}
        self._thumbs_left: Counter[int] = Counter()

    def make(self, visit: Visit) -> None:
        with clock.at(visit.at):
            page, member = self.catalogue.draw_page(self.rng), self._member(visit.member)
            if page.searched:
                record_search(member=member, tag=page.searched)
                self.actions["searches"] += 1
            lists = show_tags(movies=page.movies, viewer=member, page=page.kind)
            self._count_view(page.kind, lists)
            # Thumbs that this page has no room for wait for the member's next one.
            self._thumbs_left[visit.member] += visit.thumbs
            for shown in self.rng.sample(lists, len(lists)) if self._thumbs_left[visit.member] else []:
                self._rate(visit.member, shown)
            self._tag(visit.member, self.rng.choice(lists))

    def reset(self) -> None:
        """Reset the counts of actions, and forget the thumbs that members still meant to give."""
        self.actions.clear()
        self._thumbs_left.clear()

    def _member(self, number: int) -> Member:
        if number not in self._members:
            self._members[number] = Member.objects.create(
                source=self.source, external_id=str(number + 1), joined_at=clock.now()
            )
        return self._members[number]

    def _count_view(self, kind: Exposure.Page, lists: list[TagList]) -> None:
        tags = sum(len(shown.tags) for shown in lists)
        self.actions.update(
            page_views=1, tag_views=tags, search_tag_views=tags * (kind == Exposure.Page.SEARCH)
        )

    def _rate(self, number: int, shown: TagList) -> None:
        """The member reads down one movie's list, and thumbs tags until they have given their quota."""
        for tag in shown.tags:
            if not self._thumbs_left[number]:
                return
            has_opinion = self.taste.has_opinion(shown.movie.pk, tag_key(tag.name))
            if tag.mine or not has_opinion or self.rng.random() < PASSES_OVER:
                continue
            if not tag.thumb:
                likes = self._likes(number, shown.movie, tag.name)
                self._thumb(number, shown.movie, tag, Thumb.UP if likes else Thumb.DOWN)
                self._thumbs_left[number] -= 1
                self.actions["thumbs"] += 1
            elif self.rng.random() < RECONSIDERS:
                self._reconsider(number, shown.movie, tag)

    def _reconsider(self, number: int, movie: Movie, tag: ShownTag) -> None:
        if self._likes(number, movie, tag.name) != (tag.thumb == Thumb.UP):
            self._thumb(number, movie, tag, self.rng.choice([-tag.thumb, Thumb.NONE]))
            self.actions["changes_of_mind"] += 1

    def _thumb(self, number: int, movie: Movie, tag: ShownTag, value: int) -> None:
        set_thumb(member=self._members[number], movie=movie, tag=Tag(pk=tag.id), value=value)

    def _tag(self, number: int, shown: TagList) -> None:
        member, movie, chance = self._members[number], shown.movie, self.rng.random()
        if chance < ADOPTS and shown.tags:
            tag = self.rng.choice(shown.tags)
            if tag.mine or tag.thumb == Thumb.DOWN or not self._likes(number, movie, tag.name):
                return
            adopt_tag(member=member, movie=movie, tag=Tag(pk=tag.id, name=tag.name))
            self.actions["tags_adopted"] += 1
        elif chance < ADOPTS + TYPES:
            names = self.catalogue.draw_names(movie, self.rng)
            name = max(names, key=lambda name: self.taste.liking(number, movie.pk, tag_key(name)))
            if any(own.name == name for own in shown.own):
                return
            apply_tag(member=member, movie=movie, name=name)
            self.actions["tags_typed"] += 1
        else:
            return
        # Exposures log the movie's density from this object.
        movie.refresh_from_db(fields=["num_apps"])

    def _likes(self, number: int, movie: Movie, name: str) -> bool:
        return self.rng.random() < self.taste.liking(number, movie.pk, tag_key(name))
