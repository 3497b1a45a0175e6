"""Reads the survey in GroupLens's Tag Genome 2021 download: two files of JSON lines, joined by tag id."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from tagging.datasets.errors import DataError, RowError, excerpt
from tagging.datasets.files import GENOME_ANSWERS, GENOME_TAGS, DataFile
from tagging.datasets.layout import Layout
from tagging.datasets.rows import Lines, Row, Table, first_lines, read_lines

_LAYOUT = Layout(("ratings",), delimiter="", header=("userId", "movieId", "tag", "rating"), first_row=0)
_RESULT_FOLDERS = ("scores", "processed", "predictions")


@dataclass(frozen=True)
class Genome:
    answers: DataFile
    tags: DataFile

    def holds(self, file: DataFile) -> bool:
        """Whether the file is part of this download. The survey is in the download's `raw` folder."""
        path, raw = PurePath(file.name), PurePath(self.answers.name).parent
        is_raw = path.parent == raw and path.suffix == ".json"
        return is_raw or any(path.is_relative_to(raw.parent / folder) for folder in _RESULT_FOLDERS)

    def read(self, encoding: str | None) -> Table:
        return _Answers(read_lines(self.answers, encoding), _LAYOUT, _tags_by_id(self.tags, encoding))


def find_genomes(files: Sequence[DataFile]) -> Iterator[Genome]:
    by_path = {PurePath(file.name): file for file in files}
    for path, file in by_path.items():
        if path.name == GENOME_ANSWERS and any('"tag_id"' in line for line in first_lines(file)):
            if (tags := by_path.get(path.with_name(GENOME_TAGS))) is None:
                raise DataError(f"{file.name} gives its tags by id, so it needs {GENOME_TAGS} beside it.")
            yield Genome(file, tags)


@dataclass(frozen=True)
class _Answers(Table):
    tags: dict[str, str]

    def rows(self) -> Iterator[Row]:
        for number, line in _numbered(self.lines):
            try:
                user, movie, tag, score = _fields(line, "user_id", "item_id", "tag_id", "score")
                if tag not in self.tags:
                    raise RowError(f"Unknown tag {excerpt(tag)}: it is not in {GENOME_TAGS}.")
            except RowError as error:
                yield number, error
            else:
                yield number, [user, movie, self.tags[tag], score]


def _tags_by_id(file: DataFile, encoding: str | None) -> dict[str, str]:
    tags: dict[str, str] = {}
    for number, line in _numbered(read_lines(file, encoding)):
        try:
            tag_id, tag = _fields(line, "id", "tag")
            if tags.setdefault(tag_id, tag) != tag:
                raise RowError(f"An earlier line gives the id {excerpt(tag_id)} to another tag.")
        except RowError as error:
            raise DataError(f"{file.name}, line {number}: {error}") from error
    return tags


def _numbered(lines: Lines) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def _fields(line: str, *names: str) -> list[str]:
    """Return these fields of a JSON object as text, so that they can be parsed like cells of a CSV file."""
    try:
        fields = json.loads(line, parse_int=str, parse_float=lambda number: number.removesuffix(".0"))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise RowError("It is not one whole JSON object.")
    for name in names:
        if not isinstance(fields.get(name), str):
            raise RowError(f"Its {name} is missing.")
    return [fields[name] for name in names]
