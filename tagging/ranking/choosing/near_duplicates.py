"""Finds near-duplicates: two tags that say the same. Missing one costs less than hiding a good tag.

Each rule gives a tag some forms, such as its words without spaces, and two tags match if they share one.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from tagging.ranking.choosing.wording import Words, spellings, stem, words_of
from tagging.ranking.evidence import Floats

# Each rule, as it is described to moderators. The first that applies is recorded.
RULES = {
    "spelling": "They differ only in spelling, punctuation or a plural",
    "synonym": "They differ only in an ending, or are listed as synonyms",
    "part": "One is part of the other",
}

# A tag is matched with only this many of those that have a form, or matches would grow with the tags' square.
_MOST_MATCHED = 10
# Only a set phrase repeats its parts: a short one that several members use, and that denies nothing.
_PHRASE_WORDS, _PHRASE_USERS = 5, 3
_DENIALS = frozenset(
    words_of(
        """no not non never anti without hardly barely less un isn't wasn't aren't ain't don't doesn't didn't
        nicht kein keine ohne pas peu sans sin poco nada não sem senza niet geen inte ikke ej ei nie ne nem
        değil tidak không не без δεν לא لا غير नहीं 안"""
    )
)

TwoTags = tuple[int, int]  # their codes, the lower first


def find_near_duplicates(
    words: Sequence[Words], users: Floats, synonyms: Sequence[Sequence[str]]
) -> dict[TwoTags, str]:
    """The rule that matches each two tags. `words` and `users` are by the tag's code."""
    usual = {stem(words_of(name)): words_of(group[0]) for group in synonyms for name in group}
    usual_stems = {form: stem(name) for form, name in usual.items()}

    def meaning(phrase: Words) -> str:
        return usual_stems.get(form := stem(phrase), form)

    def parts(tag: int) -> set[str]:
        own = words[tag]
        if users[tag] < _PHRASE_USERS or len(own) > _PHRASE_WORDS or not _DENIALS.isdisjoint(own):
            return set()
        return {meaning(part) for name in (own, usual.get(stem(own), ())) for part in _parts(name)}

    # The order must not depend on that of the events.
    most_used = sorted(users.nonzero()[0].tolist(), key=lambda tag: (-users[tag], words[tag]))
    spelt = {tag: spellings(words[tag]) for tag in most_used}
    meant = {tag: [meaning(words[tag])] for tag in most_used}
    found: dict[TwoTags, str] = {}
    for rule, own, sought in (
        ("spelling", spelt, spelt.values()),
        ("synonym", meant, meant.values()),
        ("part", meant, map(parts, most_used)),
    ):
        for both in _matches(own.items(), zip(most_used, sought, strict=True)):
            found.setdefault(both, rule)
    return found


def _matches(
    own: Iterable[tuple[int, Collection[str]]], sought: Iterable[tuple[int, Collection[str]]]
) -> Iterator[TwoTags]:
    """Each two tags of which one seeks a form that the other has."""
    having = defaultdict(list)
    for tag, forms in own:
        for form in forms:
            having[form].append(tag)
    for tag, forms in sought:
        for form in forms:
            others = having.get(form, [])[:_MOST_MATCHED]
            yield from ((min(tag, other), max(tag, other)) for other in others if other != tag)


def _parts(words: Words) -> list[Words]:
    """Every shorter run of words."""
    return [
        words[start : start + size] for size in range(1, len(words)) for start in range(len(words) - size + 1)
    ]
