"""All the trouble that there is now."""

from collections.abc import Sequence

from experiments.dashboard.listing import Reports
from experiments.studies.checks import Status
from movielens.dashboard.jobs import JobStatus
from movielens.dashboard.trouble.machine import full_disks, mail_trouble, missing_backup, unexpected_errors
from movielens.dashboard.trouble.record import Trouble
from movielens.dashboard.trouble.studies import missing_rankers, paused_studies, study_alarms
from movielens.dashboard.trouble.worker import (
    failed_jobs,
    late_jobs,
    learned_nothing,
    silent_worker,
    waiting_jobs,
)


def find_trouble(statuses: Sequence[JobStatus], reports: Reports) -> list[Trouble]:
    """Alarms first."""
    found = [
        *full_disks(),
        *paused_studies(),
        *study_alarms(reports),
        *missing_rankers(),
        *silent_worker(),
        *late_jobs(statuses),
        *failed_jobs(statuses),
        *missing_backup(),
        *unexpected_errors(),
        *mail_trouble(),
        *waiting_jobs(statuses),
        *learned_nothing(statuses),
    ]
    return sorted(found, key=lambda trouble: trouble.status != Status.ALARM)


def trouble_without_database() -> list[Trouble]:
    down = Trouble(
        Status.ALARM,
        "The database is down",
        "It does not answer, or lacks this release’s tables. No page works.",
        "Check its server, its disk and DATABASE_URL. After an upgrade, run `taglens migrate`.",
        kind="database",
        may_pass=True,
    )
    return [down, *plain_trouble()]


def plain_trouble() -> list[Trouble]:
    """What can be told when `find_trouble` fails."""
    return [*full_disks(), *unexpected_errors()]
