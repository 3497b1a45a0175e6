from django.contrib.auth.models import User
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from experiments.models import Experiment, Panel
from experiments.presentation.result_words import not_final
from experiments.results.report import Report


def get_experiment(slug: str) -> Experiment:
    return get_object_or_404(Experiment, slug=slug)


def get_panel(slug: str) -> Panel:
    return get_object_or_404(Panel.objects.select_related("experiment"), experiment__slug=slug)


def frame(experiment: Experiment, tab: str = "") -> dict[str, object]:
    """The context of templates/experiments/base.html."""
    return {
        "section": "experiments",
        "experiment": experiment,
        "tab": tab,
        "not_final": not_final(experiment),
    }


def actor(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def file_prefix(experiment: Experiment, report: Report | None) -> str:
    """The start of a download's name. Until the result is frozen, it includes the time of the count."""
    if not report or report["frozen"]:
        return experiment.slug
    return f"{experiment.slug}-{report['as_of'].replace(':', '')}"
