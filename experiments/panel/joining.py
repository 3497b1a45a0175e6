"""Joining a panel. The site lock serialises these writes."""

import secrets
from collections.abc import Collection
from hashlib import sha256

from django.db import transaction
from django.utils.crypto import get_random_string

from experiments.models import Experiment, Panel, Participant
from experiments.panel.pool import build_pool, store_pool
from experiments.panel.selectors import find_participant, was_erased
from experiments.panel.tasks import offer_movie
from tagging import clock
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import Member

_UNMISTAKABLE = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
State = Experiment.State


class NoPlaceError(RefusedError):
    """This person can't join the panel at present."""

    def __init__(self, heading: str, advice: str) -> None:
        super().__init__(advice)
        self.heading = heading


class EarlierWaveError(NoPlaceError):
    """This id, or this browser, has been in another wave."""


class IncompleteLinkError(NoPlaceError):
    def __init__(self) -> None:
        super().__init__(
            "This link is not complete",
            "It should hold your own id, and doesn’t. Please open the study again from where you were "
            "invited. If that leads here too, tell the researcher.",
        )


def new_secret() -> str:
    return secrets.token_hex(16)


def key_for(panel: Panel, recruiter_id: str, ticket: str) -> str:
    """`ticket` is a secret in the consent form, so a form that is sent twice gives the same key."""
    return sha256(f"{panel.pk}:{recruiter_id}:{ticket}".encode()).hexdigest()[:32]


def find_returning(panel: Panel, *, recruiter_id: str, keys: Collection[str]) -> Participant | None:
    """Find an earlier participant by their id or, if the link has none, by their browser."""
    if not recruiter_id:
        return panel.participants.filter(key__in=keys).first()
    if was_erased(panel, recruiter_id):
        raise NoPlaceError(
            "You have already taken part",
            "Thank you! The study has closed, and the participants’ ids have been erased. If you still need "
            "your code, ask the researcher.",
        )
    return find_participant(panel, recruiter_id)


def check_place(panel: Panel, *, recruiter_id: str, keys: Collection[str] = ()) -> None:
    """Refuse a newcomer who can't join. `keys` are the participant keys in their browser's cookies."""
    experiment = panel.experiment
    if (state := experiment.state) in (State.DRAFT, State.SCHEDULED):
        when = f"on {experiment.starts_at:%-d %B %Y at %H:%M} UTC" if state == State.SCHEDULED else "later"
        raise NoPlaceError(
            "This study is not open yet", f"Thank you for your interest. Please come back {when}."
        )
    if experiment.is_over:
        heading = "This study is full" if experiment.filled_at else "This study has closed"
        raise NoPlaceError(heading, "Thank you for your interest. It takes no more participants.")
    if state == State.PAUSED:
        raise NoPlaceError("This study is paused", "Thank you for your interest. Please try again later.")
    if not (recruiter_id or panel.admits_guests):
        raise IncompleteLinkError
    if any(_took_part(wave, recruiter_id, keys) for wave in panel.all_waves if wave != panel):
        raise EarlierWaveError(
            "You have already taken part",
            "Thank you! This is a later round of that study, and needs new people.",
        )


@transaction.atomic
def join(*, panel: Panel, recruiter_id: str = "", keys: Collection[str] = (), key: str = "") -> Participant:
    """Record the consent, and start the task. An id or key that has joined returns the same participant."""
    lock_site()
    panel.experiment.refresh_from_db()
    if earlier := find_returning(panel, recruiter_id=recruiter_id, keys=[key]):
        return earlier
    check_place(panel, recruiter_id=recruiter_id, keys=keys)
    member = Member.objects.create(
        source=Member.PANEL_SOURCE, external_id=secrets.token_hex(8), joined_at=clock.now()
    )
    panel.experiment.consents.create(
        member=member, version=panel.experiment.consent_version, given_at=clock.now()
    )
    # A guest gets an id from us, which they can hand in for credit or come back with.
    recruiter_id = recruiter_id or Participant.GUEST + get_random_string(8, _UNMISTAKABLE)
    return _start(panel, member, recruiter_id, key or new_secret())


def start_walkthrough(*, panel: Panel) -> Participant:
    """Let a researcher try the task, even on a draft. It is not counted."""
    pool = None if panel.experiment.launched_at or panel.pool.exists() else build_pool(panel)
    with transaction.atomic():
        lock_site()
        if pool is not None and not panel.pool.exists():
            store_pool(panel, pool)
        return _start(panel, member=None, recruiter_id="", key=new_secret())


def _start(panel: Panel, member: Member | None, recruiter_id: str, key: str) -> Participant:
    now = clock.now()
    participant = panel.participants.create(
        member=member, recruiter_id=recruiter_id, key=key, started_at=now, seen_at=now
    )
    offer_movie(participant)
    return participant


def _took_part(wave: Panel, recruiter_id: str, keys: Collection[str]) -> bool:
    if not recruiter_id:
        return wave.participants.exclude(member=None).filter(key__in=keys).exists()
    return was_erased(wave, recruiter_id) or bool(find_participant(wave, recruiter_id))
