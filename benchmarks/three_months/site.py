"""The rehearsed site: its servers, its three processes and its clock."""

import logging
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, timedelta
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple
from zipfile import ZipFile

import requests

from benchmarks.three_months.clock import SharedClock
from benchmarks.three_months.journal import Journal
from tests.live import PATIENCE, LiveSite, kill, wait_until
from tests.mail import MailServer, serving_mail
from tests.needs import ROOT
from tests.processes.servers import Postgres, Redis

RELEASE = "0e742d9"
ADMIN = "admin@example.org"
PROCESSES = ("web", "worker", "beat")
TICK = timedelta(seconds=120)
BACKUPS_KEPT = 3

# This runs on the old release, so it uses only names that both releases have.
_MAKE_LOGINS = """
from django.contrib.auth.models import User
from django.utils import timezone
from tagging.models import Member
User.objects.create_superuser("admin", "{admin}")
for number in range({members}):
    user = User.objects.create_user(f"simulated{{number}}", password=f"simulated{{number}}")
    Member.objects.create(user=user, joined_at=timezone.now())
"""


def has_release() -> bool:
    """False in a shallow clone or a source archive."""
    command = ["git", "cat-file", "-e", RELEASE]
    return bool(shutil.which("git")) and not subprocess.run(command, cwd=ROOT, capture_output=True).returncode


def unpack_release(folder: Path) -> Path:
    """Unpack the old release without its tests, so that it imports those of this tree."""
    folder.mkdir()
    archive = ["git", "archive", RELEASE, "movielens", "experiments", "tagging", "templates"]
    subprocess.run(["tar", "-x"], input=subprocess.check_output(archive, cwd=ROOT), cwd=folder, check=True)
    return folder


class Probe(NamedTuple):
    """What `/healthz?strict` answered."""

    at: datetime
    while_down: str | None
    status: int
    answer: dict[str, Any]


class Site(LiveSite):
    def __init__(self, home: Path, database_server: Postgres, broker: Redis, mail: MailServer):
        super().__init__(
            home,
            postgres=database_server.url,
            CELERY_BROKER_URL=broker.url,
            DJANGO_SETTINGS_MODULE="benchmarks.three_months.settings",
            PYTHONPATH=str(ROOT),
            TAGLENS_BACKUPS_KEPT=str(BACKUPS_KEPT),
            **mail.environment,
        )
        home.mkdir(mode=0o700)
        self.database_server, self.broker, self.mail = database_server, broker, mail
        self.clock, self.journal = SharedClock(home), Journal(home)
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self.closing = Event()
        self.upgraded_at: datetime | None = None
        self.probes: list[Probe] = []
        self.valid_backups: dict[date, list[str]] = {}

    def make_logins(self, members: int) -> None:
        self.run("shell", "--command", _MAKE_LOGINS.format(admin=ADMIN, members=members))

    def logins(self) -> list[tuple[str, int]]:
        return self.sql(
            """SELECT username, tagging_member.id FROM tagging_member JOIN auth_user ON auth_user.id = user_id
               WHERE NOT is_staff ORDER BY 2"""
        )

    def start_processes(self, *names: str) -> None:
        now = self.clock.now()
        starters = {"worker": lambda: self.worker("--concurrency=2"), "beat": self.beat, "web": self.web}
        for name, start in starters.items():
            if name in names:
                self.running[name] = start()
        if "beat" in names:
            self.wait_until(lambda: self.journal.beat_has_reached(now))

    def stop_processes(self) -> None:
        """Stop them with SIGTERM, as systemd does, so that each finishes its work."""
        stopping = [self.running.pop(name) for name in PROCESSES]
        for process in stopping:
            process.terminate()
        self.wait_until(lambda: all(process.poll() is not None for process in stopping))
        self.journal.forget_pending_tasks()

    def kill_process(self, name: str) -> None:
        kill(self.running.pop(name))
        if name == "worker":
            self.journal.forget_pending_tasks()

    def wait_until(self, condition: Callable[[], Any]) -> Any:
        """Fail if a process has died. Nothing restarts them, so each must survive the others' faults."""

        def is_met() -> Any:
            dead = [name for name, process in self.running.items() if process.poll() is not None]
            assert not dead, f"The {dead[0]} process died. {self._end_of_log()}"
            return condition()

        return wait_until(is_met, self._end_of_log)

    def move_clock(self, instant: datetime) -> None:
        """Jump, and wait until beat has sent what is due, or has failed to."""
        self.clock.jump_to(instant)
        self.wait_until(lambda: self.journal.beat_has_reached(instant))

    def work_at(self, instant: datetime) -> None:
        """Jump, and wait until the worker has done everything that was due."""
        self.move_clock(instant)
        self.wait_until(self.journal.worker_is_idle)

    def tick(self) -> None:
        self.work_at(self.clock.now() + TICK)

    def probe_health(self, while_down: str | None = None) -> None:
        response = requests.get(f"{self.url}/healthz?strict", timeout=PATIENCE)
        self.probes.append(Probe(self.clock.now(), while_down, response.status_code, response.json()))

    def look_at_backups(self) -> None:
        paths = sorted(self.home.glob("backups/*.zip"))
        self.valid_backups[self.clock.now().date()] = [path.name for path in paths if _is_valid(path)]

    def _end_of_log(self) -> str:
        return f"At {self.clock.now():%F %T}, the log ends:\n{self.log.read_text()[-4_000:]}"


def _is_valid(path: Path) -> bool:
    with ZipFile(path) as archive:
        return archive.testzip() is None


@contextmanager
def new_site(folder: Path) -> Iterator[Site]:
    # At each login, the mail server warns of a deprecated name that it uses itself.
    logging.getLogger("mail.log").setLevel(logging.ERROR)
    with ExitStack() as stack:
        database_server, broker = Postgres(), Redis()
        database_server.start()
        stack.callback(database_server.remove)
        broker.start()
        stack.callback(broker.stop)
        mail = stack.enter_context(serving_mail(folder))
        yield stack.enter_context(Site(folder / "home", database_server, broker, mail))
