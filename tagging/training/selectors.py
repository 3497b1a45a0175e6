"""Reading rankers' versions, their weights, and the audit trail."""

from dataclasses import dataclass
from math import isclose

from django.db.models import QuerySet

from tagging.models import AuditEntry, TrainedModel
from tagging.ranking import RANKERS, opposed_weights
from tagging.ranking.features import FEATURES
from tagging.ranking.priors import Priors
from tagging.serving.rankers import usable_model


@dataclass(frozen=True)
class Weight:
    feature: str
    value: float
    relative: float  # to the model's largest, from -1 to 1
    opposed: bool  # its sign is against the paper's
    unlearned: bool


def versions_of(ranker: str) -> QuerySet[TrainedModel]:
    return TrainedModel.objects.filter(ranker=ranker).order_by("-version")


def weights_of(version: TrainedModel) -> list[Weight]:
    if not (model := usable_model(version)):
        return []
    opposed, largest = opposed_weights(model), max(map(abs, model.weights)) or 1
    weights = zip(model.features, model.weights, strict=True)
    unlearned = unlearned_features(version)
    return [
        Weight(name, value, value / largest, name in opposed, name in unlearned) for name, value in weights
    ]


def unlearned_features(version: TrainedModel) -> list[str]:
    """The thumb features that a trained version left at their starter weights, as thumbs were too few."""
    if not (version.trained and version.ranker in RANKERS and (model := usable_model(version))):
        return []
    starter = RANKERS[version.ranker].weights()
    return [
        name
        for name, weight in zip(model.features, model.weights, strict=True)
        if FEATURES[name].source == "thumbs" and name in starter and isclose(weight, starter[name])
    ]


def has_other_priors(version: TrainedModel, priors: Priors) -> bool:
    """Whether it was made under other priors than these. False if it did not record its own."""
    return version.priors is not None and version.priors != priors.to_json()


def rollback_target(live: TrainedModel) -> TrainedModel | None:
    """The model that was live before. A night without new labels stores a copy, so copies are skipped."""
    earlier = versions_of(live.ranker).filter(live=False, live_order__gt=0).order_by("-live_order")
    return next((version for version in earlier if version.payload != live.payload), None)


def ranker_history(ranker: str | None = None) -> QuerySet[AuditEntry]:
    """What staff did to one ranker, or to any ranker and the priors."""
    entries = AuditEntry.objects.select_related("actor").order_by("-pk")
    return (
        entries.filter(subject=f"ranker:{ranker}")
        if ranker
        else entries.filter(subject__startswith="ranker:")
    )
