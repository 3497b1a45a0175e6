"""Simulated members at work. They reach the site only through the services that real members' pages call."""

from collections import Counter
from random import Random

from experiments.models import Exposure
from experiments.serving.services import set_thumb, show_tags
from experiments.simulation.pages import Catalogue
from experiments.simulation.schedule import Visit
from experiments.simulation.taste import Taste
from tagging import clock
from tagging.models import Member, Movie, Tag, Thumb
from tagging.serving.tag_lists import ShownTag, TagList
from tagging.tags.services import adopt_tag, apply_tag, record_search
from tagging.text.tags import tag_key

# Chances: for each tag that a rater reads, for each thumb that they meet again, and for each page view.
PASSES_OVER = 0.2
RECONSIDERS = 0.03
ADOPTS = 0.03
TYPES = 0.03

ACTS = (
    "page_views",
    "tag_views",
    "search_tag_views",
    "searches",
    "thumbs",
    "changes_of_mind",
    "tags_adopted",
    "tags_typed",
)


class Crowd:
    """Member number n is the member whose id in the source is n + 1; they join at their first visit."""

    def __init__(self, *, source: str, taste: Taste, rng: Random) -> None:
        self.source, self.taste, self.rng = source, taste, rng
        self.catalogue = Catalogue()
        self.acts: Counter[str] = Counter()
        self._members = {int(each.external_id) - 1: each for each in Member.objects.filter(source=source)}
        self._owed: Counter[int] = Counter()

    def make(self, visit: Visit) -> None:
        with clock.at(visit.at):
            page, member = self.catalogue.draw_page(self.rng), self._member(visit.member)
            if page.searched:
                record_search(member=member, tag=page.searched)
                self.acts["searches"] += 1
            lists = show_tags(movies=page.movies, viewer=member, page=page.kind)
            self._count_view(page.kind, lists)
            # Thumbs that this page has no room for wait for the member's next one.
            self._owed[visit.member] += visit.thumbs
            for shown in self.rng.sample(lists, len(lists)) if self._owed[visit.member] else []:
                self._rate(visit.member, shown)
            self._tag(visit.member, self.rng.choice(lists))

    def start_afresh(self) -> None:
        """Forget the count of acts, and the thumbs that members still meant to give."""
        self.acts.clear()
        self._owed.clear()

    def _member(self, number: int) -> Member:
        if number not in self._members:
            self._members[number] = Member.objects.create(
                source=self.source, external_id=str(number + 1), joined_at=clock.now()
            )
        return self._members[number]

    def _count_view(self, kind: Exposure.Page, lists: list[TagList]) -> None:
        tags = sum(len(shown.tags) for shown in lists)
        self.acts.update(page_views=1, tag_views=tags, search_tag_views=tags * (kind == Exposure.Page.SEARCH))

    def _rate(self, number: int, shown: TagList) -> None:
        """A burst: the member reads down one movie's list."""
        for tag in shown.tags:
            if not self._owed[number]:
                return
            if tag.mine or self.rng.random() < PASSES_OVER:
                continue
            if not tag.thumb:
                likes = self._likes(number, shown.movie, tag.name)
                self._thumb(number, shown.movie, tag, Thumb.UP if likes else Thumb.DOWN)
                self._owed[number] -= 1
                self.acts["thumbs"] += 1
            elif self.rng.random() < RECONSIDERS:
                self._reconsider(number, shown.movie, tag)

    def _reconsider(self, number: int, movie: Movie, tag: ShownTag) -> None:
        if self._likes(number, movie, tag.name) != (tag.thumb == Thumb.UP):
            self._thumb(number, movie, tag, self.rng.choice([-tag.thumb, Thumb.NONE]))
            self.acts["changes_of_mind"] += 1

    def _thumb(self, number: int, movie: Movie, tag: ShownTag, value: int) -> None:
        set_thumb(member=self._members[number], movie=movie, tag=Tag(pk=tag.id), value=value)

    def _tag(self, number: int, shown: TagList) -> None:
        member, movie, chance = self._members[number], shown.movie, self.rng.random()
        if chance < ADOPTS and shown.tags:
            tag = self.rng.choice(shown.tags)
            if tag.mine or tag.thumb == Thumb.DOWN or not self._likes(number, movie, tag.name):
                return
            adopt_tag(member=member, movie=movie, tag=Tag(pk=tag.id, name=tag.name))
            self.acts["tags_adopted"] += 1
        elif chance < ADOPTS + TYPES:
            names = self.catalogue.draw_names(movie, self.rng)
            name = max(names, key=lambda name: self.taste.liking(number, movie.pk, tag_key(name)))
            if any(own.name == name for own in shown.own):
                return
            apply_tag(member=member, movie=movie, name=name)
            self.acts["tags_typed"] += 1
        else:
            return
        # Exposures log the movie's density from this object.
        movie.refresh_from_db(fields=["num_apps"])

    def _likes(self, number: int, movie: Movie, name: str) -> bool:
        return self.rng.random() < self.taste.liking(number, movie.pk, tag_key(name))
