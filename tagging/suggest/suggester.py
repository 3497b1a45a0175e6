"""The suggester that a site uses. It learns from members' tags, and suggests tags in their spelling."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import compress
from typing import NamedTuple, Self

from tagging.suggest.default import rules
from tagging.suggest.default.model import DefaultModel, pack, unpack
from tagging.suggest.default.vocabulary import Vocabulary, plain_wording
from tagging.suggest.documents import Document, genre_keys, make_examples, shared_tags
from tagging.suggest.errors import SuggestionError
from tagging.suggest.language.phrases import find_phrases
from tagging.suggest.language.texts import check_text

MIN_DOCUMENTS = 20
FLOOR = 0.07
# A guess is a tag that the text does not mention. A wrong guess looks worse than a wrong quotation, so it
# needs a higher score.
GUESS_FACTOR = 3


class Suggestion(NamedTuple):
    tag: str
    score: float
    """The estimated chance that members give the tag to this text, if they tag it at all."""


class Suggester:
    """Create one with `train` or `from_bytes`. It is immutable, so threads can share it."""

    def __init__(self, model: DefaultModel, vocabulary: Vocabulary) -> None:
        self._model, self._vocabulary = model, vocabulary

    @classmethod
    def train(cls, documents: Iterable[Document], *, about_films: bool = True) -> Self:
        """Learn from the documents, skipping those without tags or whose text `suggest` would refuse."""
        readable = [
            replace(document, text=rules.without_boilerplate(document.text))
            for document in documents
            if document.tags and _is_readable(document.text)
        ]
        examples = make_examples(readable, shared_tags)
        if len(examples) < MIN_DOCUMENTS:
            raise SuggestionError(
                f"There was too little to learn from: it takes {MIN_DOCUMENTS} English texts that have a tag "
                f"which is not one member's private label, and there were {len(examples)}."
            )
        model = DefaultModel.fit(examples, new_phrases=False, about_films=about_films)
        return cls(model, Vocabulary.of(readable, examples))

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        return cls(*unpack(data))

    def to_bytes(self) -> bytes:
        return pack(self._model, self._vocabulary)

    @property
    def document_count(self) -> int:
        return self._model.index.documents

    @property
    def tag_count(self) -> int:
        return len(self._vocabulary.spellings)

    def suggest(
        self,
        text: str,
        *,
        title: str = "",
        genres: Collection[str] = (),
        exclude: Collection[str] = (),
        limit: int = 5,
        floor: float = FLOOR,
        guess: bool = True,
    ) -> list[Suggestion]:
        """Return up to `limit` tags that score at least `floor`, best first.

        No tag is a form of one in `exclude`. With `guess=False`, only tags that the text mentions are
        returned. Genres that were not in the training data are ignored.
        """
        check_text(text)
        about_films = self._model.about_films
        barred = {rules.idea_of(tag, about_films) for tag in exclude} | rules.own_titles(text, title)
        chosen: dict[str, Suggestion] = {}
        for key, suggestion in self._allowed(rules.without_boilerplate(text), genres, floor, guess):
            if len(chosen) >= limit:
                break
            if barred.isdisjoint((key, rules.idea(key, about_films))) and not any(
                rules.is_near_duplicate(key, k, about_films) for k in chosen
            ):
                chosen[key] = suggestion
        return list(chosen.values())

    def _allowed(
        self, text: str, genres: Collection[str], floor: float, guess: bool
    ) -> Iterator[tuple[str, Suggestion]]:
        phrases, wording, about_films = find_phrases(text), plain_wording(text), self._model.about_films
        # Words that occur inside a name and never in lower case, such as "Camp" in a text about Joe Camp.
        named = set(compress(phrases.keys, (phrases.inside_name > 0) & (phrases.capitalised == 1)))
        present, ideas = set(phrases.keys), {rules.idea(key, about_films) for key in phrases.keys}
        for key, probability in self._model.rank(phrases, genre_keys(genres)):
            if probability < floor:
                return
            if key not in self._vocabulary.spellings:
                continue
            tag, quoted = self._vocabulary.spell(key, wording)
            is_name, is_part = key in self._vocabulary.names, key in named and " " not in tag
            if (is_name or key in named) and not quoted:
                continue
            if is_part and not (is_name and rules.has_word(text, tag)):
                continue
            # "Walt Disney" means Disney, but "Paris Hilton" does not mean Paris.
            is_guess = is_part if quoted else (key in present or rules.idea(key, about_films) not in ideas)
            if is_guess and not guess:
                continue
            needed = GUESS_FACTOR * floor if is_guess else floor
            if probability >= needed and rules.is_informative(tag, in_text=quoted, is_name=is_name):
                yield key, Suggestion(tag, probability)


def _is_readable(text: str) -> bool:
    with suppress(SuggestionError):
        check_text(text)
        return True
    return False
