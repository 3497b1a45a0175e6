"""The offline evaluation, on the site's own events and labels."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from tagging.common import jobs
from tagging.errors import RefusedError
from tagging.models import JobRun, Member
from tagging.ranking import FormulaError, NotEnoughLabelsError, Rating, evaluate
from tagging.ranking.evaluation.folds import Grouping
from tagging.ranking.evaluation.results import FORMAT, HeldOutScores
from tagging.ranking.features import FEATURES
from tagging.ranking.learning.labels import KINDS
from tagging.ranking.plugins import without_feature
from tagging.serving.rankers import MissingRankerError, check_ranker, note_failure, site_rankers
from tagging.serving.records import read_community, read_ratings
from tagging.serving.score_files import FileRanker
from tagging.site.selectors import live_models

JOB = "evaluate"
MAX_SHUFFLES = 100


@dataclass(frozen=True)
class Options:
    group: Grouping | Literal["auto"] = "member-movie"
    min_tags: int = 4
    rankers: list[str] | None = None
    shared: bool = False
    seed: int = 0
    shuffles: int | None = None
    kinds: Sequence[str] = KINDS
    select_from: Sequence[str] | None = None

    def __post_init__(self) -> None:
        for name in self.rankers or []:
            check_ranker(name)
        if self.min_tags < 1:
            raise RefusedError("--min-tags is 1 or more.")
        if self.seed < 0:
            raise RefusedError("--seed is 0 or more.")
        if self.shuffles is not None and not 1 <= self.shuffles <= MAX_SHUFFLES:
            raise RefusedError(f"--shuffles is from 1 to {MAX_SHUFFLES}.")


def evaluate_rankers(
    *,
    options: Options,
    progress: Callable[[float, str], None],
    on_scores: Callable[[HeldOutScores], None] | None = None,
    ratings: list[Rating] | None = None,
    details: bool = True,
) -> dict[str, Any]:
    """Return the library's JSON, plus `shared` and the `versions` of the files of scores.

    `ratings` stand in for the stored ones.
    """
    progress(0, "Reading the site's events")
    community = read_community()
    live = live_models()
    known = site_rankers(live)
    working = [name for name, ranker in known.items() if FEATURES.keys() >= set(ranker.features)]
    rankers = [known[name] for name in options.rankers or working]
    try:
        found = evaluate(
            community.shared() if options.shared else community,
            read_ratings() if ratings is None else ratings,
            group=options.group,
            min_tags=options.min_tags,
            rankers=rankers,
            seed=options.seed,
            shuffles=options.shuffles,
            progress=progress,
            details=details,
            on_scores=on_scores,
            kinds=options.kinds,
            panel=list(Member.objects.filter(source=Member.PANEL_SOURCE).values_list("pk", flat=True)),
            select_from=options.select_from,
        )
    except FormulaError as error:
        note_failure(error)
        # Start again without the installed feature that failed, unless its ranker was asked for by name.
        if options.rankers and (failed := [each for each in rankers if error.feature in each.features]):
            raise MissingRankerError(failed[0].name, str(error)) from error
        with without_feature(error.feature):
            return evaluate_rankers(
                options=options, progress=progress, on_scores=on_scores, ratings=ratings, details=details
            )
    if options.shared:
        # The applications are already shared, so the loss is undefined rather than zero.
        found = replace(found, rankers={n: replace(r, shared_loss=None) for n, r in found.rankers.items()})
    versions = {name: live[name].version for name in found.rankers if isinstance(known[name], FileRanker)}
    return {**found.to_json(), "shared": options.shared, "versions": versions}


def latest_evaluation() -> JobRun | None:
    """The latest evaluation that counted all applications, as the site does."""
    done = JobRun.objects.filter(job=JOB, state=JobRun.State.DONE).order_by("pk")
    return done.filter(result__format=FORMAT, result__shared=False).last()


def request_evaluation(*, options: Options) -> JobRun:
    return jobs.queue_job(JOB, asdict(options))


def evaluate_as_job(run: JobRun) -> dict[str, Any]:
    try:
        return evaluate_rankers(
            options=Options(**run.options),
            progress=lambda fraction, message: jobs.report_progress(run, fraction, message),
        )
    except NotEnoughLabelsError as error:
        run.result = {"pooling_helps": error.pooling_helps}  # saved with the failure
        # The advice is left out, since it names flags and may be stale by the time that it is read.
        raise RefusedError(error.problem) from error


def had_too_few_ratings(failed: JobRun) -> bool:
    return "pooling_helps" in (failed.result or {})
