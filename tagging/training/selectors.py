"""Reading rankers' versions, their weights, and the audit trail."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from tagging.models import AuditEntry, TrainedModel
from tagging.ranking import LinearModel, opposed_weights


@dataclass(frozen=True)
class Weight:
    feature: str
    value: float
    relative: float  # to the model's largest, from -1 to 1
    opposed: bool  # its sign is against the paper's


def versions_of(ranker: str) -> QuerySet[TrainedModel]:
    return TrainedModel.objects.filter(ranker=ranker).order_by("-version")


def weights_of(version: TrainedModel) -> list[Weight]:
    try:
        model = LinearModel.from_json(version.payload)
    except (KeyError, ValueError):  # a file of scores, or a model with a feature that is missing
        return []
    opposed, largest = opposed_weights(model), max(map(abs, model.weights)) or 1
    weights = zip(model.features, model.weights, strict=True)
    return [Weight(name, value, value / largest, name in opposed) for name, value in weights]


def rollback_target(live: TrainedModel) -> TrainedModel | None:
    """The model that was live before. A night without new labels stores a copy, so copies are skipped."""
    earlier = versions_of(live.ranker).filter(live=False, live_order__gt=0).order_by("-live_order")
    return next((version for version in earlier if version.payload != live.payload), None)


def ranker_history(ranker: str | None = None) -> QuerySet[AuditEntry]:
    """What staff did to one ranker, or to any ranker and the priors."""
    entries = AuditEntry.objects.select_related("actor").order_by("-pk")
    chosen = Q(subject=f"ranker:{ranker}") if ranker else Q(subject__startswith="ranker:")
    return entries.filter(chosen)
