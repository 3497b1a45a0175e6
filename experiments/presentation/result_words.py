"""A report in sentences, for its page, the command and the export."""

from experiments.models import Experiment
from experiments.panel.selectors import in_headline
from experiments.presentation.table import percent, points, stated_p
from experiments.results.report import Report, Section
from experiments.stats import MIN_RATERS


def people(report: Report) -> str:
    """The word for the people who gave the study's thumbs."""
    return "participants" if "panel" in report else "raters"


def dates(report: Report) -> str:
    start, end = report["starts_at"][:10], report["as_of"][:10]
    if report["as_of"] >= report["starts_at"]:
        return start if start == end else f"{start} to {end}"
    return f"Stopped before its start on {start}" if report["state"] == "stopped" else f"Starts on {start}"


def key_contrast(report: Report) -> Section:
    """The first arm against the best of the others, preferring a contrast that has an interval."""
    first = next(iter(report["arms"]))
    contrasts: list[Section] = [contrast for contrast in report["contrasts"] if contrast["a"] == first]
    return max(contrasts, key=lambda contrast: (contrast["low"] is not None, contrast["difference"] or 0))


def key_finding(report: Report) -> str:
    """The size of the key contrast, if it has an interval."""
    best = key_contrast(report)
    if best["low"] is None:
        return ""
    a, b = (percent(report["arms"][name]["precision"]) for name in (best["a"], best["b"]))
    gap, low, high = (points(best[key]) for key in ("difference", "low", "high"))
    found = (
        f"Participants said yes to {b} of the tags of {best['b']}, and to {a} of those of {best['a']}"
        if "panel" in report
        else f"Members thumbed up {b} of the tags they rated under {best['b']}, and {a} under {best['a']}"
    )
    return f"{found}: a difference of {gap} points (95% interval {low} to {high})."


def differences(report: Report) -> str:
    """Every contrast that has an interval, as a paper would state it."""
    stated = [_stated(contrast) for contrast in report["contrasts"] if contrast["low"] is not None]
    return f"In percentage points: {'; '.join(stated)}." if stated else ""


def cost_of_stopping(experiment: Experiment) -> str:
    cost = (
        "This freezes the result for good, so add any exclusions first. The intervals stay always-valid, "
        "which makes them wider than at the planned end."
    )
    if not experiment.is_panel:
        return f"{cost} With fewer than {MIN_RATERS} raters, no arms are compared."
    if (passed := in_headline(experiment.panel).count()) >= MIN_RATERS:
        return cost
    return (
        f"{cost} Stopped now, it would compare no arms: that takes {MIN_RATERS} participants who finished "
        f"and passed their checks, and it has {passed}. A panel that fills needs no such number."
    )


def with_everyone(report: Report) -> str:
    """What a panel's verdict would be if nobody were left out."""
    everyone = report["without_exclusions"]
    if "panel" not in report or not everyone or not everyone["thumbs"]:
        return ""
    if everyone["thumbs"] == report["thumbs"]:
        return "No answer is left out, so the result with everyone is the same."
    counted = f"With everyone who answered ({everyone['raters']:,}, against {report['raters']:,} here)"
    if everyone["verdict"] == report["verdict"]:
        return f"{counted}, the verdict is the same."
    return f"{counted}, the verdict differs. {everyone['verdict']['sentence']}"


def _stated(contrast: Section) -> str:
    gap, low, high = (points(contrast[key]) for key in ("difference", "low", "high"))
    test = f"95% interval {low} to {high}, {stated_p(contrast['p_value'])}"
    return f"{contrast['b']} minus {contrast['a']} is {gap} ({test})"
