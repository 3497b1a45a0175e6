from tagging.common.reading_once import read_once
from tagging.models import Site, TrainedModel
from tagging.ranking.priors import PAPER, Priors


@read_once
def current_site() -> Site:
    return Site.objects.filter(pk=1).first() or Site(pk=1)


def site_priors(site: Site | None = None) -> Priors:
    stored = (site or current_site()).priors
    return Priors.from_json(stored) if stored else PAPER


@read_once
def live_models() -> dict[str, TrainedModel]:
    return {model.ranker: model for model in TrainedModel.objects.filter(live=True)}
