"""TAGLENS_HOME: the folder that holds a site's database, secret key and queue."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

SITE_HOME = Path(".taglens/site")
DEMO_HOME = Path(".taglens/demo")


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
