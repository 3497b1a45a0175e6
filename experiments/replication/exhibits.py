"""The evaluation's and the study's tables and figures, with the paper's values added."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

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
    doubts = dict.fromkeys(claim["doubt"] for claim in claims if claim["doubt"] not in question["ours"])
    numbers = [Column(heading, str, "–") for heading in ("Paper", "Ours", "95% interval")]
    return Table(
        f"claims_{question['id'].lower().replace(' ', '_')}",
        f"{question['id']}: the paper’s claims",
        [Column("The paper’s claim"), Column("Role"), *numbers, Column("Verdict")],
        list(map(_claim_row, claims)),
        " ".join(doubts),
    )


def _claim_row(claim: Mapping[str, Any]) -> list[Any]:
    show, ours = correlation if claim["is_correlation"] else points, claim["ours"]
    theirs = None if claim["paper"] is None else show(claim["paper"])
    interval = ours and ends(ours["low"], ours["high"], is_correlation=claim["is_correlation"])
    role = "main" if claim["main"] else "further"
    verdict = Marked(claim["verdict"], badge=BADGES.get(claim["verdict"], "unknown"))
    return [claim["text"], role, theirs, ours and show(ours["value"]), interval, verdict]


def tables(result: Replication) -> Iterator[Table]:
    if not result["evaluation"]:
        return
    found = {table.name: table for table in evaluation_tables(_evaluation(result))}
    features, shared = found["features"], found["shared_applications"]
    rows = [row for row in features.rows if row[0] in PAPER_FEATURES]
    yield replace(
        features,
        title="Table 2: the features",
        columns=[*features.columns, Column("The paper’s", missing="–"), Column("What it does")],
        rows=[[*row, paper.TOP_TAGS.get(row[0]), RANKERS[row[0]].description] for row in rows],
    )
    yield replace(found["agreement"], note=paper.CORRELATIONS)
    yield found["forward_selection"]
    yield replace(
        shared,
        rows=[row for row in shared.rows if round(row[3], 3) or row[0] in paper.PRECISION],
        note=f"{shared.note} Unaffected rankers are left out. {paper.SHARED_LOSS}",
    )


def _evaluation(result: Replication) -> dict[str, Any]:
    """Without thumbs, all-implicit-explicit has only two of its features, and is not the paper's ranker."""
    evaluation: dict[str, Any] = result["evaluation"]
    rankers = evaluation["rankers"]
    if evaluation["features"]["global-avg"]["coverage"]:
        return evaluation
    return evaluation | {"rankers": rankers | {paper.COMBINED: rankers["global-avg"]}}


def figures(result: Replication) -> Iterator[Figure]:
    if result["evaluation"]:
        _, *scores = evaluation_figures(_evaluation(result))
        for figure in scores:
            # The first seven columns are the score and the gain, with their intervals. More don't fit a page.
            columns, rows = figure.table.columns[:7], [row[:7] for row in figure.table.rows]
            note = f"The gain is over {paper.BASELINE}, paired on the same groups."
            table = replace(figure.table, columns=columns, rows=rows, note=note)
            yield _marked(replace(figure, table=table), [paper.ITEM_TOP_3.get(row[0]) for row in rows], score)
    if report := result["study"]:
        precision, _, density, *_ = result_figures(report)
        theirs = [paper.PRECISION.get(arm["ranker"]) for arm in report["arms"].values()]
        note = "Each arm’s share of favourable answers, with its 95% interval."
        yield _marked(replace(precision, title="Figure 6: precision by arm", note=note), theirs, percent, 0.3)
        note = f"{density.note} The paper prints no values for it."
        yield replace(density, title="Figure 7: precision by tag density", note=note)
    if report := result["counts_study"]:
        yield counts_figure(report)


def _marked(
    figure: Figure, values: list[float | None], show: Callable[[float], str], below: float = 0
) -> Figure:
    """The figure with the paper's value for each of its rows, as a cross and in its table."""
    marks = {row + below: value for row, value in enumerate(values) if value is not None}
    draw_ours = figure.draw

    def draw(axes: "Axes", style: Style) -> None:
        assert draw_ours
        draw_ours(axes, style)
        axes.plot(list(marks.values()), list(marks), "x", color=style.colour(5), mew=2, label="The paper")
        axes.set_xlim(right=max(axes.get_xlim()[1], max(marks.values()) + 0.02))
        legend(axes, style)

    table = figure.table
    rows = [
        [*row, value] for row, value in zip(table.rows, values, strict=True) if row[1] is not None or value
    ]
    columns = [*table.columns, Column("Paper", show, "–")]
    figure = replace(figure, table=replace(table, columns=columns, rows=rows))
    if not marks or not draw_ours:
        return figure
    return replace(figure, draw=draw, note=f"{figure.note} {_LEVELS}", legend_entries=1)
