"""What the simulated members did, and the result that must follow. It uses none of TagLens's code.

It holds only actions that the site acknowledged. A member retries a failed request until it succeeds, and a
thumb sets a state, so it does not matter whether an earlier try was stored.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from hashlib import sha256
from typing import NamedTuple

UP, DOWN, NONE = 1, -1, 0


@dataclass(frozen=True)
class Study:
    starts_at: datetime
    length: int
    slug: str = "rehearsal"
    salt: str = "rehearsal"
    arms: tuple[str, ...] = ("num-item-apps", "all-implicit", "all-implicit-explicit")

    @property
    def ends_at(self) -> datetime:
        return self.starts_at + timedelta(days=self.length)

    @property
    def days(self) -> list[date]:
        return [self.starts_at.date() + timedelta(days=number) for number in range(self.length)]

    def arm_of(self, member: int, movie: int) -> str:
        """By the rule in docs/read-a-result.md, for arms of equal weight."""
        digest = sha256(f"1:{self.salt}:{member}:{movie}".encode()).hexdigest()
        return self.arms[int(digest[:16], 16) * len(self.arms) // 2**64]


class Place(NamedTuple):
    member: int
    movie: int
    tag: str


class Entry(NamedTuple):
    place: Place
    value: int
    at: datetime
    on_own_tag: bool


class Tally(NamedTuple):
    ups: int
    thumbs: int
    raters: int


class Ledger:
    def __init__(self, study: Study):
        self.study = study
        self.entries: list[Entry] = []
        self._adopted: set[Place] = set()

    def note_adoption(self, place: Place) -> None:
        self._adopted.add(place)

    def note_thumb(self, place: Place, value: int, at: datetime) -> None:
        self.entries.append(Entry(place, value, at, place in self._adopted))

    def current_thumbs(self) -> dict[Place, int]:
        """The thumbs that the site must hold, whether they count or not."""
        last = {entry.place: entry.value for entry in self.entries}
        return {place: value for place, value in last.items() if value}

    def counted(self, through: date = date.max) -> dict[Place, int]:
        """The thumbs in the result at the end of that day, by the rules in docs/run-a-study.md."""
        last = {
            entry.place: NONE if entry.on_own_tag else entry.value
            for entry in self.entries
            if self.study.starts_at <= entry.at < self.study.ends_at and entry.at.date() <= through
        }
        return {place: value for place, value in last.items() if value}

    def tallies(self, through: date = date.max) -> dict[str, Tally]:
        thumbs_of: dict[str, list[tuple[int, int]]] = {arm: [] for arm in self.study.arms}
        for place, value in self.counted(through).items():
            thumbs_of[self.study.arm_of(place.member, place.movie)].append((place.member, value))
        return {
            arm: Tally(sum(value == UP for _, value in thumbs), len(thumbs), len(dict(thumbs)))
            for arm, thumbs in thumbs_of.items()
        }

    def kinds_of_thumbs(self) -> Counter[str]:
        kinds: Counter[str] = Counter()
        before: dict[Place, int] = {}
        for place, value, *_ in self.entries:
            kinds["taken back" if not value else "changed" if before.get(place) else "new"] += 1
            before[place] = value
        return kinds
