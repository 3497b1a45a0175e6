"""The tags that a search asks for or excludes, and the addresses that add or remove one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from django.urls import reverse

from tagging.models import Tag
from tagging.search.best_fits import TagOnMovie
from tagging.tags.selectors import find_visible_tag

MAX_TAGS = 6  # to ask for, and as many to exclude
TOO_MANY_TAGS = f"Give at most {MAX_TAGS} tags."


@dataclass(frozen=True)
class Chosen:
    name: str
    tag: Tag | None  # None if no movie shows a tag of that name
    excluded: bool

    @property
    def parameter(self) -> str:
        return "without" if self.excluded else "tag"


class TagFilter:
    def __init__(self, tags: Iterable[Tag | str], without: Iterable[str]) -> None:
        """Blank names are dropped, and two names of one tag count once."""
        named = [_choose(tag, False) for tag in tags if tag] + [_choose(tag, True) for tag in without if tag]
        self.chosen = list(dict.fromkeys(named))
        self.wanted = [each for each in self.chosen if not each.excluded]
        self.excluded = [each for each in self.chosen if each.excluded]
        self.tags = [each.tag for each in self.wanted if each.tag]
        self.without = [each.tag for each in self.excluded if each.tag]
        self.known = list(dict.fromkeys(self.tags + self.without))
        self.unknown = [each.name for each in self.wanted if not each.tag]
        self.first_miss = next((each for each in self.chosen if not each.tag), None)
        self.is_full = max(len(self.wanted), len(self.excluded)) >= MAX_TAGS

    def chips(self, others: dict[str, str]) -> list[tuple[Chosen, str]]:
        """Each chosen tag, and the search without it. That names a page, as removing is not searching."""
        return [
            (gone, _address([each for each in self.chosen if each != gone], others | {"page": "1"}))
            for gone in self.chosen
        ]

    def narrowings(self, related: Sequence[TagOnMovie], others: dict[str, str]) -> list[tuple[str, str, str]]:
        """Each related tag's name, the search that asks for it too, and the one that excludes it."""

        def adding(name: str, *, excluded: bool) -> str:
            return _address([*self.chosen, Chosen(name, None, excluded)], others)

        return [
            (tag.name, adding(tag.name, excluded=False), adding(tag.name, excluded=True)) for tag in related
        ]

    def corrections(self, near: Sequence[Tag], others: dict[str, str]) -> list[tuple[str, str]]:
        """Each near tag's name, and the search with it in place of the first name that no tag has."""

        def with_name(name: str) -> str:
            chosen = [replace(each, name=name) if each == self.first_miss else each for each in self.chosen]
            return _address(chosen, others)

        return [(tag.name, with_name(tag.name)) for tag in near]


def _choose(asked: Tag | str, excluded: bool) -> Chosen:
    tag = asked if isinstance(asked, Tag) else find_visible_tag(asked)
    return Chosen(tag.name if tag else str(asked), tag, excluded)


def _address(chosen: Sequence[Chosen], others: dict[str, str]) -> str:
    query = [*((each.parameter, each.name) for each in chosen), *others.items()]
    return f"{reverse('search')}?{urlencode(query)}"
