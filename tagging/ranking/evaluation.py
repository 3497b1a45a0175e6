"""The offline comparison of rankers on survey ratings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from tagging.ranking import intervals
from tagging.ranking.community import Community
from tagging.ranking.evidence import Floats
from tagging.ranking.features import FEATURES, has_data
from tagging.ranking.fitting import MIN_LABELS, pose
from tagging.ranking.folds import FOLDS, Folds, Grouping, Tally
from tagging.ranking.labels import Labels, survey_labels
from tagging.ranking.metrics import METRICS
from tagging.ranking.rankers import RANKERS, LearnedRanker, Ranker, get_ranker
from tagging.ranking.records import Records
from tagging.ranking.results import Evaluation, FeatureResult, RankerResult, SelectionStep

BASELINE = "num-item-apps"
MIN_GROUPS = 30
# With few ratings the luck of one split into folds matters, and more splits are cheap.
_SHUFFLES, _FEW_RATINGS = 5, 20_000
_PERSONAL = ("user-avg", "user-rating")


class NotEnoughLabelsError(ValueError):
    """The ratings cannot support a comparison. The message says what to do."""


def evaluate(
    community: Community,
    ratings: Records,
    *,
    group: Grouping = "member-movie",
    min_tags: int = 4,
    rankers: Iterable[Ranker | str] | None = None,
    seed: int = 0,
    shuffles: int | None = None,
    progress: Callable[[float, str], None] | None = None,
    details: bool = True,
) -> Evaluation:
    """Cross-validate the rankers (all, by default) and the baseline.

    `details=False` skips the slow extras: shared applications, forward selection and top tags.
    """
    if group not in ("member-movie", "movie"):
        raise ValueError(f"Group by 'member-movie' or 'movie', not {group!r}.")
    if min_tags < 1:
        raise ValueError(f"A group needs at least one tag, so --min-tags cannot be {min_tags}.")
    if shuffles is not None and shuffles < 1:
        raise ValueError(f"The folds must be dealt at least once, not {shuffles} times.")
    chosen = {r.name: r for r in map(get_ranker, RANKERS if rankers is None else [*rankers, BASELINE])}
    report = progress or (lambda fraction, message: None)
    report(0.0, "Computing features")
    ratings = list(ratings)
    labels = survey_labels(community, ratings)
    folds = _checked_folds(labels, community, group, min_tags)
    seeds = range(seed, seed + (shuffles or (_SHUFFLES if len(labels) <= _FEW_RATINGS else 1)))
    shares = has_data(list(FEATURES), folds.labels[folds.rows].evidence, community.priors).mean(axis=0)
    coverage = dict(zip(FEATURES, shares.tolist(), strict=True))
    testable = [ranker for ranker in chosen.values() if _missing(ranker, coverage) != list(ranker.features)]

    def tally(folds: Folds, start: float, suffix: str) -> dict[str, Tally]:
        tallies = {}
        for done, ranker in enumerate(testable):
            report(start + 0.35 * done / len(testable), f"Scoring {ranker.name}{suffix}")
            tallies[ranker.name] = folds.tally(ranker, seeds)
        return tallies

    tallies = tally(folds, 0.05, "")
    resampled = intervals.resample(tallies, seed)
    results = {name: _no_data(ranker, group) for name, ranker in chosen.items()}
    for ranker in testable:
        results[ranker.name] = _scored(ranker, tallies[ranker.name].trained, resampled, coverage)
    path = []
    if details:
        shared = Folds(survey_labels(community.shared(), ratings), community.priors, group, min_tags)
        for name, values in intervals.resample(tally(shared, 0.4, " on shared applications"), seed).items():
            loss = intervals.estimates(resampled[name] - values)["item_top_n"]
            results[name] = replace(results[name], shared_loss=loss)
        report(0.75, "Selecting features")
        path = _forward_selection(folds, coverage, seed)
    features = {
        name: FeatureResult(share, _top_tags(community, name) if details and share else [])
        for name, share in coverage.items()
    }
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
        agreement=intervals.agreement(np.array([values[:, 0] for values in resampled.values()])),
        features=features,
        forward_selection=path,
    )


def _checked_folds(labels: Labels, community: Community, group: Grouping, min_tags: int) -> Folds:
    collect = "collect more ratings with the survey, or import some"
    if len(labels) < MIN_LABELS:
        raise NotEnoughLabelsError(
            f"An evaluation needs {MIN_LABELS} survey ratings of tags that someone applied to the movie, "
            f"and there are {len(labels)}. Please {collect}."
        )
    folds = Folds(labels, community.priors, group, min_tags)
    options = [collect]
    if folds.groups < MIN_GROUPS and min_tags > 1:
        options.insert(0, "lower --min-tags")
    if (
        group != "movie"
        and (pooled := Folds(labels, community.priors, "movie", min_tags).groups) >= MIN_GROUPS
    ):
        options.insert(0, f"pool raters with --group movie, which gives {pooled} groups")
    if folds.groups < MIN_GROUPS:
        problem = (
            f"{MIN_GROUPS} {group} groups of {min_tags} or more rated tags, and there are {folds.groups}"
        )
    elif folds.units < FOLDS:
        problem = f"groups from {FOLDS} members, one for each fold, and these come from {folds.units}"
    else:
        return folds
    raise NotEnoughLabelsError(f"An evaluation needs {problem}. You can {'; or '.join(options)}.")


def _missing(ranker: Ranker, coverage: dict[str, float]) -> list[str]:
    return [
        name for name in ranker.features if not coverage[name] and FEATURES[name].source != "applications"
    ]


def _no_data(ranker: Ranker, group: Grouping) -> RankerResult:
    if ranker.name in _PERSONAL and group == "movie":
        return RankerResult("no data", "It needs the rater's own thumbs, and raters are pooled.")
    return RankerResult("no data", f"No {FEATURES[ranker.features[0]].source} bear on the rated tags.")


def _scored(
    ranker: Ranker, trained: bool, resampled: dict[str, Floats], coverage: dict[str, float]
) -> RankerResult:
    metrics = intervals.estimates(resampled[ranker.name])
    gains = intervals.estimates(resampled[ranker.name] - resampled[BASELINE])
    notes = [] if trained else ["Too few labels to train on, so its starter weights were scored."]
    if missing := _missing(ranker, coverage):
        notes.append(f"No data for {', '.join(missing)}.")
    item_top_n, overall_top, class_acc = (metrics[metric].value for metric in METRICS)
    return RankerResult(
        status="scored" if trained else "untrained",
        note=" ".join(notes),
        item_top_n=item_top_n,
        overall_top=overall_top,
        class_acc=class_acc,
        gain=gains["item_top_n"],
        metrics=metrics,
        gains=gains,
    )


def _top_tags(community: Community, feature: str) -> list[str]:
    if feature in _PERSONAL:
        return []
    return [ranked.tag for ranked in community.top_tags(Ranker(feature, ""))]


def _forward_selection(folds: Folds, coverage: dict[str, float], seed: int) -> list[SelectionStep]:
    names: Sequence[str] = [name for name in FEATURES if coverage[name] and name != "random"]
    everything = LearnedRanker("", "", tuple((name, float(FEATURES[name].direction)) for name in names))
    posed = pose(everything, folds.labels, folds.priors, seed)
    if posed is None:
        return []
    _, _, learnable, problem = posed
    names = [name for name, can in zip(names, learnable, strict=True) if can]
    path = problem.forward_selection(problem.best_c())
    curve = folds.selection_curve(everything, len(path), seed)
    return [SelectionStep(names[column], area, top) for (column, area), top in zip(path, curve, strict=True)]
