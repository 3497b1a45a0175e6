"""Reads a text from a file, and checks that it is English and of a usable length."""

from typing import BinaryIO

import ftfy

from tagging.suggest.errors import SuggestionError
from tagging.suggest.language.words import STOP_WORDS, Word, tokens, word_set

MAX_TEXT_LENGTH = 50_000
_MOST_BYTES = 4 * MAX_TEXT_LENGTH
MIN_TEXT_WORDS = 6
WORDS_THAT_NEED_GRAMMAR = 20

# Function words of the commonest other languages in the Latin alphabet, without their accents.
_FOREIGN = word_set(
    """el la los las un una del que por con para su sus es se en y le les une des du et est dans qui pour sur
    au aux avec il elle de der die das den dem und ist ein eine einen einem einer mit von zu im auf sich nicht
    di che della nel gli per uma um da dos em nao com ao het een van zijn op dat voor naar och att som av ett
    og til er ja ei ole joka sie nie jest na w z je ve bir bu ile dan yang ini si cu din az egy"""
)
# The stop words that are also common in other languages are no evidence of English.
_ENGLISH = STOP_WORDS - word_set("a i in on an as do me so am was also us al et per her over had")


def read_text(file: BinaryIO) -> str:
    """Read a file's text. A file that is far too long is refused without reading all of it."""
    data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise SuggestionError(
            f"The text is over the limit of {MAX_TEXT_LENGTH:,} characters. Give a summary."
        )
    text = decode(data)
    if "\0" in text:
        raise SuggestionError("This is not plain text. Save it as a .txt file in UTF-8.")
    return text


def decode(data: bytes) -> str:
    try:
        return ftfy.guess_bytes(data)[0].removeprefix("\ufeff")
    except UnicodeError as error:
        raise SuggestionError("This is damaged UTF-16. Save it as a .txt file in UTF-8.") from error


def check_text(text: str) -> None:
    """Raise SuggestionError, naming the cause, unless tags can be suggested for the text."""
    if len(text) > MAX_TEXT_LENGTH:
        raise SuggestionError(
            f"The text has {len(text):,} characters and the limit is {MAX_TEXT_LENGTH:,}. Give a summary."
        )
    if not text.strip():
        raise SuggestionError("The text is empty. Give a sentence or two to suggest tags from.")
    words = [word for word in tokens(text) if word]
    if _is_foreign(words):
        raise SuggestionError(
            "The text does not look like English sentences, and no other language can be read."
        )
    if sum(word.folded.isalpha() for word in words) < MIN_TEXT_WORDS:
        raise SuggestionError(f"The text is too short: it takes at least {MIN_TEXT_WORDS} words.")


def _is_foreign(words: list[Word]) -> bool:
    letters = "".join(word.folded for word in words)
    if len(letters.encode("ascii", "ignore")) < len(letters) / 2:
        return True
    english = sum(word.folded in _ENGLISH for word in words)
    # Capitals mark names such as "Las Vegas", and a terse line may have no function word at all.
    foreign = len(_FOREIGN.intersection(word.folded for word in words if not word.capitalised))
    return foreign > max(english, 1) or (len(words) >= WORDS_THAT_NEED_GRAMMAR and english < len(words) / 40)
