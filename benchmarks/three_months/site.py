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

_MAKE_LOGINS = """
from django.contrib.auth.models import User
from tagging.site.members import member_of
User.objects.create_superuser("admin", "{admin}")
for number in range({members}):
    member_of(User.objects.create_user(f"simulated{{number}}", password=f"simulated{{number}}"))
"""


def has_release() -> bool:
    """A shallow clone has not, nor has a source archive."""
    command = ["git", "cat-file", "-e", RELEASE]
    return bool(shutil.which("git")) and not subprocess.run(command, cwd=ROOT, capture_output=True).returncode


def unpack_release(folder: Path) -> Path:
    """Without its tests, so that it takes the rehearsal's settings from today's."""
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
        self.sound_backups: dict[date, list[str]] = {}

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
        """As a supervisor does, which lets each finish what it has begun."""
        stopping = [self.running.pop(name) for name in PROCESSES]
        for process in stopping:
            process.terminate()
        self.wait_until(lambda: all(process.poll() is not None for process in stopping))
        self.journal.write_off()

    def kill_process(self, name: str) -> None:
        kill(self.running.pop(name))
        if name == "worker":
            self.journal.write_off()

    def wait_until(self, condition: Callable[[], Any]) -> Any:
        """No supervisor stands by: a process must outlive every fault but its own killing."""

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
        """The same, and wait until the worker has done it all."""
        self.move_clock(instant)
        self.wait_until(self.journal.worker_is_idle)

    def tick(self) -> None:
        self.work_at(self.clock.now() + TICK)

    def probe_health(self, while_down: str | None = None) -> None:
        response = requests.get(f"{self.url}/healthz?strict", timeout=PATIENCE)
        self.probes.append(Probe(self.clock.now(), while_down, response.status_code, response.json()))

    def look_at_backups(self) -> None:
        paths = sorted(self.home.glob("backups/*.zip"))
        self.sound_backups[self.clock.now().date()] = [path.name for path in paths if _is_sound(path)]

    def _end_of_log(self) -> str:
        return f"At {self.clock.now():%F %T}, the log ends:\n{self.log.read_text()[-4_000:]}"


def _is_sound(path: Path) -> bool:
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
