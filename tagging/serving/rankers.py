"""Which rankers the site has: built in, installed with a package, or made from a file of scores."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import sha256
from typing import Any

from django.core.cache import cache

from tagging.errors import RefusedError
from tagging.models import StoredTextPrior, TrainedModel
from tagging.ranking.features import FEATURES, FormulaError
from tagging.ranking.model import LinearModel
from tagging.ranking.plugins import PLUGINS
from tagging.ranking.priors import check_format
from tagging.ranking.rankers import DEFAULT_RANKER, RANKERS, BayesianRanker, LearnedRanker, Ranker
from tagging.ranking.text_prior import TextPrior
from tagging.serving import score_files
from tagging.site.selectors import current_site, live_models

FAILURE_TIMEOUT = 24 * 60 * 60

logger = logging.getLogger(__name__)


class MissingRankerError(RefusedError):
    """The ranker is not there, its live version can't be read, or its formula failed on these tags."""

    def __init__(self, ranker: str, cause: str) -> None:
        super().__init__(f"The ranker {ranker} is missing. {cause}")
        self.ranker = ranker


@dataclass(frozen=True)
class Missing:
    name: str  # of a ranker, or of a feature or package that was left out
    cause: str


def site_rankers(live: Mapping[str, TrainedModel] | None = None) -> dict[str, Ranker]:
    """Every ranker by name. `live` saves a query, for a caller who has read `live_models`."""
    rankers = dict(RANKERS)
    for name, version in sorted((live_models() if live is None else live).items()):
        # If two have one name, a file of scores wins over a package's ranker, and a built-in one over both.
        if version.score_file_id and (name not in RANKERS or name in PLUGINS.packages):
            rankers[name] = score_files.FileRanker(name, score_files.DESCRIPTION, version.score_file_id)
    return rankers


def default_ranker() -> Ranker:
    """The site's default or, while that is not there, the built-in default."""
    return site_rankers().get(current_site().default_ranker, RANKERS[DEFAULT_RANKER])


def learned_rankers() -> dict[str, LearnedRanker]:
    return {name: ranker for name, ranker in site_rankers().items() if isinstance(ranker, LearnedRanker)}


def pinned_models() -> list[TrainedModel]:
    """The pinned versions of learned rankers. Unlike files of scores, they depend on the site's priors."""
    learned = learned_rankers()
    return [version for name, version in sorted(live_models().items()) if version.pinned and name in learned]


def missing_rankers(wanted: Iterable[str] = ()) -> list[Missing]:
    """The broken rankers, features and packages, and the default and `wanted` rankers if they are absent."""
    live = live_models()
    rankers, failures = site_rankers(live), recent_failures()
    causes = {
        name: why_absent(name) for name in (current_site().default_ranker, *wanted) if name not in rankers
    }
    for name, ranker in rankers.items():
        if failed := [failures[feature] for feature in ranker.features if feature in failures]:
            causes[name] = failed[0]
        elif name in live and is_version_of(live[name], ranker) and (cause := why_unusable(live[name])):
            causes[name] = f"Its live version, {live[name].version}, can't be used. {cause}"
    causes |= {feature: cause for feature, cause in failures.items() if feature not in rankers}
    causes |= _left_out(rankers, live)
    return [Missing(name, cause) for name, cause in sorted(causes.items())]


def _left_out(rankers: Mapping[str, Ranker], live: Mapping[str, TrainedModel]) -> dict[str, str]:
    """A ranker whose name was taken is listed as "another NAME", so the one with the name looks fine."""
    causes = {
        f"another {name}" if name in rankers or name in FEATURES else name: cause
        for name, cause in PLUGINS.left_out.items()
    }
    for name in RANKERS.keys() & {name for name, version in live.items() if version.score_file_id}:
        causes[f"another {name}"] = (
            f"It is left out of {PLUGINS.packages[name]}, as a file of scores has that name."
            if name in PLUGINS.packages
            else "TagLens now has a ranker of that name. Add the file of scores under another."
        )
    return causes


def why_absent(name: str) -> str:
    return PLUGINS.left_out.get(name, "No working package adds it, and no file of scores has its name.")


def is_version_of(version: TrainedModel, ranker: Ranker) -> bool:
    """False if the version belongs to an earlier ranker that had the same name but was of another kind."""
    return isinstance(ranker, score_files.FileRanker) if version.score_file_id else ranker.learned


def check_ranker(name: str) -> None:
    if name not in (rankers := site_rankers()):
        advice = PLUGINS.left_out.get(name, f"Choose from: {', '.join(rankers)}.")
        raise RefusedError(f"There is no ranker “{name}”. {advice}")


def model_of(version: TrainedModel) -> LinearModel | None:
    """None for a file of scores. Raises ValueError if the version can't be served."""
    if version.score_file_id:
        check_format(version.payload, score_files.FORMAT, "files of scores")
        return None
    if version.payload.get("format") == 1 and isinstance(RANKERS.get(version.ranker), BayesianRanker):
        raise ValueError(f"It was made for the formula that {version.ranker} had before release 0.3.0.")
    model = LinearModel.from_json(version.payload)
    digest = version.payload.get("text_prior_digest")
    return replace(model, text_prior=_text_prior(digest)) if digest else model


def store_payload(model: LinearModel) -> dict[str, Any]:
    """Store the model's text prior, and return the rest as a version's payload."""
    payload = model.to_json()
    if weights := payload.pop("text_prior"):
        payload["text_prior_digest"] = digest = sha256(weights.encode()).hexdigest()
        StoredTextPrior.objects.get_or_create(digest=digest, defaults={"weights": weights})
    return payload


@lru_cache(maxsize=4)
def _text_prior(digest: str) -> TextPrior:
    return TextPrior.from_text(StoredTextPrior.objects.get(digest=digest).weights)


def why_unusable(version: TrainedModel) -> str | None:
    try:
        model_of(version)
    except ValueError as error:
        return str(error)
    return None


def usable_model(version: TrainedModel | None) -> LinearModel | None:
    return model_of(version) if version and not why_unusable(version) else None


def note_failure(error: FormulaError) -> None:
    """Record in the cache, where every process sees it, that an installed feature failed."""
    package = PLUGINS.packages[error.feature]
    failure = package, f"It failed in {package}. {error}"
    if cache.get(_failure_key(error.feature)) != failure:
        logger.error("%s", error, exc_info=error)
        cache.set(_failure_key(error.feature), failure, FAILURE_TIMEOUT)


def recent_failures() -> dict[str, str]:
    """The cause, by feature. A failure is forgotten after a day, or once its package has another version."""
    installed = {_failure_key(name): name for name in PLUGINS.packages if name in FEATURES}
    return {
        installed[key]: cause
        for key, (package, cause) in cache.get_many(installed).items()
        if package == PLUGINS.packages[installed[key]]
    }


def _failure_key(feature: str) -> str:
    return f"failed-feature:{feature}"
