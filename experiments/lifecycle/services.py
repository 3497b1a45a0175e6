"""Drafting, launching, pausing, extending, stopping and finalising a study."""

import logging
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from dateutil.relativedelta import relativedelta
from django.contrib.auth.models import User
from django.db import transaction

from experiments.models import Experiment, Pause
from experiments.panel import texts
from experiments.panel.choices import MAX_TEXT_LENGTH, PanelChoices, store_choices
from experiments.panel.pool import build_pool, store_pool
from experiments.panel.preregistration import digest, write_preregistration
from experiments.studies.checks import why_arms_are_missing
from experiments.studies.live import live_study
from experiments.studies.revisions import revise
from experiments.studies.selectors import (
    DELETED,
    LOOKED,
    PAPER_LENGTH,
    PAUSED,
    PAUSED_ITSELF,
    check_dates_are_free,
    dates_at_launch,
    overlapping,
)
from tagging import clock
from tagging.common.locks import take_study_lock
from tagging.common.site import audit, lock_site
from tagging.errors import RefusedError
from tagging.models import Site
from tagging.serving.rankers import check_ranker
from tagging.site.selectors import worded

PAPER_ARMS = ("num-item-apps", "all-implicit", "all-implicit-explicit")
PLANNED_RATERS = 600
MAX_ARMS = 8
MAX_WEIGHT = 1_000
MAX_RATERS = 10_000_000
MAX_YEARS = 5

State = Experiment.State
OPEN = (State.SCHEDULED, State.RUNNING, State.PAUSED)
OVER = (State.STOPPED, State.FINISHED)
logger = logging.getLogger(__name__)


@transaction.atomic
def draft_experiment(
    *,
    slug: str,
    panel: PanelChoices | None = None,
    salt: str | None = None,
    simulated: bool = False,
    actor: User | None = None,
    **design: Any,
) -> Experiment:
    """Store a draft, which is a panel if `panel` is given. `_store_design` lists the other arguments."""
    site = lock_site()
    if not re.fullmatch(r"[-\w]{1,50}", slug, flags=re.ASCII):
        raise RefusedError("A slug is up to 50 letters, digits, hyphens or underscores.")
    if Experiment.objects.filter(slug=slug).exists():
        raise RefusedError(f"There already is an experiment “{slug}”. Choose another slug.")
    if salt and len(salt) > 64:
        raise RefusedError("A salt has at most 64 characters.")
    experiment = Experiment(
        slug=slug,
        design=Experiment.Design.PANEL if panel else Experiment.Design.BROWSING,
        salt=salt or secrets.token_hex(16),
        simulated=simulated or site.kind != Site.Kind.REAL,
    )
    _store_design(experiment, panel, **design)
    audit(actor=actor, subject=experiment.subject, action=f"Drafted with {_describe(experiment)}")
    return experiment


@transaction.atomic
def edit_draft(
    *, experiment: Experiment, panel: PanelChoices | None = None, actor: User | None = None, **design: Any
) -> None:
    require_state(experiment, "edited", State.DRAFT)
    if experiment.is_panel != bool(panel):
        raise RefusedError("A draft keeps its design. Draft another experiment instead.")
    experiment.revision += 1
    experiment.arms.all().delete()
    _store_design(experiment, panel, **design)
    audit(actor=actor, subject=experiment.subject, action=f"Changed the draft to {_describe(experiment)}")


@transaction.atomic
def delete_draft(*, experiment: Experiment, actor: User | None = None) -> None:
    require_state(experiment, "deleted", State.DRAFT)
    audit(actor=actor, subject=experiment.subject, action=DELETED)
    experiment.delete()


def launch(*, experiment: Experiment, seen: str | None = None, actor: User | None = None) -> None:
    """Lock the design. The study then starts and ends on its dates.

    `seen` is the `draft_version` that the researcher reviewed. The launch is refused if it is stale.
    """
    seen = seen or experiment.draft_version
    if not experiment.launched_at and (cause := why_arms_are_missing(experiment)):
        raise RefusedError(
            f"“{experiment.slug}” can't be launched. {cause} Fix it, or choose another for its arm."
        )
    # Ranking a panel's movies is slow, so it comes before the lock.
    pool = build_pool(experiment.panel) if experiment.is_panel and not experiment.launched_at else []
    with transaction.atomic():
        require_state(experiment, "launched", State.DRAFT)
        if experiment.draft_version != seen:
            raise RefusedError(
                "Someone has edited the draft meanwhile, so it was not launched. Read it again."
            )
        check_dates_are_free(experiment)
        experiment.starts_at, experiment.ends_at = dates_at_launch(experiment)
        experiment.launched_at = clock.now()
        experiment.simulated |= lock_site().kind != Site.Kind.REAL
        experiment.save()
        action = f"Launched with {_describe(experiment)}"
        if experiment.is_panel:
            panel = experiment.panel
            store_pool(panel, pool)
            panel.preregistration = write_preregistration(panel, pool)
            panel.save(update_fields=["preregistration"])
            action += f", preregistered as {digest(panel.preregistration)}"
        audit(actor=actor, subject=experiment.subject, action=action)


def pause(*, experiment: Experiment, reason: str, actor: User | None = None) -> None:
    _pause(experiment, PAUSED, reason, actor)


def pause_if_an_arm_is_missing() -> None:
    """Pause the running browsing study if an arm lacks its ranker, since the comparison would be unfair."""
    study = live_study()
    if study and not study.paused and (cause := why_arms_are_missing(study.experiment)):
        with suppress(RefusedError):  # another process has paused or stopped it meanwhile
            _pause(study.experiment, PAUSED_ITSELF, cause, actor=None)
            logger.error("The study %s paused itself. %s", study.experiment.slug, cause)


@transaction.atomic
def _pause(experiment: Experiment, action: str, reason: str, actor: User | None) -> None:
    take_study_lock()
    require_state(experiment, "paused", State.RUNNING)
    Pause.objects.create(experiment=experiment, started_at=clock.now())
    audit(actor=actor, subject=experiment.subject, action=action, reason=require_reason(reason))


@transaction.atomic
def resume(*, experiment: Experiment, reason: str = "", actor: User | None = None) -> None:
    take_study_lock()
    require_state(experiment, "resumed", State.PAUSED)
    if cause := why_arms_are_missing(experiment):
        raise RefusedError(f"“{experiment.slug}” can't be resumed. {cause} Fix it, or stop the study.")
    experiment.pauses.filter(ended_at=None).update(ended_at=clock.now())
    audit(actor=actor, subject=experiment.subject, action="Resumed", reason=reason.strip())


@transaction.atomic
def extend(*, experiment: Experiment, ends_at: datetime, reason: str, actor: User | None = None) -> None:
    """Move the end later. A browsing study loses its final test, since the result may have prompted this."""
    take_study_lock()
    require_state(experiment, "extended", *OPEN)
    earlier = experiment.ends_at
    if ends_at <= earlier:
        raise RefusedError(f"The new end must come after the present one, {earlier:%Y-%m-%d %H:%M} UTC.")
    _checked_dates(experiment.starts_at, ends_at)
    if not experiment.is_panel and (other := overlapping(earlier, ends_at)):
        raise RefusedError(f"“{other.slug}” starts on {other.starts_at:%Y-%m-%d %H:%M} UTC. End before that.")
    experiment.ends_at, experiment.extended_at = ends_at, clock.now()
    experiment.save(update_fields=["ends_at", "extended_at"])
    action = f"Extended from {earlier:%Y-%m-%d %H:%M} to {ends_at:%Y-%m-%d %H:%M} UTC"
    audit(actor=actor, subject=experiment.subject, action=action, reason=require_reason(reason))


@transaction.atomic
def stop(*, experiment: Experiment, reason: str, actor: User | None = None) -> None:
    """End it now, for good."""
    take_study_lock()
    require_state(experiment, "stopped", *OPEN)
    experiment.stopped_at = clock.now()
    experiment.save(update_fields=["stopped_at"])
    audit(actor=actor, subject=experiment.subject, action="Stopped early", reason=require_reason(reason))


@transaction.atomic
def look(*, experiment: Experiment, actor: User | None = None) -> None:
    """Show a running panel's differences, which costs it the ordinary test. Otherwise this does nothing."""
    lock_site()
    experiment.refresh_from_db()
    if experiment.hides_differences:
        experiment.looked_at = clock.now()
        experiment.save(update_fields=["looked_at"])
        revise(experiment, action=LOOKED, actor=actor)


@transaction.atomic
def finalise(*, experiment: Experiment, actor: User | None = None) -> None:
    """End a closed panel's time for changes. The worker, or whoever next reads its result, freezes it."""
    require_state(experiment, "finalised until it has closed", *OVER)
    if not experiment.is_final:
        experiment.finalised_at = clock.now()
        experiment.save(update_fields=["finalised_at"])
        audit(actor=actor, subject=experiment.subject, action="Finalised the result")


def require_state(experiment: Experiment, verb: str, *allowed: Experiment.State) -> None:
    """Reload the experiment under the site lock, and refuse unless its state is one of `allowed`."""
    lock_site()
    try:
        experiment.refresh_from_db()
    except Experiment.DoesNotExist:
        raise RefusedError(f"The draft “{experiment.slug}” has been deleted.") from None
    if (state := experiment.state) not in allowed:
        described = "a draft" if state == State.DRAFT else state.value
        raise RefusedError(f"“{experiment.slug}” is {described}, so it can't be {verb}.")


def require_reason(reason: str) -> str:
    if not reason.strip():
        raise RefusedError("Give a reason: it goes into the audit trail and the report.")
    return reason.strip()


def _store_design(
    experiment: Experiment,
    panel: PanelChoices | None,
    *,
    name: str,
    rankers: Sequence[str],
    weights: Sequence[int] | None = None,
    starts_at: datetime | None = None,
    ends_at: datetime | None = None,
    planned_raters: int = PLANNED_RATERS,
    opt_in: bool = False,
    information: str = "",
    contact: str = "",
) -> None:
    """In a panel, `planned_raters` is the number of participants."""
    if not 0 < len(name.strip()) <= 200:
        raise RefusedError("Give the experiment a name of up to 200 characters.")
    if not 0 < planned_raters <= MAX_RATERS:
        raise RefusedError(f"Plan for 1 to {MAX_RATERS:,} raters.")
    if len(information) > MAX_TEXT_LENGTH or len(contact) > 300:
        raise RefusedError(
            f"The information has at most {MAX_TEXT_LENGTH:,} characters, and the contact 300."
        )
    if panel and weights and len(set(weights)) > 1:
        raise RefusedError("A panel's arms have no weights: every participant judges them all.")
    experiment.name, experiment.planned_raters = name.strip(), planned_raters
    experiment.starts_at, experiment.ends_at = _checked_dates(starts_at or clock.now(), ends_at)
    experiment.opt_in, experiment.contact = opt_in and not panel, contact.strip()
    default_text = texts.INFORMATION if panel else texts.BROWSING_INFORMATION if opt_in else ""
    experiment.information = "\n".join(information.strip().splitlines()) or worded(default_text)
    experiment.save()
    _store_arms(experiment, rankers, [1] * len(rankers) if weights is None else weights)
    if panel:
        store_choices(experiment, panel)


def _store_arms(experiment: Experiment, rankers: Sequence[str], weights: Sequence[int]) -> None:
    """An arm is named after its ranker, with a suffix if repeated, as in `extended-2`."""
    if not 2 <= len(rankers) <= MAX_ARMS:
        raise RefusedError(
            f"An experiment has 2 to {MAX_ARMS} arms. The same ranker twice makes an A/A test."
        )
    if len(weights) != len(rankers) or not all(0 < weight <= MAX_WEIGHT for weight in weights):
        raise RefusedError(f"Give each arm one weight, a whole number from 1 to {MAX_WEIGHT:,}.")
    for position, (ranker, weight) in enumerate(zip(rankers, weights, strict=True)):
        check_ranker(ranker)
        repeat = rankers[: position + 1].count(ranker)
        name = ranker if repeat == 1 else f"{ranker}-{repeat}"
        experiment.arms.create(position=position, name=name, ranker=ranker, weight=weight)


def _checked_dates(start: datetime, end: datetime | None) -> tuple[datetime, datetime]:
    if max(start, end or start) > clock.now() + relativedelta(years=MAX_YEARS):
        raise RefusedError(f"Choose dates within {MAX_YEARS} years from now.")
    end = end or start + PAPER_LENGTH
    if end <= start:
        raise RefusedError("The end must come after the start.")
    return start, end


def _describe(experiment: Experiment) -> str:
    arms = experiment.arms.all()
    shares = ":".join(str(arm.weight) for arm in arms)
    if experiment.is_panel:
        shares = (
            f"a panel of {experiment.planned_raters:,}, {experiment.panel.movies} {worded('movies')} each"
        )
        shares += ", half with counts" * experiment.panel.counts
    elif experiment.opt_in:
        shares += ", opt-in"
    dates = f"{experiment.starts_at:%Y-%m-%d} to {experiment.ends_at:%Y-%m-%d}"
    return f"{', '.join(arm.name for arm in arms)} ({shares}), {dates}"
