"""Whether there is room to write: in the home, for the backups, and in the database."""

import os
import shutil
import socket
from pathlib import Path

from django.conf import settings
from django.db import Error, connection, transaction
from django.utils import timezone

from movielens.models import Note
from movielens.ops.watch import notes
from tagging.common.outages import Outage, outage_in

HOME, BACKUPS, DATABASE = "home", "backups", "database"
# A disk counts as full a little early, while the admins can still be told and can still act.
LEAST_FREE_BYTES = 500 * 10**6
LEAST_FREE_SHARE = 0.05

_PREFIX = "disks:"


def without_room() -> list[str]:
    """Those of the three that have none, on any machine. It only reads, and no disk but the home's."""
    noted = {
        place
        for note in notes.read(_PREFIX).values()
        if notes.still_holds(note)
        for place in note.text.split()
    }
    return sorted(noted | ({HOME} if home_is_full() else set()))


def probe() -> None:
    machine = socket.gethostname()
    if not notes.needs_renewing(notes.read(_PREFIX).get(machine)):
        return
    is_full = {
        HOME: home_is_full(),
        BACKUPS: bool(settings.TAGLENS_BACKUPS_KEPT) and _is_full(settings.TAGLENS_BACKUPS),
        DATABASE: _database_refuses_writes(),
    }
    notes.write(_PREFIX + machine, " ".join(place for place in is_full if is_full[place]))


def home_is_full() -> bool:
    # After an error, the kernel makes a disk read-only.
    return _is_full(settings.TAGLENS_HOME) or not os.access(settings.TAGLENS_HOME, os.W_OK)


def least_free(disk_bytes: int) -> int:
    return min(LEAST_FREE_BYTES, round(LEAST_FREE_SHARE * disk_bytes))


def _is_full(folder: Path) -> bool:
    """A folder that is yet to be made will be on its parent's disk."""
    try:
        disk = shutil.disk_usage(folder)
    except OSError:
        return folder != folder.parent and _is_full(folder.parent)
    return disk.free < least_free(disk.total)


def _database_refuses_writes() -> bool:
    """A database that is down, or only busy, does not count."""
    try:
        notes.save(Note(key="written", at=timezone.now()))
        if connection.vendor == "postgresql":
            _take_a_megabyte()
    except Error as error:
        return outage_in(error) in (Outage.FULL, Outage.FAULTY, Outage.READ_ONLY)
    return False


@transaction.atomic
def _take_a_megabyte() -> None:
    """On a full disk PostgreSQL can still update a row, in room that its files already have."""
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE TEMPORARY TABLE room AS SELECT repeat('x', 1000) FROM generate_series(1, 1000)"
        )
    transaction.set_rollback(True)
