"""TAGLENS_HOME: the folder that holds a site's database, secret key and queue."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

SITE_HOME = Path(".taglens/site")
DEMO_HOME = Path(".taglens/demo")
RESTORED = "restored"  # a file that `restore` leaves in the home


def default_home(arguments: list[str]) -> Path:
    """`up` without data opens the demo, unless a site was restored: that one has no data to name."""
    is_bare_up = arguments[:1] == ["up"] and not any(word.startswith("--d") for word in arguments)
    return DEMO_HOME if is_bare_up and not (SITE_HOME / RESTORED).exists() else SITE_HOME


def open_home() -> Path:
    home = Path(os.environ.get("TAGLENS_HOME") or SITE_HOME).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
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
