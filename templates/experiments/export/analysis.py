"""Reproduce the verdict: print every difference between two arms, b less a, as report.json has it.

Run `python analysis.py`. It needs pandas and statsmodels 0.15 or later.

A regression of `up` on the arms gives each arm's precision. The errors leave out one member at a time
(CRV3), because a member's thumbs are not independent. An empty cell means too little data, or tied arms.
`claimed` is 1 for a difference that the verdict counts. The verdict itself goes to standard error.
If a panel showed counts, the arms are compared without them, and a last row has the effect of counts.
"""

import json
import sys
from itertools import combinations, product
from math import exp, log, sqrt
from pathlib import Path

import pandas as pd
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests

HERE = Path(__file__).parent
REPORT = json.loads((HERE / "report.json").read_bytes())
RANKERS = {name: arm["ranker"] for name, arm in REPORT["arms"].items()}
ARMS, PLANNED = list(RANKERS), REPORT["planned_raters"]
ALWAYS_VALID = REPORT["always_valid"]  # or else t tests, with Holm's correction
# A panel's difference must also hold with everyone's answers, unless it was frozen before TagLens 0.3.0.
NEEDS_BOTH = "panel" in REPORT and "claimed" in REPORT["contrasts"][0]
FEWEST = 2 if NEEDS_BOTH else 30  # raters for an always-valid test
ALPHA = 0.05
# A contrast is a weight for each arm's precision.
PAIRS = {(a, b): {a: -1, b: 1} for a, b in combinations(ARMS, 2)}


def always_valid_p(t, n, tests):
    alpha = ALPHA / tests
    spread = n * (-2 * log(alpha) + log(1 - 2 * log(alpha))) / PLANNED + 1
    if n < FEWEST or (n < 30 and spread ** (n - 1) <= alpha**-2):
        return None
    if n < 30:
        tail = ((n - 1 + t**2 / spread) / (n - 1 + t**2)) ** (n / 2)
    else:
        tail = exp(-(t**2) * (1 - 1 / spread) / 2)
    return min(1, tests * sqrt(spread) * tail)


def analyse(rows, contrasts):
    n = rows["member"].nunique()
    precision = rows.groupby("arm")["up"].mean()
    raters = rows.groupby("arm")["member"].nunique()
    # An arm with one rater has no precision once that rater is left out.
    arms = pd.get_dummies(rows["arm"], dtype=float).loc[:, raters > 1]
    if not arms.empty:
        members = pd.factorize(rows["member"])[0]
        fit = sm.OLS(rows["up"], arms).fit(cov_type="cluster-crv3", cov_kwds={"groups": members}, use_t=True)
        covariance = fit.cov_params()

    def is_thin(arm):
        return raters[arm] < (min(10, n / 2) if covariance.loc[arm, arm] > 1e-15 else 30)

    def compare(weights):
        w = pd.Series(weights)
        difference = w @ precision[w.index] if all(arm in precision for arm in weights) else None
        if not all(arm in arms for arm in weights):
            return difference, None, None
        variance = w @ covariance.loc[w.index, w.index] @ w
        se = sqrt(variance) if variance > 1e-15 else None
        if not se or any(map(is_thin, weights)):
            return difference, se, None
        t = abs(difference) / se
        return (
            difference,
            se,
            always_valid_p(t, n, len(contrasts)) if ALWAYS_VALID else 2 * stats.t.sf(t, n - 1),
        )

    index = pd.MultiIndex.from_tuples(contrasts, names=["a", "b"])
    table = pd.DataFrame(map(compare, contrasts.values()), index, ["difference", "se", "p_value"], float)
    if not ALWAYS_VALID:
        # A test that could not be made still counts in the correction.
        tested = table["p_value"].notna()
        table.loc[tested, "p_value"] = multipletests(table["p_value"].fillna(1), method="holm")[1][tested]
    return table


def conclude(rows, contrasts):
    result = analyse(rows[rows["with_exclusions"] == 1], contrasts)
    claimed = result["p_value"] < ALPHA
    if NEEDS_BOTH:
        everyone = analyse(rows[rows["without_exclusions"] == 1], contrasts)
        claimed &= (everyone["p_value"] < ALPHA) & (everyone["difference"] * result["difference"] > 0)
        result = result.join(everyone.add_prefix("everyone_"))
    return result.assign(claimed=claimed.astype(int))


def effect_of_counts(rows):
    """The lead of num-item-apps over the mean of the other arms with counts, less that lead without."""
    most = pd.Series(RANKERS) == "num-item-apps"
    lead = most / most.sum() - ~most / (~most).sum()
    weights = lead.add_suffix(" counts").to_dict() | (-lead).add_suffix(" panel").to_dict()
    cells = rows.assign(arm=rows["arm"] + " " + rows["page"])
    return conclude(cells, {("without counts", "with counts"): weights})


rows = pd.read_csv(
    HERE / "thumb_details.csv", dtype={"arm": str, "page": str, "up": float}, keep_default_na=False
)
result = conclude(rows[rows["page"] != "counts"], PAIRS)
printed = pd.concat([result, effect_of_counts(rows)]) if "counts" in REPORT else result
print(printed.to_csv(lineterminator="\n"), end="")

leads = {(b, a) if gap > 0 else (a, b) for (a, b), gap in result.query("claimed == 1")["difference"].items()}
rivals = {(arm, other) for arm, other in product(ARMS, ARMS) if RANKERS[arm] != RANKERS[other]}
held_back = {arm for arm, _ in rivals - leads}
winners = [arm for arm in ARMS if rivals and arm not in held_back]
verdict = f"{winners[0]} wins" if winners else "no single winner" if rivals & leads else "no difference found"
print(f"Verdict: {verdict}", file=sys.stderr)
