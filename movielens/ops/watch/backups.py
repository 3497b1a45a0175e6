"""Whether the last backup's file is still there. Only the machine that made it may be able to look."""

from movielens.ops.backup import nightly as backup
from movielens.ops.watch import notes

_KEY = "backup:missing"


def probe() -> None:
    if (last := backup.last_backup()) and backup.was_made_here(last):
        notes.write(_KEY, "" if backup.has_its_file(last) else last.result["file"])


def missing_file() -> str:
    """Its name, until it is back or a newer one is made. It reads no disk."""
    note = notes.read(_KEY).get("")
    if not (note and note.text):
        return ""
    last = backup.last_backup()
    return note.text if last and last.result["file"] == note.text else ""
