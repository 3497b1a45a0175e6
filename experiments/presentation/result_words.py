"""A report in sentences, for its page, the command and the export."""

from experiments import results
from experiments.models import Experiment
from experiments.presentation.table import minute, percent, points, stated_p
from experiments.results.report import Report, Section, alarms
from experiments.stats import MIN_RATERS
from experiments.stats.counts import MOST_APPLIED
from experiments.studies.checks import Status
from tagging.serving.rankers import site_rankers

PAPER = "Sen, Vig and Riedl (2009)"
LOOKING = (
    "Add --look to see them now. That is logged and can’t be undone: the panel then gets a stricter test, "
    "and is much more likely to miss a real difference."
)


def people(report: Report) -> str:
    """The word for the people who gave the study's thumbs."""
    return "participants" if "panel" in report else "raters"


def measure(report: Report) -> str:
    return "Share of Yes answers" if "panel" in report else "Thumbs-up precision"


def arm_lines(report: Report) -> dict[str, str]:
    """What each arm does."""
    rankers = site_rankers()
    return {
        name: rankers[arm["ranker"]].description
        if arm["ranker"] in rankers
        else "Its ranker has been removed."
        for name, arm in report["arms"].items()
    }


def warnings(report: Report) -> list[Section]:
    """The checks to show beside the verdict: alarms, and warnings while there is still time to act."""
    if report["state"] in (Experiment.State.FINISHED, Experiment.State.STOPPED):
        return alarms(report)
    return [check for check in report["health"] if check["status"] in (Status.ALARM, Status.WARNING)]


def is_claimed(contrast: Section) -> bool:
    """Whether the verdict counts this difference. Reports frozen before 0.3.0 went by the interval alone."""
    return bool(contrast.get("claimed", contrast["significant"]))


def needs_both(report: Report) -> bool:
    """Whether a difference also had to hold with everyone's answers."""
    return "panel" in report and "claimed" in report["contrasts"][0]


def in_a_terminal(report: Report) -> list[str]:
    """The paragraphs that come before the command's tables."""
    hidden = report.get("hidden")
    paragraphs = [
        report["verdict"]["sentence"],
        LOOKING if hidden else key_finding(report),
        with_everyone(report),
        report.get("counts") and f"{report['counts']['sentence']} {counts_finding(report)}".strip(),
        "\n".join(f"{name}: {line}" for name, line in arm_lines(report).items()),
        *(
            f"{check['status'].capitalize()}: {check['name']}. {check['message']}"
            for check in warnings(report)
        ),
        report["measures"],
        "" if hidden else f"Details. {analysis(report)}",
    ]
    return list(filter(None, paragraphs))


def analysis(report: Report) -> str:
    """How the differences were tested, as a paper's methods would say it."""
    comparisons, df = len(report["contrasts"]), report["raters"] - 1
    person = people(report).removesuffix("s")
    said = [f"Standard errors come from the jackknife that leaves out one {person} at a time."]
    if report["always_valid"]:
        split = f", with alpha split evenly over {comparisons} comparisons" * (comparisons > 1)
        said.append(f"Since {_why_always_valid(report)}, differences have always-valid 95% intervals{split}.")
    else:
        if needs_both(report):
            said.append("The differences were hidden until the panel had closed.")
        freedom = f" ({df:,} degree{'s' * (df > 1)} of freedom)" * (df > 0)
        said.append(f"Differences were tested with two-sided t tests{freedom} at an alpha of 0.05.")
        if comparisons > 1:
            said.append(
                f"The p-values and intervals include Holm’s correction for {comparisons} comparisons."
            )
    if needs_both(report):
        said.append(
            "A difference is claimed only if the same test also finds it in everyone’s answers, "
            "including those of people who left, failed the checks or were excluded."
        )
    return " ".join(said)


def _why_always_valid(report: Report) -> str:
    if looked_at := report.get("looked_at"):
        return f"the differences were on view from {looked_at[:10]}, before the panel closed"
    if report["state"] == Experiment.State.STOPPED:
        return "the study was stopped early"
    if report["state"] != Experiment.State.FINISHED:
        return "the study has not ended"
    return "the panel reached its deadline first" if "panel" in report else "the study was extended"


def dates(report: Report) -> str:
    start, end = report["starts_at"][:10], report["as_of"][:10]
    if report["as_of"] >= report["starts_at"]:
        return start if start == end else f"{start} to {end}"
    return f"Stopped before its start on {start}" if report["state"] == "stopped" else f"Starts on {start}"


def key_contrast(report: Report) -> Section:
    """The first arm against the best of the others. If the verdict claims any contrasts, it is of those."""
    first = next(iter(report["arms"]))
    contrasts: list[Section] = report["contrasts"]
    return max(
        [each for each in contrasts if each.get("claimed")] or contrasts,
        key=lambda each: (each["a"] == first, each["low"] is not None, each["difference"] or 0),
    )


def key_finding(report: Report) -> str:
    """The size of the key contrast, if it has an interval."""
    best = key_contrast(report)
    if best["low"] is None:
        return ""
    a, b = (percent(report["arms"][name]["precision"]) for name in (best["a"], best["b"]))
    gap, low, high = (points(best[key]) for key in ("difference", "low", "high"))
    found = (
        f"Participants said Yes to {b} of the tags of {best['b']}, and to {a} of those of {best['a']}"
        if "panel" in report
        else f"Members thumbed up {b} of the tags they rated under {best['b']}, and {a} under {best['a']}"
    )
    found += ", where no counts were shown" * ("counts" in report)
    return f"{found}: a difference of {gap} points (95% interval {low} to {high})."


def differences(report: Report) -> str:
    """Every contrast that has an interval, as a paper would state it."""
    tested = [contrast for contrast in report["contrasts"] if contrast["low"] is not None]
    stated = "; ".join(f"{c['b']} minus {c['a']} is {_stated(c['difference'], c)}" for c in tested)
    return stated and f"In that analysis, {stated}."


def not_final(experiment: Experiment) -> str:
    """What a closed panel's pages, commands and export say until its result is final."""
    if not experiment.is_over or experiment.is_final:
        return ""
    return (
        "The panel has closed, but its result is not final. Participants can withdraw, or be excluded or "
        f"erased, until {minute(experiment.final_at)} UTC, unless it is finalised sooner."
    )


def counts_finding(report: Report) -> str:
    """The size of the effect of counts, if the panel showed any and it has an interval."""
    if not (counts := report.get("counts")) or not (effect := counts["effect"]):
        return ""
    change = _stated(effect["value"], effect)
    found = f"Counts changed the lead of {MOST_APPLIED} over the other arms by {change}."
    if (everyone := counts["effect_with_everyone"]) and everyone != effect:
        found += f" With everyone’s answers, the change is {_stated(everyone['value'], everyone)}."
    return found


def _stated(value: float, test: Section) -> str:
    interval = f"95% interval {points(test['low'])} to {points(test['high'])}"
    return f"{points(value)} points ({interval}, {stated_p(test['p_value'])})"


def cost_of_stopping(experiment: Experiment) -> str:
    if not experiment.is_panel:
        return (
            "This freezes the result for good, so add any exclusions first. The intervals stay always-valid, "
            f"which makes them wider than at the planned end. With fewer than {MIN_RATERS} raters, no arms "
            "are compared."
        )
    counted = results.headline_tasks(experiment).values("participant").distinct().count()
    test = "the stricter test, since someone has looked" if experiment.looked_at else "the ordinary test"
    return (
        f"This closes the panel for good. After exclusions, {counted:,} of the {experiment.planned_raters:,} "
        f"planned participants would count. They get {test}."
    )


def with_everyone(report: Report) -> str:
    """What a panel finds if nobody is left out."""
    everyone = report["without_exclusions"]
    if "panel" not in report or not everyone or not everyone["thumbs"]:
        return ""
    if everyone["thumbs"] == report["thumbs"]:
        return "No answer is left out, so the result with everyone is the same."
    counted = f"With everyone who answered ({everyone['raters']:,}, against {report['raters']:,} here)"
    here, there = _leads(report), _leads(everyone)
    if here == there:
        return f"{counted}, the verdict is the same."
    rule = " Only what both analyses find is claimed." * needs_both(report)
    return f"{counted}, {', and '.join(there) or 'no difference is found'}.{rule}"


def _leads(part: Section) -> list[str]:
    found = [contrast for contrast in part["contrasts"] if contrast["significant"]]
    return [f"{c['b']} is {'ahead of' if c['difference'] > 0 else 'behind'} {c['a']}" for c in found]
