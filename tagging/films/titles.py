"""Parses titles as MovieLens writes them."""

import re

from tagging.text.titles import Title, without_entities

_ARTICLES = (
    "The|A|An|Le|La|Les|L'|Un|Une|Il|Lo|I|Gli|Una|El|Los|Las|"
    "Der|Die|Das|Ein|Eine|Den|Det|De|Het|En|Ett|O|Os|As|Az"
)
_TRAILING_ARTICLE = re.compile(rf"^(.+?), ({_ARTICLES})(:\s.*)?$")
_YEAR = re.compile(r"\s*\((\d{4})(?:[-–]\d{0,4})?\)+$")
_LAST_BRACKET = re.compile(r"^(.+?)\s+\(((?:[^()]|\([^()]*\))+)\)$")
_ALSO_KNOWN_AS = re.compile(r"^a\.?k\.?a\.? ", re.IGNORECASE)


def parse_title(listed: str) -> Title:
    """Parse `Godfather, The (1972)` into "The Godfather" and 1972. Other brackets hold other names."""
    rest = " ".join(without_entities(listed).split())
    year = _YEAR.search(rest)
    if year and year.start():
        rest = rest[: year.start()]
    others: list[str] = []
    while bracket := _LAST_BRACKET.match(rest):
        rest = bracket[1]
        others.insert(0, _article_first(_ALSO_KNOWN_AS.sub("", bracket[2])))
    name = _article_first(rest)
    return Title(
        name,
        int(year[1]) if year and year.start() else None,
        tuple(other for other in dict.fromkeys(others) if other != name),
    )


def with_year(listed: str, year: int | None) -> str:
    """Put the year at the end of a title that has none."""
    return f"{listed} ({year})" if year and parse_title(listed).year is None else listed


def _article_first(name: str) -> str:
    if not (match := _TRAILING_ARTICLE.match(name)):
        return name
    rest, article, subtitle = match.groups("")
    if re.match(rf"{article}[ ,]", rest):
        return name  # "Die, Mommie, Die"
    gap = "" if article == "L'" else " "
    return f"{article}{gap}{rest}{subtitle}"
