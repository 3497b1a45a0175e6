"""The community's tags: how members spell each one, and which are names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from tagging.suggest.documents import Document, Example
from tagging.suggest.language.words import STOP_WORDS, folded_words, phrase_key
from tagging.text.tags import tidy

NAME_SHARE = 0.8
RARE_SPELLING_SHARE = 1 / 3
_ADJECTIVE_ENDINGS = ("ed", "ic", "ical")


class Vocabulary(NamedTuple):
    spellings: dict[str, dict[str, str]]
    """For each key, the wordings that members use (commonest first) and the spelling to offer for each."""
    names: frozenset[str]

    @classmethod
    def of(cls, documents: Sequence[Document], examples: Sequence[Example]) -> Self:
        gold = {key for example in examples for key in example.gold}
        used = {(tag, member) for one in documents for member, tags in one.tags.items() for tag in tags}
        members: dict[str, Counter[str]] = defaultdict(Counter)
        for tag, _ in used:
            if (key := phrase_key(tag)) in gold:
                members[key][tidy(tag)] += 1
        spellings = {key: _offers(members[key]) for key in sorted(members)}
        return cls(spellings, frozenset(_names(examples, spellings)))

    def spell(self, key: str, text_wording: str) -> tuple[str, bool]:
        """Return the spelling to offer, and whether the text has those words.

        The text decides, because two tags can share a stem, as "animals" and "animation" do.
        """
        offers = self.spellings[key]
        quoted = next((tag for wording, tag in offers.items() if wording in text_wording), None)
        return quoted or next(iter(offers.values())), quoted is not None


def plain_wording(text: str) -> str:
    """Singular lower-case words, each between spaces, so that `in` finds one wording inside another."""
    return " ".join(["", *map(_singular, folded_words(text)), ""])


@lru_cache(maxsize=2**16)
def _singular(word: str) -> str:
    # The result need not be a real word. It only has to be the same for "spy" and "spies".
    return word.removesuffix("s").removesuffix("e").replace("y", "i") or word


def _offers(members: Counter[str]) -> dict[str, str]:
    ranked = sorted(members, key=lambda tag: (-members[tag], tag))
    offers: dict[str, str] = {}
    for tag in ranked:
        is_rare = members[tag] < RARE_SPELLING_SHARE * members[ranked[0]]
        # If the text says "satirical" but members mostly write "satire", offer "satire".
        offers.setdefault(
            plain_wording(tag), ranked[0] if is_rare and tag.endswith(_ADJECTIVE_ENDINGS) else tag
        )
    return offers


def _names(examples: Iterable[Example], spellings: dict[str, dict[str, str]]) -> Iterable[str]:
    """Yield the tags that the texts capitalise. For a tag in no text, go by how members write it."""
    shares: dict[str, list[float]] = {key: [] for key in spellings}
    for example in examples:
        for key, share in zip(example.phrases.keys, example.phrases.capitalised.tolist(), strict=True):
            if key in shares:
                shares[key].append(share)
    for key, seen in shares.items():
        if (
            sum(seen) >= NAME_SHARE * len(seen)
            if seen
            else _looks_like_name(next(iter(spellings[key].values())))
        ):
            yield key


def _looks_like_name(tag: str) -> bool:
    words = [word for word in tag.split() if word not in STOP_WORDS]
    return len(words) > 1 and all(word[0].isupper() for word in words)
