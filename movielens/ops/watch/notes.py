"""Notes in the database. One that it won't take stays in this process, since then they matter most."""

from contextlib import suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error
from django.utils import timezone

from movielens.models import Note

KEPT = timedelta(days=30)

_unsaved: dict[str, Note] = {}


def write(key: str, text: str = "", *, at: datetime | None = None) -> bool:
    """Whether other processes can read it."""
    note = Note(key=key, text=text, at=at or timezone.now())
    try:
        save(note)
    except Error:
        _unsaved[key] = note
        return False
    _unsaved.pop(key, None)
    return True


def save(note: Note) -> None:
    Note.objects.bulk_create(
        [note], update_conflicts=True, unique_fields=["key"], update_fields=["at", "text"]
    )


def read(prefix: str) -> dict[str, Note]:
    """By the rest of their keys, oldest first."""
    found = [note for note in _unsaved.copy().values() if note.key.startswith(prefix)]
    with suppress(Error):
        found += Note.objects.filter(key__startswith=prefix)
    return {note.key.removeprefix(prefix): note for note in sorted(found, key=lambda note: note.at)}


def forget_old() -> None:
    Note.objects.filter(at__lt=timezone.now() - KEPT).delete()


def age(note: Note) -> timedelta:
    return timezone.now() - note.at


def between_rounds() -> timedelta:
    """In a web process."""
    return timedelta(seconds=min(max(settings.TAGLENS_JOB_SECONDS, 5), 60))


def needs_renewing(probe: Note | None) -> bool:
    return not probe or age(probe) > 2 * between_rounds()


def still_holds(probe: Note) -> bool:
    """One that nobody renews is from before a restore, or from a machine that is gone."""
    return age(probe) < timedelta(minutes=10)
