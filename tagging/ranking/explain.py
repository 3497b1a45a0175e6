"""Why this tag? Each feature's part in a score, for staff in numbers and for members in words."""

import numpy as np

from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.model import LinearModel
from tagging.ranking.priors import Priors
from tagging.ranking.rankers import Ranker, get_ranker
from tagging.ranking.ties import rounded

MAX_REASONS = 3
# A lead under this share of the largest is not worth a sentence.
_NOTEWORTHY = 0.1


def explain(
    ranker: Ranker | str, evidence: Evidence, priors: Priors, model: LinearModel | None = None
) -> dict[str, Floats]:
    """Each feature's term, for every candidate. The terms add up to the score, apart from a constant."""
    return get_ranker(ranker).terms(evidence, priors, model)


def reasons(
    ranker: Ranker | str, evidence: Evidence, priors: Priors, model: LinearModel | None = None, index: int = 0
) -> list[str]:
    """One to three sentences on what set candidate `index` above its movie's other tags, strongest first.

    The other tags are those in `evidence`, so it should hold them all. The sentences hold no counts.
    """
    ranker = get_ranker(ranker)
    movie = evidence.movie_id[index]
    rows = np.flatnonzero([other == movie for other in evidence.movie_id])
    tags, tag = evidence.only(rows), int(np.searchsorted(rows, index % len(evidence.noise)))
    terms = ranker.terms(tags, priors, model)
    # Any other sentence about thumbs would only repeat this one.
    if "user-rating" in terms and terms["user-rating"][tag] * tags.user_rating[tag] > 0:
        return [f"You gave it a thumb {'up' if tags.user_rating[tag] > 0 else 'down'} for this movie."]

    scores = rounded(np.sum(list(terms.values()), axis=0))
    leads, weights = _leads(ranker, terms, scores, tag), ranker.weights(model)
    # The viewer's thumb down on a rival is far larger than the other terms, so it doesn't set the threshold.
    threshold = _NOTEWORTHY * max((lead for name, lead in leads.items() if name != "user-rating"), default=0)
    said = []
    for name in sorted(leads, key=leads.__getitem__, reverse=True):
        if leads[name] > max(threshold, 1e-9):
            term = ranker.term(name)
            said += [
                reason.sentence
                for reason in (term.high if weights.get(name, 1) > 0 else term.low)
                if (reason.when(tags, priors)[tag] if reason.when else len(rows) > 1)
            ][:1]
    return list(dict.fromkeys(said))[:MAX_REASONS] or _plain_facts(tags, scores, tag)


def _leads(ranker: Ranker, terms: dict[str, Floats], scores: Floats, tag: int) -> dict[str, float]:
    """How far each term puts the tag ahead of those that it outranks or, if it is last, of all the others."""
    if len(scores) == 1:
        # A model's terms are measured from the site's average tag. A single feature always counts.
        return {name: float(term[tag]) if ranker.learned else 1.0 for name, term in terms.items()}
    below = scores < scores[tag]
    rivals = below if below.any() else np.arange(len(scores)) != tag
    return {name: float(term[tag] - term[rivals].mean()) for name, term in terms.items()}


def _plain_facts(tags: Evidence, scores: Floats, tag: int) -> list[str]:
    """The sentences for a tag that no term sets apart."""
    facts = [f"{'Members' if tags.item_apps[tag] > 1 else 'A member'} added it to this movie."]
    if tags.item_apps[tag] == tags.movie_apps[tag] > 0:
        facts.append("It is the movie's only tag.")
    elif (scores == scores[tag]).sum() > 1:
        facts.append("It ties with another of the movie's tags, and ties are in no special order.")
    elif len(scores) > 1 and scores[tag] == scores.min():
        facts.append("The movie's other tags rank above it.")
    return facts
