import errno
import os
import secrets
import socket
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction

from movielens.demo import load_demo
from movielens.home import ADDRESS_FILE
from movielens.ops.processes import serve
from movielens.tasks import catch_up
from tagging.common.exclusive import site_to_itself
from tagging.common.jobs import wake_worker
from tagging.common.outages import explain_outage
from tagging.common.site import update_site
from tagging.errors import RefusedError
from tagging.management.base import is_migrated
from tagging.models import Movie, Site
from tagging.site.members import member_of
from tagging.site.selectors import current_site


class Command(BaseCommand):
    help = "Migrate, load data on the first start, and run the site, its worker and beat."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--host", default="127.0.0.1", help="this machine's address on a network, to let others in"
        )
        parser.add_argument(
            "--data", help="what import_data should load; without it, an empty home becomes the demo"
        )

    def handle(self, *args: Any, host: str, port: int, data: str | None, **options: Any) -> None:
        url = _public_url(host, port)
        _check_address(host, port)
        try:
            with site_to_itself():
                with suppress(OSError):  # a full disk must not stop the site
                    (settings.TAGLENS_HOME / ADDRESS_FILE).write_text(url)
                self._prepare_unless_read_only(data)
                serve(host=host, port=port, url=url, welcome=_welcome(url))
        except RefusedError as error:
            raise CommandError(str(error)) from error
        except KeyboardInterrupt:
            raise CommandError("Stopped while loading. The next start will finish the job.") from None

    def _prepare_unless_read_only(self, data: str | None) -> None:
        """A site that is already set up can serve pages even if its database refuses writes."""
        try:
            self._prepare(data)
            wake_worker(catch_up)
        except Exception as error:
            outage = explain_outage(error)
            if not (outage and is_migrated() and User.objects.exists()) or (data and _needs_data()):
                raise
            self.stderr.write(f"{outage} Pages can be read, but nothing is saved until that is fixed.")

    def _prepare(self, data: str | None) -> None:
        call_command("migrate", verbosity=0)
        if data and _needs_data():
            call_command("import_data", data)
            update_site(loaded=True)
        elif data:
            self.stdout.write(
                "This site has loaded its data already. To add more, use `taglens import_data`."
            )
        elif not Movie.objects.exists() and not User.objects.exists():
            self.stdout.write("Building the demo. This happens once, and takes under a minute.")
            self.stdout.flush()
            with transaction.atomic():  # an interrupted start leaves the home empty for the next
                update_site(kind=Site.Kind.DEMO, loaded=True)
                load_demo()
        if not User.objects.exists():
            self._create_first_logins()

    def _create_first_logins(self) -> None:
        names = ("admin", "member") if settings.TAGLENS_PUBLIC_PAGES else ("admin",)
        passwords = {name: secrets.token_hex(8) for name in names}
        with transaction.atomic():
            for name, password in passwords.items():
                create = User.objects.create_superuser if name == "admin" else User.objects.create_user
                member_of(create(name, password=password))
        self.stdout.write("\nSign in with these. They are shown only now:")
        for name, password in passwords.items():
            self.stdout.write(f"  username: {name:<7} password: {password}")


def _needs_data() -> bool:
    site = current_site()
    if site.kind == Site.Kind.DEMO:
        raise RefusedError(
            f"{settings.TAGLENS_HOME} holds the demo, and real data never mixes with it. "
            "Unset TAGLENS_HOME, or set it to another folder."
        )
    return not site.loaded


def _public_url(host: str, port: int) -> str:
    if "TAGLENS_URL" in os.environ:
        return str(settings.TAGLENS_URL)
    if host in ("", "0.0.0.0"):
        raise CommandError("Links need one address. Give --host that of this machine, or set TAGLENS_URL.")
    return f"http://{host}:{port}"


def _welcome(url: str) -> str:
    is_demo = current_site().kind == Site.Kind.DEMO
    return (
        f"\n{'The TagLens demo' if is_demo else 'TagLens'} is at {url}/\n"
        f"Its data is in {settings.TAGLENS_HOME}. Ctrl-C stops it."
    )


def _check_address(host: str, port: int) -> None:
    if not 0 < port < 65536:
        raise CommandError(f"A port is between 1 and 65535, not {port}.")
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise CommandError(
                f"“{host}” is not an IPv4 address of this machine. Try `hostname -I`."
            ) from error
        cause = "is already in use" if error.errno == errno.EADDRINUSE else "is not open to this user"
        raise CommandError(
            f"Port {port} {cause}. Choose another, such as `make run PORT=8080` or `taglens up --port 8080`."
        ) from error
