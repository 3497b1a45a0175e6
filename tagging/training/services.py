"""Training the learned rankers, each night or on request, and changing their priors."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

from django.contrib.auth.models import User
from django.db import transaction

from tagging import clock
from tagging.common import jobs
from tagging.common.locks import wait_for_members
from tagging.common.site import audit, update_site
from tagging.errors import RefusedError
from tagging.models import JobRun, MovieTag, Tag, TrainedModel
from tagging.ranking import (
    PAPER,
    FormulaError,
    Priors,
    TrainingResult,
    fit_priors,
    starter_model,
    train_all,
)
from tagging.serving import refresh
from tagging.serving.candidates import read_candidates
from tagging.serving.rankers import learned_rankers, note_failure, pinned_models, store_payload, usable_model
from tagging.serving.records import read_events, read_ratings
from tagging.site.selectors import current_site, live_models, site_priors
from tagging.tags.counters import recount, recount_wrong
from tagging.training.versions import store_versions

JOB = "train"


@dataclass(frozen=True)
class Options:
    select_features: bool = False
    priors: Literal["refit", "paper"] | None = None  # to change them first


@transaction.atomic
def request_training(*, options: Options, actor: User | None, reason: str = "") -> JobRun:
    """Queue a run for a worker."""
    _check_options(options)
    run = jobs.queue_job(JOB, asdict(options))
    _audit_request(options, actor, reason)
    return run


def train_now(*, options: Options) -> JobRun:
    """Train in this process, without a worker."""
    _check_options(options)

    def work(run: JobRun) -> list[int]:
        run.options = asdict(options)
        run.save(update_fields=["options"])
        _audit_request(options, None, "")
        return train_rankers(run)

    return jobs.run_job(JOB, work)


def train_rankers(run: JobRun) -> list[int]:
    """Store a new version of each learned ranker, all or none, and return their ids."""
    options = Options(**run.options)
    if options.priors:
        jobs.report_progress(run, 0.1, "Changing the priors, and recounting what depends on them")
        _change_priors(options.priors)
    if TrainedModel.objects.filter(ranker__in=learned_rankers().keys() - live_models().keys()).exists():
        # An upgrade withdrew a ranker's versions. Store its starter, so that staff can roll back to it.
        rescale_starters()
    jobs.report_progress(run, 0.4, "Reading events and ratings")
    cutoff = clock.now()
    live = {name: usable_model(version) for name, version in live_models().items()}
    community, ratings = read_events(dated=False).community, read_ratings()
    jobs.report_progress(run, 0.6, "Training, and checking on the held-out movies")
    results = train_all(
        community,
        ratings,
        live=live,
        select_features=options.select_features,
        rankers=learned_rankers().values(),
        on_failure=note_failure,
    )
    return store_versions(
        [_version(name, result, community.priors, cutoff, options) for name, result in results.items()]
    )


def rescale_starters() -> None:
    """After an import, scale each ranker that is still untrained to the tags that the site has."""
    live, priors = live_models(), site_priors()
    untrained = [name for name in learned_rankers() if not (name in live and live[name].trained)]
    if not untrained:
        return
    evidence = read_candidates(MovieTag.objects.visible()).evidence
    versions = []
    for name in untrained:
        try:
            model = starter_model(name, evidence, priors, about_films=current_site().about_films)
        except FormulaError as error:
            note_failure(error)
            continue
        if name not in live or model != usable_model(live[name]):
            result = TrainingResult(
                model, 0, 0, "Its starter weights, which no label of this site has changed."
            )
            versions.append(_version(name, result, priors, clock.now(), Options()))
    store_versions(versions)


def set_priors(*, priors: Priors) -> None:
    """Change the priors, and with them every stored number that depends on them."""
    # Under the refresh job's lock: a refresh that began with the old priors would write over the new values.
    jobs.run_when_free(refresh.JOB, lambda run: _switch_to(priors))
    refresh.refresh_features()


def _refuse_while_pinned() -> None:
    """A model can't keep priors of its own, since the site stores its features under one set."""
    if pinned := pinned_models():
        raise RefusedError(
            f"Other priors would change the lists of pinned rankers: {', '.join(map(str, pinned))}. "
            "Unpin them on the Rankers page first. Nothing was changed."
        )


def _switch_to(priors: Priors) -> None:
    # One transaction, so that a killed worker leaves counters that match, and a refresh that is due.
    with jobs.storing():
        if priors != site_priors():
            _refuse_while_pinned()
        update_site(priors=None if priors == PAPER else priors.to_json())
        refresh.mark_features_stale()
        recount(Tag.objects.filter(thumbs__gt=0))
    # On PostgreSQL, a tag's first thumb may meanwhile have been counted with the old priors.
    wait_for_members()
    recount_wrong(Tag)


def _check_options(options: Options) -> None:
    if options.priors == "refit" or (options.priors == "paper" and site_priors() != PAPER):
        _refuse_while_pinned()


def _change_priors(wanted: str) -> None:
    priors = fit_priors(read_events(dated=False).community) if wanted == "refit" else PAPER
    if wanted == "refit" and priors == PAPER:
        raise RefusedError("There are too few tags and thumbs to refit any prior, so nothing was changed.")
    set_priors(priors=priors)


def _version(
    ranker: str, result: TrainingResult, priors: Priors, cutoff: datetime, options: Options
) -> TrainedModel:
    selected = options.select_features and result.model.trained
    return TrainedModel(
        ranker=ranker,
        payload=store_payload(result.model),
        priors=priors.to_json(),
        trained=result.model.trained,
        cutoff=cutoff,
        survey_labels=result.survey_labels,
        thumb_labels=result.thumb_labels,
        validation=result.validation,
        accepted=result.accepted,
        verdict=result.reason + " Forward selection chose its features." * selected,
    )


def _audit_request(options: Options, actor: User | None, reason: str) -> None:
    if options.priors:
        change = "refit the priors to the site" if options.priors == "refit" else "restore the paper's priors"
        audit(actor=actor, subject="ranker:priors", action=f"Asked to {change}, and retrain", reason=reason)
        return
    how = " with forward selection" * options.select_features
    for name in learned_rankers():
        audit(actor=actor, subject=f"ranker:{name}", action=f"Asked to train {name}{how}", reason=reason)
