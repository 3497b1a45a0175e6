"""A report's tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

from experiments.models import Exposure
from experiments.presentation.result_words import PAPER, analysis, key_contrast, measure, people
from experiments.presentation.table import (
    Column,
    Marked,
    Table,
    count,
    minute,
    p_value,
    percent,
    points,
    stated_p,
)
from experiments.results.report import Report, Section

ArmsByGroup = Mapping[str, Mapping[str, Section]]

DASH = "–"
INTERVAL = [Column("95% low", percent, DASH), Column("95% high", percent, DASH)]
COMPARISON = [Column("Comparison"), Column("Difference", points)]
DIFFERENCE_TEST = [
    Column("95% low", points, DASH),
    Column("95% high", points, DASH),
    Column("p", p_value, DASH),
]


def precision(arm: Section) -> float | None:
    """The arm's precision, or None if fewer than two members gave its thumbs."""
    return arm["precision"] if arm["raters"] > 1 else None


def difference(contrast: Section) -> float | None:
    """None unless it has been tested, so that no number stands beside "not enough data"."""
    return contrast["difference"] if contrast["low"] is not None or contrast.get("tied") else None


def comparison(contrast: Section) -> str:
    return f"{contrast['b']} vs {contrast['a']}"


def arms(report: Report) -> Table:
    rows: list[list[Any]] = [
        [Marked(name, series=series), *_arm_cells(report, arm)]
        for series, (name, arm) in enumerate(report["arms"].items())
    ]
    columns, note = _arm_columns(report), ""
    if panel := report.get("panel"):
        columns += [Column("Can’t tell", percent, DASH), Column("Tags per movie", "{:.2f}".format, DASH)]
        for row, arm in zip(rows, panel["arms"].values(), strict=True):
            row += [arm["cant_tell"], arm["tags_per_movie"]]
        note = (
            "An answer counts for every arm that chose the tag. The share of Yes, which the paper calls "
            "precision, leaves out “Can’t tell”. Showing fewer tags per movie can by itself raise it."
        )
    return Table("arms", f"{measure(report)} by arm", columns, rows, note)


def contrasts(report: Report) -> Table:
    columns = [*COMPARISON, *DIFFERENCE_TEST, Column("SE", _unsigned, DASH)]
    rows = [[*_difference_cells(contrast), contrast["se"]] for contrast in report["contrasts"]]
    note = f"A difference is the first arm less the second, in percentage points. {analysis(report)}"
    if any(contrast.get("tied") for contrast in report["contrasts"]):
        note += " Tied arms got the same answers from everyone, as happens when they show the same tags."
    if "panel" not in report:
        columns.append(Column("The paper's p", p_value, DASH))
        for row, contrast in zip(rows, report["contrasts"], strict=True):
            row.append(contrast["paper"] and contrast["paper"]["p_value"])
        note += (
            f" The two-proportion test of {PAPER} is for comparison only: "
            "it takes every thumb as independent, and so raises too many false alarms."
        )
    return Table("contrasts", "Differences between arms", columns, rows, note)


def density(report: Report) -> Table:
    title = f"{measure(report)} by tag density"
    table = _grouped(report, "density", title, "Applications", _labelled(report["bins"]))
    note = "The groups hold about equal numbers of answers."
    if test := report["interaction"]:
        note += (
            " Hotelling’s test of whether the arms’ differences depend on density gives "
            f"F({test['df'][0]}, {test['df'][1]:.0f}) = {test['f']:.2f}, {stated_p(test['p_value'])}."
        )
    return replace(table, note=note)


def halves(report: Report) -> list[Section]:
    """A panel's result without counts and with them, if it showed any."""
    if not report.get("counts"):
        return []
    return [report["counts"][half] | {"label": f"{half.capitalize()} counts"} for half in ("without", "with")]


def counts(report: Report) -> Table:
    title = f"{measure(report)} with and without counts"
    return _grouped(report, "counts", title, "Shown", _labelled(halves(report)))


def tag_effects(report: Report) -> list[Table]:
    """For each two arms of a panel, the tags that moved their difference most. The key contrast is first."""
    if "panel" not in report:
        return []
    series, key = list(report["arms"]), comparison(key_contrast(report))
    columns = [Column("Tag"), Column("Effect", _effect), Column("Chosen by"), *_count_columns(report)]
    columns += [Column("Movies", count), Column("Such as")]
    tables = []
    for number, pair in enumerate(report["panel"]["telling_tags"], 1):
        rows = [
            [
                tag["tag"],
                tag["effect"],
                Marked(tag["arm"], series=series.index(tag["arm"])),
                *_counts(report, tag),
                tag["movies"],
                "; ".join(tag["examples"]),
            ]
            for tag in pair["tags"]
        ]
        if rows:
            tables.append(Table(f"tags_{number}", comparison(pair), columns, rows))
    return sorted(tables, key=lambda table: table.title != key)


def daily(report: Report) -> Table:
    days: dict[str, dict[str, Section]] = defaultdict(dict)
    for row in report["daily"]:
        if not row["bin"]:
            days[row["day"]][row["arm"]] = row
    return _grouped(report, "daily", "Precision over time", "Day", days)


def shown(report: Report) -> Table:
    columns = [
        Column("Arm"),
        Column("Lists shown", count),
        Column("Assignments", count),
        Column("Tags shown", count),
        Column("Ups per 1,000", "{:.2f}".format),
        Column("Downs per 1,000", "{:.2f}".format),
    ]
    cells = itemgetter("exposures", "pairs", "tags", "ups_per_1000", "downs_per_1000")
    rows = [
        [Marked(name, series=series), *cells(arm)]
        for series, (name, arm) in enumerate(report["shown"].items())
    ]
    note = (
        f"Precision can rise through more ups or through fewer downs; in {PAPER} it was fewer downs. "
        "An assignment is one member with one movie, and a tag shown is a distinct (member, movie, tag)."
    )
    return Table("shown", "Thumbs per 1,000 tags shown", columns, rows, note)


def pages(report: Report) -> Table:
    groups = {str(Exposure.Page(part["label"]).label): part["arms"] for part in report["pages"]}
    return _grouped(report, "pages", "By page", "Page", groups)


def positions(report: Report) -> Table:
    title = "By position in the arm’s own list" if "panel" in report else "By position in the list"
    return _grouped(report, "positions", title, "Position", _labelled(report["positions"]))


def first_thumbs(report: Report) -> Table:
    part = report["first_thumbs"]
    note = (
        f"{part['thumbs']:,} of {report['thumbs']:,} thumbs. A ranker that uses thumbs can show members what "
        "they already liked. A gain that holds here does not come from that."
    )
    rows = [_difference_cells(contrast) for contrast in part["contrasts"]] if part["thumbs"] else []
    return Table(
        "first_thumbs", "Only each member's first thumb on a tag", [*COMPARISON, *DIFFERENCE_TEST], rows, note
    )


def exclusions(report: Report) -> list[Table]:
    """What is excluded, and the result with and without that."""
    if not (unfiltered := report["without_exclusions"]):
        return []
    listed = [
        [f"Member {rule['member']}" if rule["member"] else _period(rule), rule["reason"]]
        for rule in report["exclusions"]
    ]
    if "panel" in report:
        title, both = "in the headline and with everyone", {"Headline": report, "Everyone": unfiltered}
        note = (
            f"{report['panel']['exclusion_rule']} “Everyone” adds those who failed the checks, "
            "were excluded or did not finish, with the movies that they had judged."
        )
    else:
        title, both = "with and without exclusions", {"With exclusions": report, "Without": unfiltered}
        note = f"The verdict without exclusions would be: {unfiltered['verdict']['sentence']}"
    by_arm = {label: part["arms"] for label, part in both.items()}
    gaps = [
        [label, *_difference_cells(contrast)]
        for label, part in both.items()
        for contrast in part["contrasts"]
    ]
    columns = [Column("Result"), *COMPARISON, *DIFFERENCE_TEST]
    tables = [
        Table("exclusions", "Exclusions", [Column("Left out"), Column("Reason")], listed),
        Table("contrasts_both_ways", f"Differences {title}", columns, gaps, note, grouped=True),
        _grouped(report, "arms_both_ways", f"Arms {title}", "Result", by_arm),
    ]
    return [table for table in tables if table.rows]


def split_raters(report: Report) -> list[Table]:
    rows = [
        [each["member"], f"{'For' if each['favours'] else 'Against'} {each['arm']}"]
        for each in report.get("split_raters", [])
    ]
    note = (
        "Members are never told a movie’s arm, so these accounts may be working it out to sway the study. "
        "A strong, honest taste can look the same. To leave one out while the study runs, enter its "
        "pseudonym on the Manage page."
    )
    columns = [Column("Pseudonym"), Column("Their thumbs are")]
    return [Table("split_raters", "Raters whose thumbs split by arm", columns, rows, note)] if rows else []


def health(report: Report) -> Table:
    rows = [[check["name"], check["status"], check["message"]] for check in report["health"]]
    return Table("health", "Health", [Column("Check"), Column("Status"), Column("Finding")], rows)


def audit(report: Report) -> Table:
    """The audit trail for the export, without the names of staff."""
    rows = [
        [minute(entry["at"]), entry["subject"], entry["action"], entry["reason"]] for entry in report["audit"]
    ]
    return Table(
        "audit", "Audit trail", [Column(name) for name in ("When (UTC)", "Subject", "Action", "Reason")], rows
    )


def further_views(report: Report) -> list[Table]:
    if "panel" in report:
        return [positions(report)]
    return [shown(report), first_thumbs(report), pages(report), positions(report)]


def in_a_terminal(report: Report) -> list[Table]:
    if report.get("hidden"):
        return []
    key_effects = [
        replace(table, title=f"Which tags made the difference: {table.title}")
        for table in tag_effects(report)[:1]
    ]
    return [
        arms(report),
        contrasts(report),
        counts(report),
        density(report),
        *key_effects,
        health(report),
        *split_raters(report),
        *exclusions(report),
    ]


def _period(rule: Section) -> str:
    return " to ".join(minute(end) for end in (rule["starts_at"], rule["ends_at"]) if end)


def _unsigned(value: float) -> str:
    return f"{100 * value:.2f}"


def _effect(value: float) -> str:
    return f"{100 * value:+z.2f}".replace("-", "−")


def _count_columns(report: Report) -> list[Column]:
    return [Column(name, count) for name in (("Yes", "No") if "panel" in report else ("Ups", "Thumbs"))]


def _counts(report: Report, counted: Section) -> list[int]:
    ups, thumbs = counted["ups"], counted["thumbs"]
    return [ups, thumbs - ups if "panel" in report else thumbs]


def _arm_columns(report: Report) -> list[Column]:
    # The answer comes before the counts, so that a phone shows it without scrolling.
    share = Column("Share of Yes" if "panel" in report else "Precision", percent)
    raters = Column(people(report).capitalize(), count)
    return [Column("Arm"), share, *INTERVAL, *_count_columns(report), raters]


def _arm_cells(report: Report, arm: Section) -> list[float | None]:
    return [precision(arm), arm["low"], arm["high"], *_counts(report, arm), arm["raters"]]


def _difference_cells(contrast: Section) -> list[Any]:
    label = comparison(contrast) + " (tied)" * contrast.get("tied", False)
    return [label, difference(contrast), contrast["low"], contrast["high"], contrast["p_value"]]


def _labelled(parts: Sequence[Section]) -> ArmsByGroup:
    return {part["label"]: part["arms"] for part in parts}


def _grouped(report: Report, name: str, title: str, heading: str, groups: ArmsByGroup) -> Table:
    rows = [
        [label, Marked(arm, series=series), *_arm_cells(report, result)]
        for label, results in groups.items()
        for series, (arm, result) in enumerate(results.items())
    ]
    return Table(name, title, [Column(heading), *_arm_columns(report)], rows, grouped=True)
