"""The outcome of a check on a study, and the checks for missing rankers."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from django.core import checks
from django.db import DatabaseError

from experiments.models import Experiment
from tagging.ranking.plugins import PLUGINS
from tagging.ranking.rankers import RANKERS, BayesianRanker
from tagging.serving.rankers import Missing, missing_rankers


class Status(StrEnum):
    OK = "ok"
    WAITING = "waiting"
    WARNING = "warning"
    ALARM = "alarm"


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    message: str


def ships_trained(ranker: str) -> bool:
    """Whether it starts from the shipped model, and so needs no labels or thumbs from the site."""
    return isinstance(RANKERS.get(ranker), BayesianRanker)


def missing_for_studies() -> list[Missing]:
    """The site's missing rankers, including those that a draft or an unfinished study needs."""
    studies = [each for each in Experiment.objects.prefetch_related("arms") if each.needs_rankers]
    return missing_rankers(arm.ranker for experiment in studies for arm in experiment.arms.all())


def why_missing(rankers: Collection[str]) -> str:
    """A message that says which of these rankers are missing and why, or "" if none is."""
    missing = [each for each in missing_rankers(rankers) if each.name in rankers]
    return " ".join(f"The ranker {each.name} is missing. {each.cause}" for each in missing)


def why_arms_are_missing(experiment: Experiment) -> str:
    return why_missing([arm.ranker for arm in experiment.arms.all()]) if experiment.needs_rankers else ""


def check_rankers(**kwargs: Any) -> list[checks.Warning]:
    try:
        missing = missing_for_studies()
    except DatabaseError:
        # `migrate` runs the checks too, before there are tables.
        missing = [Missing(*entry) for entry in PLUGINS.left_out.items()]
    return [
        checks.Warning(
            f"{each.name} is missing. {each.cause}",
            hint="Install or fix its package and restart the site, or choose another ranker. "
            "Meanwhile members get the default. See docs/choose-a-ranker.md.",
            id="taglens.W001",
        )
        for each in missing
    ]
