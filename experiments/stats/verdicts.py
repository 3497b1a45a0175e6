"""The answer of a study, in a sentence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from experiments.stats.analysis import Analysis, Phase

# An arm that shows less than this share of another's tags is said to show fewer.
FEWER_TAGS = 0.95


class Outcome(StrEnum):
    """If no ranker beats another, a running study is TOO_EARLY and one that is over is INCONCLUSIVE."""

    TOO_EARLY = "too early"
    INCONCLUSIVE = "inconclusive"
    WINNER = "winner"
    NO_SINGLE_WINNER = "no single winner"


@dataclass(frozen=True)
class Verdict:
    """`beats` and `false_alarms` hold (better, worse) arm indexes; in a false alarm both run one ranker."""

    outcome: Outcome
    sentence: str
    winner: int | None
    beats: tuple[tuple[int, int], ...]
    false_alarms: tuple[tuple[int, int], ...]


def verdict(
    analysis: Analysis,
    rankers: Sequence[str],
    *,
    shown: Sequence[float] | None = None,
    everyone: Analysis | None = None,
) -> Verdict:
    """Read the headline intervals. An arm wins by beating every arm that runs another ranker.

    Given the tags `shown` per movie by each arm, the sentence warns if a leader showed fewer tags.
    Given the analysis of `everyone` who answered, a difference counts only if both analyses find it.
    """
    if len(rankers) != len(analysis.arms):
        raise ValueError(f"Name one ranker for each of the {len(analysis.arms)} arms.")
    if shown is not None and len(shown) != len(rankers):
        raise ValueError(f"'shown' needs one number for each of the {len(rankers)} arms.")
    in_headline = _differences(analysis)
    found = [pair for pair in in_headline if everyone is None or pair in _differences(everyone)]
    doubts = [(a, b) for a, b in in_headline if (a, b) not in found and rankers[a] != rankers[b]]
    beats = tuple((better, worse) for better, worse in found if rankers[better] != rankers[worse])
    false_alarms = tuple(pair for pair in found if pair not in beats)
    winner = _winner(beats, rankers)
    if winner is not None:
        measure = "share of Yes answers" if analysis.design.panel else "thumbs-up precision"
        beaten = _listed(rankers[worse] for better, worse in beats if better == winner)
        outcome = Outcome.WINNER
        sentence = f"{rankers[winner]} wins: its {measure} is higher than that of {beaten}."
    elif beats:
        outcome, sentence = Outcome.NO_SINGLE_WINNER, f"No single winner: {_all_wins(beats, rankers)}."
    else:
        outcome = Outcome.TOO_EARLY if analysis.design.phase == Phase.RUNNING else Outcome.INCONCLUSIVE
        why = "no difference is certain" if in_headline != found else _why_undecided(analysis, rankers)
        sentence = f"{outcome.capitalize()}: {why}."
    if doubts:
        sentence += (
            f" Among those who finished and count, {_all_wins(doubts, rankers)}, "
            "but not when everyone’s answers are included."
        )
    if false_alarms:
        sentence += " Arms that run the same ranker differ, which is chance or a fault in the set-up."
    sentence += _ties(analysis, rankers)
    if shown is not None:
        sentence += _shorter_lists(beats, rankers, shown)
    return Verdict(outcome, sentence, winner, beats, false_alarms)


def _differences(analysis: Analysis) -> list[tuple[int, int]]:
    """The (better, worse) arms of each contrast whose interval leaves out zero."""
    return [
        (c.b, c.a) if c.headline.value > 0 else (c.a, c.b)
        for c in analysis.contrasts
        if c.headline and c.headline.significant
    ]


def _winner(beats: Sequence[tuple[int, int]], rankers: Sequence[str]) -> int | None:
    for arm, ranker in enumerate(rankers):
        rivals = [other for other, name in enumerate(rankers) if name != ranker]
        if rivals and all((arm, rival) in beats for rival in rivals):
            return arm
    return None


def _all_wins(beats: Sequence[tuple[int, int]], rankers: Sequence[str]) -> str:
    return ", and ".join(
        dict.fromkeys(f"{rankers[better]} beats {rankers[worse]}" for better, worse in beats)
    )


def _why_undecided(analysis: Analysis, rankers: Sequence[str]) -> str:
    untied = [contrast for contrast in analysis.contrasts if not contrast.tied]
    if not untied:
        return "every rater answered the arms alike, as happens when they choose the same tags"
    if not any(contrast.headline for contrast in untied):
        return "not enough data to compare the arms"
    if len(set(rankers)) == 1:
        return "this is an A/A test, so no arm can win"
    if not all(contrast.headline for contrast in untied):
        return "some arms have not enough data, and the rest are no further apart than chance allows"
    return "the arms are no further apart than chance allows"


def _ties(analysis: Analysis, rankers: Sequence[str]) -> str:
    """Name the rankers that are tied, unless all are: then the verdict has said so."""
    tied = [(rankers[c.a], rankers[c.b]) for c in analysis.contrasts if c.tied]
    pairs = [f"{a} like {b}" for a, b in tied if a != b]
    if not pairs or len(tied) == len(analysis.contrasts):
        return ""
    return f" Every rater answered {_listed(pairs)}, as happens when they choose the same tags."


def _shorter_lists(beats: Sequence[tuple[int, int]], rankers: Sequence[str], shown: Sequence[float]) -> str:
    leaders = [rankers[better] for better, worse in beats if shown[better] < FEWER_TAGS * shown[worse]]
    if not leaders:
        return ""
    return f" But {_listed(leaders)} showed fewer tags per movie, which alone can raise precision."


def _listed(phrases: Iterable[str]) -> str:
    *first, last = dict.fromkeys(phrases)
    return f"{', '.join(first)} and {last}" if first else last
