"""Fetching an edition of MovieLens from GroupLens."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import is_zipfile

import requests

from tagging.datasets.errors import DataError

# The checksums that GroupLens publishes. The "latest" editions have none, because they keep changing.
MD5 = {
    "ml-10m": "ce571fd55effeba0271552578f2648bd",
    "ml-25m": "6b51fb2759a8657d3bfcbfc42b592ada",
    "ml-32m": "d472be332d4daa821edc399621853b57",
}
EDITIONS = ("ml-latest-small", "ml-latest", *MD5)
TERMS = """\
MovieLens data belongs to GroupLens Research, University of Minnesota. In short:
  - use it for research, and ask GroupLens before any commercial or revenue-bearing use;
  - cite it in what you publish (Harper and Konstan, 2015), and imply no endorsement;
  - it comes with no warranty, and editions differ on whether you may pass it on.
The README in the zip has the full terms of this edition."""
_TIMEOUT_SECONDS = 30


def download_edition(edition: str, base_url: str, folder: Path, report: Callable[[int, int], None]) -> Path:
    """Download the edition's zip unless the folder has it. `report` gets the bytes so far and the total."""
    url, path = f"{base_url.rstrip('/')}/{edition}.zip", folder / f"{edition}.zip"
    if is_zipfile(path):
        return path
    by_hand = f"Fetch {url} on a machine that can, then run: taglens import_data PATH/TO/{edition}.zip"
    if edition in MD5:
        by_hand += f"\nIts MD5 should be {MD5[edition]}."
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as unfinished:
            fetched = Path(unfinished, path.name)
            _download(url, fetched, report)
            with fetched.open("rb") as file:
                md5 = hashlib.file_digest(file, "md5").hexdigest()
            if not is_zipfile(fetched) or md5 != MD5.get(edition, md5):
                raise DataError(
                    f"The download of {edition} is damaged or not a zip: its MD5 is {md5}. {by_hand}"
                )
            return fetched.replace(path)
    except OSError as error:
        raise DataError(f"Could not download {edition}: {error}\n{by_hand}") from error


def _download(url: str, path: Path, report: Callable[[int, int], None]) -> None:
    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response, path.open("wb") as file:
        response.raise_for_status()
        for chunk in response.iter_content(2**18):
            file.write(chunk)
            report(file.tell(), int(response.headers.get("Content-Length", 0)))
