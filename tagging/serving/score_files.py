"""A ranker that looks its scores up in a file that `add_ranker` stored."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain

import numpy as np

from tagging.common.batching import batched
from tagging.common.db import fetch
from tagging.models import Tag
from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.features import Reason, Term
from tagging.ranking.model import LinearModel
from tagging.ranking.priors import Priors
from tagging.ranking.rankers import Ranker

FORMAT = 1
DESCRIPTION = "Follows a file of scores that were computed elsewhere."
_LOOKUPS_AT_ONCE = 5_000


@dataclass(frozen=True)
class FileRanker(Ranker):
    score_file_id: int

    @property
    def features(self) -> tuple[str, ...]:
        return ()

    def score(self, evidence: Evidence, priors: Priors, model: LinearModel | None = None) -> Floats:
        """The score's standing in its file, or 0 for a tag that has none."""
        return np.nan_to_num(self._look_up("standing", evidence))

    def value(self, evidence: Evidence, priors: Priors, model: LinearModel | None = None) -> Floats:
        """The file's own number, or NaN."""
        return self._look_up("score", evidence)

    def term(self, name: str) -> Term:
        said = "Scores that the site's staff supplied put it above other tags of this movie."
        return Term(name, self.description, high=[Reason(said)])

    def _look_up(self, column: str, evidence: Evidence) -> Floats:
        """One index lookup for each name of each candidate. A tag with several names gets the best score."""
        earlier = earlier_keys()
        wanted = [
            (row, movie, key)
            for row, (movie, text) in enumerate(zip(evidence.movie_id, evidence.tag_text, strict=True))
            for key in (text, *earlier.get(text, ()))
        ]
        found: list[tuple[int, float | None]] = []
        for batch in batched(wanted, _LOOKUPS_AT_ONCE):
            # A subquery, since for a join PostgreSQL may choose to read all of the file's rows.
            found += fetch(
                f"""SELECT column1, (
                        SELECT {column} FROM tagging_tagscore
                        WHERE file_id = %s AND movie_id = column2 AND tag_key = column3
                    ) FROM (VALUES {", ".join(["(%s, %s, %s)"] * len(batch))}) AS wanted""",
                self.score_file_id,
                *chain.from_iterable(batch),
            )
        rows, numbers = np.array(found, dtype=float).reshape(-1, 2).T
        best = np.full(len(evidence.noise), np.nan)
        np.fmax.at(best, rows.astype(int), numbers)
        return best


def earlier_keys() -> dict[str, list[str]]:
    """By a tag's key: the keys that it had before a renaming, and those of the tags merged into it."""
    earlier = defaultdict(list)
    for key, alias in Tag.objects.filter(merged_into__gt=0).values_list("merged_into__key", "key"):
        earlier[key].append(alias)
    return earlier
