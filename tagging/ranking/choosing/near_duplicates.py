"""Finds near-duplicates: two tags that say the same.

Each rule gives a tag some forms, such as its words without their endings, and two tags match if they have a
form in common. The rules can be loose, because only tags of the same movie are compared.
"""

from array import array
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from tagging.ranking.choosing.wording import SMALL_WORDS, Roots, Words, root_of, usual_name
from tagging.ranking.events.combinations import Combinations, ranges
from tagging.ranking.events.records import Ints

# Each rule, as it is described to moderators. The first that applies is recorded.
RULES = {
    "spelling": "The same words, but for spelling, order or endings",
    "synonym": "On the list of synonyms",
    "acronym": "One is the other's initials",
    "part": "One is part of the other",
}

# If many of a movie's tags have the same form, only this many are matched with the others. Otherwise the
# matches would grow with the square of the tags. The rest are a "crowd": each lists the same line, CROWD and
# the key of the crowd's first tag. Keys have no capitals, so that line can't be taken for a key.
MOST_PAIRED = 10
CROWD = "CROWD "

_SHORTEST_MISSPELT = 7  # "desert" is not "dessert"
_SHORTEST_ACRONYM = 3  # "AI" is not "alien invasion"
_LONGEST_TAG = 8  # words. A longer tag is a sentence, which mentions many things without repeating them
_NEGATIONS = frozenset(map(root_of, ("no", "not", "non", "anti", "without", "supporting")))
# In "Oscar (Best Sound)" and "Oscar (Best Sound Editing)", one more word makes another prize.
_CATEGORY = root_of("best")
_PRIZE = frozenset(map(root_of, ("oscar", "academy", "award", "winner")))

Forms = Ints  # a row for each form of each tag, in order of tag: the tag's code and the form's hash


class NearDuplicates:
    """The matches among each movie's tags. A movie tag is identified by its row in `applied`."""

    def __init__(
        self, keys: Sequence[str], words: Sequence[Words], roots: Sequence[Roots], applied: Combinations
    ) -> None:
        self._applied = applied
        # The shortest tags are the ones matched, so the result doesn't depend on the order of the events.
        by_length = sorted(range(len(keys)), key=lambda tag: (len(keys[tag]), keys[tag]))
        self._precedence = np.argsort(by_length)

        usual = [usual_name(each) for each in roots]
        spellings = _shared(_forms(map(_spellings, words, roots)))
        synonyms = _shared(_forms([each] for each in usual))
        single_words = _forms(each if len(each) == 1 else () for each in words)
        acronyms = self._matches(single_words, _forms(map(_initials, words)))
        names = [{own, synonym} for own, synonym in zip(roots, usual, strict=True)]
        # An acronym also goes by the full name that it shares a movie with, so "MCU" matches "Marvel".
        full_names: Counter[int] = Counter()
        for short, full in dict.fromkeys(map(tuple, applied.right[acronyms].tolist())):
            full_names[short] += 1
            if full_names[short] <= MOST_PAIRED:
                names[short].add(roots[full])
        whole_names = _forms(names)
        shared_names = _shared(whole_names)

        # For each two matching rows, the lower first: the rule.
        self.matches: dict[tuple[int, int], str] = {}
        for rule, rows in (
            ("spelling", self._matches(spellings, spellings)),
            ("synonym", self._matches(synonyms, synonyms)),
            ("acronym", acronyms),
            ("acronym", self._matches(shared_names, shared_names)),
            ("part", self._matches(whole_names, _forms(map(_parts, names)))),
        ):
            for one, other in np.sort(rows).tolist():
                self.matches.setdefault((one, other), rule)
        # Each row that is in a crowd, with the crowd's first row.
        self.crowds = [*self._crowds(spellings), *self._crowds(synonyms)]

    def _matches(self, forms: Forms, sought: Forms) -> Ints:
        """Two rows of one movie for each match: the first has one of `forms`, and the second seeks it."""
        common = np.intersect1d(forms[:, 1], sought[:, 1])
        rows, groups, places = self._grouped(forms, common)
        rows, groups = rows[places < MOST_PAIRED], groups[places < MOST_PAIRED]
        seekers, wanted, _ = self._grouped(sought, common)
        starts = np.searchsorted(groups, wanted)
        sizes = np.searchsorted(groups, wanted, side="right") - starts
        found = Combinations(rows[ranges(starts, sizes)], np.repeat(seekers, sizes))
        return np.column_stack([found.left, found.right])[np.flatnonzero(found.left != found.right)]

    def _crowds(self, forms: Forms) -> Iterator[tuple[int, int]]:
        rows, _, places = self._grouped(forms, np.unique(forms[:, 1]))
        late = np.flatnonzero(places >= MOST_PAIRED)
        return zip(rows[late].tolist(), rows[late - places[late] + MOST_PAIRED].tolist(), strict=True)

    def _grouped(self, forms: Forms, hashes: Ints) -> tuple[Ints, Ints, Ints]:
        """Group the movie tags by movie and form, for the forms among the sorted `hashes`.

        Return the rows in order of group, each one's group, and its place in that group.
        """
        movie, tag = self._applied.left, self._applied.right
        tags, form = forms[np.isin(forms[:, 1], hashes)].T
        sizes = np.bincount(tags, minlength=len(self._precedence))
        rows = np.repeat(np.arange(len(tag)), sizes[tag])
        numbers = np.searchsorted(hashes, form)[ranges((np.cumsum(sizes) - sizes)[tag], sizes[tag])]
        groups = movie[rows] * len(hashes) + numbers
        order = np.lexsort((self._precedence[tag[rows]], groups))
        rows, groups = rows[order], groups[order]
        return rows, groups, np.arange(len(rows)) - np.searchsorted(groups, groups)


def _forms(by_tag: Iterable[Collection[Hashable]]) -> Forms:
    """A large site has millions of forms, and their hashes take far less memory."""
    hashes, sizes = array("q"), []
    for forms in by_tag:
        hashes.extend(map(hash, forms))
        sizes.append(len(forms))
    return np.column_stack(
        [np.repeat(np.arange(len(sizes)), np.array(sizes, dtype=np.int64)), np.asarray(hashes)]
    )


def _shared(forms: Forms) -> Forms:
    """The forms that more than one tag has."""
    _, numbers, tags = np.unique(forms[:, 1], return_inverse=True, return_counts=True)
    return forms[tags[numbers] > 1]


def _spellings(words: Words, roots: Roots) -> set[Hashable]:
    """Two spellings of a tag share one of these forms. A long word may have one wrong letter."""
    forms: set[Hashable] = {roots, root_of("".join(words))}
    for place, word in enumerate(words if len(words) <= _LONGEST_TAG else []):
        if len(word) >= _SHORTEST_MISSPELT and word.isalpha():
            before, after = " ".join(words[:place]), " ".join(words[place + 1 :])
            forms.update([f"{before} {word[:i]}{word[i + 1 :]} {after}" for i in range(1, len(word) + 1)])
    return forms


def _initials(words: Words) -> set[str]:
    """The acronyms that a tag may be known by."""
    if len(words) < _SHORTEST_ACRONYM:
        return set()
    without_article = words[1:] if words[0] == "the" else words
    versions = (words, without_article, [word for word in words if word not in SMALL_WORDS])
    return {"".join([word[0] for word in each]) for each in versions if len(each) >= _SHORTEST_ACRONYM}


def _parts(names: set[Roots]) -> set[Roots]:
    """The parts of a tag's names that still mean what the whole does."""
    return {
        part
        for roots in names
        for size in range(1, len(roots) if len(roots) <= _LONGEST_TAG else 0)
        for part in map(frozenset, combinations(roots, size))
        if not _changes_the_meaning(part, roots - part)
    }


def _changes_the_meaning(part: Roots, rest: Roots) -> bool:
    return not _NEGATIONS.isdisjoint(rest) or (_CATEGORY in part and not rest <= _PRIZE)
