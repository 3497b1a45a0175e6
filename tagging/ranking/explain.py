"""Why this tag? Each feature's part in a score, for staff in numbers and for members in words."""

from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.features import FEATURES, inputs, no_data
from tagging.ranking.model import LinearModel
from tagging.ranking.priors import Priors
from tagging.ranking.rankers import Ranker, get_ranker

__all__ = ["explain", "reasons"]

MAX_REASONS = 3
# A term under this share of the largest is not worth a sentence.
_NOTEWORTHY = 0.1

_LIKED = "Members tend to give this tag a thumb up."
_LIKED_HERE = "Members gave it a thumb up for this movie."
_YOU_LIKE = "You have given this tag a thumb up before."
_SEARCHED = "Members search for it."
_COMMON = ("It is in wide use on the site.", "It is more distinctive than the site's everyday tags.")
# What to say when a high value helped, and when a low one did.
_SENTENCES: dict[str, tuple[str | None, str | None]] = {
    "num-item-apps": ("Members agree on it for this movie.", None),
    "num-apps": _COMMON,
    "num-users": _COMMON,
    "num-searches": (_SEARCHED, None),
    "num-search-users": (_SEARCHED, None),
    "tag-share": ("It stands out among this movie's tags.", None),
    "avg-fraction-items-tagged": (None, "The members who use it save it for particular movies."),
    "apps-per-item": ("Members tend to agree on which movies it suits.", None),
    "num-tag-words": ("It is a full phrase.", "It is brief."),
    "tag-length": ("It is long enough to be specific.", "It is brief."),
    "global-avg": (_LIKED, None),
    "global-app-avg": (_LIKED_HERE, None),
    "user-avg": (_YOU_LIKE, None),
    "user-rating": ("You gave it a thumb up for this movie.", None),
    "normalized-global-avg": (_LIKED, None),
    "reputation": ("It comes from members whose tags are well liked.", None),
    "hierarchical-value": ("Thumbs on it, or on other tags from the same members, speak for it.", None),
    "coherence": ("It goes well with this movie's other tags.", None),
    "echo": ("It comes from members whose tags others often repeat.", None),
    "apps-per-user": (None, "Several members use it, so it is not one person's private label."),
    "approval": (_LIKED, None),
    "movie-thumbs": (_LIKED_HERE, None),
}
_FALLBACK = "A member added it to this movie."
_THUMBED_DOWN = "You gave it a thumb down for this movie."


def explain(
    ranker: Ranker | str, evidence: Evidence, priors: Priors, model: LinearModel | None = None
) -> dict[str, Floats]:
    """Each feature's term, for every candidate. The terms add up to the score, apart from a constant."""
    return get_ranker(ranker).terms(evidence, priors, model)


def reasons(
    ranker: Ranker | str, evidence: Evidence, priors: Priors, model: LinearModel | None = None, index: int = 0
) -> list[str]:
    """One to three sentences on what most helped candidate `index`, strongest first. They hold no counts."""
    ranker = get_ranker(ranker)
    terms = {name: float(term[index]) for name, term in explain(ranker, evidence, priors, model).items()}
    if evidence.user_rating[index] < 0 and terms.get("user-rating", 0) < 0:
        return [_THUMBED_DOWN]
    weights = dict(zip(model.features, model.weights, strict=True)) if model and ranker.learned else {}
    said: dict[str, float] = {}
    for name, term in sorted(terms.items(), key=lambda entry: -entry[1]):
        high_helps = weights.get(name, FEATURES[name].direction if name in FEATURES else 1) > 0
        sentence = _SENTENCES.get(name, (None, None))[not high_helps]
        if (
            sentence
            and (term > 0 or not ranker.learned)
            and _holds(name, high_helps, evidence, priors, index)
        ):
            said.setdefault(sentence, term)
    # The viewer's own thumb dwarfs the rest by design, so it sets no bar for them.
    bar = _NOTEWORTHY * max((term for name, term in terms.items() if name != "user-rating"), default=0)
    worthy = [sentence for sentence, term in said.items() if term >= bar or not ranker.learned]
    return worthy[:MAX_REASONS] or [_FALLBACK]


def _holds(name: str, high: bool, e: Evidence, priors: Priors, index: int) -> bool:
    """A tag can beat the average by having no evidence against it, which is not evidence for it."""
    if name == "movie-thumbs":
        return bool(e.item_ups[index] > 0)
    liked = (e.tag_ups * 2 > e.tag_thumbs) & high
    facts = {
        **dict.fromkeys(["global-avg", "normalized-global-avg", "approval"], liked),
        "num-item-apps": e.item_apps > 1,
        "num-apps": (e.tag_apps > 2) | (not high),
        "num-users": (e.tag_users > 2) | (not high),
        "apps-per-item": e.tag_apps > e.tag_items,
        "apps-per-user": e.tag_users > 1,
        "num-tag-words": (e.words > 2) == high,
        "tag-length": (e.letters >= 10) == high,
    }
    if name in facts:
        return bool(facts[name][index])
    above = float(inputs([name], e, priors)[index, 0] - no_data([name], priors)[0])
    return above > 1e-9 if high else above < -1e-9
