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
from experiments.stats import estimates
from experiments.stats.analysis import supports_a_test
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
        ),
    ]
    for part in study.report["bins"] if study and {COMBINED, BASELINE} <= rankers else []:
        claim = _beats(study, part, COMBINED, BASELINE)
        claims.append(replace(claim, text=f"{claim.text} at {part['label']} applications", paper=None))
    return claims


def counts_claim(study: Study | None) -> Claim:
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


def _trend(study: Study | None, text: str, quantity: str, weights: dict[str, float]) -> Claim:
    # The mean of all arms can be measured whatever they are.
    doubt = _untestable(study, *(weights if sum(weights.values()) == 0 else ()))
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
    thumbs, cells = stats.Thumbs(member=member, arm=cell, up=up), 2 * len(rankers)
    design = stats.Design(arms=cells, planned_raters=report["planned_raters"], phase=stats.Phase.FINISHED)
    precisions = stats.analyse(thumbs, design).arms
    if not all(supports_a_test(each, thumbs.raters) for each in precisions):
        return None
    signs = np.kron([-1, 1], [weights[ranker] for ranker in rankers])
    value = float(signs @ np.array([each.value for each in precisions]))
    shifts = signs @ estimates.leave_one_out(*thumbs.by_arm_and_rater(cells))
    if not (se := estimates.jackknife_se(shifts, thumbs.raters)):
        return None
    found: stats.Estimate | None = estimates.t_test(value, se, raters=thumbs.raters, alpha=design.alpha)
    if report["always_valid"]:
        found = estimates.running_test(
            value,
            se,
            raters=thumbs.raters,
            planned_raters=design.planned_raters,
            alpha=design.alpha,
            contrasts=1,
        )
    return Interval(value, found.low, found.high) if found else None
