"""Counts what each arm of a browsing study has shown."""

import json
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from django.db.models import TextField
from django.db.models.functions import Cast

from experiments.models import Experiment
from experiments.results.thumb_log import is_excluded
from tagging.tags.selectors import merged_tags


@dataclass
class ExposureCount:
    exposures: int = 0
    assignments: int = 0  # distinct (member, movie)
    tags: int = 0  # distinct (member, movie, tag)


def count_exposures(experiment: Experiment) -> list[ExposureCount]:
    """One count for each arm, in order, after exclusions."""
    counts, merged = {arm.pk: ExposureCount() for arm in experiment.arms.all()}, merged_tags()
    rows = (
        experiment.exposures.alias(excluded=is_excluded(experiment, "shown_at"))
        .filter(excluded=False)
        .order_by("member", "movie")
        # The lists are read as text, so that one that was shown many times is parsed once.
        .values_list("member", "movie", "arm", Cast("tag_ids", TextField()))
    )
    for (_, _, arm), exposures in groupby(rows.iterator(), key=itemgetter(0, 1, 2)):
        lists = [row[-1] for row in exposures]
        count = counts[arm]
        count.exposures += len(lists)
        count.assignments += 1
        count.tags += len({merged.get(tag, tag) for text in set(lists) for tag in json.loads(text)})
    return list(counts.values())
