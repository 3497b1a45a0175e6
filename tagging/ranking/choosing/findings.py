"""What `concise` needs to know to choose a list: filing labels, genres and near-duplicates."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from tagging.ranking.choosing.filing import find_filing_labels
from tagging.ranking.choosing.near_duplicates import CROWD, NearDuplicates
from tagging.ranking.choosing.wording import Roots, roots_of, usual_name, words_of
from tagging.ranking.events.combinations import Combinations, at
from tagging.ranking.events.counts import Counts
from tagging.ranking.events.records import UNKNOWN, EventColumns, Flags, Ints
from tagging.ranking.evidence import Objects, objects
from tagging.text.tags import tag_key

TwoTags = tuple[int, int]  # their codes, the lower first


@dataclass(frozen=True)
class Corrections:
    """What moderators have marked (True) or unmarked (False), by the tags' keys."""

    filing: Mapping[str, bool] = field(default_factory=dict)
    repeats: Mapping[frozenset[str], bool] = field(default_factory=dict)


NO_CORRECTIONS = Corrections()


class Findings:
    """Tags and items are identified by their codes.

    `filing_rules` and `near_duplicates` are what the rules found. The rest includes moderators' corrections.
    """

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
        roots = [roots_of(each) for each in words]

        self.filing_rules = find_filing_labels(words, roots, applications, genres)
        labels = [corrections.filing.get(key, tag in self.filing_rules) for tag, key in enumerate(keys)]
        self.filing = np.array(labels, dtype=np.float64)
        self.names_genre = names_genre(roots, applied, genres).astype(np.float64)
        found = NearDuplicates(keys, words, roots, applied)
        self.near_duplicates = _by_tags(found.matches, applied)
        self.repeats = _repeats_column(found, keys, applied, corrections)

    def columns(self, item: Ints, tag: Ints) -> dict[str, Any]:
        """The fields of Evidence that follow from the findings."""
        applied = self._applied.find(item, tag)
        repeats = np.full(len(applied), "", dtype=object)
        repeats[applied != UNKNOWN] = self.repeats[applied[applied != UNKNOWN]]
        return {
            "filing": at(self.filing, tag),
            "names_genre": at(self.names_genre, applied),
            "repeats": repeats,
        }


def _by_tags(matches: Mapping[tuple[int, int], str], applied: Combinations) -> dict[TwoTags, tuple[str, int]]:
    """For each two tags that match on some movie: the rule, and the number of such movies."""
    tag = applied.right.tolist()
    found: dict[TwoTags, tuple[str, int]] = {}
    for (one, other), rule in matches.items():
        both = tag[one], tag[other]
        found[both] = rule, found.get(both, (rule, 0))[1] + 1
    return found


def _repeats_column(
    found: NearDuplicates, keys: Sequence[str], applied: Combinations, corrections: Corrections
) -> Objects:
    """For each movie tag: the keys of its near-duplicates and the names of its crowds, one on each line."""
    key = objects(keys)[applied.right]
    matches = [(a, b) for a, b in found.matches if frozenset((key[a], key[b])) not in corrections.repeats]
    code = {each: tag for tag, each in enumerate(keys)}
    for both, same in corrections.repeats.items():
        if same and len(both) == 2 and both <= code.keys():
            matches += _rows_on_the_same_movie(applied, *(code[each] for each in both))
    lines = defaultdict(set)
    for one, other in matches:
        lines[one].add(key[other])
        lines[other].add(key[one])
    for row, first in found.crowds:
        lines[row].add(CROWD + key[first])
    column = np.full(len(applied), "", dtype=object)
    column[list(lines)] = objects(["\n".join(sorted(each)) for each in lines.values()])
    return column


def _rows_on_the_same_movie(applied: Combinations, tag: int, other: int) -> list[tuple[int, int]]:
    rows = np.flatnonzero(applied.right == tag)
    others = applied.find(applied.left[rows], np.full(len(rows), other))
    return list(zip(rows[others != UNKNOWN].tolist(), others[others != UNKNOWN].tolist(), strict=True))


def names_genre(roots: Sequence[Roots], applied: Combinations, genres: Sequence[Sequence[str]]) -> Flags:
    """Whether a tag adds nothing to its item's genres: "funny" to Comedy, "action thriller" to those two."""

    @cache
    def said_by(names: tuple[str, ...]) -> Roots:
        forms = [roots_of(words_of(tag_key(name))) for name in names]
        return frozenset().union(*forms, *map(usual_name, forms))

    def adds_nothing(tag: int, said: Roots) -> bool:
        return roots[tag] <= said or usual_name(roots[tag]) <= said

    any_genre = said_by(tuple({name for names in genres for name in names}))
    found = np.isin(applied.right, [tag for tag in range(len(roots)) if adds_nothing(tag, any_genre)])
    pairs = zip(applied.left[found].tolist(), applied.right[found].tolist(), strict=True)
    found[np.flatnonzero(found)] = [adds_nothing(tag, said_by(tuple(genres[item]))) for item, tag in pairs]
    return found
