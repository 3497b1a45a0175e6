"""The offline comparison of rankers on ratings, panels' answers and thumbs."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Literal

import numpy as np

from tagging.ranking.community import Community
from tagging.ranking.evaluation.folds import Folds, Grouping, Prediction, ordered_labels
from tagging.ranking.evaluation.intervals import MIN_MEMBERS, Jackknife, Measurement
from tagging.ranking.evaluation.results import (
    Agreement,
    Evaluation,
    FeatureResult,
    HeldOutScores,
    RankerResult,
    SelectionStep,
)
from tagging.ranking.evaluation.whole_lists import MostTagged
from tagging.ranking.events.reading import read_records
from tagging.ranking.events.records import Rating, Records
from tagging.ranking.evidence import Floats
from tagging.ranking.features import FEATURES, has_data
from tagging.ranking.learning.fitting import MIN_LABELS, fit, prepare_fit
from tagging.ranking.learning.labels import KINDS, Labels
from tagging.ranking.metrics import METRICS
from tagging.ranking.rankers import RANKERS, LearnedRanker, Ranker, get_ranker
from tagging.ranking.ties import rounded

BASELINE = "num-item-apps"
# With few labels the luck of one split into folds matters, and more splits are cheap. So they are shuffled
# as often as they fit into this number.
_LABELS_TO_SCORE, _MOST_SHUFFLES = 20_000, 5
_PERSONAL = ("user-avg", "user-rating")
MIN_GROUPS = 30
PAPER_FEATURES = tuple(name for name, ranker in RANKERS.items() if not ranker.learned and name != "random")


class NotEnoughLabelsError(ValueError):
    """The ratings cannot support a comparison. The message gives the problem, and then advice."""

    def __init__(self, problem: str, advice: str = "", *, pooling_helps: bool = False) -> None:
        super().__init__(f"{problem} {advice}".strip())
        self.problem = problem
        self.pooling_helps = pooling_helps  # the same call with group="movie" would give a result


def evaluate(
    community: Community,
    ratings: Records,
    *,
    group: Grouping | Literal["auto"] = "member-movie",
    min_tags: int = 4,
    rankers: Iterable[Ranker | str] | None = None,
    seed: int = 0,
    shuffles: int | None = None,
    progress: Callable[[float, str], None] | None = None,
    details: bool = True,
    on_scores: Callable[[HeldOutScores], None] | None = None,
    kinds: Collection[str] = KINDS,
    panel: Collection[Hashable] = (),
    select_from: Collection[str] | None = None,
) -> Evaluation:
    """Cross-validate the rankers (all, by default) and the baseline.

    The labels are the ratings and the community's thumbs, or only some `kinds`: "survey", "panel", "thumbs".
    `panel` names the people whose thumbs are a panel's answers. `group="auto"` pools raters only if it must.
    Forward selection chooses among `select_from`, such as PAPER_FEATURES, or else among all features.
    `rankers` holds names or your own objects. One that is not learned needs only a `name`, `features` (which
    may be empty) and `score`. `progress` is called with the fraction done and a message.
    `details=False` skips the extras: starter weights, shared applications, forward selection and top tags.
    `on_scores` is called with a table of each rating's features and scores, which has `header` and `rows()`.
    Raises NotEnoughLabelsError if there are too few ratings.
    """
    if group not in ("member-movie", "movie", "auto"):
        raise ValueError(f"Group by 'member-movie', 'movie' or 'auto', not {group!r}.")
    if not set(kinds) <= set(KINDS):
        raise ValueError(f"The kinds of label are {', '.join(KINDS)}, not {kinds!r}.")
    if min_tags < 1:
        raise ValueError(f"A group needs at least one tag, so --min-tags cannot be {min_tags}.")
    if shuffles is not None and shuffles < 1:
        raise ValueError(f"The folds must be shuffled at least once, not {shuffles} times.")
    chosen = {r.name: r for r in map(get_ranker, RANKERS if rankers is None else [*rankers, BASELINE])}
    report = progress or (lambda fraction, message: None)
    report(0.0, "Computing features")
    ratings = list(read_records(Rating, ratings))
    labels = ordered_labels(community, ratings, kinds, panel)
    shuffles = shuffles or min(_LABELS_TO_SCORE // max(len(labels), 1), _MOST_SHUFFLES) or 1
    seeds = range(seed, seed + shuffles)
    folds = _enough_folds(labels, community, group, min_tags, seeds)
    group = "movie" if folds.pooled else "member-movie"
    jackknife = Jackknife(folds)
    # Each model fills in `wording` for itself, so the evidence has none.
    names = [name for name in FEATURES if name != "wording"]
    shares = has_data(names, folds.labels[folds.rows].evidence, community.priors).mean(axis=0)
    coverage = dict(zip(names, shares.tolist(), strict=True))
    # A ranker can't be tested if all that it reads is thumbs or searches that the site lacks.
    testable = [r for r in chosen.values() if not r.features or _missing(r, coverage) != list(r.features)]

    def predict(folds: Folds, start: float, suffix: str) -> Iterator[tuple[str, list[Prediction]]]:
        for done, ranker in enumerate(testable):
            report(start + 0.35 * done / len(testable), f"Scoring {ranker.name}{suffix}")
            yield ranker.name, folds.predict(ranker)

    predicted = dict(predict(folds, 0.05, ""))
    if on_scores:
        values = {name: FEATURES[name].formula(folds.labels.evidence, folds.priors) for name in names}
        on_scores(HeldOutScores(folds, values, predicted))
    measured = {name: jackknife.measure(predictions) for name, predictions in predicted.items()}
    results = {
        name: _scored(ranker, predicted[name], measured, coverage)
        if name in measured
        else _no_data(ranker, group)
        for name, ranker in chosen.items()
    }
    path = []
    if details:
        for ranker in (ranker for ranker in testable if ranker.learned):
            gain = jackknife.measure(folds.predict(ranker, community.starter(ranker))) - measured[BASELINE]
            results[ranker.name] = replace(results[ranker.name], starter_gain=gain.intervals()["item_top_n"])
        # The same labels in the same order, with the evidence that first applications alone give.
        shared = community.shared()
        shared_labels = ordered_labels(community, ratings, kinds, panel, evidence_from=shared)
        shared_folds = Folds(shared_labels, shared, group, min_tags, seeds)
        for name, predictions in predict(shared_folds, 0.4, " on shared applications"):
            loss = measured[name] - jackknife.measure(predictions)
            results[name] = replace(results[name], shared_loss=loss.intervals()["item_top_n"])
        report(0.75, "Selecting features")
        path = forward_selection(
            folds, [name for name in select_from or names if coverage[name] and name != "random"]
        )
    report(0.95, "Counting repeats")
    most_tagged = MostTagged(community)
    for ranker in testable:
        model = None
        if isinstance(ranker, LearnedRanker):
            model = fit(ranker, labels, community, seed) or community.starter(ranker)
        results[ranker.name] = replace(results[ranker.name], repeats=most_tagged.repeating(ranker, model))
    features = {}
    for name, share in coverage.items():
        top = community.top_tags(Ranker(name, "")) if details and share and name not in _PERSONAL else []
        features[name] = FeatureResult(share, [ranked.tag for ranked in top])
    report(1.0, "Done")
    return Evaluation(
        group=group,
        min_tags=min_tags,
        seed=seed,
        shuffles=len(seeds),
        groups=folds.groups,
        ratings=len(labels),
        valuable_share=float(labels.valuable.mean()),
        rankers=results,
        agreement=agreement(np.array([measurement.values for measurement in measured.values()])),
        features=features,
        forward_selection=path,
        members=folds.members,
        intervals=jackknife.kind,
        repeats_movies=len(most_tagged.movies),
        labels={kind: int(np.sum(labels.kind == code)) for code, kind in enumerate(KINDS)},
    )


def _enough_folds(labels: Labels, community: Community, group: str, min_tags: int, seeds: range) -> Folds:
    """Raises NotEnoughLabelsError if there are too few labels, groups or members."""
    folds = Folds(labels, community, "movie" if group == "movie" else "member-movie", min_tags, seeds)
    if not (problem := _too_few(folds, min_tags)):
        return folds
    advice = "Please collect more ratings with the survey or a panel, or import some."
    pooled = Folds(labels, community, "movie", min_tags, seeds)
    if still := _too_few(pooled, min_tags):
        raise NotEnoughLabelsError(still if group == "auto" else problem, advice)
    if group == "auto":
        return pooled
    advice += f" Or pool raters with --group movie, which gives {pooled.groups} groups."
    raise NotEnoughLabelsError(problem, advice, pooling_helps=True)


def _too_few(folds: Folds, min_tags: int) -> str | None:
    if len(folds.labels) < MIN_LABELS:
        return (
            f"An evaluation needs {MIN_LABELS} ratings or thumbs on tags that someone applied to the movie, "
            f"and there were {len(folds.labels)}."
        )
    if folds.groups < MIN_GROUPS:
        return (
            f"An evaluation needs {MIN_GROUPS} {'movie' if folds.pooled else 'member-movie'} groups of "
            f"{min_tags} or more rated tags, and there were {folds.groups}."
        )
    if not folds.pooled and folds.members < MIN_MEMBERS:
        return (
            f"An evaluation needs groups from {MIN_MEMBERS} members, since members differ, "
            f"and these came from {folds.members}."
        )
    return None


def _missing(ranker: Ranker, coverage: dict[str, float]) -> list[str]:
    unseen = [name for name in ranker.features if coverage.get(name) == 0]
    return [name for name in unseen if FEATURES[name].source != "applications"]


def _no_data(ranker: Ranker, group: Grouping) -> RankerResult:
    note = f"No {FEATURES[ranker.features[0]].source} bear on the rated tags."
    if ranker.features == ("user-rating",):
        note = "A person's own thumb on the tag is the very answer to be predicted."
    elif group == "movie" and all(name in _PERSONAL for name in ranker.features):
        note = "It needs the rater's own thumbs, and raters are pooled."
    return RankerResult("no data", note, uses_thumbs=ranker.uses_thumbs)


def _scored(
    ranker: Ranker,
    predictions: list[Prediction],
    measured: dict[str, Measurement],
    coverage: dict[str, float],
) -> RankerResult:
    metrics = measured[ranker.name].intervals()
    gains = (measured[ranker.name] - measured[BASELINE]).intervals()
    trained = all(prediction.trained for prediction in predictions)
    notes = [] if trained else ["Too few labels to train on, so its starter weights were scored."]
    if missing := _missing(ranker, coverage):
        notes.append(f"No data for {', '.join(missing)}.")
    return RankerResult(
        status="scored" if trained else "untrained",
        note=" ".join(notes),
        item_top_n=metrics["item_top_n"].value,
        overall_top=metrics["overall_top"].value,
        class_acc=metrics["class_acc"].value,
        gain=gains["item_top_n"],
        metrics=metrics,
        gains=gains,
        uses_thumbs=ranker.uses_thumbs,
    )


def forward_selection(folds: Folds, names: list[str]) -> list[SelectionStep]:
    everything = LearnedRanker("", "", tuple((name, float(FEATURES[name].direction)) for name in names))
    if not (prepared := prepare_fit(everything, folds.labels, folds.priors, folds.seeds[0])):
        return []
    *_, problem = prepared
    path = problem.forward_selection(problem.best_c())
    curve = folds.selection_curve(everything, len(path))
    return [SelectionStep(names[column], path[column], top) for column, top in zip(path, curve, strict=True)]


def agreement(values: Floats) -> list[Agreement]:
    """The correlation of each two metrics (columns) across the rankers (rows)."""
    from scipy.stats import rankdata

    columns = dict(zip(METRICS, rounded(values).T, strict=True))
    return [
        Agreement(a, b, _correlation(x, y), _correlation(rankdata(x), rankdata(y)))
        for (a, x), (b, y) in combinations(columns.items(), 2)
    ]


def _correlation(x: Floats, y: Floats) -> float | None:
    defined = len(x) > 2 and np.ptp(x) > 0 and np.ptp(y) > 0
    return float(np.corrcoef(x, y)[0, 1]) if defined else None
