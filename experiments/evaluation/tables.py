"""An offline evaluation's tables, for both the command and the page."""

from collections.abc import Container
from typing import Any

from experiments.evaluation.summary import Result, about_repeats, best_first
from experiments.presentation.table import Column, Table, percent, score, signed
from tagging.ranking.evaluation.run import BASELINE

METRICS = {"item_top_n": "item-top-3", "overall_top": "overall-top-25%", "class_acc": "class-acc"}
REPEATS = Column("Repeats", percent, missing="")  # blank in a stored result that did not count them


def evaluation_tables(result: Result) -> list[Table]:
    return [
        *(metric_table(result, metric) for metric in METRICS),
        _agreement(result),
        _features(result),
        _selection(result),
        _shared(result),
    ]


def summary_table(result: Result) -> Table:
    rankers = [(name, result["rankers"][name]) for name in best_first(result)]
    return Table(
        name="summary",
        title="Every ranker on the three metrics",
        columns=[
            Column("Ranker"),
            *(Column(heading, score, missing="no data") for heading in METRICS.values()),
            REPEATS,
            Column("Note"),
        ],
        rows=[
            [name, *(found[metric] for metric in METRICS), found.get("repeats"), _note(result, name)]
            for name, found in rankers
        ],
        note=about_repeats(result),
    )


def metric_table(result: Result, metric: str, name: str = "", only: Container[str] | None = None) -> Table:
    is_main = metric == "item_top_n"

    def row(ranker: str) -> list[Any]:
        found = result["rankers"][ranker]
        value, gain = (_interval_cells((found[kind] or {}).get(metric)) for kind in ("metrics", "gains"))
        return [ranker, *value, *gain, *[found.get("repeats")] * is_main, _note(result, ranker)]

    return Table(
        name=name or metric,
        title=METRICS[metric],
        columns=[
            Column("Ranker"),
            Column(METRICS[metric], score, missing="no data"),
            *(Column(heading, score, missing="") for heading in ("Low", "High")),
            *(Column(heading, signed, missing="") for heading in ("Gain", "Gain low", "Gain high")),
            *[REPEATS] * is_main,
            Column("Note"),
        ],
        rows=[row(ranker) for ranker in best_first(result, metric) if only is None or ranker in only],
        note=f"Low and high bound 95% intervals. The gain is over {BASELINE}, paired on the same groups. "
        + about_repeats(result) * is_main,
    )


def _interval_cells(interval: dict[str, float] | None) -> list[float | None]:
    return [interval[key] if interval else None for key in ("value", "low", "high")]


def _note(result: Result, ranker: str) -> str:
    found, version = result["rankers"][ranker], result.get("versions", {}).get(ranker)
    notes = [
        "Untrained." * (found["status"] == "untrained"),
        version and f"Version {version}.",
        found["note"],
    ]
    return " ".join(filter(None, notes))


def _agreement(result: Result) -> Table:
    return Table(
        name="agreement",
        title="Do the metrics agree?",
        columns=[
            Column("Metric"),
            Column("Against"),
            *(Column(heading, score, missing="not defined") for heading in ("Pearson", "Spearman")),
        ],
        rows=[[METRICS[r["a"]], METRICS[r["b"]], r["pearson"], r["spearman"]] for r in result["agreement"]],
        note="Correlations across the scored rankers. One needs three rankers, and a metric that varies.",
    )


def _features(result: Result) -> Table:
    features = sorted(result["features"].items(), key=lambda entry: (-entry[1]["coverage"], entry[0]))
    return Table(
        name="features",
        title="Each feature’s coverage and top five tags",
        columns=[
            Column("Feature"),
            Column("Coverage", percent),
            Column("Top five tags", missing="none"),
        ],
        rows=[[name, found["coverage"], _listed(found["top_tags"])] for name, found in features],
        note="The paper’s Table 2. Coverage is the share of scored tags that a feature has data on. "
        "A feature has no top five if it has no data, or if it depends on the viewer.",
    )


def _listed(tags: list[str]) -> str | None:
    """Long tags are cut, since those of tag-length are whole sentences."""
    return " · ".join(tag if len(tag) <= 30 else f"{tag[:29]}…" for tag in tags) or None


def _selection(result: Result) -> Table:
    steps = enumerate(result["forward_selection"], 1)
    return Table(
        name="forward_selection",
        title="Forward selection",
        columns=[
            Column("Step"),
            Column("Feature added"),
            Column("ROC area", score),
            Column("item-top-3", score),
        ],
        rows=[[number, step["feature"], step["roc_area"], step["item_top_n"]] for number, step in steps],
        note="Each step adds the feature that most raises the ROC area. "
        "For item-top-3, each fold selects that many features for itself.",
        empty="Too few movies have both liked and disliked tags to select features on.",
    )


def _shared(result: Result) -> Table:
    found = [(name, result["rankers"][name]) for name in best_first(result)]
    return Table(
        name="shared_applications",
        title="The loss under shared applications",
        columns=[
            Column("Ranker"),
            *(Column(heading, score) for heading in ("item-top-3", "If shared")),
            *(Column(heading, signed) for heading in ("Loss", "Loss low", "Loss high")),
        ],
        rows=[
            [name, ranker["item_top_n"], ranker["item_top_n"] - loss["value"], *_interval_cells(loss)]
            for name, ranker in found
            if (loss := ranker["shared_loss"])
        ],
        note="As on a site where a movie holds each tag once, so that only the first application counts.",
        empty="This evaluation already counted only first applications.",
    )
