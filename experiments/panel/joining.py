"""Joining a panel and withdrawing from it. The site lock serialises these writes."""

import secrets
from collections.abc import Collection
from hashlib import sha256

from django.db import transaction
from django.db.models import Q

from experiments.models import Experiment, Panel, Participant
from experiments.panel.choices import random_code
from experiments.panel.pool import build_pool, store_pool
from experiments.panel.selectors import free_places, spellings, was_erased
from experiments.panel.tasks import offer_movie
from experiments.studies.revisions import erase_answers
from tagging import clock
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import Member
from tagging.text.tags import tidy

MAX_ID_LENGTH = 100
SOURCE = "panel"
State = Experiment.State


class NoPlaceError(RefusedError):
    """This person can't join the panel at present."""

    def __init__(self, heading: str, advice: str) -> None:
        super().__init__(advice)
        self.heading = heading


class EarlierWaveError(NoPlaceError):
    """This id, or this browser, has been in another wave."""


def new_secret() -> str:
    return secrets.token_hex(16)


def clean_id(typed: str) -> str:
    """Validate the recruiter's id from a link. It is empty if a whole class shares the link."""
    recruiter_id = tidy(typed)
    # These marks mean that a placeholder was not filled in, which would make everyone one person.
    if len(recruiter_id) > MAX_ID_LENGTH or any(mark in recruiter_id for mark in "{}%[]<>"):
        raise NoPlaceError(
            "This link is not complete",
            "It should hold your own id, and holds something else. Please open the study again from where "
            "you were invited.",
        )
    # A query string's plus is decoded as a space, which no email address has.
    return recruiter_id.replace(" ", "+") if "@" in recruiter_id else recruiter_id


def find_returning(panel: Panel, *, recruiter_id: str, keys: Collection[str]) -> Participant | None:
    """Find an earlier participant by their id or, if there is none or it was erased, by their browser."""
    if recruiter_id and not was_erased(panel, recruiter_id):
        return panel.participants.filter(recruiter_id__in=spellings(recruiter_id)).first()
    earlier = panel.participants.filter(key__in=keys).first()
    if recruiter_id and not earlier:
        raise NoPlaceError(
            "You have already taken part",
            "Thank you! The study has closed, and the participants’ ids have been erased. If you still need "
            "your code, use the browser in which you took part, or ask the researcher.",
        )
    return earlier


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
    if any(_took_part(wave, recruiter_id, keys) for wave in panel.all_waves if wave != panel):
        raise EarlierWaveError(
            "You have already taken part",
            "Thank you! This is a later round of that study, and needs new people.",
        )
    if not free_places(panel):
        raise NoPlaceError(
            "This study is full just now",
            "Thank you for your interest. Every place is taken, but one may come free if someone stops, "
            f"so you could try again in {panel.hold_minutes} minutes.",
        )


@transaction.atomic
def join(
    *, panel: Panel, recruiter_id: str = "", keys: Collection[str] = (), ticket: str = ""
) -> Participant:
    """Record the consent, and hold a place. An id that has joined before returns the same participant.

    `ticket` is a secret in the consent form, by which a form that is sent twice is recognised.
    """
    lock_site()
    panel.experiment.refresh_from_db()
    key = sha256(f"{panel.pk}:{recruiter_id}:{ticket or new_secret()}".encode()).hexdigest()[:32]
    same = Q(recruiter_id=recruiter_id) if recruiter_id else Q(key=key)
    if earlier := panel.participants.filter(same).first():
        return earlier
    check_place(panel, recruiter_id=recruiter_id, keys=keys)
    member = Member.objects.create(source=SOURCE, external_id=secrets.token_hex(8), joined_at=clock.now())
    panel.experiment.consents.create(
        member=member, version=panel.experiment.consent_version, given_at=clock.now()
    )
    # A guest gets an id from us, which they can hand in for credit or come back with.
    return _start(panel, member, recruiter_id or f"{Participant.GUEST}{random_code()}", key)


def start_walkthrough(*, panel: Panel) -> Participant:
    """Let a researcher try the task, even on a draft. It holds no place and is not counted."""
    pool = None if panel.experiment.launched_at or panel.pool.exists() else build_pool(panel)
    with transaction.atomic():
        lock_site()
        if pool is not None and not panel.pool.exists():
            store_pool(panel, pool)
        return _start(panel, member=None, recruiter_id="", key=new_secret())


def withdraw(*, participant: Participant) -> None:
    erase_answers(participant=participant)


def _start(panel: Panel, member: Member | None, recruiter_id: str, key: str) -> Participant:
    now = clock.now()
    participant = panel.participants.create(
        member=member, recruiter_id=recruiter_id, key=key, started_at=now, seen_at=now
    )
    offer_movie(participant)
    return participant


def _took_part(wave: Panel, recruiter_id: str, keys: Collection[str]) -> bool:
    people = wave.participants.exclude(member=None)
    if not recruiter_id:
        return people.filter(key__in=keys).exists()
    return was_erased(wave, recruiter_id) or people.filter(recruiter_id__in=spellings(recruiter_id)).exists()
