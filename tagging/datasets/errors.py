from tagging.errors import RefusedError


class DataError(RefusedError):
    """A file that can't be understood. It stops the whole import, and the message names the cause."""


class RowError(ValueError):
    """A row that can't be used. The other rows still load."""


def excerpt(cell: str) -> str:
    """Quote a cell for an error message, shortened and without control characters."""
    shown = "".join(character if character.isprintable() else " " for character in cell[:40])
    return f"“{shown}…”" if len(cell) > 40 else f"“{shown}”"
