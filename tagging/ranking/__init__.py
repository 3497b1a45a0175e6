"""Choosing which of an item's tags to show. Needs no Django, and only numpy until something is trained."""

from tagging.ranking.choosing.findings import Corrections
from tagging.ranking.community import Community
from tagging.ranking.evaluation.results import Evaluation
from tagging.ranking.evaluation.run import NotEnoughLabelsError, evaluate
from tagging.ranking.events.records import Application, Rating, Search, Thumb
from tagging.ranking.evidence import Evidence
from tagging.ranking.features import Feature, FormulaError, Reason, per_tag
from tagging.ranking.learning.refit import fit_priors
from tagging.ranking.learning.training import TrainingResult, opposed_weights, train, train_all
from tagging.ranking.model import LinearModel
from tagging.ranking.plugins import load_plugins
from tagging.ranking.priors import PAPER, Prior, Priors
from tagging.ranking.rankers import RANKERS, LearnedRanker, Ranker, starter_model

__all__ = [
    "PAPER",
    "RANKERS",
    "Application",
    "Community",
    "Corrections",
    "Evaluation",
    "Evidence",
    "Feature",
    "FormulaError",
    "LearnedRanker",
    "LinearModel",
    "NotEnoughLabelsError",
    "Prior",
    "Priors",
    "Ranker",
    "Rating",
    "Reason",
    "Search",
    "Thumb",
    "TrainingResult",
    "evaluate",
    "fit_priors",
    "load_plugins",
    "opposed_weights",
    "per_tag",
    "starter_model",
    "train",
    "train_all",
]
