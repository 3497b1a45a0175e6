"""A claim of the paper, our measurement of it, and the rule that gives a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from experiments.presentation.table import points
from experiments.replication import paper
from tagging.ranking.evaluation.results import Interval

AGREES, DISAGREES, CANT_TELL = "agrees", "disagrees", "can't tell"


@dataclass(frozen=True)
class Claim:
    """The paper found `quantity` to be above `threshold`."""

    text: str
    quantity: str
    ours: Interval | None
    paper: float | None = None
    main: bool = False  # whether the question's verdict rests on it
    doubt: str = ""  # why it could not be measured, or why the measurement settles nothing
    threshold: float = 0.0
    is_correlation: bool = False

    @property
    def verdict(self) -> str:
        if not self.ours or self.doubt or self.ours.low <= self.threshold <= self.ours.high:
            return CANT_TELL
        return AGREES if self.ours.low > self.threshold else DISAGREES


@dataclass(frozen=True)
class Need:
    """What to collect, and the commands that do it."""

    what: str
    commands: Sequence[str] = ()


def lead(better: str, worse: str, ours: Interval | None, levels: Mapping[str, float], **more: Any) -> Claim:
    """The claim that one ranker beats another. `levels` are the paper's scores."""
    theirs = round(levels[better] - levels[worse], 3) if {better, worse} <= levels.keys() else None
    return Claim(f"{better} beats {worse}", f"The lead of {better} over {worse}", ours, theirs, **more)


def verdict(claims: Sequence[Claim]) -> str:
    main = {claim.verdict for claim in claims if claim.main}
    return DISAGREES if DISAGREES in main else AGREES if main == {AGREES} else CANT_TELL


def summary(claims: Sequence[Claim]) -> dict[str, str]:
    """The verdict, and what we found of the main claims."""
    main = [claim for claim in claims if claim.main]
    sentences = [*(_measured(each, each.ours) for each in main if each.ours), *(each.doubt for each in main)]
    return {"ours": "\n".join(dict.fromkeys(filter(None, sentences))), "verdict": verdict(claims)}


def question(name: str, claims: Sequence[Claim], *, evidence: str, needs: Sequence[Need]) -> dict[str, Any]:
    asked, answer = paper.QUESTIONS[name]
    return {
        "id": name,
        "question": asked,
        "paper": answer,
        **summary(claims),
        "evidence": evidence if any(claim.ours for claim in claims) else "",
        "claims": [asdict(claim) | {"verdict": claim.verdict} for claim in claims],
        "needs": list(map(asdict, needs)),
    }


def correlation(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")


def ends(low: float, high: float, *, is_correlation: bool) -> str:
    """An end that rounds to zero keeps its sign, since the verdict turns on it."""
    shown = (f"{end:.2f}" if is_correlation else f"{100 * end:+.1f}" for end in (low, high))
    return " to ".join(shown).replace("-", "−")


def _measured(claim: Claim, ours: Interval) -> str:
    show, unit = (correlation, "") if claim.is_correlation else (points, " points")
    interval = f"95% interval {ends(ours.low, ours.high, is_correlation=claim.is_correlation)}"
    return f"{claim.quantity} is {show(ours.value)}{unit} ({interval})."
