"""Scores candidates with the rankers as the site has them now."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from tagging.models import TrainedModel
from tagging.ranking import explain
from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.features import FormulaError
from tagging.ranking.model import LinearModel
from tagging.ranking.priors import Priors
from tagging.ranking.rankers import DEFAULT_RANKER, BayesianRanker, Ranker, shipped_model
from tagging.serving.rankers import (
    MissingRankerError,
    is_version_of,
    model_of,
    note_failure,
    site_rankers,
    why_absent,
)
from tagging.site.selectors import current_site, live_models, site_priors

T = TypeVar("T")


@dataclass(frozen=True)
class LiveRankers:
    """The rankers as the site runs them now: with its priors, and each one's live version.

    Asking anything of a ranker that is missing raises MissingRankerError.
    """

    rankers: dict[str, Ranker]
    default: str  # the ranker that staff chose, which may be missing
    priors: Priors
    versions: dict[str, TrainedModel]
    about_films: bool

    def version(self, name: str) -> int:
        return self.versions[name].version if name in self.versions else 0

    def score(self, name: str, evidence: Evidence) -> Floats:
        return self._ask(name, lambda ranker, model: ranker.score(evidence, self.priors, model))

    def value(self, name: str, evidence: Evidence) -> Floats:
        return self._ask(name, lambda ranker, model: ranker.value(evidence, self.priors, model))

    def terms(self, name: str, evidence: Evidence) -> dict[str, Floats]:
        return self._ask(name, lambda ranker, model: ranker.terms(evidence, self.priors, model))

    def reasons(self, name: str, evidence: Evidence, index: int) -> list[str]:
        return self._ask(
            name, lambda ranker, model: explain.reasons(ranker, evidence, self.priors, model, index)
        )

    def scores(self, evidence: Evidence) -> dict[str, Floats]:
        """The scores by every ranker that is not missing."""
        scores = {}
        for name in self.rankers:
            with suppress(MissingRankerError):
                scores[name] = self.score(name, evidence)
        return scores

    def with_fallback(self, work: Callable[[Callable[[str], str]], T]) -> T:
        """Call `work`, passing it a function that turns a wanted ranker's name into an available one's.

        If a ranker turns out to be missing, the work starts again with the site's default in its place. If
        that is missing too, it uses the built-in default.
        """
        missing: set[str] = set()

        def available(wanted: str) -> str:
            return next((name for name in (wanted, self.default) if name not in missing), DEFAULT_RANKER)

        while True:
            try:
                return work(available)
            except MissingRankerError as error:
                if error.ranker in missing:
                    raise
                missing.add(error.ranker)

    def _ask(self, name: str, question: Callable[[Ranker, LinearModel | None], T]) -> T:
        if name not in self.rankers:
            raise MissingRankerError(name, why_absent(name))
        try:
            model = model_of(self.versions[name]) if name in self.versions else None
        except ValueError as error:
            raise MissingRankerError(name, str(error)) from error
        ranker = self.rankers[name]
        # A site counts as one about films until it has a catalogue, so its starter may know film words.
        if isinstance(ranker, BayesianRanker) and not self.about_films and not (model and model.trained):
            model = shipped_model(ranker, self.priors, about_films=False)
        try:
            return question(ranker, model)
        except FormulaError as error:
            note_failure(error)
            raise MissingRankerError(name, str(error)) from error


def live_rankers() -> LiveRankers:
    site, live = current_site(), live_models()
    rankers = site_rankers(live)
    versions = {
        name: version
        for name, version in live.items()
        if name in rankers and is_version_of(version, rankers[name])
    }
    return LiveRankers(rankers, site.default_ranker, site_priors(site), versions, site.about_films)
