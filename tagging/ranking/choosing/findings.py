"""What the rules find in a community's tags, with moderators' corrections: all that choosing a list needs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np

from tagging.ranking.choosing.filing import find_filing_labels
from tagging.ranking.choosing.near_duplicates import CROWD, RepeatRules, TwoTags
from tagging.ranking.choosing.wording import Roots, Words, roots_of, usual_name, words_of
from tagging.ranking.events.combinations import Combinations, at, total
from tagging.ranking.events.counts import Counts
from tagging.ranking.events.records import UNKNOWN, EventColumns, Flags, Ints
from tagging.ranking.evidence import Floats, objects
from tagging.text.tags import tag_key

# A tag is disliked once this many members have voted it down, on this many movies, and few have voted it up.
DISLIKED_BY, DISLIKED_ON, _DOWNS_FOR_AN_UP = 5, 5, 9


@dataclass(frozen=True)
class Corrections:
    """What moderators have marked (True) or unmarked (False), by the tags' keys."""

    filing: Mapping[str, bool] = field(default_factory=dict)
    repeats: Mapping[frozenset[str], bool] = field(default_factory=dict)


NO_CORRECTIONS = Corrections()


class Findings:
    """Tags and items go by their codes. The `_rules` are as found, before any correction."""

    def __init__(
        self,
        keys: Sequence[str],
        applications: EventColumns,
        counts: Counts,
        genres: Sequence[Sequence[str]],
        corrections: Corrections,
    ) -> None:
        self._applied = applied = counts.applied
        words = [words_of(key) for key in keys]

        self.filing_rules = find_filing_labels(words, applications, genres)
        labels = [corrections.filing.get(key, tag in self.filing_rules) for tag, key in enumerate(keys)]
        self.filing = np.array(labels, dtype=np.float64)
        thumbs = counts.rated, counts.user_ups, counts.thumbed, counts.item_ups
        self.disliked = disliked(*thumbs, len(keys)).astype(np.float64)
        self.names_genre = names_genre(words, applied, genres).astype(np.float64)
        repeats = Repeats(keys, words, applied, corrections)
        self.repeat_rules, self.repeats = repeats.rules, repeats.column

    def columns(self, item: Ints, tag: Ints) -> dict[str, Any]:
        """The fields of Evidence that follow from the findings."""
        applied = self._applied.find(item, tag)
        repeats = np.full(len(applied), "", dtype=object)
        repeats[applied != UNKNOWN] = self.repeats[applied[applied != UNKNOWN]]
        return {
            "filing": at(self.filing, tag),
            "disliked": at(self.disliked, tag),
            "names_genre": at(self.names_genre, applied),
            "repeats": repeats,
        }


class Repeats:
    def __init__(
        self, keys: Sequence[str], words: Sequence[Words], applied: Combinations, corrections: Corrections
    ) -> None:
        rows_on: dict[int, dict[int, int]] = defaultdict(dict)
        for row, (item, tag) in enumerate(zip(applied.left.tolist(), applied.right.tolist(), strict=True)):
            rows_on[item][tag] = row
        # The shortest first, so that those paired in a crowd are the same however the events were read.
        items = [sorted(rows, key=lambda tag: (len(keys[tag]), keys[tag])) for rows in rows_on.values()]
        rules, marks = RepeatRules(words, items), _marks(keys, corrections)

        # For each two tags that meet on some item: the rule, and on how many they meet.
        self.rules: dict[TwoTags, tuple[str, int]] = {}
        lines = defaultdict(set)
        for tags, row_of in zip(items, rows_on.values(), strict=True):
            for (one, other), rule in rules.repeats(tags).items():
                self.rules[one, other] = rule, self.rules.get((one, other), (rule, 0))[1] + 1
                if other not in marks.get(one, {}):
                    lines[row_of[one]].add(keys[other])
                    lines[row_of[other]].add(keys[one])
            for tag in marks.keys() & row_of.keys():
                marked = (other for other, same in marks[tag].items() if same and other in row_of)
                lines[row_of[tag]].update(keys[other] for other in marked)
            for tag, first in rules.crowds(tags):
                lines[row_of[tag]].add(CROWD + keys[first])
        # For each applied (item, tag), the keys of the tags that it repeats and its crowds, a line each.
        self.column = np.full(len(applied), "", dtype=object)
        self.column[list(lines)] = objects(["\n".join(sorted(each)) for each in lines.values()])


def _marks(keys: Sequence[str], corrections: Corrections) -> dict[int, dict[int, bool]]:
    """By either tag and then the other: whether a moderator marked the two as repeats, or as different."""
    code = {key: tag for tag, key in enumerate(keys)}
    marks: dict[int, dict[int, bool]] = defaultdict(dict)
    for both, same in corrections.repeats.items():
        for one, other in permutations([code[key] for key in both if key in code], 2):
            marks[one][other] = same
    return marks


def disliked(
    rated: Combinations, user_ups: Floats, thumbed: Combinations, item_ups: Floats, tags: int
) -> Flags:
    """Whether a tag is voted down wherever it shows, not only on a movie that it does not fit."""
    foes = total(rated.right, tags, 2 * user_ups < rated.count)
    movies = total(thumbed.right, tags, 2 * item_ups < thumbed.count)
    others = total(rated.right, tags) - foes
    others[others == 1] = 0  # or one member could bring the tag back for everyone
    return (foes >= DISLIKED_BY + _DOWNS_FOR_AN_UP * others) & (movies >= DISLIKED_ON)


def names_genre(words: Sequence[Words], applied: Combinations, genres: Sequence[Sequence[str]]) -> Flags:
    """Whether a tag adds nothing to its item's genres: "funny" to Comedy, "action thriller" to those two."""

    @cache
    def said_by(names: tuple[str, ...]) -> Roots:
        forms = [roots_of(words_of(tag_key(name))) for name in names]
        return frozenset().union(*forms, *map(usual_name, forms))

    def adds_nothing(tag: int, said: Roots) -> bool:
        return roots[tag] <= said or usual_name(roots[tag]) <= said

    roots = [roots_of(each) for each in words]
    any_genre = said_by(tuple({name for names in genres for name in names}))
    found = np.isin(applied.right, [tag for tag in range(len(words)) if adds_nothing(tag, any_genre)])
    pairs = zip(applied.left[found].tolist(), applied.right[found].tolist(), strict=True)
    found[np.flatnonzero(found)] = [adds_nothing(tag, said_by(tuple(genres[item]))) for item, tag in pairs]
    return found
