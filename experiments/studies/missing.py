"""Rankers that studies ask for and the site can't supply."""

from collections.abc import Collection

from experiments.models import Experiment
from tagging.serving.rankers import Missing, missing_rankers


def missing_for_studies() -> list[Missing]:
    """`missing_rankers`, with those that a study still has to rank by."""
    studies = [each for each in Experiment.objects.prefetch_related("arms") if each.needs_rankers]
    return missing_rankers(arm.ranker for experiment in studies for arm in experiment.arms.all())


def why_missing(rankers: Collection[str]) -> str:
    """Which of these rankers are missing, and why. Empty if none is."""
    missing = [each for each in missing_rankers(rankers) if each.name in rankers]
    return " ".join(f"The ranker {each.name} is missing. {each.cause}" for each in missing)


def why_arms_are_missing(experiment: Experiment) -> str:
    return why_missing([arm.ranker for arm in experiment.arms.all()]) if experiment.needs_rankers else ""
