"""How each background job is doing."""

from dataclasses import dataclass
from datetime import datetime

from experiments import results
from movielens.accounts import sweeps
from movielens.ops import purging
from movielens.ops.backup import nightly as backup
from movielens.ops.nightly import last_nightly_success, punctuality
from movielens.tasks import NIGHTLY
from tagging.catalogue import fetching
from tagging.common.runs import lack_today, runs_of
from tagging.models import JobRun, TrainedModel
from tagging.serving import refresh
from tagging.suggestions import suggesting
from tagging.training import evaluation
from tagging.training import services as training

State = JobRun.State
UNDER_WAY = (State.QUEUED, State.RUNNING)
ENDED = (State.DONE, State.FAILED, State.KILLED)

TITLES = {
    training.JOB: "Training",
    results.DAILY_JOB: "Precision log",
    suggesting.JOB: "Tag suggestions",
    refresh.JOB: "Site-wide features",
    refresh.NIGHTLY_JOB: "Full refresh",
    backup.JOB: "Backup",
    purging.JOB: "Purge",
    evaluation.JOB: "Evaluation",
    fetching.JOB: "Fetching synopses",
    sweeps.JOB: "Removals and suspensions",
}
# Where staff start each.
PAGES = {
    training.JOB: "dashboard:rankers",
    suggesting.JOB: "dashboard:suggestions",
    evaluation.JOB: "dashboard:evaluation",
    fetching.JOB: "dashboard:suggestions",
}


@dataclass(frozen=True)
class JobStatus:
    job: str
    active: JobRun | None  # queued or running
    ended: JobRun | None  # the latest that ran to any end
    succeeded_at: datetime | None  # for a nightly job, on its schedule
    learned_nothing: str  # why, if its latest training did

    @property
    def title(self) -> str:
        return TITLES.get(self.job, self.job.capitalize())

    @property
    def is_nightly(self) -> bool:
        return self.job in NIGHTLY

    @property
    def is_late(self) -> bool:
        return self.is_nightly and punctuality(self.succeeded_at) != "ok"

    @property
    def failed(self) -> JobRun | None:
        return self.ended if self.ended and self.ended.state != State.DONE else None


def job_statuses() -> list[JobStatus]:
    recorded = JobRun.objects.order_by("job").values_list("job", flat=True).distinct()
    return [job_status(job) for job in dict.fromkeys([*TITLES, *recorded])]


def job_status(job: str) -> JobStatus:
    runs = runs_of(job)
    successes = runs.filter(state=State.DONE).values_list("finished_at", flat=True)
    ended = runs.filter(state__in=ENDED).first()
    if (
        job == evaluation.JOB
        and ended
        and ended.state == State.FAILED
        and evaluation.had_too_few_ratings(ended)
    ):
        ended.message = lack_today(ended, ended.message)
    return JobStatus(
        job=job,
        active=runs.filter(state__in=UNDER_WAY).first(),
        ended=ended,
        succeeded_at=last_nightly_success(job) if job in NIGHTLY else successes.first(),
        learned_nothing=_why_nothing_was_learned(job),
    )


def _why_nothing_was_learned(job: str) -> str:
    if job == suggesting.JOB:
        return suggesting.training_refusal()
    if job != training.JOB:
        return ""
    if not (run := runs_of(job).defer(None).filter(state=State.DONE, result__0__isnull=False).first()):
        return ""
    versions = TrainedModel.objects.filter(pk__in=run.result or []).defer("payload").order_by("pk")
    if not versions or any(version.trained for version in versions):
        return ""
    return lack_today(run, versions[0].verdict)
