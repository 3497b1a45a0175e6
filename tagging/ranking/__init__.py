"""Choosing which of an item's tags to show. Needs no Django, and only numpy until something is trained."""

from tagging.ranking.community import Community
from tagging.ranking.evidence import Evidence
from tagging.ranking.model import LinearModel, starter_model
from tagging.ranking.priors import PAPER, Prior, Priors
from tagging.ranking.rankers import RANKERS, Ranker
from tagging.ranking.records import Application, Rating, Search, Thumb
from tagging.ranking.training import TrainingResult, opposed_weights, train, train_all

__all__ = [
    "PAPER",
    "RANKERS",
    "Application",
    "Community",
    "Evidence",
    "LinearModel",
    "Prior",
    "Priors",
    "Ranker",
    "Rating",
    "Search",
    "Thumb",
    "TrainingResult",
    "opposed_weights",
    "starter_model",
    "train",
    "train_all",
]
