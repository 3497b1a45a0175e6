"""The step after scoring: which of a movie's tags to show together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tagging.ranking.choosing.wording import spellings_of
from tagging.ranking.evidence import Evidence

FIRST_TAGS = 3  # as many as a search result shows
# A tag that this many members use never gives way to one that fewer use, so a few accounts can't displace it.
WIDELY_USED = 15


class PassedOver(NamedTuple):
    cause: Literal["filing", "spelling", "repeat"]
    repeats: int | None = None  # the row of the tag that says the same


@dataclass(frozen=True)
class Choice:
    shown: list[int]  # rows, in order
    is_final: bool  # no tag that scores lower than those given can change the list
    passed_over: dict[int, PassedOver] = field(default_factory=dict)  # by row


def choose_as_a_set(evidence: Evidence, best_first: Sequence[int], limit: int | None) -> Choice:
    """Leave out filing labels and second spellings, and move other near-duplicates behind the first three.

    No rule passes over a tag that the viewer thumbed up, and no other spelling replaces one that they thumbed
    down. A short list is the start of a long one.
    """
    tags = _Tags(evidence, best_first)
    kept: list[int] = []
    first: list[int] = []
    passed_over, is_final = {}, False
    for row in best_first:
        if why := tags.why_left_out(row):
            passed_over[row] = why
            continue
        kept.append(row)
        if len(first) < FIRST_TAGS and evidence.user_rating[row] >= 0:
            rivals = tags.near_duplicates(row, first)
            if stronger := [rival for rival in rivals if not tags.displaces(row, rival)]:
                passed_over[row] = PassedOver("repeat", stronger[0])
            else:
                passed_over |= dict.fromkeys(rivals, PassedOver("repeat", row))
                first = [*(each for each in first if each not in rivals), row]
        if len(first) == FIRST_TAGS and limit is not None and len(kept) >= limit:
            is_final = not any(map(tags.may_lose_to_unseen_spelling, kept))
            break
    shown = first + [row for row in kept if row not in first]
    for row in shown[:FIRST_TAGS]:  # a near-duplicate still fills a place that would stay empty
        passed_over.pop(row, None)
    return Choice(shown[:limit], is_final, passed_over)


class _Tags:
    """One movie's tags, by their rows in the evidence."""

    def __init__(self, evidence: Evidence, rows: Sequence[int]) -> None:
        self.evidence, self.key = evidence, evidence.tag_text
        # A tag that the viewer thumbed down may score too low to be among the given rows.
        movie, disliked = evidence.movie_id, (evidence.user_rating < 0).nonzero()[0].tolist()
        rows = [*rows, *(row for row in disliked if len(rows) and movie[row] == movie[rows[0]])]
        self.row_of = dict(zip(self.key[rows].tolist(), rows, strict=True))
        self.kept: dict[str, int] = {}  # the row of each spelling among the tags kept so far

    def why_left_out(self, row: int) -> PassedOver | None:
        """Ask this of each tag in turn, best first."""
        is_liked = self._is_liked(row)
        if self.evidence.filing[row] and not is_liked:
            return PassedOver("filing")
        if keys := self._other_spellings(row):
            forms = spellings_of(self.key[row])
            others = [self.row_of[key] for key in keys if key in self.row_of]
            better = [self.kept[form] for form in forms if form in self.kept]
            better += [other for other in others if self._precedence(other) > self._precedence(row)]
            if better and not is_liked:
                return PassedOver("spelling", better[0])
            self.kept |= dict.fromkeys(forms, row)
        return None

    def near_duplicates(self, row: int, first: list[int]) -> list[int]:
        repeated = [] if self._is_liked(row) else self.evidence.repeats[row].splitlines()
        return [other for other in first if self.key[other] in repeated]

    def displaces(self, row: int, rival: int) -> bool:
        return self._is_wide(row) > self._is_wide(rival) and not self._is_liked(rival)

    def may_lose_to_unseen_spelling(self, row: int) -> bool:
        """Whether a widely used spelling that is not among the given rows could take this tag's place."""
        return not self._is_wide(row) and not all(key in self.row_of for key in self._other_spellings(row))

    def _other_spellings(self, row: int) -> list[str]:
        repeated = self.evidence.repeats[row].splitlines()
        return [key for key in repeated if spellings_of(key) & spellings_of(self.key[row])]

    def _precedence(self, row: int) -> tuple[bool, bool]:
        """The spelling with the highest stays in the list, whatever the scores are."""
        return bool(self.evidence.user_rating[row] < 0), self._is_wide(row)

    def _is_liked(self, row: int) -> bool:
        return bool(self.evidence.user_rating[row] > 0)

    def _is_wide(self, row: int) -> bool:
        return bool(self.evidence.tag_users[row] >= WIDELY_USED)
