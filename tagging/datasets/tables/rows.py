"""Decodes a file and splits it into rows of cells."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import ftfy

from tagging.datasets.errors import DataError, RowError, excerpt
from tagging.datasets.manifest import ENCODING
from tagging.datasets.tables.files import MAX_FILE_BYTES, DataFile
from tagging.datasets.tables.layout import DAT, Layout, column_name, find_layout
from tagging.datasets.values.cells import whole_number

MAX_CELL_LENGTH = 2**17
_HEAD_BYTES = 64_000
_HEAD_LINES = 1_000
# ftfy falls back on these when a file is not Unicode, and they decode any bytes at all.
_UNSURE_GUESSES = {"sloppy-windows-1252": "Windows-1252", "macroman": "Mac Roman"}
# What other alphabets look like in those encodings: control codes, florin signs, or four accents in a row.
_NOT_WESTERN = re.compile(r"[\x80-\x9fƒ]|[^\x00-\xa0]{4}")
# Commas of ordinary prose. A line of a synopsis may begin with "1984, London" or "2,000 ships".
_PUNCTUATION = re.compile(r"[,;](?= )|(?<=\d),(?=\d)")

# At its default limit the csv module stops inside a cell, and would then read the rest of that cell as rows.
csv.field_size_limit(MAX_FILE_BYTES)

Row = tuple[int, list[str] | RowError]


def first_lines(file: DataFile) -> list[str]:
    """Read just enough to find the header, so that a huge file of movie ratings is never read in full."""
    return _lines(file.read(_HEAD_BYTES).replace(b"\0", b"").decode("ascii", errors="ignore"))


@dataclass(frozen=True)
class Table:
    file: DataFile
    layout: Layout
    lines: list[str]
    notes: list[str]
    # `rows` fills this with the lines that it read as part of a synopsis, but that could be rows.
    doubtful_lines: set[int] = field(default_factory=set, init=False)

    @property
    def exported(self) -> bool:
        return self.file.manifest is not None

    @property
    def _id_column(self) -> int:
        columns = self.layout.columns
        return columns.index("movieId" if "movieId" in columns else "userId")

    def rows(self) -> Iterator[Row]:
        """Yield each row's first line number, and either a cell for every column or a RowError."""
        width, columns, key = len(self.layout.header), self.layout.columns, self._id_column
        for line, cells in self._split_dat() if self.layout.delimiter == DAT else self._split_csv():
            if isinstance(cells, RowError):
                yield line, cells
            elif len(text := "".join(cells)) > MAX_CELL_LENGTH and (error := self._too_long(cells)):
                yield line, error
            elif len(cells) > width and "".join(cells[width:]).strip():
                yield line, RowError(self._too_wide(len(cells)))
            elif text.strip():
                cells += [""] * (width - len(cells))
                # Skip a repeated header, which concatenated files have.
                if cells[key].isdigit() or [column_name(cell) for cell in cells[:width]] != columns:
                    yield line, cells

    def _too_long(self, cells: list[str]) -> RowError | None:
        for column, cell in zip(self.layout.columns, cells, strict=False):
            if len(cell) > MAX_CELL_LENGTH and not self.exported:
                return RowError(
                    f"Its {column} has {len(cell):,} characters, over the limit of {MAX_CELL_LENGTH:,}."
                )
        return None

    def _too_wide(self, cells: int) -> str:
        return (
            f"It has {cells} cells for {len(self.layout.header)} columns. "
            f"Put quotes around text that holds {self.layout.delimiter!r}."
        )

    def _split_dat(self) -> Iterator[Row]:
        """The format has no quoting, so everything between the outer fields is the tag, title or synopsis."""
        columns, first = self.layout.columns, self.layout.first_row
        before = next((columns.index(text) for text in ("tag", "title", "synopsis") if text in columns), 0)
        after = len(columns) - before - 1
        for number, line in enumerate(self.lines[first:], first + 1):
            *cells, rest = line.split(DAT, before)
            yield number, cells + rest.rsplit(DAT, after)

    def _split_csv(self) -> Iterator[Row]:
        at = self.layout.first_row
        while at < len(self.lines):
            start = at
            lines = (self.lines[index] + "\n" for index in range(start, len(self.lines)))
            reader = csv.reader(lines, delimiter=self.layout.delimiter, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    end = start + reader.line_num
                    if end > at + 1 and not self.exported:
                        self._check_one_row(cells, range(at, end))
                    yield at + 1, cells
                    at = end
            except csv.Error:
                # Only the line with the stray quote is affected. Parsing starts again on the next line.
                yield at + 1, self._split_unquoted(self.lines[at])
                at += 1

    def _check_one_row(self, cells: list[str], span: range) -> None:
        """Raise csv.Error if these lines are several rows that two stray quotes have joined."""
        columns = self.layout.columns
        text_at = next(place for place, cell in enumerate(cells) if "\n" in cell)
        without_own_id = span[1:] if self._id_column < text_at else span[:-1]
        ids = [place for place, column in enumerate(columns) if column in ("movieId", "userId")]
        header = self.lines[self.layout.first_row - 1]
        is_prose = columns[text_at : text_at + 1] == ["synopsis"] and not _PUNCTUATION.search(header)

        def looks_like_a_row(line: str) -> bool:
            parts = line.split(self.layout.delimiter)
            return len(parts) > 1 and any(
                whole_number(parts[at]) is not None for at in ids if at < len(parts)
            )

        suspects = [at for at in without_own_id if looks_like_a_row(self.lines[at])]
        if any(not is_prose or looks_like_a_row(_PUNCTUATION.sub("", self.lines[at])) for at in suspects):
            raise csv.Error
        self.doubtful_lines.update(at + 1 for at in suspects)

    def _split_unquoted(self, line: str) -> list[str] | RowError:
        """Split a line such as `1,"quoted" start`, whose writer did not escape its quotes."""
        cells = line.split(self.layout.delimiter)
        if len(cells) == len(self.layout.header) and not any(cell.count('"') % 2 for cell in cells):
            return cells
        return RowError('Its quotes do not pair up. Write a quote inside quoted text as "".')


def read_table(
    file: DataFile, encoding: str | None, find_header: Callable[[str, list[str]], Layout | None] = find_layout
) -> Table:
    lines, notes = read_lines(file, encoding)
    # The lines are truncated, because each is split with every possible delimiter.
    layout = find_header(file.name, [line[:_HEAD_BYTES] for line in lines[:_HEAD_LINES]])
    if layout is None:
        raise DataError(f"{file.name} has no header in that encoding. Name its encoding with --encoding.")
    return Table(file, layout, lines, notes)


def read_lines(file: DataFile, encoding: str | None) -> tuple[list[str], list[str]]:
    """Return the file's lines, and a note if the encoding was a guess."""
    encoding = encoding or (ENCODING if file.manifest else None)
    try:
        if encoding:
            return _lines(file.read_all().decode(encoding)), []
        text, guess = ftfy.guess_bytes(file.read_all())
    except LookupError:
        raise DataError(f"There is no encoding “{encoding}”. Try utf-8, utf-16 or cp1252.") from None
    except UnicodeError as error:
        raise DataError(f"{file.name}: {error}. Name its encoding with --encoding.") from error
    lines = _lines(text)
    if not (name := _UNSURE_GUESSES.get(guess)):
        return lines, []
    for number, line in enumerate(lines, 1):
        if garbled := _NOT_WESTERN.search(line):
            raise DataError(
                f"{file.name} is not in UTF-8, and in {name} line {number} would have "
                f"{excerpt(line[garbled.start() :])}. Save it as UTF-8, or name its encoding with "
                "--encoding, such as shift_jis, gbk, euc_kr, cp1251 or cp1252."
            )
    return lines, [f"read as {name}. For another alphabet, name its --encoding"]


def _lines(text: str) -> list[str]:
    # str.splitlines would also break at characters that occur in tags and titles. DOS ends a file with \x1a.
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n").split("\n")
