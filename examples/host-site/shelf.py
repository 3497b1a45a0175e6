"""Shelf: a tiny site of its own, which asks TagLens which tags to show. It needs only Python.

    TAGLENS_KEY=... python shelf.py [--port 8001] [--taglens http://127.0.0.1:8000] [--ledger shelf.sqlite3]

docs/add-tags-to-your-site.md says how to run it. Anyone can sign in under any name, so keep it to yourself.
The tags in data/ are model-written.
"""

import argparse
import csv
import json
import logging
import os
import sqlite3
import threading
import time
from collections import Counter, defaultdict
from contextlib import closing
from html import escape
from http.client import HTTPException
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote
from urllib.request import Request, urlopen

PAGE_WAITS_SECONDS = 0.5
TAGLENS_IS_AWAY = (OSError, HTTPException)  # down, slow, cut off, or answering with an error


def read(name):
    with (Path(__file__).parent / "data" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


TITLES = {row["itemId"]: row["title"] for row in read("items.csv")}
COUNTS = defaultdict(Counter)
for row in read("tags.csv"):
    COUNTS[row["itemId"]][row["tag"]] += 1


def sql(statement, *values):
    with closing(sqlite3.connect(options.ledger, timeout=20)) as ledger, ledger:
        return ledger.execute(statement, values).fetchall()


def ask_taglens(route, body, timeout):
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
    request = Request(f"{options.taglens}/api/v1/host/{route}/", json.dumps(body).encode(), headers)
    with urlopen(request, timeout=timeout) as answer:
        return json.load(answer)


def tags_for(user):
    """Each item's tags, and whether TagLens has no record of showing them."""
    try:
        answer = ask_taglens("rank", {"user": user, "items": list(TITLES)}, PAGE_WAITS_SECONDS)
    except TAGLENS_IS_AWAY as error:
        logging.warning("Showing our own counts: %s", error)
        return {item: [tag for tag, _ in COUNTS[item].most_common(3)] for item in TITLES}, True
    return {each["item"]: each["tags"] for each in answer["results"]}, answer.get("unlogged", False)


def send_events():
    """An event stays in the queue until TagLens has answered. Sending it twice is harmless."""
    while True:
        if rows := sql("SELECT rowid, event FROM events WHERE NOT sent ORDER BY rowid LIMIT 1000"):
            try:
                answer = ask_taglens("events", {"events": [json.loads(event) for _, event in rows]}, 30)
                for refusal in answer["refused"]:
                    logging.error("TagLens refused %s: %s", rows[refusal["index"]][1], refusal["cause"])
                sql("UPDATE events SET sent = 1 WHERE rowid <= ?", rows[-1][0])
            except TAGLENS_IS_AWAY as error:
                logging.warning("Keeping %s events for later: %s", len(rows), error)
        time.sleep(1)


def page(user):
    lists, unlogged = tags_for(user)
    events = (
        json.loads(row[0]) for row in sql("SELECT event FROM events WHERE user = ? ORDER BY rowid", user)
    )
    thumbs = {(event["item"], event["tag"]): event["value"] for event in events}

    def chip(item, tag):
        fields = {"item": item, "tag": tag, "unlogged": int(unlogged)}
        parts = [
            f'<input type="hidden" name="{name}" value="{escape(str(fields[name]))}">' for name in fields
        ]
        for value, sign in (("up", "▲"), ("down", "▼")) if user else ():
            is_set = thumbs.get((item, tag)) == value
            parts.append(
                f'<button name="value" value="{"none" if is_set else value}" '
                f'aria-label="Thumb {value}" aria-pressed="{str(is_set).lower()}">{sign}</button>'
            )
        return f'<form method="post" action="/thumb">{escape(tag)} {" ".join(parts)}</form>'

    books = (
        f"<h2>{escape(TITLES[item])}</h2>{''.join(chip(item, tag) for tag in tags)}"
        for item, tags in lists.items()
    )
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>Shelf</title>
        <style>body {{ font: 1rem system-ui; max-width: 44rem; margin: 2rem auto }}
        h2 {{ font-size: 1.1rem }} form {{ display: inline-block; margin-right: 1.5rem }}
        [aria-pressed=true] {{ background: gold }}</style>
        <h1>Shelf</h1><form method="post" action="/sign-in"><label>Your name
        <input name="user" maxlength="100" value="{escape(user or "")}"></label>
        <button>Sign in</button></form>{"".join(books)}"""


class Shelf(BaseHTTPRequestHandler):
    @property
    def user(self):
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("shelf_user")
        return (cookie and unquote(cookie.value)) or None

    def do_GET(self):
        if self.path != "/":
            return self.send_error(404)
        return self.answer(200, {"Content-Type": "text/html; charset=utf-8"}, page(self.user))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        if self.path == "/sign-in":
            cookie = f"shelf_user={quote(form.get('user', '').strip())}; SameSite=Lax"
            return self.answer(303, {"Location": "/", "Set-Cookie": cookie})
        if not self.user or form.keys() != {"item", "tag", "value", "unlogged"}:
            return self.send_error(400)
        event = form | {"type": "thumb", "user": self.user, "time": time.time()}
        event["unlogged"] = form["unlogged"] == "1"
        sql("INSERT INTO events VALUES (?, ?, 0)", self.user, json.dumps(event))
        return self.answer(303, {"Location": "/"})

    def answer(self, status, headers, body=""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--port", type=int, default=8001)
parser.add_argument("--taglens", default="http://127.0.0.1:8000")
parser.add_argument("--ledger", default="shelf.sqlite3")
options = parser.parse_args()
KEY = os.environ.get("TAGLENS_KEY") or parser.error("set TAGLENS_KEY, from `taglens host_key create NAME`")
sql("CREATE TABLE IF NOT EXISTS events (user, event, sent)")
threading.Thread(target=send_events, daemon=True).start()
server = ThreadingHTTPServer(("127.0.0.1", options.port), Shelf)
print(f"Shelf is at http://127.0.0.1:{options.port}/", flush=True)
server.serve_forever()
