"""Tagged documents, and which of their tags count as right."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from tagging.suggest.language.phrases import Phrases, find_phrases
from tagging.suggest.language.words import phrase_key

SMALLEST_COMMUNITY = 5
LARGEST_PERSONAL_SHARE = 0.75

TagSets = dict[Hashable, set[str]]


@dataclass(frozen=True)
class Document:
    """A text and each tagger's tags for it. A tagger has the same id in every document."""

    text: str
    tags: Mapping[Hashable, Collection[str]]
    genres: Collection[str] = ()


@dataclass(frozen=True, eq=False)
class Example:
    """A document with its text and tags reduced to keys."""

    phrases: Phrases
    tag_sets: TagSets
    gold: frozenset[str]
    genres: frozenset[str] = frozenset()


GoldRule = Callable[[Sequence[TagSets]], list[frozenset[str]]]


def votes(tag_sets: TagSets) -> Counter[str]:
    return Counter(key for keys in tag_sets.values() for key in keys)


def agreed_tags(corpus: Sequence[TagSets]) -> list[frozenset[str]]:
    """The paper's gold (correct) tags: those that two or more taggers gave the document."""
    return [frozenset(key for key, taggers in votes(tag_sets).items() if taggers > 1) for tag_sets in corpus]


def shared_tags(corpus: Sequence[TagSets]) -> list[frozenset[str]]:
    """Gold tags for a site, where most movies have one tagger: all tags but members' private labels."""
    usage = usage_by_member(corpus)
    has_community = len({member for tag_sets in corpus for member in tag_sets}) >= SMALLEST_COMMUNITY
    shared = {
        key
        for key, members in usage.items()
        if not has_community or max(members.values()) <= LARGEST_PERSONAL_SHARE * members.total()
    }
    return [frozenset(votes(tag_sets).keys() & shared) for tag_sets in corpus]


def usage_by_member(corpus: Iterable[TagSets]) -> dict[str, Counter[Hashable]]:
    usage: dict[str, Counter[Hashable]] = defaultdict(Counter)
    for tag_sets in corpus:
        for member, keys in tag_sets.items():
            for key in keys:
                usage[key][member] += 1
    return usage


def tag_sets_of(document: Document) -> TagSets:
    keyed = {member: set(map(phrase_key, tags)) - {""} for member, tags in document.tags.items()}
    return {member: keys for member, keys in keyed.items() if keys}


def genre_keys(genres: Iterable[str]) -> frozenset[str]:
    return frozenset(map(phrase_key, genres)) - {""}


def make_examples(documents: Sequence[Document], rule: GoldRule) -> list[Example]:
    """Turn documents into examples, leaving out those without a gold tag."""
    corpus = [tag_sets_of(document) for document in documents]
    return [
        Example(find_phrases(document.text), tag_sets, gold, genre_keys(document.genres))
        for document, tag_sets, gold in zip(documents, corpus, rule(corpus), strict=True)
        if gold
    ]
