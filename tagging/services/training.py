"""Training the learned rankers, and choosing which version is live."""

from datetime import UTC, datetime

from django.db import transaction
from django.db.models import Max

from tagging import clock
from tagging.models import JobRun, TrainedModel
from tagging.ranking.model import LinearModel, starter_model
from tagging.ranking.rankers import RANKERS
from tagging.selectors.candidates import read_candidates
from tagging.selectors.records import read_community, read_ratings
from tagging.selectors.site import live_models, site_priors
from tagging.selectors.tags import visible_pairs
from tagging.services.site import lock_site

JOB = "train"


def train_rankers(run: JobRun | None = None) -> list[int]:
    """Store a new version of each learned ranker, all or none, and give their ids."""
    # Imported here: it brings scikit-learn, which web workers can do without.
    from tagging.ranking.training import train_all

    cutoff = clock.now()
    live = {name: LinearModel.from_json(version.payload) for name, version in live_models().items()}
    results = train_all(read_community(), read_ratings(), live=live)
    return _store_versions(
        [
            TrainedModel(
                ranker=ranker,
                payload=result.model.to_json(),
                trained=result.model.trained,
                cutoff=cutoff,
                thumb_cutoff=datetime.fromtimestamp(result.cutoff, UTC) if result.cutoff else None,
                survey_labels=result.survey_labels,
                thumb_labels=result.thumb_labels,
                validation=result.validation,
                accepted=result.accepted,
                verdict=result.reason,
            )
            for ranker, result in results.items()
        ]
    )


def rescale_starters() -> None:
    """After an import: z-score each ranker that is still untrained on the tags that the site now has."""
    live, priors = live_models(), site_priors()
    evidence = read_candidates(visible_pairs()).evidence
    starters = [
        TrainedModel(
            ranker=name,
            payload=starter_model(ranker, evidence, priors).to_json(),
            trained=False,
            cutoff=clock.now(),
            accepted=True,
            verdict="A starter model, scaled to the site's tags.",
        )
        for name, ranker in RANKERS.items()
        if ranker.learned and not (name in live and live[name].trained)
    ]
    _store_versions(
        [new for new in starters if new.ranker not in live or new.payload != live[new.ranker].payload]
    )


@transaction.atomic
def _store_versions(versions: list[TrainedModel]) -> list[int]:
    lock_site()
    for new in versions:
        earlier = TrainedModel.objects.filter(ranker=new.ranker)
        new.version = (earlier.aggregate(last=Max("version"))["last"] or 0) + 1
        new.created_at = clock.now()
        new.live = new.accepted and not earlier.filter(live=True, pinned=True).exists()
        if new.live:
            earlier.filter(live=True).update(live=False)
        new.save()
    return [version.pk for version in versions]
