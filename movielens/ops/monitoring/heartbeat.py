"""Whether background jobs still run. Beat sends ticks and a worker records them, so this covers both."""

from datetime import datetime, timedelta

from django.conf import settings

from movielens.models import Note
from tagging.models import JobRun

KEY = "heard:worker"


def timeout() -> timedelta:
    """Two missed ticks, and a minute for the third to arrive."""
    return timedelta(seconds=2 * settings.TAGLENS_JOB_SECONDS + 60)


def record() -> None:
    Note.write(KEY)


def last_heard() -> datetime | None:
    """A running job counts too, because ticks wait in the queue while the workers are busy."""
    ticks = Note.objects.filter(key=KEY).values_list("at", flat=True)
    runs = JobRun.objects.filter(state=JobRun.State.RUNNING).values_list("alive_at", flat=True)
    return max([*ticks, *runs], default=None)
