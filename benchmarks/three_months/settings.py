"""The settings of the rehearsed site, whichever release it runs: its own, on the shared clock."""

from benchmarks.three_months.clock import SharedClock
from benchmarks.three_months.journal import note_tasks
from movielens.settings import TAGLENS_HOME
from tests.processes.quick_passwords import *  # noqa: F403

SharedClock(TAGLENS_HOME).install()
note_tasks()

CELERY_BEAT_SCHEDULER = "benchmarks.three_months.scheduler:Scheduler"
# Beat would sleep through a jump, until the task that was next before it.
CELERY_BEAT_MAX_LOOP_INTERVAL = 0.1
