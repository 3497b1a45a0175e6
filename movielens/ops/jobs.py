"""The site's background jobs, and how each is doing."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from django.utils.formats import date_format

from experiments import results
from experiments.replication import services as replication
from movielens.accounts import sweeps
from movielens.ops import purging
from movielens.ops.backup import nightly as backup
from tagging import clock
from tagging.catalogue import fetching
from tagging.common.jobs import runs_of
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
    results.REPORTS_JOB: "Study reports",
    suggesting.JOB: "Tag suggestions",
    refresh.JOB: "Site-wide features",
    refresh.NIGHTLY_JOB: "Full refresh",
    backup.JOB: "Backup",
    purging.JOB: "Purge",
    evaluation.JOB: "Evaluation",
    replication.JOB: "Replication",
    fetching.JOB: "Fetching synopses or posters",
    sweeps.JOB: "Removals and suspensions",
}
NIGHTLY = (training.JOB, results.DAILY_JOB, suggesting.JOB, refresh.NIGHTLY_JOB, purging.JOB, backup.JOB)
OVERDUE = timedelta(hours=26)
# The page on which staff can start the job.
PAGES = {
    training.JOB: "dashboard:rankers",
    suggesting.JOB: "dashboard:suggestions",
    evaluation.JOB: "dashboard:evaluation",
    replication.JOB: "dashboard:replication",
    fetching.JOB: "dashboard:suggestions",
}


@dataclass
class JobStatus:
    """Each property is read from the database when it is first used."""

    job: str

    @property
    def title(self) -> str:
        return TITLES.get(self.job, self.job.capitalize())

    @property
    def is_nightly(self) -> bool:
        return self.job in NIGHTLY

    @cached_property
    def active(self) -> JobRun | None:
        return runs_of(self.job).filter(state__in=UNDER_WAY).first()

    @cached_property
    def ended(self) -> JobRun | None:
        return runs_of(self.job).filter(state__in=ENDED).first()

    @property
    def failed(self) -> JobRun | None:
        return self.ended if self.ended and self.ended.state != State.DONE else None

    @cached_property
    def succeeded_at(self) -> datetime | None:
        """For a nightly job, a run that staff requested does not count: it would hide a stopped schedule."""
        done = runs_of(self.job).filter(state=State.DONE)
        if self.is_nightly:
            done = done.filter(night__isnull=False)
        return done.values_list("finished_at", flat=True).first()

    @property
    def is_late(self) -> bool:
        return self.is_nightly and (not self.succeeded_at or clock.now() - self.succeeded_at > OVERDUE)

    @cached_property
    def learned_nothing(self) -> str:
        """Why the job's latest training learned nothing, or an empty string."""
        return _why_nothing_was_learned(self.job)


def job_statuses() -> list[JobStatus]:
    recorded = JobRun.objects.order_by("job").values_list("job", flat=True).distinct()
    return [JobStatus(job) for job in dict.fromkeys([*TITLES, *recorded])]


def oldest_nightly_success() -> datetime | None:
    """None until each nightly job has succeeded. The backup is left out, since it can be turned off."""
    successes = [JobStatus(job).succeeded_at for job in NIGHTLY if job != backup.JOB]
    return min(filter(None, successes)) if all(successes) else None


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
    return f"The run of {date_format(run.started_at, 'j F')} gave this verdict. {versions[0].verdict}"
