"""Refitting the priors to a site's own data."""

from dataclasses import replace

import numpy as np

from tagging.ranking.community import Community
from tagging.ranking.events.combinations import Combinations, total
from tagging.ranking.evidence import Floats
from tagging.ranking.learning.influence import MIN_PEOPLE, with_capped_thumbs
from tagging.ranking.priors import PAPER, Prior, Priors

GAMMA_SHAPE, GAMMA_SCALE = 1.15, 15.0
# With fewer groups of two or more trials, the fit would mostly repeat the gamma's mode.
MIN_GROUPS = 30


def fit_priors(community: Community) -> Priors:
    """Fit each prior that the community has enough data for, and keep the paper's for the others.

    As in training, thumbs must come from enough people, and each person's share is capped.
    """
    community = with_capped_thumbs(community)
    counts, apps = community.counts, community.applications
    user_tags = Combinations(apps.user, apps.tag)
    tagged = total(Combinations(apps.user, apps.item).left, 0)
    rater = counts.rated.left
    of_thumbs = {
        "tag": (counts.per_tag["tag_ups"], counts.per_tag["tag_thumbs"]),
        "item_tag": (counts.item_ups, counts.thumbed.count),
        "user_tag": (counts.user_ups, counts.rated.count),
        "user": (total(rater, 0, counts.user_ups), total(rater, 0, counts.rated.count)),
    }
    samples = {
        **(of_thumbs if len(np.unique(rater)) >= MIN_PEOPLE else {}),
        "tag_share": (counts.applied.count, counts.movie_apps[counts.applied.left]),
        "avg_fraction": (user_tags.count, tagged[user_tags.left]),
    }
    enough = {name: sample for name, sample in samples.items() if (sample[1] > 1).sum() >= MIN_GROUPS}
    return replace(PAPER, **{name: fit_prior(*sample) for name, sample in enough.items()})


def fit_prior(ups: Floats, trials: Floats) -> Prior:
    """The beta-binomial's maximum a posteriori, with a and b each under a gamma prior."""
    from scipy.optimize import minimize
    from scipy.special import betaln

    kinds = Combinations(ups.astype(np.int64), (trials - ups).astype(np.int64))

    def loss(logs: Floats) -> float:
        a, b = np.exp(logs)
        likelihood = kinds.count @ (betaln(kinds.left + a, kinds.right + b) - betaln(a, b))
        return -float(likelihood + (GAMMA_SHAPE - 1) * logs.sum() - (a + b) / GAMMA_SCALE)

    best = minimize(loss, [0.0, 0.0], method="Nelder-Mead", bounds=[(-10, 10)] * 2, options={"xatol": 1e-6})
    return Prior(*np.exp(best.x).tolist())
