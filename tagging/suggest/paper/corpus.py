"""Reads a folder laid out like citeulike180: documents/ID.txt and taggers/NAME/ID.tags."""

from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path

from tagging.suggest.documents import Document
from tagging.suggest.errors import SuggestionError
from tagging.suggest.language.texts import decode

_LAYOUT = "A corpus is an unpacked folder with documents/ID.txt and taggers/NAME/ID.tags, one tag a line."


def read_corpus(folder: Path) -> list[Document]:
    texts = {path.stem: path for path in _files(folder / "documents", "*", (".txt",))}
    tags: dict[str, dict[Hashable, list[str]]] = defaultdict(dict)
    for path in _files(folder / "taggers", "*/*", (".tags", ".tag")):
        if path.stem not in texts:
            raise SuggestionError(f"{path} tags a document that is missing: documents/{path.stem}.txt.")
        tags[path.stem].setdefault(path.parent.name, []).extend(_read(path).splitlines())
    return [Document(_read(path), tags[name]) for name, path in texts.items()]


def _files(folder: Path, pattern: str, suffixes: tuple[str, ...]) -> list[Path]:
    visible = (path for path in folder.glob(pattern) if not path.name.startswith("."))
    if paths := sorted(path for path in visible if path.suffix.lower() in suffixes):
        return paths
    raise SuggestionError(f"{folder} holds no {pattern}{suffixes[0]} files. {_LAYOUT}")


def _read(path: Path) -> str:
    try:
        text = decode(path.read_bytes()).replace("\r\n", "\n")
    except OSError as error:
        raise SuggestionError(f"Can't read {path}: {error.strerror}.") from error
    except SuggestionError as error:
        raise SuggestionError(f"{path}: {error}") from error
    if text.count("\0") > len(text) / 4:
        raise SuggestionError(f"{path} is not plain text. Save it as UTF-8.")
    return text
