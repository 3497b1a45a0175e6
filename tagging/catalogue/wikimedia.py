"""A client for Wikidata and English Wikipedia that finds a movie's lead by its IMDb id.

It keeps Wikimedia's rules for robots: a User-Agent with the operator's contact, batches, one request at a
time with a pause between, `maxlag`, and as long a wait as a server asks for.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

import requests
from urllib3.exceptions import InvalidHeader, ReadTimeoutError
from urllib3.util import Retry

from tagging.common.batching import batched
from tagging.errors import RefusedError

LICENCE = "CC BY-SA 4.0"
# The most leads that Wikipedia gives in one answer.
TITLES_AT_ONCE = 20
MAXLAG = 5

# All in seconds.
CONNECT_TIMEOUT, READ_TIMEOUT = 10, 30.0
PAUSE = 1
SLOW_ANSWER, PAUSE_AFTER_SLOW_ANSWER = 1, 5
RETRY_WAITS = (5, 15, 45)
WAIT_WHEN_LIMITED = 60
LONGEST_WAIT = 300

# P345 is the IMDb id.
_ARTICLES = """PREFIX schema: <http://schema.org/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
SELECT ?imdb ?item ?title WHERE {
  VALUES ?imdb { %s }
  ?item wdt:P345 ?imdb .
  ?article schema:about ?item ; schema:isPartOf <https://en.wikipedia.org/> ; schema:name ?title .
}"""
_LEADS = {
    "action": "query",
    "format": "json",
    "formatversion": "2",
    "maxlag": str(MAXLAG),
    "redirects": "1",
    "prop": "extracts|pageprops",
    "ppprop": "wikibase_item|disambiguation",
    "exintro": "1",
    "explaintext": "1",
    "exlimit": str(TITLES_AT_ONCE),
}
_ACCEPT = {"Wikidata": "application/sparql-results+json", "Wikipedia": "application/json"}
_PASSING_ERRORS = re.compile("maxlag|ratelimited|readonly|concurrency-limit|internal_api_error")
# Plain text leaves out pronunciations, but not their brackets and separators.
_LEFTOVERS = re.compile(r" ?\([ ;,]*\)|(?<=\()[ ;,]+")

Json = dict[str, Any]
Wait = Callable[[float, str], None]
"""Waits that many seconds before a request. The text is the trouble that caused the wait, if any did."""


class WikimediaError(RefusedError):
    pass


class Lead(NamedTuple):
    """The text of an article above its first heading."""

    text: str
    url: str


class _Article(NamedTuple):
    imdb_id: int
    item: str
    title: str


class _PassingError(Exception):
    def __init__(self, trouble: str, wait: float = 0) -> None:
        super().__init__(trouble)
        self.wait = wait


class Wikimedia:
    def __init__(self, *, wikidata_url: str, wikipedia_url: str, contact: str, wait: Wait) -> None:
        self._urls, self._wait = {"Wikidata": wikidata_url, "Wikipedia": wikipedia_url}, wait
        self._session = requests.Session()
        library = requests.utils.default_user_agent()
        self._session.headers["User-Agent"] = f"TagLensBot/{version('taglens')} ({contact}) {library}"
        self._pause = 0

    def close(self) -> None:
        self._session.close()

    def leads(self, imdb_ids: Collection[int]) -> dict[int, Lead]:
        """The lead of each movie that has an English article of its own. Any failure raises."""
        try:
            articles = self._articles(imdb_ids)
            found = [one for batch in batched(articles, TITLES_AT_ONCE) for one in self._read(batch)]
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise WikimediaError(f"Wikimedia's answer is not in the expected form: {error!r}.") from error
        # A novel or a series may carry its film's IMDb id too. The last one stays: a film, and the oldest.
        found.reverse()
        found.sort(key=lambda one: "film" in one[1].text.partition("\n")[0])
        return dict(found)

    def _articles(self, imdb_ids: Collection[int]) -> list[_Article]:
        """Oldest item first."""
        ids = {f"tt{imdb_id:07d}": imdb_id for imdb_id in imdb_ids}
        query = _ARTICLES % " ".join(f'"{name}"' for name in ids)
        rows = self._get("Wikidata", {"query": query})["results"]["bindings"]
        articles = (
            _Article(ids[row["imdb"]["value"]], row["item"]["value"].split("/")[-1], row["title"]["value"])
            for row in rows
        )
        return sorted(articles, key=lambda article: int(article.item[1:]))

    def _read(self, articles: Sequence[_Article]) -> Iterator[tuple[int, Lead]]:
        pages, normalised, redirects = self._pages({article.title for article in articles})
        for imdb_id, item, title in articles:
            title = normalised.get(title, title)
            page = pages.get(_followed(title, redirects), {"missing": True})
            properties = page.get("pageprops", {})
            if page.get("missing") or page.get("invalid") or "disambiguation" in properties:
                continue
            # A moved page keeps its item. Any other redirect leads to a director, a novel or a list.
            if title in redirects and properties.get("wikibase_item") != item:
                continue
            if text := _tidied(page["extract"] or ""):
                path = quote(page["title"].replace(" ", "_"), safe=":/(),!*'")
                yield imdb_id, Lead(text, f"https://en.wikipedia.org/wiki/{path}")

    def _pages(self, titles: Collection[str]) -> tuple[dict[str, Json], dict[str, str], dict[str, str]]:
        """Pages by title, and where titles were normalised and redirected to, from all parts of an answer."""
        pages: dict[str, Json] = {}
        normalised, redirects, rest = dict[str, str](), dict[str, str](), dict[str, str]()
        for _ in range(2 * len(titles)):
            answer = self._get("Wikipedia", {**_LEADS, "titles": "|".join(sorted(titles)), **rest})
            query = answer["query"]
            normalised |= {step["from"]: step["to"] for step in query.get("normalized", ())}
            redirects |= {step["from"]: step["to"] for step in query.get("redirects", ())}
            for page in query.get("pages", ()):
                pages.setdefault(page["title"], {}).update(page)
            if not (rest := answer.get("continue", {})):
                return pages, normalised, redirects
        raise WikimediaError("Wikipedia's answer keeps being continued, and does not end.")

    def _get(self, service: str, parameters: Mapping[str, str]) -> Json:
        waits = iter(RETRY_WAITS)
        self._wait(self._pause, "")
        while True:
            try:
                return self._ask(service, parameters)
            except _PassingError as error:
                if error.wait > LONGEST_WAIT:
                    minutes = math.ceil(error.wait / 60)
                    raise WikimediaError(f"{error}, and asks for a pause of {minutes:,} minutes.") from error
                if (usual := next(waits, None)) is None:
                    raise WikimediaError(f"{error}. It was tried {len(RETRY_WAITS) + 1} times.") from error
                self._wait(max(usual, error.wait), str(error))

    def _ask(self, service: str, parameters: Mapping[str, str]) -> Json:
        response = self._send(service, parameters)
        self._pause = PAUSE_AFTER_SLOW_ANSWER if response.elapsed.total_seconds() > SLOW_ANSWER else PAUSE
        status, wait = response.status_code, _asked_wait(response)
        if status == 429:
            raise _PassingError(f"{service} is limiting requests", wait or WAIT_WHEN_LIMITED)
        if status >= 500:
            raise _PassingError(f"{service} has a fault (HTTP {status})", wait)
        if status != 200:
            raise WikimediaError(f"{service}, or a proxy on the way, refused the request (HTTP {status}).")
        try:
            answer: Json = response.json()
        except requests.JSONDecodeError as error:
            # A query that runs out of time is cut off midway, and a guest network sends its sign-in page.
            raise _PassingError(f"{service}'s answer is cut short, or is some other page") from error
        if not (refusal := answer.get("error")):
            return answer
        if _PASSING_ERRORS.match(refusal["code"]):
            raise _PassingError(f"{service} is busy ({refusal['code']})", wait)
        raise WikimediaError(f"{service} refused the request: {refusal.get('info', refusal['code'])}")

    def _send(self, service: str, parameters: Mapping[str, str]) -> requests.Response:
        url, headers = self._urls[service], {"Accept": _ACCEPT[service]}
        try:
            return self._session.get(
                url, params=parameters, headers=headers, timeout=(CONNECT_TIMEOUT, READ_TIMEOUT)
            )
        except requests.exceptions.SSLError as error:
            raise WikimediaError(
                f"No secure connection to {service} could be made. Check this machine's clock, "
                "certificates and proxy."
            ) from error
        except ValueError as error:
            raise WikimediaError(f"The address set for {service}, “{url}”, is no web address.") from error
        except requests.RequestException as error:
            # Silence halfway through an answer comes as a ConnectionError, so the cause tells more.
            if isinstance(error.__context__, ReadTimeoutError):
                raise _PassingError(f"{service} did not answer in {READ_TIMEOUT:g} seconds") from error
            trouble = f"{service} can't be reached at {urlsplit(url).hostname}"
            # Without a network the very first request fails, and is not worth a minute of waiting.
            if self._pause or not isinstance(error, requests.ConnectionError):
                raise _PassingError(trouble) from error
            raise WikimediaError(f"{trouble}. Check this machine's network connection.") from error


def _asked_wait(response: requests.Response) -> float:
    """Retry-After holds seconds or a date."""
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


def _followed(title: str, redirects: Mapping[str, str]) -> str:
    for _ in redirects:  # no more steps than there are redirects, so that a loop ends
        title = redirects.get(title, title)
    return title


def _tidied(extract: str) -> str:
    """With a blank line between paragraphs, as in a synopsis that staff write."""
    lines = (" ".join(line.split()) for line in extract.replace("\0", "").splitlines())
    return "\n\n".join(_LEFTOVERS.sub("", line) for line in lines if line)
