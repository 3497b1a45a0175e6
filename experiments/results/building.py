"""Builds a study's report from its logs."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import cast

import numpy as np

from experiments import stats
from experiments.models import Arm, Experiment
from experiments.results import health
from experiments.results import report as types
from experiments.results.exposures import ExposureCount, count_exposures
from experiments.results.panel import check_panel, panel_result
from experiments.results.report import Report
from experiments.results.rows import FORMAT, stamp
from experiments.results.thumb_log import ThumbLog
from experiments.studies.checks import Check
from experiments.studies.selectors import audit_trail, pseudonym
from tagging import clock

MEASURES: dict[str, str] = {
    Experiment.Design.BROWSING: "A browsing study measures what a community does: the thumbs that members "
    "chose to give, on the movies that they came across.",
    Experiment.Design.PANEL: "A panel measures what people say when asked, on the well-known movies of its "
    "pool. It does not show what a community would do unasked.",
}
# Positions are grouped in bands. Each key is the first position of its band.
POSITIONS = {1: "1", 2: "2", 3: "3", 4: "4–10", 11: "11–30"}
DAILY_COLUMNS = ("bin", "density_low", "density_high", "ups", "thumbs", "raters", "precision", "low", "high")


def build_report(experiment: Experiment, log: ThumbLog) -> Report:
    arms = list(experiment.arms.all())
    design = _design(experiment, arms)
    counted = log.after_exclusions().last_states()
    analysis = stats.analyse(counted.thumbs(), design)
    exclusions = _exclusions(experiment)
    has_two_results = exclusions or experiment.is_panel
    unfiltered = stats.analyse(log.last_states().thumbs(), design) if has_two_results else None
    panel = panel_result(experiment, arms) if experiment.is_panel else None
    if panel:
        shown, checks = None, check_panel(panel, is_over=experiment.is_over)
    else:
        counts = count_exposures(experiment)
        shown = _shown(analysis, arms, counts)
        checks = health.check_study(experiment, arms, counts, counted.thumbs())
    report: Report = {
        **_heading(experiment),
        "always_valid": design.always_valid,
        **_conclusion(analysis, arms, panel),
        **_breakdowns(counted, design, arms),
        "exclusions": exclusions,
        "without_exclusions": _conclusion(unfiltered, arms, panel) if unfiltered else None,
        "shown": shown,
        "health": list(map(_health, checks)),
        "audit": audit_entries(experiment),
        "daily": _daily(experiment),
        **_recruiting(experiment, panel),
    }
    if panel:
        # These views mean nothing for a panel, which has one page and the same workload for everyone.
        report["pages"], report["first_thumbs"], report["busiest_share"] = [], None, {}
    return report


def _recruiting(experiment: Experiment, panel: types.PanelResult | None) -> types.Recruiting:
    if experiment.opt_in:
        consented = experiment.consents.filter(withdrawn_at=None).count()
        return {"opt_in": {"consented": consented, "consent_version": experiment.consent_version}}
    return {"panel": panel} if panel else {}


def _health(check: Check) -> types.Health:
    return {"name": check.name, "status": check.status, "message": check.message}


def audit_entries(experiment: Experiment) -> list[types.Action]:
    return [
        {
            "at": stamp(entry.created_at),
            "subject": entry.subject,
            "action": entry.action,
            "reason": entry.reason,
        }
        for entry in audit_trail(experiment)
    ]


def _design(experiment: Experiment, arms: Sequence[Arm]) -> stats.Design:
    """The final test is valid only if the study ended as planned: full, or on its original end date."""
    as_planned = (
        experiment.filled_at if experiment.is_panel else not (experiment.stopped_at or experiment.extended_at)
    )
    phase = stats.Phase.FINISHED if as_planned else stats.Phase.STOPPED
    phase = phase if experiment.is_over else stats.Phase.RUNNING
    return stats.Design(arms=len(arms), planned_raters=experiment.planned_raters, phase=phase)


def _heading(experiment: Experiment) -> types.Heading:
    return {
        "format": FORMAT,
        "slug": experiment.slug,
        "name": experiment.name,
        "simulated": experiment.simulated,
        "state": experiment.state.value,
        "frozen": bool(experiment.finished_at),
        "starts_at": stamp(experiment.starts_at),
        "ends_at": stamp(experiment.ends_at),
        "as_of": stamp(experiment.closes_at if experiment.is_over else clock.now()),
        "planned_raters": experiment.planned_raters,
        "design": experiment.design,
        "measures": MEASURES[experiment.design],
    }


def _conclusion(
    analysis: stats.Analysis, arms: Sequence[Arm], panel: types.PanelResult | None
) -> types.Conclusion:
    shown = [arm["tags_per_movie"] or 0 for arm in panel["arms"].values()] if panel else None
    verdict = stats.verdict(analysis, [arm.ranker for arm in arms], shown=shown)
    winner = None if verdict.winner is None else arms[verdict.winner].name
    part = _part(analysis, arms)
    return {
        "verdict": {"outcome": verdict.outcome.value, "sentence": verdict.sentence, "winner": winner},
        "raters": part["raters"],
        "thumbs": part["thumbs"],
        "arms": {
            arm.name: {**part["arms"][arm.name], "ranker": arm.ranker, "weight": arm.weight} for arm in arms
        },
        "contrasts": part["contrasts"],
    }


def _part(analysis: stats.Analysis, arms: Sequence[Arm]) -> types.Part:
    return {
        "raters": analysis.raters,
        "thumbs": analysis.thumbs,
        "arms": {arms[result.arm].name: _arm(result) for result in analysis.arms},
        "contrasts": [_contrast(contrast, arms) for contrast in analysis.contrasts],
    }


def _arm(result: stats.Precision) -> types.ArmPrecision:
    return {
        "ups": result.ups,
        "thumbs": result.thumbs,
        "raters": result.raters,
        "precision": result.value,
        "se": result.se,
        "low": result.low,
        "high": result.high,
    }


def _contrast(contrast: stats.Contrast, arms: Sequence[Arm]) -> types.Contrast:
    headline = contrast.headline
    return {
        "a": arms[contrast.a].name,
        "b": arms[contrast.b].name,
        "difference": contrast.difference,
        "se": contrast.se,
        "low": headline.low if headline else None,
        "high": headline.high if headline else None,
        "p_value": headline.p_value if headline else None,
        "significant": headline.significant if headline else None,
        "tied": contrast.tied,
        "jackknife": _test(contrast.jackknife),
        # A panel's arms share answers, but the paper's test assumes independent thumbs.
        "paper": None if arms[0].experiment.is_panel else _test(contrast.paper),
    }


def _test(test: stats.Estimate | None) -> types.Test | None:
    return cast(types.Test, asdict(test)) if test else None


def _breakdowns(counted: ThumbLog, design: stats.Design, arms: Sequence[Arm]) -> types.Breakdowns:
    thumbs, firsts = counted.thumbs(), np.array(list(POSITIONS))
    bands = firsts[np.searchsorted(firsts, counted.position, side="right") - 1]
    interaction = stats.density_interaction(thumbs, counted.density, design)
    first_thumbs = stats.first_per_tag(thumbs, tag=counted.tag, time=counted.time)
    return {
        "bins": [
            {"label": str(edges), "low": edges.low, "high": edges.high, **_part(part, arms)}
            for edges, part in stats.by_density(thumbs, counted.density, design).items()
        ],
        "interaction": {"f": interaction.f, "df": list(interaction.df), "p_value": interaction.p_value}
        if interaction
        else None,
        "pages": [
            {"label": page.decode(), **_part(part, arms)}
            for page, part in stats.by_group(thumbs, counted.page, design).items()
        ],
        "positions": [
            {"label": POSITIONS[first], **_part(part, arms)}
            for first, part in stats.by_group(thumbs, bands, design).items()
        ],
        "first_thumbs": _part(stats.analyse(first_thumbs, design), arms),
        "busiest_share": {str(top): stats.busiest_share(thumbs, top) for top in (1, 5, 10)},
    }


def _shown(
    analysis: stats.Analysis, arms: Sequence[Arm], counts: Sequence[ExposureCount]
) -> dict[str, types.Shown]:
    rates = stats.per_thousand_shown(analysis, [count.tags for count in counts])
    return {
        arm.name: {
            "exposures": count.exposures,
            "pairs": count.assignments,
            "tags": count.tags,
            "ups_per_1000": rate.ups,
            "downs_per_1000": rate.downs,
        }
        for arm, count, rate in zip(arms, counts, rates, strict=True)
    }


def _exclusions(experiment: Experiment) -> list[types.Excluded]:
    return [
        {
            "member": pseudonym(experiment, exclusion.member_id) if exclusion.member_id else None,
            "starts_at": stamp(exclusion.starts_at) if exclusion.starts_at else None,
            "ends_at": stamp(exclusion.ends_at) if exclusion.ends_at else None,
            "reason": exclusion.reason,
        }
        for exclusion in experiment.exclusions.filter(lifted_at=None)
    ]


def _daily(experiment: Experiment) -> list[types.Day]:
    log = experiment.daily_log.filter(revision=experiment.revision).order_by("day", "bin", "arm__position")
    return [
        cast(types.Day, {"day": day.isoformat(), "arm": arm, **dict(zip(DAILY_COLUMNS, values, strict=True))})
        for day, arm, *values in log.values_list("day", "arm__name", *DAILY_COLUMNS)
    ]
