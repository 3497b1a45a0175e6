"""The rows and tables of the Rankers pages."""

from dataclasses import dataclass
from typing import Any

from experiments.presentation.records import audit_entries_table
from experiments.presentation.table import Column, Table, score
from tagging.models import TrainedModel
from tagging.ranking import PAPER, Priors, Ranker
from tagging.ranking.evaluation.run import BASELINE
from tagging.ranking.plugins import PLUGINS
from tagging.serving.rankers import site_rankers
from tagging.serving.score_files import FileRanker
from tagging.training.selectors import ranker_history, versions_of

RECENT_ACTIONS = 50
_SMOOTHS = {
    "tag": "global-avg",
    "item_tag": "global-app-avg",
    "user_tag": "user-avg",
    "user": "a member’s thumbs",
    "tag_share": "tag-share",
    "avg_fraction": "avg-fraction-items-tagged",
}


@dataclass(frozen=True)
class Row:
    ranker: Ranker
    version: TrainedModel | None  # the live one
    evaluation: dict[str, Any] | None  # a stored result

    @property
    def is_file(self) -> bool:
        return isinstance(self.ranker, FileRanker)

    @property
    def package(self) -> str | None:
        return None if self.is_file else PLUGINS.packages.get(self.ranker.name)

    @property
    def held_back(self) -> TrainedModel | None:
        """The newest version, if it is not the live one."""
        newest = versions_of(self.ranker.name).defer("payload").first() if self.ranker.learned else None
        return newest if newest and not newest.live else None

    @property
    def item_top_n(self) -> float | None:
        """The evaluation's figure for the ranker as members get it, if there is one."""
        name, version, evaluation = self.ranker.name, self.version, self.evaluation
        if not (evaluation and (result := evaluation["rankers"].get(name))):
            return None
        if version and self.is_file and evaluation.get("versions", {}).get(name) != version.version:
            return None
        if self.ranker.learned and not (version and version.trained):
            gain = result.get("starter_gain")
            return evaluation["rankers"][BASELINE]["item_top_n"] + gain["value"] if gain else None
        return result["item_top_n"] if result["status"] == "scored" else None


def priors(used: Priors) -> Table:
    pairs = [(label, getattr(used, name), getattr(PAPER, name)) for name, label in _SMOOTHS.items()]
    return Table(
        name="priors",
        title="Priors",
        columns=[
            Column("For"),
            *(Column(heading, score) for heading in ("a", "b", "Paper’s a", "Paper’s b")),
        ],
        rows=[[label, ours.a, ours.b, paper.a, paper.b] for label, ours, paper in pairs],
    )


def history(ranker: str | None = None) -> Table:
    return audit_entries_table("acts", "What staff did", ranker_history(ranker)[:RECENT_ACTIONS])


def versions(ranker: str) -> Table:
    if isinstance(found := site_rankers()[ranker], FileRanker):
        headings = ["version", "added", "live", "pinned", "digest", "coverage"]
        stored = ["version", "created_at", "live", "pinned", "score_file__digest", "verdict"]
        added = [list(row) for row in versions_of(ranker).values_list(*stored)]
        return Table("versions", "Versions", [Column(heading) for heading in headings], added)
    features = found.features
    facts = ["version", "cutoff", "thumb_cutoff", "trained", "accepted", "live", "pinned"]
    facts += ["survey_labels", "thumb_labels", "validation", "verdict"]
    rows = []
    for *values, payload in versions_of(ranker).values_list(*facts, "payload"):
        weights = dict(zip(payload.get("features", ()), payload.get("weights", ()), strict=True))
        rows.append([*values, *map(weights.get, features)])
    return Table("versions", "Versions", [Column(heading) for heading in (*facts, *features)], rows)
