"""The evaluation's and the study's tables and figures, with the paper's values added."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django.utils.text import Truncator

from experiments.evaluation.figures import evaluation_figures
from experiments.evaluation.tables import evaluation_tables
from experiments.presentation.figure import Figure, Style, legend
from experiments.presentation.result_figures import counts_figure, result_figures
from experiments.presentation.table import Column, Marked, Table, percent, points, score
from experiments.replication import paper
from experiments.replication.claims import AGREES, DISAGREES, correlation, ends
from experiments.replication.services import Replication
from tagging.ranking import RANKERS
from tagging.ranking.evaluation.run import PAPER_FEATURES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BADGES = {AGREES: "ok", DISAGREES: "alarm"}
_LEVELS = "A cross is the paper’s value, where it prints one. Compare the order, since the labels differ."


def claims_table(question: Mapping[str, Any]) -> Table:
    """The main claims, and any others that could be measured."""
    claims = [claim for claim in question["claims"] if claim["main"] or claim["ours"]]
    untested = [claim for claim in question["claims"] if claim not in claims]
    doubts = dict.fromkeys(claim["doubt"] for claim in question["claims"] if claim["doubt"])
    notes = [
        f"Further claims that could not be tested: {len(untested)}." * bool(untested),
        *(doubt for doubt in doubts if doubt not in question["ours"]),
    ]
    numbers = [Column(heading, str, "–") for heading in ("Paper", "Ours", "95% interval")]
    return Table(
        f"claims_{question['id'].lower().replace(' ', '_')}",
        f"{question['id']}: the paper’s claims",
        [Column("The paper’s claim"), Column("Role"), *numbers, Column("Verdict")],
        [
            [claim["text"], "main" if claim["main"] else "further", *_numbers(claim), _verdict(claim)]
            for claim in claims
        ],
        " ".join(filter(None, notes)),
    )


def _numbers(claim: Mapping[str, Any]) -> list[str | None]:
    show, ours = correlation if claim["is_correlation"] else points, claim["ours"]
    theirs = None if claim["paper"] is None else show(claim["paper"])
    interval = ours and ends(ours["low"], ours["high"], is_correlation=claim["is_correlation"])
    return [theirs, ours and show(ours["value"]), interval]


def _verdict(claim: Mapping[str, Any]) -> Marked:
    return Marked(claim["verdict"], badge=BADGES.get(claim["verdict"], "unknown"))


def tables(result: Replication) -> Iterator[Table]:
    yield _features(result)
    yield _other_labels(result)
    yield Table(
        "paper_scores",
        "Figures 4 and 5: the scores that the paper prints",
        [Column("Ranker"), Column("item-top-3", score)],
        sorted(map(list, paper.ITEM_TOP_3.items()), key=lambda row: -paper.ITEM_TOP_3[str(row[0])]),
    )
    if not result["evaluation"]:
        return
    found = {table.name: table for table in evaluation_tables(_evaluation(result))}
    yield _agreement(found["agreement"], result["correlations"])
    yield found["forward_selection"]
    shared = found["shared_applications"]
    yield replace(
        shared,
        rows=[row for row in shared.rows if round(row[3], 3) or row[0] in paper.PRECISION],
        note=f"{shared.note} Unaffected rankers are left out. In the paper, {paper.COMBINED} lost "
        "0.003, from 0.658 to 0.655.",
    )


def _evaluation(result: Replication) -> dict[str, Any]:
    """Without thumbs, all-implicit-explicit has only two of its features, and is not the paper's ranker."""
    evaluation: dict[str, Any] = result["evaluation"]
    rankers = evaluation["rankers"]
    if evaluation["features"]["global-avg"]["coverage"]:
        return evaluation
    return evaluation | {"rankers": rankers | {paper.COMBINED: rankers["global-avg"]}}


def _features(result: Replication) -> Table:
    found = result["evaluation"]["features"] if result["evaluation"] else {}
    return Table(
        "table2",
        "Table 2: the features",
        [
            *map(Column, ("Feature", "What it does")),
            Column("Coverage", percent, "–"),
            *(Column(heading, missing="–") for heading in ("Our top five tags", "The paper’s")),
        ],
        [
            [
                name,
                RANKERS[name].description,
                found.get(name, {}).get("coverage"),
                " · ".join(Truncator(tag).chars(30) for tag in found.get(name, {}).get("top_tags", []))
                or None,
                paper.TOP_TAGS.get(name),
            ]
            for name in PAPER_FEATURES
        ],
        "Coverage is the share of scored tags that a feature has data on. A feature has no top five if it "
        "has no data, or if it depends on the viewer.",
    )


def _agreement(table: Table, intervals: Mapping[str, Any]) -> Table:
    def cell(found: Mapping[str, float] | None) -> str | None:
        return "{} ({} to {})".format(*map(correlation, found.values())) if found else None

    pairs = zip(table.rows, intervals["pearson"], intervals["spearman"], paper.CORRELATIONS, strict=True)
    headings = ("Pearson", "The paper’s Pearson", "Spearman", "The paper’s Spearman")
    return replace(
        table,
        columns=[*table.columns[:2], *(Column(heading, str, "not defined") for heading in headings)],
        rows=[[*row[:2], cell(r), theirs[0], cell(rho), theirs[1]] for row, r, rho, theirs in pairs],
        note="Correlations across the rankers that had data, with 95% intervals. The paper had all 21, and "
        "does not say which pair with class-acc has which value.",
    )


def _other_labels(result: Replication) -> Table:
    claims = [
        (labels["name"], claim)
        for labels in result["labels"]
        for claim in labels["claims"]
        if claim["ours"] and not labels["main"]
    ]
    rows = [[name, claim["text"], *_numbers(claim)[1:], _verdict(claim)] for name, claim in claims]
    doubts = " ".join(dict.fromkeys(claim["doubt"] for _, claim in claims))
    return Table(
        "other_labels",
        "The main claims on the other labels",
        [
            *map(Column, ("Labels", "Claim")),
            Column("Ours", str),
            Column("95% interval", str),
            Column("Verdict"),
        ],
        rows,
        f"Each set is scored by itself, on one split into folds, and changes no verdict above. {doubts}",
        grouped=True,
    )


def figures(result: Replication) -> Iterator[Figure]:
    if result["evaluation"]:
        found = {figure.name: figure for figure in evaluation_figures(_evaluation(result))}
        for name, title in (
            ("figure4", "Figure 4: implicit rankers"),
            ("figure5", "Figure 5: rankers that use thumbs"),
        ):
            figure = found[name]
            rankers = [row[0] for row in figure.table.rows]
            theirs = [paper.ITEM_TOP_3.get(ranker) for ranker in rankers]
            # The first seven columns are the score and the gain, with their intervals.
            table = replace(
                figure.table, columns=figure.table.columns[:7], rows=[r[:7] for r in figure.table.rows]
            )
            table = replace(table, note=f"The gain is over {paper.BASELINE}, paired on the same groups.")
            yield _marked(
                replace(figure, title=title, table=table, note=f"{figure.note} {_LEVELS}"), theirs, score
            )
    if report := result["study"]:
        found = {figure.name: figure for figure in result_figures(report)}
        theirs = [paper.PRECISION.get(arm["ranker"]) for arm in report["arms"].values()]
        note = f"Each arm’s share of favourable answers, with its 95% interval. {_LEVELS}"
        figure = replace(found["precision"], name="figure6", title="Figure 6: precision by arm", note=note)
        yield _marked(figure, theirs, percent, below=0.3)
        note = f"{found['density'].note} The paper prints no values for it."
        yield replace(found["density"], name="figure7", title="Figure 7: precision by tag density", note=note)
    if report := result["counts_study"]:
        yield counts_figure(report)


def _marked(
    figure: Figure, values: list[float | None], show: Callable[[float], str], below: float = 0
) -> Figure:
    """The figure with the paper's value for each of its rows, as a cross and in its table."""
    marks = {row + below: value for row, value in enumerate(values) if value is not None}

    def draw(axes: "Axes", style: Style) -> None:
        assert figure.draw
        figure.draw(axes, style)
        axes.plot(list(marks.values()), list(marks), "x", color=style.colour(5), mew=2, label="The paper")
        axes.set_xlim(right=max(axes.get_xlim()[1], max(marks.values()) + 0.02))
        legend(axes, style)

    table = figure.table
    rows = [
        [*row, value] for row, value in zip(table.rows, values, strict=True) if row[1] is not None or value
    ]
    figure_and_table = replace(
        figure, table=replace(table, columns=[*table.columns, Column("Paper", show, "–")], rows=rows)
    )
    return (
        replace(figure_and_table, draw=draw, legend_entries=1) if marks and figure.draw else figure_and_table
    )
