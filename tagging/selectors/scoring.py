from dataclasses import dataclass

from tagging.models import Site, TrainedModel
from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.model import LinearModel
from tagging.ranking.priors import Priors
from tagging.ranking.rankers import RANKERS
from tagging.selectors.site import current_site, live_models, site_priors


@dataclass(frozen=True)
class LiveRankers:
    """The rankers as the site runs them now: its priors, and each learned ranker's live model."""

    default: str
    priors: Priors
    versions: dict[str, TrainedModel]

    def model(self, ranker: str) -> LinearModel | None:
        return LinearModel.from_json(self.versions[ranker].payload) if ranker in self.versions else None

    def version(self, ranker: str) -> int:
        return self.versions[ranker].version if ranker in self.versions else 0

    def score(self, ranker: str, evidence: Evidence) -> Floats:
        return RANKERS[ranker].score(evidence, self.priors, self.model(ranker))

    def value(self, ranker: str, evidence: Evidence) -> Floats:
        return RANKERS[ranker].value(evidence, self.priors, self.model(ranker))


def live_rankers(site: Site | None = None) -> LiveRankers:
    site = site or current_site()
    return LiveRankers(site.default_ranker, site_priors(site), live_models())
