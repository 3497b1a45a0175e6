"""Which two tags say the same. The rules are loose, as they only ever compare tags of one movie."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from tagging.ranking.choosing.wording import SMALL_WORDS, Roots, Words, root_of, roots_of, usual_name

TwoTags = tuple[int, int]  # their places among all tags, the lower first
Forms = Mapping[int, Iterable[Hashable]]  # by tag

# Each rule, as moderators are told of it. The first that holds is the one recorded.
RULES = {
    "spelling": "The same words, but for spelling, order or endings",
    "synonym": "On the list of synonyms",
    "acronym": "One is the other's initials",
    "part": "One is part of the other",
}

# Of a movie's tags that are all alike, only so many are paired with the others, or pairs would grow with the
# square of the tags. The rest are a crowd, and carry its name. No key has capitals, so none is such a name.
MOST_PAIRED = 10
CROWD = "CROWD "

_SHORTEST_MISSPELT = 7  # "desert" is not "dessert"
_SHORTEST_ACRONYM = 3  # "AI" is not "alien invasion"
_LONGEST_TAG = 8  # words. A longer one is a sentence, which mentions much that it does not repeat
_MAKE_IT_ANOTHER = frozenset(map(root_of, ("no", "not", "non", "anti", "without", "supporting")))
# In "Oscar (Best Sound)" and "Oscar (Best Sound Editing)", one more word makes another prize.
_CATEGORY = root_of("best")
_PRIZE = frozenset(map(root_of, ("oscar", "academy", "award", "winner")))


class RepeatRules:
    """Each rule gives a tag some forms, and two tags of a movie match where they have one in common.

    Initials can match by chance, so they count only where one of `movies` has both tags.
    """

    def __init__(self, words: Sequence[Words], movies: Iterable[Sequence[int]]) -> None:
        roots = [roots_of(each) for each in words]
        usual = [usual_name(each) for each in roots]
        single = {tag: each for tag, each in enumerate(words) if len(each) == 1}
        initials = _initials(words, {word for [word] in single.values()})
        # An acronym also goes by its full name, so that "MCU" repeats "Marvel".
        full_names: dict[int, set[Roots]] = defaultdict(set)
        for tags in movies:
            for short, full in _matches(tags, single, initials):
                if len(full_names[short]) < MOST_PAIRED:
                    full_names[short].add(roots[full])
        names = {tag: {roots[tag], usual[tag], *full_names.get(tag, ())} for tag in range(len(words))}
        spellings = _shared((tag, form) for tag, each in enumerate(words) for form in _spellings(each))
        synonyms = _shared(enumerate(usual))
        same_names = _shared((tag, name) for tag, each in names.items() for name in each)
        self._forms: list[tuple[str, Forms, Forms]] = [
            ("spelling", spellings, spellings),
            ("synonym", synonyms, synonyms),
            ("acronym", single, initials),
            ("acronym", same_names, same_names),
            ("part", names, _parts(names)),
        ]
        self._spellings_and_synonyms = spellings, synonyms

    def repeats(self, tags: Sequence[int]) -> dict[TwoTags, str]:
        """Each two of a movie's tags that say the same, with the rule that found them."""
        found: dict[TwoTags, str] = {}
        for rule, has, seeks in self._forms:
            for one, other in _matches(tags, has, seeks):
                found.setdefault((min(one, other), max(one, other)), rule)
        return found

    def crowds(self, tags: Sequence[int]) -> set[tuple[int, int]]:
        """Each of a movie's tags that is in a crowd, with the crowd's first tag."""
        return {
            (tag, alike[MOST_PAIRED])
            for forms in self._spellings_and_synonyms
            for alike in _by_form(tags, forms).values()
            for tag in alike[MOST_PAIRED:]
        }


def _matches(tags: Sequence[int], has: Forms, seeks: Forms) -> Iterator[TwoTags]:
    """Each tag that has a form, with each that seeks it."""
    holders = _by_form(tags, has)
    for tag in tags:
        if tag in seeks:
            found = {other for form in seeks[tag] for other in holders.get(form, [])[:MOST_PAIRED]}
            yield from ((other, tag) for other in found - {tag})


def _spellings(words: Words) -> set[Hashable]:
    """Forms of which two spellings of a tag share one. A long word may have one letter wrong."""
    forms: set[Hashable] = {roots_of(words), root_of("".join(words))}
    for place, word in enumerate(words if len(words) <= _LONGEST_TAG else []):
        if len(word) >= _SHORTEST_MISSPELT and word.isalpha():
            before, after = " ".join(words[:place]), " ".join(words[place + 1 :])
            forms.update(f"{before} {word[:i]}{word[i + 1 :]} {after}" for i in range(1, len(word) + 1))
    return forms


def _initials(words: Sequence[Words], acronyms: set[str]) -> Forms:
    """Those of the acronyms that each tag may be called by."""
    found = defaultdict(set)
    for tag, each in enumerate(words):
        without_article = each[1:] if each[0] == "the" else each
        for spelled in (each, without_article, tuple(word for word in each if word not in SMALL_WORDS)):
            initials = "".join(word[0] for word in spelled)
            if len(spelled) >= _SHORTEST_ACRONYM and initials in acronyms:
                found[tag].add(initials)
    return found


def _parts(names: Mapping[int, set[Roots]]) -> Forms:
    """The parts of each tag's names that are another tag's whole name."""
    whole, found = {name: name for each in names.values() for name in each}, defaultdict(set)
    for tag, each in names.items():
        for roots in each:
            for size in range(1, len(roots) if len(roots) <= _LONGEST_TAG else 0):
                for part in map(frozenset, combinations(roots, size)):
                    if part in whole and not _changes_the_meaning(part, roots - part):
                        found[tag].add(whole[part])
    return found


def _changes_the_meaning(part: Roots, rest: Roots) -> bool:
    return not _MAKE_IT_ANOTHER.isdisjoint(rest) or (_CATEGORY in part and not rest <= _PRIZE)


def _shared(forms: Iterable[tuple[int, Hashable]]) -> Forms:
    """Each tag's forms that another tag has too, as numbers."""
    # A large site has millions of forms, nearly all of one tag alone. Their hashes take far less memory.
    tags, hashes = np.fromiter(((tag, hash(form)) for tag, form in forms), dtype=(np.int64, 2)).T
    _, numbers, uses = np.unique(hashes, return_inverse=True, return_counts=True)
    shared, found = uses[numbers] > 1, defaultdict(list)
    for tag, number in zip(tags[shared].tolist(), numbers[shared].tolist(), strict=True):
        found[tag].append(number)
    return found


def _by_form(tags: Sequence[int], forms: Forms) -> dict[Hashable, list[int]]:
    holders = defaultdict(list)
    for tag in tags:
        for form in forms.get(tag, ()):
            holders[form].append(tag)
    return holders
