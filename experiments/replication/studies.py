"""The live study, RQ4 and the false start, from studies' reports."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from django.db.models import Q

from experiments import results, stats
from experiments.models import Experiment
from experiments.replication import paper
from experiments.replication.claims import Claim, lead
from experiments.replication.paper import BASELINE, COMBINED, IMPLICIT
from experiments.results.report import Report, Section
from experiments.stats.analysis import weighted_test
from tagging.models import Thumb
from tagging.ranking.evaluation.results import Interval
from tagging.ranking.learning.fitting import MIN_LABELS

_TOO_FEW = "The study has too few answers."


@dataclass(frozen=True)
class Study:
    report: Report
    rows: list[tuple[str, str, bool, int]]  # the headline's member, ranker, thumb and density
    thumbs_at_start: int

    @property
    def rankers(self) -> dict[str, str]:
        """By arm."""
        return {name: arm["ranker"] for name, arm in self.report["arms"].items()}


def launched_studies() -> list[Experiment]:
    """The best first: one that shows its result, is real, has the paper's arms, is over, and is recent."""

    def merit(study: Experiment) -> tuple[Any, ...]:
        arms = len({arm.ranker for arm in study.arms.all()} & paper.PRECISION.keys())
        return not study.hides_differences, not study.simulated, arms, study.is_over, study.starts_at

    launched = Experiment.objects.filter(launched_at__isnull=False).prefetch_related("arms")
    started = [study for study in launched if study.state != Experiment.State.SCHEDULED]
    return sorted(started, key=merit, reverse=True)


def read_study(experiment: Experiment) -> Study:
    report, thumbs, _ = results.count_result(experiment)
    rows = [
        (row["member"], report["arms"][row["arm"]]["ranker"], row["up"], row["density"])
        for row in ([] if report.get("hidden") else thumbs())
        if results.in_verdict(row)
    ]
    earlier = Thumb.objects.filter(Q(set_at=None) | Q(set_at__lt=experiment.starts_at))
    return Study(report, rows, earlier.count())


def live_claims(study: Study | None) -> list[Claim]:
    whole = study.report if study else {}
    return [
        _beats(study, whole, IMPLICIT, BASELINE, main=True),
        _beats(study, whole, COMBINED, IMPLICIT, main=True),
        _beats(study, whole, COMBINED, BASELINE),
    ]


def density_claims(study: Study | None) -> list[Claim]:
    rankers = set(study.rankers.values()) if study else set()
    claims = [
        _trend(
            study,
            "Precision is higher at the highest density than at the lowest",
            "From the lowest density to the highest, the change in precision",
            {ranker: 1 / len(rankers) for ranker in rankers},
        ),
        _trend(
            study,
            f"The lead of {COMBINED} over {BASELINE} grows with density",
            f"The change in the lead of {COMBINED} over {BASELINE}",
            {COMBINED: 1, BASELINE: -1},
            needs=(COMBINED, BASELINE),
        ),
    ]
    for part in study.report["bins"] if study and {COMBINED, BASELINE} <= rankers else []:
        claim = _beats(study, part, COMBINED, BASELINE)
        claims.append(replace(claim, text=f"{claim.text} at {part['label']} applications", paper=None))
    return claims


def false_start_claim(study: Study | None) -> Claim:
    doubt = _untestable(study) if study else "The site has no panel that showed counts."
    counts = study.report["counts"] if study and not doubt else None
    effect = counts and counts["effect"]
    ours = effect and Interval(effect["value"], effect["low"], effect["high"])
    if counts and ours and not counts["favours"] and not ours.low <= 0 <= ours.high:
        doubt = "The effect is not found when everyone’s answers are included."
    return Claim(
        f"Counts raise the lead of {BASELINE} over the other arms",
        f"The change that counts make to the lead of {BASELINE}",
        ours,
        main=True,
        doubt=doubt or ("" if ours else _TOO_FEW),
    )


def _untestable(study: Study | None, *rankers: str) -> str:
    if not study:
        return "The site has run no study."
    if study.report.get("hidden"):
        return str(study.report["verdict"]["sentence"])
    if alarms := results.alarms(study.report):
        return f"The study failed a check, which voids its result. {alarms[0]['message']}"
    if missing := [ranker for ranker in rankers if ranker not in study.rankers.values()]:
        return f"The study has no arm for {missing[0]}."
    if COMBINED in rankers and "panel" in study.report and study.thumbs_at_start < MIN_LABELS:
        return f"When the panel began, {COMBINED} had only {study.thumbs_at_start} thumbs to go by."
    return ""


def _beats(study: Study | None, part: Section, better: str, worse: str, *, main: bool = False) -> Claim:
    ours, doubt = None, _untestable(study, better, worse)
    if study and not doubt:
        rankers = study.rankers
        found = next(c for c in part["contrasts"] if {rankers[c["a"]], rankers[c["b"]]} == {better, worse})
        if found["low"] is None:
            doubt = "Everyone answered the two arms alike." if found.get("tied") else _TOO_FEW
        else:
            sign = 1 if rankers[found["b"]] == better else -1
            ours = Interval(sign * found["difference"], *sorted(sign * found[end] for end in ("low", "high")))
            if found["significant"] and not found.get("claimed", True):
                doubt = "The difference is not found when everyone’s answers are included."
    return lead(better, worse, ours, paper.PRECISION, main=main, doubt=doubt)


def _trend(
    study: Study | None, text: str, quantity: str, weights: dict[str, float], needs: tuple[str, ...] = ()
) -> Claim:
    doubt = _untestable(study, *needs)
    ours = change_with_density(study, weights) if study and not doubt else None
    return Claim(text, quantity, ours, main=True, doubt=doubt or ("" if ours else _TOO_FEW))


def change_with_density(study: Study, weights: dict[str, float]) -> Interval | None:
    """A weighted sum of rankers' precision in the densest bin, minus the same in the sparsest."""
    report, rankers = study.report, sorted(weights)
    if len(report["bins"]) < 2:
        return None
    sparsest, densest = report["bins"][0]["high"], report["bins"][-1]["low"]
    rows = [
        (member, rankers.index(ranker) + len(rankers) * (density >= densest), up)
        for member, ranker, up, density in study.rows
        if ranker in weights and not sparsest < density < densest
    ]
    if not rows:
        return None
    member, cell, up = zip(*rows, strict=True)
    design = stats.Design(
        arms=2 * len(rankers),
        planned_raters=report["planned_raters"],
        phase=stats.Phase.RUNNING if report["always_valid"] else stats.Phase.FINISHED,
        panel="panel" in report,
    )
    signs = np.array([side * weights[ranker] for side in (-1.0, 1.0) for ranker in rankers])
    found = weighted_test(stats.Thumbs(member=member, arm=cell, up=up), signs, design)
    return Interval(found.value, found.low, found.high) if found else None
