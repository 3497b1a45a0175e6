"""Decodes a file into lines, and splits them into rows. A large file is never held in memory."""

import codecs
import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from io import TextIOWrapper
from itertools import islice

import ftfy

from tagging.datasets.cells import whole_number
from tagging.datasets.errors import DataError, RowError, excerpt
from tagging.datasets.files import ENCODING, DataFile
from tagging.datasets.layout import DAT, Layout, column_names, find_layout

MAX_FILE_BYTES = 500_000_000
MAX_LINE_LENGTH = 1_000_000
HEAD_BYTES = 64_000
_BLOCK_BYTES = 1_000_000
# ftfy falls back on these when a file is not Unicode, and they decode any bytes at all.
_FALLBACKS = {"sloppy-windows-1252": "Windows-1252", "macroman": "Mac Roman"}
# What other alphabets look like in those encodings: control codes, florin signs, or four accents in a row.
_NOT_WESTERN = re.compile(r"[\x80-\x9fƒ]|[^\x00-\xa0]{4}")
_NAME_IT = "Name its encoding with --encoding, such as shift_jis, gbk, cp1251 or cp1252, or save it as UTF-8."

MAX_CELL_LENGTH = 2**17
_HEAD_LINES = 250
# Commas of ordinary prose. A line of a synopsis may begin with "1984, London" or "2,000 ships".
_PUNCTUATION = re.compile(r"[,;](?= )|(?<=\d),(?=\d)")
_COULD_BE_HEADER = re.compile(r"(movie|item|user)[^a-z0-9]*(id)?[^a-z0-9]*(\(.*)?$", re.IGNORECASE)

# At its default limit the csv module stops inside a cell, and would then read the rest of that cell as rows.
csv.field_size_limit(MAX_FILE_BYTES)

Row = tuple[int, list[str] | RowError]


def first_lines(file: DataFile) -> list[str]:
    """Read just enough to find the header, whose column names are ASCII in any encoding."""
    return re.split(r"\r\n?|\n", file.read(HEAD_BYTES).replace(b"\0", b"").decode("ascii", errors="ignore"))


@dataclass(frozen=True)
class Lines:
    """A file's lines, without their line ends. Each iteration reads the file again."""

    file: DataFile
    encoding: str
    fallback: str | None = None
    """The encoding's name for messages, if it is only a guess."""

    @property
    def notes(self) -> list[str]:
        return (
            [f"read as {self.fallback}. For another alphabet, name its --encoding"] if self.fallback else []
        )

    def count(self) -> int:
        """The rough number of lines, for a progress bar."""
        with self.file.opened() as raw:
            return sum(block.count(b"\n") for block in iter(partial(raw.read, _BLOCK_BYTES), b""))

    def __iter__(self) -> Iterator[str]:
        # An export has no limit, so that whatever a site has stored can be loaded again.
        limit = MAX_FILE_BYTES if self.file.manifest else MAX_LINE_LENGTH
        try:
            with self.file.opened() as raw, TextIOWrapper(raw, self.encoding) as text:
                for number, line in enumerate(iter(partial(text.readline, limit + 1), ""), 1):
                    # DOS ends a file with \x1a.
                    line = line[:-1] if line[-1] == "\n" else line.rstrip("\x1a")
                    if len(line) > limit:
                        raise DataError(f"{self.file.name}, line {number}: over the limit of 1 MB a line.")
                    if self.fallback and (garbled := _NOT_WESTERN.search(line)):
                        raise DataError(
                            f"{self.file.name} is not in UTF-8, and in {self.fallback} line {number} would "
                            f"have {excerpt(line[garbled.start() :])}. {_NAME_IT}"
                        )
                    yield line.lstrip("\ufeff") if number == 1 else line
        except LookupError:
            raise DataError(f"There is no encoding “{self.encoding}”. Try utf-8, utf-16 or cp1252.") from None
        except UnicodeError as error:
            raise DataError(f"{self.file.name} can't all be read as {self.encoding}. {_NAME_IT}") from error


def read_lines(file: DataFile, encoding: str | None) -> Lines:
    if file.size > MAX_FILE_BYTES:
        raise DataError(f"{file.name} is over the limit of {MAX_FILE_BYTES // 10**6} MB a file. Split it.")
    if encoding or file.manifest:
        return Lines(file, encoding or ENCODING)
    guess = _guess_encoding(file)
    return Lines(file, guess, _FALLBACKS.get(guess))


def _guess_encoding(file: DataFile) -> str:
    """Guess from the first block that is not ASCII, read on to a line end so that no character is cut."""
    if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "utf-16"
    with file.opened() as raw:
        while block := raw.read(_BLOCK_BYTES):
            if not block.isascii():
                # The space stops ftfy from taking the start of a later block for a byte-order mark.
                return ftfy.guess_bytes(b" " + block + raw.readline(_BLOCK_BYTES))[1]
    return "utf-8"


@dataclass(frozen=True)
class Table:
    lines: Lines
    layout: Layout
    # `rows` fills this with the lines that it read as part of a synopsis, but that could be rows.
    doubtful_lines: set[int] = field(default_factory=set, init=False)

    @property
    def exported(self) -> bool:
        return self.lines.file.manifest is not None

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
                fix = f"Put quotes around text that holds {self.layout.delimiter!r}."
                yield line, RowError(f"It has {len(cells)} cells for {width} columns. {fix}")
            elif text.strip():
                cells += [""] * (width - len(cells))
                # Skip a repeated header, which concatenated files have.
                if not _COULD_BE_HEADER.search(cells[key]) or column_names(cells[:width]) != columns:
                    yield line, cells

    def _too_long(self, cells: list[str]) -> RowError | None:
        for column, cell in zip(self.layout.columns, cells, strict=False):
            if len(cell) > MAX_CELL_LENGTH and not self.exported:
                return RowError(
                    f"Its {column} has {len(cell):,} characters, over the limit of {MAX_CELL_LENGTH:,}."
                )
        return None

    def _split_dat(self) -> Iterator[Row]:
        """The format has no quoting, so everything between the outer fields is the tag, title or synopsis."""
        columns, first = self.layout.columns, self.layout.first_row
        before = next((columns.index(text) for text in ("tag", "title", "synopsis") if text in columns), 0)
        after = len(columns) - before - 1
        for number, line in enumerate(islice(self.lines, first, None), first + 1):
            *cells, rest = line.split(DAT, before)
            yield number, cells + rest.rsplit(DAT, after)

    def _split_csv(self) -> Iterator[Row]:
        unread = islice(self.lines, self.layout.first_row, None)
        put_back: deque[str] = deque()
        row: list[str] = []  # The lines of the row that is being read.
        number = self.layout.first_row + 1

        def feed() -> Iterator[str]:
            length = 0
            while (line := put_back.popleft() if put_back else next(unread, None)) is not None:
                length = length + len(line) + 1 if row else len(line)
                row.append(line)
                if length > MAX_LINE_LENGTH and not self.exported:
                    self._check_one_row(row, number)
                    raise DataError(
                        f"{self.lines.file.name}, line {number}: the quoted text that starts here is over "
                        "the limit of 1 MB."
                    )
                yield line + "\n"

        while True:
            reader = csv.reader(feed(), delimiter=self.layout.delimiter, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    if len(row) > 1 and not self.exported:
                        self._check_one_row(row, number)
                    yield number, cells
                    number += len(row)
                    row.clear()
                return
            except csv.Error:
                # Only the line with the stray quote is affected. Parsing starts again on the next line.
                yield number, self._split_unquoted(row[0])
                put_back.extendleft(reversed(row[1:]))
                number += 1
                row.clear()

    def _check_one_row(self, lines: list[str], first_number: int) -> None:
        """Raise csv.Error if these lines are several rows that a stray quote has joined."""
        columns, delimiter = self.layout.columns, self.layout.delimiter
        # The first line ends inside the quoted cell.
        text_at = len(next(csv.reader(lines[:1], delimiter=delimiter, skipinitialspace=True))) - 1
        numbered = list(enumerate(lines, first_number))
        without_own_id = numbered[1:] if self._id_column < text_at else numbered[:-1]
        ids = [place for place, column in enumerate(columns) if column in ("movieId", "userId")]
        header = delimiter.join(self.layout.header)
        is_prose = columns[text_at : text_at + 1] == ["synopsis"] and not _PUNCTUATION.search(header)

        def looks_like_a_row(line: str) -> bool:
            parts = line.split(delimiter)
            if self.layout.has_item_ids:  # which can be any text, so only the number of cells tells
                return len(parts) >= len(columns)
            return len(parts) > 1 and any(
                whole_number(parts[at]) is not None for at in ids if at < len(parts)
            )

        suspects = {number: line for number, line in without_own_id if looks_like_a_row(line)}
        if any(not is_prose or looks_like_a_row(_PUNCTUATION.sub("", line)) for line in suspects.values()):
            raise csv.Error
        self.doubtful_lines.update(suspects)

    def _split_unquoted(self, line: str) -> list[str] | RowError:
        """Split a line such as `1,"quoted" start`, whose writer did not escape its quotes."""
        cells = line.split(self.layout.delimiter)
        if len(cells) == len(self.layout.header) and not any(cell.count('"') % 2 for cell in cells):
            return cells
        return RowError('Its quotes do not pair up. Write a quote inside quoted text as "".')


def read_table(
    file: DataFile, encoding: str | None, find_header: Callable[[str, list[str]], Layout | None] = find_layout
) -> Table:
    lines = read_lines(file, encoding)
    # The lines are truncated, because each is split with every possible delimiter.
    layout = find_header(file.name, [line[:HEAD_BYTES] for line in islice(lines, _HEAD_LINES)])
    if layout is None:
        raise DataError(f"{file.name} has no header in that encoding. Name its encoding with --encoding.")
    return Table(lines, layout)
