from tagging.common.reading_once import read_once
from tagging.models import Site, TrainedModel
from tagging.ranking.priors import PAPER, Priors


@read_once
def current_site() -> Site:
    return next(iter(Site.objects.raw("SELECT * FROM tagging_site WHERE id = 1")), None) or Site(pk=1)


def site_priors(site: Site | None = None) -> Priors:
    stored = (site or current_site()).priors
    return Priors.from_json(stored) if stored else PAPER


@read_once
def live_models() -> dict[str, TrainedModel]:
    live = TrainedModel.objects.raw("SELECT * FROM tagging_trainedmodel WHERE live")
    return {model.ranker: model for model in live}
