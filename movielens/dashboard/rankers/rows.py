"""The rows of the Rankers page: each ranker, its live version, and what an evaluation says of that."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from tagging.models import TrainedModel
from tagging.ranking import Ranker
from tagging.ranking.evaluation.run import BASELINE
from tagging.ranking.plugins import PLUGINS
from tagging.serving.score_files import FileRanker
from tagging.serving.scoring import LiveRankers
from tagging.training.selectors import has_other_priors, unlearned_features, versions_of


@dataclass(frozen=True)
class Score:
    item_top_n: float | None = None
    caveat: str = ""


@dataclass(frozen=True)
class Row:
    ranker: Ranker
    version: TrainedModel | None
    is_file: bool
    package: str | None
    missing: bool
    unlearned: list[str]
    other_priors: bool
    held_back: TrainedModel | None  # the newest version, if it is not the live one
    score: Score


def ranker_rows(
    live: LiveRankers, evaluation: Mapping[str, Any] | None, missing: Collection[str]
) -> list[Row]:
    """`evaluation` is a stored result, and `missing` the names of the rankers that are missing."""
    rows = []
    for name, ranker in live.rankers.items():
        version, is_file = live.versions.get(name), isinstance(ranker, FileRanker)
        rows.append(
            Row(
                ranker=ranker,
                version=version,
                is_file=is_file,
                package=None if is_file else PLUGINS.packages.get(name),
                missing=name in missing,
                unlearned=unlearned_features(version) if version else [],
                other_priors=bool(version and has_other_priors(version, live.priors)),
                held_back=_held_back(name) if ranker.learned else None,
                score=_score(ranker, version, evaluation) if evaluation else Score(),
            )
        )
    return rows


def _held_back(ranker: str) -> TrainedModel | None:
    newest = versions_of(ranker).defer("payload").first()
    return newest if newest and not newest.live else None


def _score(ranker: Ranker, version: TrainedModel | None, evaluation: Mapping[str, Any]) -> Score:
    """The evaluation's figure that best matches the live version, with a caveat if they differ."""
    if not (result := evaluation["rankers"].get(ranker.name)):
        return Score(caveat="It was not in that evaluation.")
    if result["status"] == "no data":
        return Score(caveat="There was no data to test it on.")
    if (
        version
        and version.score_file_id
        and evaluation.get("versions", {}).get(ranker.name) != version.version
    ):
        return Score(caveat="The evaluation scored another version. Evaluate again for this one.")
    if not ranker.learned:
        return Score(result["item_top_n"])
    trained_in_folds = result["status"] == "scored"
    if version and version.trained and trained_in_folds:
        caveat = (
            f"The score is for models that the evaluation trained, not for version {version.version} itself."
        )
        return Score(result["item_top_n"], caveat)
    if version and version.trained:
        return Score(caveat="The evaluation had too few labels to train it, so it has no score.")
    when_trained = f" Trained in the evaluation, it scored {result['item_top_n']:.3f}." * trained_in_folds
    if not (gain := result.get("starter_gain")):
        return Score(caveat=f"The evaluation did not score its starter weights.{when_trained}")
    starter = evaluation["rankers"][BASELINE]["item_top_n"] + gain["value"]
    return Score(starter, f"The score is for its starter weights.{when_trained}")
