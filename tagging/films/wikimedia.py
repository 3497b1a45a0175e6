"""A client for Wikidata and English Wikipedia that finds the lead of a movie's article by its IMDb id.

It follows Wikimedia's rules for robots. It names the operator in its User-Agent, asks in batches, pauses
between requests, sends `maxlag`, and honours Retry-After.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import NamedTuple
from urllib.parse import quote

import requests

from tagging.films.web import Client, Json, ServiceError, Wait, parse_json

LICENCE = "CC BY-SA 4.0"
# Wikipedia returns at most this many leads in one response.
TITLES_AT_ONCE = 20
MAXLAG = 5

# All in seconds.
PAUSE = 1
SLOW_ANSWER, PAUSE_AFTER_SLOW_ANSWER = 1, 5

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
# Wikipedia's plain text drops pronunciations, but leaves their brackets and separators behind.
_LEFTOVERS = re.compile(r" ?\([ ;,]*\)|(?<=\()[ ;,]+")


class Lead(NamedTuple):
    """The text of an article above its first heading."""

    text: str
    url: str


class _Article(NamedTuple):
    imdb_id: int
    item: str
    title: str


class Wikimedia(Client):
    def __init__(self, *, wikidata_url: str, wikipedia_url: str, contact: str, wait: Wait) -> None:
        super().__init__(wait)
        self._urls = {"Wikidata": wikidata_url, "Wikipedia": wikipedia_url}
        library = requests.utils.default_user_agent()
        self._session.headers["User-Agent"] = f"TagLensBot/{version('taglens')} ({contact}) {library}"

    def leads(self, imdb_ids: Collection[int]) -> dict[int, Lead]:
        """Return the lead of each movie that has its own English article, or raise ServiceError."""
        try:
            articles = self._articles(imdb_ids)
            starts = range(0, len(articles), TITLES_AT_ONCE)
            found = [one for at in starts for one in self._read(articles[at : at + TITLES_AT_ONCE])]
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ServiceError(f"Wikimedia's answer is not in the expected form: {error!r}.") from error
        # A novel or series may share its film's IMDb id. dict() keeps the last, so put the oldest film last.
        found.reverse()
        found.sort(key=lambda one: "film" in one[1].text.partition("\n")[0])
        return dict(found)

    def _articles(self, imdb_ids: Collection[int]) -> list[_Article]:
        """Return the articles with these IMDb ids, the oldest Wikidata item first."""
        ids = {f"tt{imdb_id:07d}": imdb_id for imdb_id in imdb_ids}
        query = _ARTICLES % " ".join(f'"{name}"' for name in ids)
        rows = self._get("Wikidata", {"query": query})["results"]["bindings"]
        articles = (
            _Article(ids[row["imdb"]["value"]], row["item"]["value"].split("/")[-1], row["title"]["value"])
            for row in rows
        )
        return sorted(articles, key=lambda article: int(article.item[1:]))

    def _read(self, articles: Sequence[_Article]) -> Iterator[tuple[int, Lead]]:
        # Match by item, not by title. A moved page keeps its item, and a redirect to a director does not.
        pages = self._pages({article.title for article in articles})
        by_item = {page["pageprops"].get("wikibase_item"): page for page in pages if "pageprops" in page}
        for imdb_id, item, _ in articles:
            if not (page := by_item.get(item)) or "disambiguation" in page["pageprops"]:
                continue
            if text := _tidied(page["extract"] or ""):
                path = quote(page["title"].replace(" ", "_"), safe=":/(),!*'")
                yield imdb_id, Lead(text, f"https://en.wikipedia.org/wiki/{path}")

    def _pages(self, titles: Collection[str]) -> Collection[Json]:
        """Return the pages that the titles lead to. The answer may come in parts."""
        pages: dict[str, Json] = {}
        rest: dict[str, str] = {}
        for _ in range(2 * len(titles)):
            answer = self._get("Wikipedia", {**_LEADS, "titles": "|".join(sorted(titles)), **rest})
            for page in answer["query"].get("pages", ()):
                pages.setdefault(page["title"], {}).update(page)
            if not (rest := answer.get("continue", {})):
                return pages.values()
        raise ServiceError("Wikipedia's answer comes in parts and does not end.")

    def _get(self, service: str, parameters: Mapping[str, str]) -> Json:
        headers = {"Accept": _ACCEPT[service]}
        response, body = self._request(service, self._urls[service], params=parameters, headers=headers)
        answer = parse_json(service, body)
        # The API reports its own errors, such as maxlag, with status 200.
        if refusal := answer.get("error"):
            raise ServiceError(f"{service} refused the request: {refusal.get('info', refusal['code'])}")
        self._pause = PAUSE_AFTER_SLOW_ANSWER if response.elapsed.total_seconds() > SLOW_ANSWER else PAUSE
        return answer


def _tidied(extract: str) -> str:
    """Put a blank line between paragraphs, as in a synopsis that staff write."""
    lines = (" ".join(line.split()) for line in extract.replace("\0", "").splitlines())
    return "\n\n".join(_LEFTOVERS.sub("", line) for line in lines if line)
