"""Writes an export into a folder or a zip file."""

import json
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from experiments import results
from experiments.export import codebook
from experiments.export.documents import EDITABLE, document_names, documents
from experiments.models import Experiment
from tagging.catalogue.selectors import public_ids
from tagging.datasets.spreadsheet import write_csv
from tagging.errors import RefusedError

FORMAT = "taglens-study"
VERSION = 2
MANIFEST = "manifest.json"


def export_study(*, experiment: Experiment, folder: Path) -> dict[str, Any]:
    """Write the files and return the manifest. Only an earlier export of the same study is overwritten."""
    if not experiment.launched_at:
        raise RefusedError(f"“{experiment.slug}” is a draft, so it has nothing to export.")
    if experiment.hides_differences:
        raise RefusedError(
            f"An export would show the differences, which are hidden while “{experiment.slug}” runs. "
            f"Wait for its close, or look first (`experiment report {experiment.slug} --look`)."
        )
    try:
        _refuse_to_overwrite(folder, experiment)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as unfinished:
            manifest = _write_all(experiment, Path(unfinished))
            for name in _names(experiment):
                Path(unfinished, name).replace(folder / name)
    except OSError as error:
        raise RefusedError(f"Could not write to {folder}: {error.strerror}.") from error
    return manifest


def zip_study(*, experiment: Experiment, file: IO[bytes]) -> None:
    with TemporaryDirectory() as folder, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        export_study(experiment=experiment, folder=Path(folder))
        for name in _names(experiment):
            archive.write(Path(folder, name), name)


def _names(experiment: Experiment) -> list[str]:
    return [*codebook.files(experiment), *document_names(experiment), MANIFEST]


def _refuse_to_overwrite(folder: Path, experiment: Experiment) -> None:
    if not (present := [name for name in _names(experiment) if (folder / name).exists()]):
        return
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        earlier = json.loads((folder / MANIFEST).read_bytes())
        if (earlier["format"], earlier["experiment"]) == (FORMAT, experiment.slug):
            _refuse_if_edited(folder, earlier.get("sha256", {}))
            return
    raise RefusedError(
        f"{folder} already holds a {present[0]} that is not this study's. Choose another folder."
    )


def _refuse_if_edited(folder: Path, digests: dict[str, str]) -> None:
    for name in EDITABLE:
        if (folder / name).exists() and _digest(folder / name) != digests.get(name):
            raise RefusedError(f"{folder / name} has your own changes. Rename it, or choose another folder.")


def _digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()


def _write_all(experiment: Experiment, folder: Path) -> dict[str, Any]:
    report, thumbs, exposures = results.count_result(experiment)
    rows: dict[str, Iterable[Mapping[str, Any]]] = {
        "thumbs.csv": (row for row in thumbs() if results.in_verdict(row)),
        "thumb_details.csv": thumbs(),
        "exposures.csv": (row._asdict() for row in exposures),
        "daily.csv": report["daily"],
    }
    if experiment.is_panel:
        rows["judgements.csv"] = results.judgement_rows(experiment)
        rows["participants.csv"] = results.participant_rows(experiment)
    written, ids = {}, public_ids()
    for name, (_, columns) in codebook.files(experiment).items():
        cells = (
            [
                ids.get(row[column], row[column]) if column == "movie" else _cell(row[column])
                for column in columns
            ]
            for row in rows[name]
        )
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            written[name] = write_csv(file, list(columns), cells)
    for name, text in documents(experiment, report, version=VERSION).items():
        (folder / name).write_bytes(text.encode())
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "experiment": experiment.slug,
        "design": report["design"],
        "simulated": report["simulated"],
        "frozen": report["frozen"],
        "as_of": report["as_of"],
        "rows": written,
        "sha256": {name: _digest(folder / name) for name in EDITABLE},
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    return manifest


def _cell(value: object) -> object:
    match value:
        case bool():
            return int(value)
        case datetime():
            return results.stamp(value)
        case list() | dict():
            return json.dumps(value, ensure_ascii=False)
    return value
