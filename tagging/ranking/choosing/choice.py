"""The step after scoring: which of a movie's tags to show together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tagging.ranking.choosing.near_duplicates import CROWD
from tagging.ranking.evidence import Evidence

FIRST_TAGS = 3  # as many as a search result shows
# Members clearly agree if the thumbs one way, minus twice the thumbs the other way, come to this many.
CLEAR_LEAD = 3

Cause = Literal["filing", "repeat", "genre", "own thumb"]


class PassedOver(NamedTuple):
    cause: Cause
    repeats: int | None = None  # the row of the tag that says the same


@dataclass(frozen=True)
class Choice:
    shown: list[int]  # rows, in order
    is_final: bool  # the list is full, so no tag that scores lower than those given can change it
    passed_over: dict[int, PassedOver] = field(default_factory=dict)  # by row


def choose_as_a_set(evidence: Evidence, best_first: Sequence[int], limit: int | None) -> Choice:
    """Choose one movie's first tags so that each adds something. The rest follow in order of score.

    The rest are shown only if all first places are filled, so a short list is always the start of a long one.
    """
    places = _FirstPlaces(evidence)
    filled_early = places.fill(best_first)
    first, passed_over = places.taken, places.passed_over
    shown, is_full = list(first), len(first) == FIRST_TAGS
    for row in best_first:
        if limit is not None and len(shown) >= limit:
            break
        if cause := why_unwanted(evidence, row):
            passed_over[row] = PassedOver(cause)
        elif is_full and row not in first:
            shown.append(row)
    is_final = filled_early and limit is not None and len(shown) >= limit
    return Choice(shown[:limit], is_final, passed_over)


def why_unwanted(evidence: Evidence, row: int) -> Cause | None:
    """Why the tag is not worth a place even on a movie that has no other, or None if it is."""
    return "filing" if evidence.filing[row] and not _is_wanted(evidence, row) else None


def _is_wanted(evidence: Evidence, row: int) -> bool:
    """Whether the viewer thumbed the tag up, or members clearly did."""
    ups = evidence.item_ups[row]
    return bool(evidence.user_rating[row] > 0) or _clearly(ups, evidence.item_thumbs[row] - ups)


def _clearly(one_way: float, other_way: float) -> bool:
    """A single thumb the other way is ignored. Otherwise one member could bring a tag back for everyone."""
    against = other_way if other_way > 1 else 0
    return bool(one_way - 2 * against >= CLEAR_LEAD)


class _FirstPlaces:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.taken: list[int] = []
        self.said: list[tuple[str, int]] = []  # the keys and crowds of those taken, each with its row
        self.passed_over: dict[int, PassedOver] = {}
        self.genres: list[int] = []  # tags that only name a genre, waiting in case nothing better comes

    def fill(self, best_first: Sequence[int]) -> bool:
        """Whether the places were filled before the tags ran out."""
        for row in best_first:
            if cause := why_unwanted(self.evidence, row):
                self.passed_over[row] = PassedOver(cause)
                continue
            if self.genres and not self._can_replace(self.genres[0], row):
                self._take_genres()
            if len(self.taken) < FIRST_TAGS:
                self._consider(row)
            if len(self.taken) == FIRST_TAGS:
                break
        filled_early = len(self.taken) == FIRST_TAGS
        self._take_genres()
        return filled_early

    def _consider(self, row: int) -> None:
        own_thumb = self.evidence.user_rating
        # A tag that the viewer thumbed down must not take the place of one that was merely passed over.
        if own_thumb[row] < 0 and any(own_thumb[other] >= 0 for other in self.passed_over):
            self.passed_over[row] = PassedOver("own thumb")
        elif self.evidence.names_genre[row] and not _is_wanted(self.evidence, row):
            self.genres.append(row)
        else:
            self._take(row)

    def _can_replace(self, genre: int, row: int) -> bool:
        """A genre is at least true, so it beats a tag that one member uses or the viewer thumbed down."""
        evidence = self.evidence
        is_shared = evidence.tag_users[row] >= min(2, evidence.tag_users[genre])
        is_doubted = evidence.user_rating[row] < 0
        return bool(is_shared and not is_doubted)

    def _take_genres(self) -> None:
        for row in self.genres:
            if len(self.taken) < FIRST_TAGS:
                self._take(row)
            else:
                self.passed_over[row] = PassedOver("genre")
        self.genres = []

    def _take(self, row: int) -> None:
        repeated = set(self.evidence.repeats[row].splitlines())
        earlier = next((other for name, other in self.said if name in repeated), None)
        if earlier is None or self.evidence.user_rating[row] > 0:
            self.taken.append(row)
            crowds = [line for line in repeated if line.startswith(CROWD)]
            self.said += [(name, row) for name in (self.evidence.tag_text[row], *crowds)]
        else:
            self.passed_over[row] = PassedOver("repeat", earlier)
