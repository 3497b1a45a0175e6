"""Builds a study's report, which is its result as one JSON value. None stands for "not enough data".

docs/read-a-result.md lists the keys. They are stored and published, so they must keep their names.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from experiments import stats
from experiments.models import Arm, Experiment
from experiments.results.health import ExposureCount, check_splits, check_study, count_exposures
from experiments.results.panel import check_panel, panel_result
from experiments.results.rows import FORMAT, stamp
from experiments.results.thumb_log import ThumbLog
from experiments.studies.checks import Status
from experiments.studies.selectors import audit_trail, pseudonym
from tagging import clock

Report = dict[str, Any]
Section = dict[str, Any]  # an object within a report, such as an arm or a contrast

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
    if hidden := experiment.hides_differences:
        log = log.take(np.arange(0))  # what is never analysed can't leak
    # The verdict is about tags as the site shows them, which is without counts.
    whole, log = log, log.without_counts()
    counted = log.after_exclusions().last_states()
    analysis = stats.analyse(counted.thumbs(), design)
    exclusions = _exclusions(experiment)
    has_two_results = exclusions or experiment.is_panel
    unfiltered = stats.analyse(log.last_states().thumbs(), design) if has_two_results else None
    panel = panel_result(experiment, arms) if experiment.is_panel else None
    report = {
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
        "always_valid": design.always_valid,
        "hidden": hidden,
        "looked_at": experiment.looked_at and stamp(experiment.looked_at),
        **_conclusion(analysis, arms, panel, everyone=unfiltered if panel else None),
        **_breakdowns(counted, design, arms),
        "exclusions": exclusions,
        "without_exclusions": unfiltered and _conclusion(unfiltered, arms, panel),
        "audit": audit_entries(experiment),
        "daily": _daily(experiment),
    }
    if panel:
        checks = check_panel(panel, is_over=experiment.is_over)
        # These views mean nothing for a panel, which has one page and the same workload for everyone.
        report |= {"panel": panel, "shown": None, "pages": [], "first_thumbs": None, "busiest_share": {}}
        if experiment.panel.counts:
            report["counts"] = None if hidden else _counts(whole, design, arms)
    else:
        counts = count_exposures(experiment)
        checks = check_study(experiment, arms, counts, counted.thumbs())
        report["shown"] = _shown(analysis, arms, counts)
        report["split_raters"], check = check_splits(experiment, arms, counted, analysis)
        checks.append(check)
        if check.status == Status.ALARM:
            report["verdict"]["sentence"] += " But this rests on raters whose thumbs split by arm."
    if hidden:
        report |= _progress(report)
    if experiment.opt_in:
        consented = experiment.consents.filter(withdrawn_at=None).count()
        report["opt_in"] = {"consented": consented, "consent_version": experiment.consent_version}
    return report | {"health": list(map(asdict, checks))}


def alarms(report: Report) -> list[Section]:
    """The checks that void the report's verdict."""
    return [check for check in report["health"] if check["status"] == Status.ALARM]


def audit_entries(experiment: Experiment) -> list[Section]:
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
    """The ordinary test is valid only if the result can't have influenced when the study ended."""
    if not experiment.is_over:
        phase = stats.Phase.RUNNING
    elif experiment.is_panel:
        phase = stats.Phase.STOPPED if experiment.looked_at else stats.Phase.FINISHED
    else:
        end_was_moved = experiment.stopped_at or experiment.extended_at
        phase = stats.Phase.STOPPED if end_was_moved else stats.Phase.FINISHED
    return stats.Design(
        arms=len(arms), planned_raters=experiment.planned_raters, phase=phase, panel=experiment.is_panel
    )


def _progress(report: Report) -> Section:
    """What replaces the counts of a panel whose differences are hidden. Zeros would be untrue."""
    people = report["panel"]["participants"]
    sentence = (
        f"{people['finished']:,} of {report['planned_raters']:,} participants have finished. "
        "The differences are hidden until the panel closes."
    )
    unknown = dict.fromkeys(("ups", "thumbs", "raters"))
    return {
        "verdict": report["verdict"] | {"sentence": sentence},
        "raters": people["in_headline"],
        "thumbs": None,
        "arms": {name: arm | unknown for name, arm in report["arms"].items()},
        "without_exclusions": None,
    }


def _conclusion(
    analysis: stats.Analysis,
    arms: Sequence[Arm],
    panel: Section | None,
    everyone: stats.Analysis | None = None,
) -> Section:
    shown = [arm["tags_per_movie"] or 0 for arm in panel["arms"].values()] if panel else None
    verdict = stats.verdict(analysis, [arm.ranker for arm in arms], shown=shown, everyone=everyone)
    winner = None if verdict.winner is None else arms[verdict.winner].name
    part = _part(analysis, arms)
    for arm in arms:
        part["arms"][arm.name] |= {"ranker": arm.ranker, "weight": arm.weight}
    claimed = [set(pair) for pair in (*verdict.beats, *verdict.false_alarms)]
    for row, contrast in zip(part["contrasts"], analysis.contrasts, strict=True):
        row["claimed"] = {contrast.a, contrast.b} in claimed
    return {
        "verdict": {"outcome": verdict.outcome.value, "sentence": verdict.sentence, "winner": winner},
        **part,
    }


def _part(analysis: stats.Analysis, arms: Sequence[Arm]) -> Section:
    """The arms compared on some or all of the thumbs."""
    return {
        "raters": analysis.raters,
        "thumbs": analysis.thumbs,
        "arms": {arms[result.arm].name: _arm(result) for result in analysis.arms},
        "contrasts": [_contrast(contrast, arms) for contrast in analysis.contrasts],
    }


def _arm(result: stats.Precision) -> Section:
    return {
        "precision" if key == "value" else key: value for key, value in asdict(result).items() if key != "arm"
    }


def _contrast(contrast: stats.Contrast, arms: Sequence[Arm]) -> Section:
    headline = contrast.headline
    return {
        "a": arms[contrast.a].name,
        "b": arms[contrast.b].name,
        "difference": contrast.difference,
        "se": contrast.se,
        # Two or three people give an interval that is wider than any difference of shares can be.
        "low": max(-1.0, headline.low) if headline else None,
        "high": min(1.0, headline.high) if headline else None,
        "p_value": headline.p_value if headline else None,
        "significant": headline.significant if headline else None,
        "tied": contrast.tied,
        "jackknife": contrast.jackknife and asdict(contrast.jackknife),
        # A panel's arms share answers, but the paper's test assumes independent thumbs.
        "paper": None if arms[0].experiment.is_panel else contrast.paper and asdict(contrast.paper),
    }


def _breakdowns(counted: ThumbLog, design: stats.Design, arms: Sequence[Arm]) -> Section:
    thumbs, firsts = counted.thumbs(), np.array(list(POSITIONS))
    bands = firsts[np.searchsorted(firsts, counted.position, side="right") - 1]
    interaction = stats.density_interaction(thumbs, counted.density, design)
    first_thumbs = stats.first_per_tag(thumbs, tag=counted.tag, time=counted.time)
    return {
        "bins": [
            {"label": str(edges), "low": edges.low, "high": edges.high, **_part(part, arms)}
            for edges, part in stats.by_density(thumbs, counted.density, design).items()
        ],
        "interaction": interaction and asdict(interaction) | {"df": list(interaction.df)},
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


def _counts(log: ThumbLog, design: stats.Design, arms: Sequence[Arm]) -> Section:
    """The arms with and without counts, and the test of whether counts favour the most applied."""
    rankers, counted = [arm.ranker for arm in arms], log.after_exclusions().last_states()
    effect, everyone = (
        stats.counts_effect(each.thumbs(), each.counts_shown, rankers, design)
        for each in (counted, log.last_states())
    )
    claim = stats.counts_claim(effect, everyone)
    halves = {"without": ~counted.counts_shown, "with": counted.counts_shown}
    return {
        "sentence": _counts_sentence(claim, effect, design),
        "favours": {1: "most applied", -1: "others"}.get(claim),
        "effect": effect and asdict(effect),
        "effect_with_everyone": everyone and asdict(everyone),
        **{
            name: _part(stats.analyse(counted.take(rows).thumbs(), design), arms)
            for name, rows in halves.items()
        },
    }


def _counts_sentence(claim: int, effect: stats.Estimate | None, design: stats.Design) -> str:
    if claim:
        return f"Showing counts {'favours' if claim > 0 else 'works against'} the most applied tags."
    undecided = "Too early" if design.phase == stats.Phase.RUNNING else "Inconclusive"
    if not effect:
        return f"{undecided}: not enough data to test the effect of counts."
    if effect.significant:
        return (
            f"{undecided}: counts have an effect in the headline, but not with everyone’s answers included."
        )
    return f"{undecided}: the effect of counts is no larger than chance allows."


def _shown(analysis: stats.Analysis, arms: Sequence[Arm], counts: Sequence[ExposureCount]) -> Section:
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


def _exclusions(experiment: Experiment) -> list[Section]:
    return [
        {
            "member": pseudonym(experiment, exclusion.member_id) if exclusion.member_id else None,
            "starts_at": stamp(exclusion.starts_at) if exclusion.starts_at else None,
            "ends_at": stamp(exclusion.ends_at) if exclusion.ends_at else None,
            "reason": exclusion.reason,
        }
        for exclusion in experiment.exclusions.filter(lifted_at=None)
    ]


def _daily(experiment: Experiment) -> list[Section]:
    log = experiment.daily_log.filter(revision=experiment.revision).order_by("day", "bin", "arm__position")
    return [
        {"day": day.isoformat(), "arm": arm, **dict(zip(DAILY_COLUMNS, values, strict=True))}
        for day, arm, *values in log.values_list("day", "arm__name", *DAILY_COLUMNS)
    ]
