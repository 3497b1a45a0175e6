"""RQ1 to RQ3, from the evaluation of the paper's rankers on one set of labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from statistics import NormalDist
from typing import Any

from experiments.replication import paper
from experiments.replication.claims import Claim, lead
from experiments.replication.correlations import Correlations, correlations
from experiments.replication.labels import LabelSet
from experiments.replication.paper import BASELINE, COMBINED, IMPLICIT
from tagging.ranking import RANKERS
from tagging.ranking.evaluation.intervals import Jackknife, Measurement
from tagging.ranking.evaluation.results import HeldOutScores, Interval
from tagging.ranking.evaluation.run import PAPER_FEATURES
from tagging.training.evaluation import Options, evaluate_rankers

# Metrics "order the rankers alike" if their Spearman correlation is above this.
ALIKE = 0.5
# Rankers that use thumbs are judged only if this share of the scored tags has a thumb on some movie.
MIN_THUMBED = 0.5
_NO_LABELS = "The site has too few labels."


@dataclass(frozen=True)
class Scored:
    labels: LabelSet
    evaluation: dict[str, Any]
    measured: dict[str, Measurement]
    correlations: Correlations

    @property
    def thumbed(self) -> float:
        return float(self.evaluation["features"]["global-avg"]["coverage"])


def score(
    labels: LabelSet, *, details: bool, shuffles: int | None, progress: Callable[[float, str], None]
) -> Scored:
    """Raises NotEnoughLabelsError if the labels are too few."""
    held_out: list[HeldOutScores] = []
    evaluation = evaluate_rankers(
        options=Options(
            group="auto",
            rankers=paper.PAPER_RANKERS,
            kinds=[labels.kind],
            select_from=list(PAPER_FEATURES),
            shuffles=shuffles,
        ),
        ratings=labels.ratings,
        details=details,
        progress=progress,
        on_scores=held_out.append,
    )
    jackknife = Jackknife(held_out[-1].folds)
    measured = {name: jackknife.measure(each) for name, each in held_out[-1].predictions.items()}
    return Scored(labels, evaluation, measured, correlations(list(measured.values())))


def offline_claims(scored: Scored | None) -> dict[str, list[Claim]]:
    beats = partial(_beats, scored)
    others = [name for name in paper.IMPLICIT_FEATURES if name != BASELINE]
    rivals = [name for name in paper.IMPLICIT_FEATURES if name != "apps-per-item"]
    return {
        "RQ1": _about_metrics(scored),
        "RQ2": [
            beats(BASELINE, "random", main=True),
            _beats_best(scored, "apps-per-item", rivals, "every other implicit feature"),
            _beats_best(scored, IMPLICIT, paper.IMPLICIT_FEATURES, "each implicit feature alone"),
            beats("apps-per-item", BASELINE),
            beats(IMPLICIT, BASELINE),
            beats("num-users", "num-apps"),
            beats("num-search-users", "num-searches"),
            *(beats(name, "random") for name in others),
        ],
        "RQ3": [
            beats("hierarchical-value", IMPLICIT, main=True),
            beats(COMBINED, IMPLICIT, main=True),
            beats(COMBINED, "hierarchical-value"),
            beats("reputation", IMPLICIT),
            beats("normalized-global-avg", IMPLICIT),
            beats("reputation", "normalized-global-avg"),
            beats("normalized-global-avg", "global-avg"),
        ],
    }


def _about_metrics(scored: Scored | None) -> list[Claim]:
    found = scored.correlations if scored else Correlations([None, None], None)
    why_none = "A metric gave every ranker the same score." if scored else _NO_LABELS
    alike = [
        Claim(
            f"item-top-3 and {metric} order the rankers alike (Spearman above {ALIKE})",
            f"The Spearman correlation of item-top-3 with {metric}",
            ours,
            theirs,
            main=True,
            doubt="" if ours else why_none,
            threshold=ALIKE,
            is_correlation=True,
        )
        for metric, ours, theirs in zip(
            ("overall-top-25%", "class-acc"), found.spearman, (0.99, None), strict=True
        )
    ]
    closest = Claim(
        "item-top-3 and overall-top-25% agree more than either does with class-acc (Pearson)",
        "The first pair’s lead over the next pair, in Pearson correlation,",
        found.lead,
        0.09,
        main=True,
        doubt="" if found.lead else why_none,
        is_correlation=True,
    )
    return [*alike, closest]


def _beats(scored: Scored | None, better: str, worse: str, *, main: bool = False) -> Claim:
    doubt = (_untestable(scored, better) or _untestable(scored, worse)) if scored else _NO_LABELS
    ours = None
    if scored and not doubt:
        ours = (scored.measured[better] - scored.measured[worse]).intervals()["item_top_n"]
        if scored.labels.ratings is None and worse == "random":
            doubt = "Rankers chose the labelled tags, so a random order of them is not the paper’s."
        elif worse == "random" and ours.high < 0 and not main:
            doubt = "Losing to random is no disagreement, since the paper would have reversed that feature."
    return lead(better, worse, ours, paper.ITEM_TOP_3, main=main, doubt=doubt)


def _beats_best(scored: Scored | None, ranker: str, rivals: list[str], called: str) -> Claim:
    measured = scored.measured if scored else {}
    best = max(rivals, key=lambda name: round(measured[name].values[0], 9) if name in measured else -1)
    claim = _beats(scored, ranker, best, main=True)
    if not claim.ours:
        return replace(claim, text=f"{ranker} beats {called}", paper=None)
    ours = allowing_for_rivals(claim.ours, sum(name in measured for name in rivals))
    return replace(claim, text=f"{ranker} beats {called} (here {best} is best)", ours=ours, paper=None)


def allowing_for_rivals(lead: Interval, rivals: int) -> Interval:
    """One of several equal rivals may come out ahead by chance, so the upper end is widened (Bonferroni)."""
    widening = NormalDist().inv_cdf(0.025 / rivals) / NormalDist().inv_cdf(0.025)
    return replace(lead, high=lead.value + widening * (lead.high - lead.value))


def _untestable(scored: Scored, name: str) -> str:
    if RANKERS[name].uses_thumbs and not scored.thumbed:
        return "There are no thumbs on the labelled tags."
    if RANKERS[name].uses_thumbs and scored.thumbed < MIN_THUMBED:
        return f"Only {scored.thumbed:.0%} of the labelled tags have a thumb, and it takes {MIN_THUMBED:.0%}."
    found = scored.evaluation["rankers"][name]
    if found["status"] == "untrained":
        return f"There are too few labels to train {name}."
    return str(found["note"]) if found["status"] == "no data" else ""
