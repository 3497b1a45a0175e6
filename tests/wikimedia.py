"""A fake of Wikidata's query service and Wikipedia's API on loopback, written from their documentation."""

import json
import re
import socket
import threading
from collections import deque
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from django.utils.encoding import force_bytes


class Fault(NamedTuple):
    status: int = 200
    body: str | bytes = ""
    headers: tuple = ()
    hangs: bool = False
    """It sends the body, if there is one, and then nothing."""
    drops: bool = False
    trickles: bool = False


def api_error(code, retry_after=None):
    """The API answers its own errors with HTTP 200."""
    headers = (("Retry-After", retry_after),) if retry_after else ()
    return Fault(200, json.dumps({"error": {"code": code, "info": f"About {code}."}}), headers)


class FakeServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.faults = deque()  # one for each coming request: a Fault, a function to call first, or None
        self.closing = threading.Event()


class FakeWikimedia(FakeServer):
    def __init__(self):
        super().__init__()
        self.sitelinks, self.pages, self.redirects = [], {}, {}
        self.extracts_at_once = 20

    def answer(self, path, parameters, headers):
        if path == "/sparql" and headers["Accept"] != "application/sparql-results+json":
            return Fault(406)
        return Fault(body=json.dumps(self.sparql(parameters) if path == "/sparql" else self.api(parameters)))

    def add(self, imdb_id, title, text=None, item=None, **properties):
        """An item with this IMDb id and sitelink and, if there is a text, the article."""
        item = f"Q{item or imdb_id}"
        self.sitelinks.append((f"tt{imdb_id:07d}", item, title))
        if text is not None:
            self.pages[title] = {"extract": text, "pageprops": {"wikibase_item": item, **properties}}

    def asked(self, path):
        return [parameters for at, parameters, _ in self.requests if at == path]

    def sparql(self, parameters):
        declared = re.findall(r"PREFIX (\w+): <", parameters["query"])
        assert set(re.findall(r" (\w+):\w", parameters["query"])) <= set(declared)
        ids = set(re.findall(r'"(tt\d+)"', parameters["query"]))
        bindings = [
            {
                "imdb": {"type": "literal", "value": imdb},
                "item": {"type": "uri", "value": f"http://www.wikidata.org/entity/{item}"},
                "title": {"xml:lang": "en", "type": "literal", "value": title},
            }
            for imdb, item, title in self.sitelinks
            if imdb in ids
        ]
        return {"head": {"vars": ["imdb", "item", "title"]}, "results": {"bindings": bindings}}

    def api(self, parameters):
        query, titles = {}, {}
        for asked in parameters["titles"].split("|"):
            if (title := asked[0].upper() + asked[1:].replace("_", " ")) != asked:
                query.setdefault("normalized", []).append({"fromencoded": False, "from": asked, "to": title})
            seen = set()
            while "redirects" in parameters and title in self.redirects and title not in seen:
                seen.add(title)
                query.setdefault("redirects", []).append({"from": title, "to": self.redirects[title]})
                title = self.redirects[title]
            if title not in seen:
                titles[title] = {"ns": 0, "title": title} | ({} if title in self.pages else {"missing": True})
        good, start = [title for title in titles if title in self.pages], int(parameters.get("excontinue", 0))
        end = start + min(self.extracts_at_once, int(parameters["exlimit"]))
        for title in good[start:end]:
            titles[title]["extract"] = self.pages[title]["extract"]
        # A module that has finished is left out of the answers that follow.
        for title in () if start else good:
            titles[title]["pageprops"] = self.pages[title]["pageprops"]
        more = {"continue": {"excontinue": end, "continue": "||pageprops"}}
        query |= {"pages": list(titles.values())} if titles else {}
        return (more if end < len(good) else {"batchcomplete": True}) | {"query": query}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        parameters = dict(parse_qsl(address.query))
        server.requests.append((address.path, parameters, self.headers))
        fault = server.faults.popleft() if server.faults else None
        if not isinstance(fault, Fault):
            if fault:
                fault()
            fault = server.answer(address.path, parameters, self.headers)
        if not fault.drops and (fault.body or not fault.hangs):
            with suppress(ConnectionError):
                self.send(fault)
        if fault.hangs:
            server.closing.wait()

    def send(self, fault):
        body = force_bytes(fault.body)
        self.send_response(fault.status)
        for header in (*fault.headers, ("Content-Length", len(body) + fault.hangs)):
            self.send_header(*header)
        self.end_headers()
        while fault.trickles and not self.server.closing.wait(0.02):
            self.wfile.write(b" ")
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def closed_address():
    """That of a loopback port that was just opened and closed: a machine without a network."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


def point_at(url, settings):
    settings.TAGLENS_WIKIDATA_URL, settings.TAGLENS_WIKIPEDIA_URL = f"{url}/sparql", f"{url}/w/api.php"
