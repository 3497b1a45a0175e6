"""What each arm of a browsing study has shown, and the checks of whether its result can be trusted."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from django.db.models import TextField
from django.db.models.functions import Cast

from experiments import stats
from experiments.models import Arm, Experiment
from experiments.results import daily
from experiments.results.thumb_log import ThumbLog, is_excluded
from experiments.studies.checks import Check, Status
from experiments.studies.selectors import pseudonym
from tagging import clock
from tagging.common.jobs import night_of
from tagging.models import JobRun
from tagging.tags.selectors import merged_tags
from tagging.training import services as training

NIGHTLY_JOBS = {training.JOB: "training", daily.JOB: "the precision log"}
JOB_GRACE = timedelta(hours=1)
SPLITS = "Split raters"
BUSIEST = 5
DOMINANT_SHARE = 0.5
# An arm that expects this many assignments is empty by chance less than once in a thousand.
ASSIGNMENTS_DUE = 7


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


def check_study(
    experiment: Experiment, arms: Sequence[Arm], counts: Sequence[ExposureCount], thumbs: stats.Thumbs
) -> list[Check]:
    return [
        Check("Sample ratio", *_sample_ratio(arms, counts)),
        Check("Exposures", *_exposures(experiment, arms, counts)),
        Check("Busiest raters", *_dominance(thumbs)),
        Check("Nightly jobs", *_nightly_jobs(experiment)),
    ]


def check_splits(
    experiment: Experiment, arms: Sequence[Arm], counted: ThumbLog, analysis: stats.Analysis
) -> tuple[list[dict[str, Any]], Check]:
    """The raters whose thumbs split by arm, and an alarm if a claimed difference goes without them."""
    thumbs, members = counted.thumbs(), np.unique(counted.member).tolist()
    splits = stats.split_raters(thumbs, movie=counted.movie, weights=[arm.weight for arm in arms])
    if not members:
        return [], Check(SPLITS, Status.WAITING, "Not enough data.")
    if not splits:
        return [], Check(SPLITS, Status.OK, "Nobody’s thumbs follow the arm far beyond chance.")
    named = [
        {"member": pseudonym(experiment, members[s.rater]), "arm": arms[s.arm].name, "favours": s.favours}
        for s in splits
    ]
    others = thumbs.take(~np.isin(thumbs.rater, [split.rater for split in splits]))
    rankers = [arm.ranker for arm in arms]
    without = stats.verdict(stats.analyse(others, analysis.design), rankers)
    found = f"The thumbs of {len(splits):,} rater{'s' * (len(splits) > 1)} follow the arm far beyond chance"
    if set(stats.verdict(analysis, rankers).beats) <= set(without.beats):
        status, found = Status.WARNING, f"{found}, but no difference in the verdict rests on them"
    else:
        status, found = Status.ALARM, f"{found}, and the verdict rests on them"
    return named, Check(SPLITS, status, f"{found}; without them it would read: “{without.sentence}”")


def _sample_ratio(arms: Sequence[Arm], counts: Sequence[ExposureCount]) -> tuple[Status, str]:
    ratio = stats.sample_ratio([count.assignments for count in counts], [arm.weight for arm in arms])
    if ratio is None:
        return Status.WAITING, "Not enough data."
    observed = " / ".join(f"{number:,}" for number in ratio.observed)
    found = f"The arms have {observed} assignments"
    if ratio.alarm:
        return (
            Status.ALARM,
            f"{found}, which their weights can't explain (p < 0.001). Don't trust the verdict.",
        )
    return Status.OK, f"{found}, as their weights allow (p = {ratio.p_value:.3f})."


def _exposures(
    experiment: Experiment, arms: Sequence[Arm], counts: Sequence[ExposureCount]
) -> tuple[Status, str]:
    empty = [arm for arm, count in zip(arms, counts, strict=True) if not count.exposures]
    if not empty:
        return Status.OK, "Every arm has been shown."
    message = f"No exposures in {', '.join(arm.name for arm in empty)}."
    per_weight = sum(count.assignments for count in counts) / sum(arm.weight for arm in arms)
    if any(arm.weight * per_weight >= ASSIGNMENTS_DUE for arm in empty):
        return Status.ALARM, message
    overdue = experiment.is_over or clock.now() > experiment.starts_at + timedelta(days=1)
    status = Status.WARNING if overdue else Status.WAITING
    return status, f"{message} Only signed-in members who are not staff take part."


def _dominance(thumbs: stats.Thumbs) -> tuple[Status, str]:
    share = stats.busiest_share(thumbs, BUSIEST)
    if share is None or thumbs.raters <= 2 * BUSIEST:
        return Status.WAITING, f"Not enough data: it takes more than {2 * BUSIEST} raters."
    found = f"The {BUSIEST} busiest of {thumbs.raters:,} raters gave {share:.0%} of the thumbs."
    if share > DOMINANT_SHARE:
        return Status.WARNING, f"{found} Check on the Manage page that none is a bot."
    return Status.OK, found


def _nightly_jobs(experiment: Experiment) -> tuple[Status, str]:
    last = night_of(min(experiment.closes_at, clock.now()) - JOB_GRACE)
    if last <= night_of(experiment.starts_at):
        return Status.WAITING, "The study has not had a night yet."
    done = JobRun.objects.filter(state=JobRun.State.DONE, night__gte=last)
    if late := [label for job, label in NIGHTLY_JOBS.items() if not done.filter(job=job).exists()]:
        missed = f"{' and '.join(late).capitalize()} did not run on the night of {last}."
        return Status.WARNING, missed + " Check that the worker is running." * (not experiment.is_over)
    return Status.OK, "Training and the precision log are up to date."
