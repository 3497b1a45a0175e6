"""The memory of an idle `taglens up`, after it has run its nightly jobs. Needs Linux.

    python -m benchmarks.speed.idle_memory HOME [--taglens OTHER/.venv/bin/taglens]

It serves a copy of HOME, an SQLite site. PSS divides each shared page among the processes that share it,
so its sum is what the site takes from the machine. The sum of RSS counts a shared page many times.
"""

import argparse
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import requests

PAGES = ("/", "/movies/?q=star", "/movies/1/")
TICK_SECONDS = 20


def make_nightly_jobs_due(home):
    with closing(sqlite3.connect(home / "db.sqlite3")) as database, database:
        database.execute("UPDATE tagging_jobrun SET night = NULL")


def is_healthy(url):
    with suppress(requests.ConnectionError):
        return requests.get(f"{url}/healthz?strict").ok
    return False


def process_tree(pid):
    yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from process_tree(child)


def megabytes(pid, measure):
    return int(re.search(rf"{measure}: +(\d+) kB", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) / 1024


def print_memory(root):
    rows = [(pid, megabytes(pid, "Pss"), megabytes(pid, "Rss")) for pid in process_tree(root)]
    print("PSS MB  RSS MB")
    for pid, pss, rss in rows:
        command = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[1:6]
        print(f"{pss:6.0f}  {rss:6.0f}  {' '.join(command)[:80]}")
    print(f"{sum(row[1] for row in rows):6.0f}  {sum(row[2] for row in rows):6.0f}  in all")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home")
    parser.add_argument("--taglens", default=Path(sys.executable).with_name("taglens"))
    parser.add_argument("--port", default="8130")
    options = parser.parse_args()
    url = f"http://127.0.0.1:{options.port}"
    with tempfile.TemporaryDirectory() as folder:
        home = shutil.copytree(options.home, Path(folder, "home"))
        make_nightly_jobs_due(home)
        environment = os.environ | {"TAGLENS_HOME": str(home), "TAGLENS_JOB_SECONDS": str(TICK_SECONDS)}
        with subprocess.Popen([options.taglens, "up", "--port", options.port], env=environment) as up:
            try:
                while not is_healthy(url):
                    assert up.poll() is None, "The site stopped."
                    time.sleep(5)
                for page in PAGES * 10:
                    requests.get(url + page).raise_for_status()
                time.sleep(2.5 * TICK_SECONDS)
                print_memory(up.pid)
            finally:
                up.terminate()


if __name__ == "__main__":
    main()
