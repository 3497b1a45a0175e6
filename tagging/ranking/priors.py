"""The constants that smooth a proportion seen only a few times."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Any

FORMAT = 1


@dataclass(frozen=True)
class Prior:
    """A beta prior: as if `a` successes and `b` failures had been seen already."""

    a: float
    b: float

    def __post_init__(self) -> None:
        if not (0 < self.a < math.inf and 0 < self.b < math.inf):
            raise ValueError(f"A prior needs two positive numbers, not {self.a} and {self.b}.")

    @property
    def mean(self) -> float:
        return self.a / (self.a + self.b)


@dataclass(frozen=True)
class Priors:
    """One prior for each smoothed proportion. The defaults are the paper's."""

    tag: Prior = Prior(0.54, 1.74)  # global-avg
    item_tag: Prior = Prior(0.41, 1.42)  # global-app-avg
    user_tag: Prior = Prior(0.27, 0.96)  # user-avg
    user: Prior = Prior(0.76, 2.15)  # all of one member's thumbs: the paper reports it, no feature reads it
    tag_share: Prior = Prior(0.465, 4.535)
    avg_fraction: Prior = Prior(0.6, 4.4)

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Priors":
        check_format(stored, FORMAT, "priors")
        return cls(**{field.name: Prior(**stored[field.name]) for field in fields(cls)})


def check_format(stored: dict[str, Any], known: int, what: str) -> None:
    if stored.get("format") != known:
        raise ValueError(
            f"This release reads {what} in format {known}, not {stored.get('format')!r}. Upgrade TagLens."
        )


PAPER = Priors()
