"""What `concise` needs to know to choose a list: filing labels and near-duplicates."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tagging.films.words import FILM_SYNONYMS
from tagging.ranking.choosing.filing import find_filing_labels
from tagging.ranking.choosing.near_duplicates import TwoTags, find_near_duplicates
from tagging.ranking.choosing.wording import words_of
from tagging.ranking.events.combinations import Combinations, at, ranges
from tagging.ranking.events.counts import Counts
from tagging.ranking.events.records import UNKNOWN, EventColumns, Ints
from tagging.ranking.evidence import objects
from tagging.text.synonyms import SYNONYMS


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
        corrections: Corrections,
        about_films: bool,
    ) -> None:
        self._applied = applied = counts.applied
        words = [words_of(key) for key in keys]

        self.filing_rules = find_filing_labels(words, applications, about_films)
        labels = [corrections.filing.get(key, tag in self.filing_rules) for tag, key in enumerate(keys)]
        self.filing = np.array(labels, dtype=np.float64)

        synonyms = FILM_SYNONYMS if about_films else SYNONYMS
        rules = find_near_duplicates(words, counts.per_tag["tag_users"], synonyms)
        marks = _by_codes(corrections.repeats, keys)
        movies, lines = Counter[TwoTags](), defaultdict(list)
        for both, rows in _on_the_same_movie(rules.keys() | marks.keys(), applied):
            movies[both] += 1
            if marks.get(both, True):
                lines[rows[0]].append(keys[both[1]])
                lines[rows[1]].append(keys[both[0]])
        # For each two tags that share a movie: the rule, and the number of such movies.
        self.near_duplicates = {both: (rules[both], count) for both, count in movies.items() if both in rules}
        # For each movie tag: the keys of its near-duplicates there, one on each line.
        self.repeats = np.full(len(applied), "", dtype=object)
        self.repeats[list(lines)] = objects(["\n".join(sorted(each)) for each in lines.values()])

    def columns(self, item: Ints, tag: Ints) -> dict[str, Any]:
        """The fields of Evidence that follow from the findings."""
        applied = self._applied.find(item, tag)
        repeats = np.full(len(applied), "", dtype=object)
        repeats[applied != UNKNOWN] = self.repeats[applied[applied != UNKNOWN]]
        return {"filing": at(self.filing, tag), "repeats": repeats}


def _by_codes(marks: Mapping[frozenset[str], bool], keys: Sequence[str]) -> dict[TwoTags, bool]:
    code = {key: tag for tag, key in enumerate(keys)}
    coded = ((sorted(code[key] for key in both if key in code), same) for both, same in marks.items())
    return {(tags[0], tags[1]): same for tags, same in coded if len(tags) == 2}


def _on_the_same_movie(
    pairs: Collection[TwoTags], applied: Combinations
) -> Iterator[tuple[TwoTags, list[int]]]:
    """For each movie that has both tags of a pair: the pair, and the tags' two rows in `applied`."""
    listed = list(pairs)
    tags = np.array(listed, dtype=np.int64).reshape(-1, 2)
    by_tag, movies = np.argsort(applied.right), np.bincount(applied.right, minlength=tags.max(initial=0) + 1)
    # Only the movies of each pair's rarer tag are tried.
    rarer = np.where(movies[tags[:, 0]] < movies[tags[:, 1]], *tags.T)
    tried = by_tag[ranges((np.cumsum(movies) - movies)[rarer], movies[rarer])]
    pair, movie = np.repeat(np.arange(len(tags)), movies[rarer]), applied.left[tried]
    rows = np.column_stack([applied.find(movie, tag) for tag in tags[pair].T])
    has_both = (rows != UNKNOWN).all(axis=1)
    return zip(map(listed.__getitem__, pair[has_both].tolist()), rows[has_both].tolist(), strict=True)
