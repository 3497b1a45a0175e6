"""Decodes a file into lines. They are streamed, so a large file is never held in memory."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from io import TextIOWrapper

import ftfy

from tagging.datasets.errors import DataError, excerpt
from tagging.datasets.manifest import ENCODING
from tagging.datasets.tables.files import DataFile

MAX_FILE_BYTES = 500_000_000
MAX_LINE_LENGTH = 1_000_000
HEAD_BYTES = 64_000
_BLOCK_BYTES = 1_000_000
# ftfy falls back on these when a file is not Unicode, and they decode any bytes at all.
_FALLBACKS = {"sloppy-windows-1252": "Windows-1252", "macroman": "Mac Roman"}
# What other alphabets look like in those encodings: control codes, florin signs, or four accents in a row.
_NOT_WESTERN = re.compile(r"[\x80-\x9fƒ]|[^\x00-\xa0]{4}")
_NAME_IT = "Name its encoding with --encoding, such as shift_jis, gbk, cp1251 or cp1252, or save it as UTF-8."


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
