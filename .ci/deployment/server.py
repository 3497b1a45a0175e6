"""The new server, as its admin and its visitors reach it."""

import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter

SITE = "tags.example.org"
URL = f"https://{SITE}"
HOME = Path("/var/lib/taglens")
SETTINGS = Path("/etc/taglens/environment")
VISITOR = "127.0.0.7"

_PAGE = Path("docs/deploy.md").read_text()
unfollowed = re.findall(r"```sh\n(.*?)```", _PAGE, re.DOTALL)
# What a step takes from the admin's shell: the first step's name, and an answer to each prompt.
_SHELL = f"""site={SITE}
taglens() {{ [ "$1" != createsuperuser ] || set -- "$@" --noinput; command taglens "$@"; }}
"""


def follow(heading):
    """Run the commands that stand under one of the page's headings."""
    commands = re.search(rf"^#+ {re.escape(heading)}\n.*?```sh\n(.*?)```", _PAGE, re.DOTALL | re.MULTILINE)[1]
    unfollowed.remove(commands)
    started = time.monotonic()
    printed = run(_SHELL + commands)
    print(f"Followed “{heading}” in {time.monotonic() - started:.0f} s.")
    return printed


def run(commands, status=0):
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", commands],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert done.returncode == status, f"{commands}\nended with {done.returncode}:\n{done.stdout}"
    return done.stdout.strip()


def sql(query):
    return run(f'runuser --login postgres -c "psql -At taglens" <<"END"\n{query}\nEND')


def wait_until(condition, explain):
    deadline = time.monotonic() + 240
    while time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if condition():
                return
        time.sleep(0.5)
    raise AssertionError(f"Waited in vain: {explain()}")


class Browser(requests.Session):
    """It trusts the site's certificate alone, and comes from an address that is not nginx's."""

    def __init__(self):
        super().__init__()
        self.verify = f"/etc/letsencrypt/live/{SITE}/fullchain.pem"
        adapter = HTTPAdapter()
        adapter.init_poolmanager(1, 1, source_address=(VISITOR, 0))
        self.mount("https://", adapter)

    def submit(self, route, **fields):
        form = {"csrfmiddlewaretoken": self.cookies["csrftoken"], **fields}
        return self.post(URL + route, form, headers={"Origin": URL})
