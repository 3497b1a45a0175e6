"""What a ranker's model was trained on, as cells of a table."""

from typing import Any

from experiments.lifecycle.checklist import opposed
from experiments.presentation.table import Column, Marked
from tagging.models import TrainedModel
from tagging.serving.rankers import site_rankers

MODEL_COLUMNS = [Column("Model"), Column("Trained on"), Column("Weights opposed to the paper's")]


def model_cells(ranker: str, model: TrainedModel | None) -> list[Any]:
    if not (found := site_rankers().get(ranker)):
        return [Marked("missing", badge="failed"), "", ""]
    if model and model.score_file_id:
        return [f"version {model.version}{', pinned' * model.pinned}", "a file of scores", ""]
    if not found.learned:
        return ["a single feature", "", ""]
    if not model or not model.trained:
        return [Marked("untrained", badge="warning"), "nothing: it has its starter weights", ""]
    labels = f"{model.survey_labels:,} survey ratings and {model.thumb_labels:,} thumbs"
    labels += f", to {model.cutoff:%Y-%m-%d}"
    return [
        f"version {model.version}{', pinned' * model.pinned}",
        labels,
        ", ".join(opposed(model)) or "none",
    ]
