"""Movies' whole tag lists, as a visitor sees them. Choosing and near-duplicates involve unrated tags too."""

import numpy as np

from tagging.ranking.choosing.choice import FIRST_TAGS
from tagging.ranking.community import Community
from tagging.ranking.events.combinations import at
from tagging.ranking.events.records import UNKNOWN, Flags, Ints
from tagging.ranking.evidence import Evidence, Floats, joined
from tagging.ranking.learning.labels import RATER_FOLDS, Labels, RaterFolds
from tagging.ranking.model import LinearModel
from tagging.ranking.rankers import ChoosingRanker, Ranker
from tagging.ranking.ties import by_group

MOST_TAGGED = 500
_NOT_SHOWN = 1000.0  # more than the whole range of a score
_STEP = 1e-7


class _Movies:
    def __init__(self, community: Community, evidence: Evidence, fold: Ints | int = 0) -> None:
        self.priors, self.evidence = community.priors, evidence
        self.movie = community.codes.item_codes(evidence.movie_id) * (RATER_FOLDS + 1) + fold

    def ranked(self, ranker: Ranker, model: LinearModel | None) -> tuple[Floats, list[list[int]]]:
        """Each tag's score, and each movie's rows, best first."""
        scores = np.asarray(ranker.score(self.evidence, self.priors, model), dtype=np.float64)
        with np.errstate(over="ignore"):  # a ranker may put a tag last with the lowest float there is
            return scores, list(by_group(self.movie, scores, self.evidence.noise).values())


class WholeLists(_Movies):
    """All tags of the movies that have scored labels, once for each fold of raters, without its thumbs."""

    def __init__(self, community: Community, labels: Labels, is_scored: Flags) -> None:
        movie, raters, folds = labels.evidence.movie_id, RaterFolds(community), np.unique(labels.rater_fold)
        parts = [
            raters.without(k).candidates(set(movie[is_scored & (labels.rater_fold == k)])) for k in folds
        ]
        fold = np.repeat(folds, [len(part.noise) for part in parts])
        super().__init__(community, joined(parts), fold)
        pairs = zip(self.evidence.movie_id, self.evidence.tag_text, fold.tolist(), strict=True)
        row_of = {pair: row for row, pair in enumerate(pairs)}
        rated = zip(movie, labels.evidence.tag_text, labels.rater_fold.tolist(), strict=True)
        self._row_of_label = np.array([row_of.get(pair, UNKNOWN) for pair in rated], dtype=np.int64)

    def drops(self, ranker: ChoosingRanker, model: LinearModel | None) -> Floats:
        """How much to subtract from each label's score, so that sorting by score gives the list as shown."""
        scores, movies = self.ranked(ranker, model)
        drops = np.where(ranker.may_show(self.evidence), 0.0, _NOT_SHOWN)
        for best_first in movies:
            choice = ranker.choose(self.evidence, best_first, FIRST_TAGS)
            later = [row for row in best_first if row in choice.passed_over and not drops[row]]
            # Passed-over tags go just below the shown ones, and keep their order.
            after = scores[choice.shown].min(initial=np.inf) - _STEP * np.arange(1, len(later) + 1)
            drops[later] = (
                np.maximum(scores[later] - after, 0) if len(choice.shown) == FIRST_TAGS else _NOT_SHOWN
            )
        return at(drops, self._row_of_label)


class MostTagged(_Movies):
    """All tags of the movies with most applications."""

    def __init__(self, community: Community) -> None:
        apps = community.counts.movie_apps
        most = sorted(np.flatnonzero(apps), key=lambda item: (-apps[item], str(community.items[item])))
        self.movies = [community.items[item] for item in most[:MOST_TAGGED]]
        super().__init__(community, community.candidates(self.movies))

    def repeating(self, ranker: Ranker, model: LinearModel | None) -> float:
        """The share of the movies with near-duplicates among the ranker's first tags."""
        evidence, repeating = self.evidence, 0
        for best_first in self.ranked(ranker, model)[1]:
            first = ranker.choose(evidence, best_first, FIRST_TAGS).shown
            keys = set(evidence.tag_text[first])
            repeating += any(keys.intersection(each.splitlines()) for each in evidence.repeats[first])
        return repeating / len(self.movies)
