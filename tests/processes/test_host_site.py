"""A study through the example site, with simulated readers, while TagLens stalls and is killed."""

import csv
import json
import os
import random
import re
import signal
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from functools import partial
from html import unescape

import requests

from experiments.stats.assignment import assign
from tagging.text.ids import movie_id_of
from tests.live import LiveSite, free_port, kill
from tests.needs import ROOT

EXAMPLE = ROOT / "examples" / "host-site"
ARMS = ["num-item-apps", "concise"]
READERS = ["ann", "bo", "new reader", "zoë"]  # the first two are in the imported history
CHIP = re.compile(r'name="item" value="(.*?)".*?name="tag" value="(.*?)".*?name="unlogged" value="(.)"')


def counted_by_the_rules(ledger):
    """The thumbs that the manual says count: each last state, if on a logged list and not on an own tag."""
    with (EXAMPLE / "data" / "tags.csv").open() as file:
        own = {(row["userId"], row["itemId"], row["tag"]) for row in csv.DictReader(file)}
    state, counted = {}, {}
    for event in ledger:
        key, value = (event["user"], event["item"], event["tag"]), event["value"]
        if not event["unlogged"] or value != state.get(key):
            counted[key] = None if event["unlogged"] or value == "none" or key in own else value
        state[key] = value
    return {key: value for key, value in counted.items() if value}


def test_the_frozen_result_matches_the_hosts_own_ledger(tmp_path):
    rng, port, ledger = random.Random(0), free_port(), tmp_path / "shelf.sqlite3"
    shelf = f"http://127.0.0.1:{port}"

    def in_ledger(statement):
        with closing(sqlite3.connect(ledger, timeout=20)) as database, database:
            return database.execute(statement).fetchall()

    def open_page(browser, unlogged):
        chips = CHIP.findall(page := browser.get(shelf).text)
        assert len(chips) >= 16 and not any(arm in page for arm in ARMS)
        return chips if chips[0][2] == unlogged else None

    def browse(thumbs, *, is_away=False):
        """On a busy machine TagLens may be slow by itself, so a reader reloads until its tags come."""
        for reader in READERS:
            browser = requests.Session()
            browser.post(f"{shelf}/sign-in", {"user": reader}, allow_redirects=False)
            chips = open_page(browser, "1") if is_away else site.wait_until(partial(open_page, browser, "0"))
            for item, tag, unlogged in rng.sample(chips, thumbs):
                value = rng.choice(["up", "up", "down", "none"])
                form = {"item": item, "tag": unescape(tag), "unlogged": unlogged, "value": value}
                browser.post(f"{shelf}/thumb", form, allow_redirects=False).raise_for_status()

    def shelf_is_up():
        with suppress(requests.ConnectionError):
            return requests.get(shelf).ok

    with LiveSite(tmp_path / "home", TAGLENS_PUBLIC_PAGES="0", PYTHONPATH=str(EXAMPLE)) as site:
        site.run("import_data", EXAMPLE / "data")
        site.environment["TAGLENS_KEY"] = site.json("host_key", "create", "shelf")["key"]
        site.run("experiment", "create", "spring", "--rankers", ",".join(ARMS))
        site.run("experiment", "launch", "spring")
        web = site.web()
        site.start("shelf", "--port", port, "--taglens", site.url, "--ledger", ledger)
        site.wait_until(shelf_is_up)

        browse(12)
        os.killpg(web.pid, signal.SIGSTOP)
        browse(4, is_away=True)
        os.killpg(web.pid, signal.SIGCONT)
        browse(12)
        kill(web)
        browse(4, is_away=True)
        # As if every answer so far had been lost.
        in_ledger("UPDATE events SET sent = 0")
        site.web()
        browse(8)
        site.wait_until(lambda: not in_ledger("SELECT 1 FROM events WHERE NOT sent"))

        site.run("experiment", "stop", "spring", "--reason", "The test is over")
        site.run("experiment", "export", "spring", tmp_path / "out")
        report = json.loads(site.sql("SELECT text FROM experiments_storedreport")[0][0])
        [(salt,)] = site.sql("SELECT salt FROM experiments_experiment")
        members = dict(site.sql("SELECT external_id, id FROM tagging_member"))
        assert "refused" not in site.log.read_text().replace("Connection refused", "")

    expected = counted_by_the_rules(json.loads(row[0]) for row in in_ledger("SELECT event FROM events"))
    rows = Counter(
        (
            ARMS[assign(salt=salt, member_id=members[user], movie_id=movie_id_of(item), weights=[1, 1])],
            tag,
            value,
        )
        for (user, item, tag), value in expected.items()
    )
    assert report["frozen"] and len(expected) > 20 and len(members) == 12
    for arm in ARMS:
        values = [value for name, _, value in rows.elements() if name == arm]
        assert (report["arms"][arm]["ups"], report["arms"][arm]["thumbs"]) == (
            values.count("up"),
            len(values),
        )
    with (tmp_path / "out" / "thumbs.csv").open(encoding="utf-8-sig") as file:
        exported = [(row["arm"], row["tag"], ["down", "up"][int(row["up"])]) for row in csv.DictReader(file)]
    assert Counter(exported) == rows
