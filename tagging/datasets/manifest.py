"""The file that marks a folder as one of our exports."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tagging.datasets.errors import DataError

MANIFEST = "manifest.json"
FORMAT = "taglens-data"
VERSION = 2
ENCODING = "utf-8"


@dataclass(frozen=True)
class Manifest:
    site_kind: str
    priors: Any
    rows: dict[str, int] | None
    """The number of rows in each file. It is None until the export has finished."""
    version: int = VERSION


def write_manifest(folder: Path, manifest: Manifest) -> None:
    content = {"format": FORMAT, **asdict(manifest)}
    (folder / MANIFEST).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def parse_manifest(name: str, data: bytes) -> Manifest | None:
    """Return None if the file is some other program's manifest.json."""
    if f'"{FORMAT}"'.encode() not in data:
        return None
    try:
        content = json.loads(data)
        if content["version"] not in range(1, VERSION + 1):
            raise DataError(
                f"{name} is of export format {content['version']}, "
                f"and this release reads up to format {VERSION}. Upgrade TagLens."
            )
        manifest = Manifest(content["site_kind"], content["priors"], content["rows"], content["version"])
    except (ValueError, KeyError, TypeError) as error:
        raise DataError(f"{name} is damaged. Export the data again.") from error
    if manifest.rows is None:
        raise DataError(f"{name} belongs to an export that did not finish. Export the data again.")
    return manifest
