"""Finds near-duplicates: two tags that say the same. Missing one costs less than hiding a good tag.

Each rule gives a tag some forms, such as its words without spaces, and two tags match if they share one.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tagging.ranking.choosing.wording import Words, spellings, standard, stem, words_of
from tagging.ranking.evidence import Floats

# Each rule, as it is described to moderators. The first that applies is recorded.
RULES = {
    "spelling": "They differ only in spelling, punctuation or a plural",
    "synonym": "They differ only in an ending, or are listed as synonyms",
    "part": "One is part of the other",
}

# A tag is matched with only this many of those that have a form, or matches would grow with the tags' square.
_MOST_MATCHED = 10
# Only a set phrase repeats its parts: a short one that is not one member's alone, and that denies nothing.
_PHRASE_WORDS, _PHRASE_USERS = 5, 2
_DENIALS = frozenset(
    words_of(
        """no not non never anti without hardly barely less un isn't wasn't aren't ain't don't doesn't didn't
        nicht kein keine ohne pas peu sans sin poco nada não sem senza niet geen inte ikke ej ei nie ne nem
        değil tidak không не без δεν לא لا غير नहीं 안"""
    )
)

TwoTags = tuple[int, int]  # their codes, the lower first
Forms = Iterable[tuple[int, str]]  # a tag's code, and one of its forms


def find_near_duplicates(
    words: Sequence[Words], users: Floats, synonyms: Sequence[Sequence[str]]
) -> dict[TwoTags, str]:
    """The rule that matches each two tags. `words` and `users` are by the tag's code."""
    groups = [[standard(words_of(name)) for name in group] for group in synonyms]
    usual = {stem(name): group[0] for group in groups for name in group}

    def meaning(phrase: Words) -> str:
        return stem(usual[form]) if (form := stem(phrase)) in usual else form

    # The most used come first, in an order that does not depend on that of the events.
    ranked = sorted((-count, words[tag], tag) for tag, count in enumerate(users.tolist()) if count)
    names = {tag: standard(own) for _, own, tag in ranked}
    spelt = [(tag, form) for tag, name in names.items() for form in spellings(name)]
    meant = [(tag, meaning(name)) for tag, name in names.items()]
    parts = (
        (tag, meaning(part))
        for tag, name in names.items()
        if users[tag] >= _PHRASE_USERS and len(name) <= _PHRASE_WORDS and _DENIALS.isdisjoint(words[tag])
        for part in (*_parts(name), *_parts(usual.get(stem(name), ())))
    )
    return {
        **dict.fromkeys(_matches(meant, parts), "part"),
        **dict.fromkeys(_matches(meant, meant), "synonym"),
        **dict.fromkeys(_matches(spelt, spelt), "spelling"),
    }


def _matches(own: Forms, sought: Forms) -> Iterator[TwoTags]:
    """Each two tags of which one seeks a form that the other has."""
    having = defaultdict(list)
    for tag, form in own:
        having[form].append(tag)
    for tag, form in sought:
        for other in having.get(form, [])[:_MOST_MATCHED]:
            if other != tag:
                yield min(tag, other), max(tag, other)


def _parts(words: Words) -> list[Words]:
    """Every shorter run of words."""
    return [
        words[start : start + size] for size in range(1, len(words)) for start in range(len(words) - size + 1)
    ]
