"""Features and rankers from installed packages. A faulty one is left out, with the cause recorded."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from importlib.metadata import EntryPoint, entry_points
from typing import Any, get_args

import numpy as np

from tagging.ranking.community import Community
from tagging.ranking.evidence import Evidence
from tagging.ranking.features import FEATURES, Feature, FormulaError, Reason, Source, no_data
from tagging.ranking.priors import PAPER, Priors
from tagging.ranking.rankers import RANKERS, LearnedRanker, Ranker, check_new_name

GROUP = "taglens.rankers"
# Squares and sums of such numbers stay finite.
_LARGEST = 1e100


@dataclass
class Plugins:
    packages: dict[str, str] = field(default_factory=dict)  # what was added, with its package and version
    left_out: dict[str, str] = field(default_factory=dict)  # a feature, ranker or package, with the cause


PLUGINS = Plugins()


def load_plugins() -> Plugins:
    """Add what installed packages offer to FEATURES and RANKERS, in place of what an earlier call added.

    The result's `left_out` gives the cause for each name that could not be added.
    """
    for name in PLUGINS.packages:
        FEATURES.pop(name, None)
        RANKERS.pop(name, None)
    PLUGINS.packages, PLUGINS.left_out = {}, {}
    points = sorted(entry_points(group=GROUP), key=lambda point: (_package(point), point.name))
    offers = [(entry, _package(point)) for point in points for entry in _entries(point)]
    # Features first, as a ranker may use another package's.
    for entry, package in sorted(offers, key=lambda offer: isinstance(offer[0], Ranker)):
        try:
            if isinstance(entry, Feature):
                _add_feature(entry)
            else:
                _add_ranker(entry, package)
        except Exception as error:
            cause = str(error) if isinstance(error, ValueError) else _described(error)
            PLUGINS.left_out.setdefault(str(entry.name), f"It is left out of {package}. {cause}")
        else:
            PLUGINS.packages[entry.name] = package
    return PLUGINS


@contextmanager
def without_feature(name: str) -> Iterator[None]:
    """Remove a failing feature from FEATURES for the block, since an evaluation computes them all."""
    features = dict(FEATURES)
    del FEATURES[name]
    try:
        yield
    finally:
        FEATURES.clear()
        FEATURES.update(features)


def _package(point: EntryPoint) -> str:
    return f"{point.dist.name} {point.dist.version}" if point.dist else point.name


def _entries(point: EntryPoint) -> list[Feature | Ranker]:
    try:
        entries = point.load()
        # A subclass could score in ways that nothing here checks.
        if not isinstance(entries, list | tuple) or {*map(type, entries)} - {Feature, Ranker, LearnedRanker}:
            raise TypeError("it must be a list of Feature, Ranker and LearnedRanker")
    except (Exception, SystemExit) as error:
        PLUGINS.left_out[_package(point)] = f"{point.value} could not be loaded: {_described(error)}"
        return []
    return list(entries)


def _add_feature(feature: Feature) -> None:
    check_new_name(feature.name)
    if feature.direction not in (1, -1) or not 0 < feature.scale < math.inf:
        raise ValueError("A feature's direction is 1 or -1, and its scale is above 0.")
    if feature.source not in get_args(Source):
        raise ValueError("A feature's source is applications, searches or thumbs.")

    def guarded(reason: Reason) -> Reason:
        return Reason(str(reason.sentence), reason.when and _guarded(reason.when, feature.name, -_LARGEST))

    FEATURES[feature.name] = replace(
        feature,
        formula=_guarded(feature.formula, feature.name, 0 if feature.log else -_LARGEST),
        high=tuple(map(guarded, feature.high)),
        low=tuple(map(guarded, feature.low)),
    )
    try:
        _check_formula(FEATURES[feature.name])
    except ValueError:
        del FEATURES[feature.name]
        raise


def _add_ranker(ranker: Ranker, package: str) -> None:
    is_its_own_feature = not ranker.learned and PLUGINS.packages.get(ranker.name) == package
    if ranker.name in RANKERS or not is_its_own_feature:
        check_new_name(ranker.name)
    if lacking := [name for name in ranker.features if name not in FEATURES]:
        raise ValueError(f"There is no feature {lacking[0]}. {PLUGINS.left_out.get(lacking[0], '')}".strip())
    if isinstance(ranker, LearnedRanker):
        distinct = 0 < len(set(ranker.features)) == len(ranker.features)
        if not distinct or not all(0 < abs(weight) < _LARGEST for weight in ranker.starter_weights):
            raise ValueError("A learned ranker names each feature once, with a starter weight other than 0.")
    RANKERS[ranker.name] = ranker


def _guarded(
    formula: Callable[[Evidence, Priors], Any], feature: str, least: float
) -> Callable[[Evidence, Priors], Any]:
    """Wrap a formula so that it gives a number for each candidate, or raises FormulaError."""

    def checked(evidence: Evidence, priors: Priors) -> Any:
        if not len(evidence.noise):
            return np.empty(0)
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(formula(_read_only(evidence), priors), dtype=np.float64)
        except Exception as error:
            raise FormulaError(feature, f"raised {_described(error)}") from error
        if values.shape != evidence.noise.shape:
            raise FormulaError(feature, f"gave the shape {values.shape} for {len(evidence.noise)} tags")
        for row in np.flatnonzero(~((values >= least) & (values <= _LARGEST)))[:1]:
            raise FormulaError(feature, f"gave {values[row]} for the tag {evidence.tag_text[row]!r}")
        return values

    return checked


def _read_only(evidence: Evidence) -> Evidence:
    """Other rankers score the same arrays, so a formula must not change them."""
    views = [getattr(evidence, column.name).view() for column in fields(evidence)]
    for view in views:
        view.flags.writeable = False
    return Evidence(*views)


def _check_formula(feature: Feature) -> None:
    """Run the feature on a tiny site, and check what pages, shortlists and training assume of it."""
    tags = ["noir", "based on a book", "1980s", "été", "時間", "?"]
    applications = [(user, user % 2 + 1, tag) for user in range(6) for tag in tags[: user + 1]]
    thumbs = [(user, 1, tag, user > 0) for user in range(3) for tag in tags[user : user + 3]]
    candidates = [1] * len(tags), tags, [1] * len(tags)
    evidence = Community(applications, thumbs, [(1, "noir")]).evidence(*candidates)
    values = feature.formula(evidence, PAPER)
    no_data([feature.name], PAPER)
    for reason in (*feature.high, *feature.low):
        if reason.when:
            reason.when(evidence, PAPER)
    alone = [feature.formula(evidence.only(np.array([row])), PAPER)[0] for row in range(len(tags))]
    if not np.allclose(values, alone):
        raise ValueError("A tag's value must be the same each time, whichever tags are scored with it.")
    unthumbed = Community(applications, (), [(1, "noir")]).evidence(*candidates)
    if feature.source != "thumbs" and not np.allclose(values, feature.formula(unthumbed, PAPER)):
        raise ValueError('Its formula reads thumbs, so it needs source="thumbs".')


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
