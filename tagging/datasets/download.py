"""Fetching an edition of MovieLens from GroupLens."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import pooch

from tagging.datasets.errors import DataError

EDITIONS = ("ml-latest-small", "ml-latest", "ml-10m", "ml-25m", "ml-32m")
TERMS = """\
MovieLens data belongs to GroupLens Research, University of Minnesota. In short:
  - use it for research, and ask GroupLens before any commercial or revenue-bearing use;
  - cite it in what you publish (Harper and Konstan, 2015), and imply no endorsement;
  - it comes with no warranty, and editions differ on whether you may pass it on.
The README in the zip has the full terms of this edition."""
_TIMEOUT_SECONDS = 30


class _Bar:
    """The part of tqdm that pooch drives."""

    def __init__(self, report: Callable[[int, int], None]) -> None:
        self.total, self._done, self._report = 0, 0, report

    def update(self, size: int) -> None:
        self._done += size
        self._report(self._done, self.total)

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        pass


def download_edition(edition: str, base_url: str, folder: Path, report: Callable[[int, int], None]) -> Path:
    """The edition's zip, fetched unless the folder has it. `report` gets the bytes done and in all."""
    url, path = f"{base_url.rstrip('/')}/{edition}.zip", folder / f"{edition}.zip"
    by_hand = f"Fetch {url} on a machine that can, then run: taglens import_data PATH/TO/{edition}.zip"
    bar: Any = _Bar(report)
    pooch.get_logger().setLevel("WARNING")
    try:
        # No hash to check against: GroupLens replaces the "latest" editions in place.
        downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**18, timeout=_TIMEOUT_SECONDS)
        pooch.retrieve(url, known_hash=None, fname=path.name, path=folder, downloader=downloader)
    except OSError as error:
        raise DataError(f"Could not download {edition} ({_cause(error)}). {by_hand}") from error
    if not is_zipfile(path):
        path.unlink()
        raise DataError(f"What came for {edition} is not a zip, perhaps a network's sign-in page. {by_hand}")
    return path


def _cause(error: OSError) -> str:
    response = getattr(error, "response", None)
    if response is not None:
        return f"the server answered {response.status_code}"
    return error.strerror if isinstance(error.strerror, str) else "no connection, or it broke off"
