"""TAGLENS_HOME: the folder that holds a site's database, secret key and queue."""

import os
import pwd
import secrets
import shlex
import sqlite3
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

SITE_HOME = Path(".taglens/site")
DEMO_HOME = Path(".taglens/demo")
ADDRESS_FILE = "address"
_SITE_FILES = ("secret_key", "db.sqlite3*", "queue", "mail", "up.lock", ADDRESS_FILE)


def default_home(arguments: list[str]) -> Path:
    """The real site's home, except that `up` without --data opens the demo while there is no real site."""
    is_bare_up = arguments[:1] == ["up"] and not any(word.startswith("--d") for word in arguments)
    return DEMO_HOME if is_bare_up and not _has_real_site() else SITE_HOME


def open_home() -> Path:
    """Create the home if needed. Refuse one that this user can't use, or that belongs to another user."""
    # Every process starts here, so whatever it writes, in the home or elsewhere, is private to its user.
    os.umask(0o077)
    home = Path(os.environ.get("TAGLENS_HOME") or SITE_HOME).expanduser().resolve()
    try:
        home.mkdir(parents=True, exist_ok=True)
        refusal = _owned_by_another(home) or _missing_access(home)
    except OSError as error:
        refusal = f"The user {_user()} can't make or reach the home {home}: {error.strerror}."
    if refusal:
        sys.tracebacklimit = 0  # otherwise gunicorn and Celery bury the message in a traceback
        raise ImproperlyConfigured(refusal)
    _make_private(home)
    return home


def secret_key(home: Path) -> str:
    path = home / "secret_key"
    if not path.exists():
        # Linking a finished file makes processes that start together agree on one whole key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()


def last_address(home: Path) -> str:
    """Where `up` last served this home, so that commands in another terminal print the same links."""
    path = home / ADDRESS_FILE
    return path.read_text().strip() if path.exists() else ""


def _has_real_site() -> bool:
    """Any command leaves a home and an empty database behind, so only movies or logins count."""
    if os.environ.get("DATABASE_URL"):
        return True
    if not (path := SITE_HOME / "db.sqlite3").exists():
        return False
    try:
        with closing(sqlite3.connect(path)) as database:
            rows = database.execute("SELECT 1 FROM tagging_movie UNION ALL SELECT 1 FROM auth_user LIMIT 1")
            return bool(rows.fetchall())
    except sqlite3.Error as error:
        # A damaged site must show its error, and not hide behind the demo.
        return "no such table" not in str(error)


def _make_private(home: Path) -> None:
    """Changes only the site's own files, because the folder may be shared, as /srv is."""
    for path in _site_files(home):
        # The disk may be read-only, or the file another user's.
        with suppress(OSError):
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)


def _site_files(home: Path) -> list[Path]:
    return [path for name in _SITE_FILES for path in home.glob(name)]


def _owned_by_another(home: Path) -> str:
    if (owner := home.stat().st_uid) in (os.geteuid(), 0) or _is_shared(home, owner):
        return ""
    return (
        f"The home {home} belongs to {_name(owner)}, who could not use files that {_user()} leaves there. "
        f"Run this as {_name(owner)}, or set TAGLENS_HOME to another folder."
    )


def _is_shared(home: Path, owner: int) -> bool:
    """Whether another user's folder is meant for this user too, as a container's volume is."""
    if os.geteuid() != 0:
        return os.access(home, os.W_OK)
    has_no_account = _name(owner) == str(owner)
    return has_no_account or {path.lstat().st_uid for path in _site_files(home)} == {0}


def _missing_access(home: Path) -> str:
    # On a read-only disk, pages can still be served and changing the owner would not help.
    write = 0 if os.statvfs(home).f_flag & os.ST_RDONLY else os.W_OK
    for path in [home, *_site_files(home)]:
        if not os.access(path, os.R_OK | (0 if path.name == "secret_key" else write)) and path.exists():
            quoted = shlex.quote(str(home))
            return (
                f"The user {_user()} can't use {path}. If the site is to run as {_user()}, "
                f"fix that as root: chown -R {_user()} {quoted} && chmod -R u+rwX {quoted}"
            )
    return ""


def _user() -> str:
    return _name(os.geteuid())


def _name(user_id: int) -> str:
    try:
        return pwd.getpwuid(user_id).pw_name
    except KeyError:
        return str(user_id)
