"""Finding movies by title."""

from collections import Counter
from collections.abc import Iterable
from heapq import nlargest
from typing import NamedTuple

from django.core.exceptions import EmptyResultSet
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from tagging.common.db import join_by_id
from tagging.models import Movie, TitleKey
from tagging.search.keys import Span, starting_with, whole_name, whole_number
from tagging.search.lookup import Sql, any_of, has_key, joined, owners, starts_near
from tagging.search.title_matching import MatchLevel, TypedTitle
from tagging.site.selectors import current_site
from tagging.text.spelling import Word

RANKED = 40  # how many movies are read from each span of keys and ranked
LOOKED_UP_WORDS = 4
NEAR_TITLES = 3
NEAR_MARGIN = 8  # a near title may be this many points less similar than the nearest
MAY_PASS = 3  # how many better-known movies may come before the closest match


class _Found(NamedTuple):
    select: int  # the index of the query that found it
    pk: int
    title: str
    search_text: str
    year: int | None
    num_apps: int


class Match(NamedTuple):
    """Sorting puts the best match first."""

    level: MatchLevel
    minus_apps: int  # negated, so that the most tagged movie sorts first
    movie_id: int
    title: str


class TitleSearch:
    """The movies that match a typed title. Slice it like a list.

    Only the best-known matches are ranked by match level, so the first page costs the same in a catalogue
    of any size. Any other movies that have every word follow them, with the most tagged first.
    """

    def __init__(self, typed: str, among: QuerySet[Movie] | None = None) -> None:
        self._typed = TypedTitle(typed, is_film=current_site().about_films)
        self._among = (Movie.objects.all() if among is None else among).defer("search_text")
        # The longest words come first, because they are usually the rarest.
        self._words = nlargest(
            LOOKED_UP_WORDS, dict.fromkeys(self._typed.words), lambda word: len(word.written)
        )
        self._has_more = False
        self._filters = _as_conditions(self._among)
        self.matches = self._best_matches() if self._typed.words else []
        self._leaders = self._most_likely_meant() if self.matches else []

    def __getitem__(self, rows: slice) -> list[Movie]:
        start, ids = rows.start or 0, self._after_leaders(self.matches)
        found = _in_order(ids[rows])
        if self._has_more and rows.stop > len(ids):
            every = any_of(self._with_every_word(limit=None))
            rest = self._among.filter(pk__in=RawSQL(every.text, every.params)).exclude(pk__in=ids)
            found += rest.order_by("-num_apps", "id")[max(start - len(ids), 0) : rows.stop - len(ids)]
        return found

    @property
    def is_weak(self) -> bool:
        """Whether the best match is doubtful. Matching the starts of words is enough for a tagged movie."""
        if not self.matches:
            return True
        best = self.matches[0]
        return best.level > (MatchLevel.STARTS if best.minus_apps else MatchLevel.WORDS)

    def with_every_word(self, limit: int) -> list[Movie]:
        return _in_order([match.movie_id for match in self.matches if match.level.has_every_word][:limit])

    def completions(self, limit: int) -> list[Movie]:
        """Autocomplete the title: the page's first movies, and then the most tagged matches."""
        if not self.matches:
            return self.near_titles()[:limit]
        rest = sorted(self.matches, key=lambda match: (max(match.level, MatchLevel.STARTS), match.minus_apps))
        return _in_order(self._after_leaders(rest)[:limit])

    def near_titles(self) -> list[Movie]:
        """If the matches are weak, well-known movies with a similar spelling, for "Did you mean"."""
        if not (self.is_weak and self._typed.words):
            return []
        starts = starts_near([word.written for word in self._typed.words])
        found = _read(self._owners(starting_with([start])) for start in starts)
        # Of two titles that are about equally similar, the better known is more likely to be meant.
        similarity = {
            movie.pk: alike + movie.num_apps.bit_length()
            for movie in found
            if (alike := self._typed.similarity(movie.search_text))
        }
        best = sorted(similarity, key=lambda pk: (-similarity[pk], pk))[:NEAR_TITLES]
        return _in_order([pk for pk in best if similarity[pk] >= similarity[best[0]] - NEAR_MARGIN])

    def _after_leaders(self, matches: list[Match]) -> list[int]:
        return list(dict.fromkeys(match.movie_id for match in self._leaders + matches))

    def _most_likely_meant(self) -> list[Match]:
        """The closest match, after any that are far better known, as a trilogy is than its cartoon."""
        closest, *others = self.matches
        passing = [
            match
            for match in others
            if match.level <= MatchLevel.PHRASE
            and self._typed.passes_a_closer_match(
                match.title, (1 - match.minus_apps) / (1 - closest.minus_apps)
            )
        ]
        return [*passing[:MAY_PASS], closest]

    def _best_matches(self) -> list[Match]:
        names = {reading.phrase for reading in self._typed.readings} | self._typed.names_without_a_word
        spans = sorted({whole_name([name]) for name in names}, key=lambda span: (-len(span[0]), span))
        every_word = self._with_every_word(RANKED)
        rows = _read([*every_word, *map(self._owners, spans[: 3 * LOOKED_UP_WORDS])])
        sizes = Counter(row.select for row in rows)
        self._has_more = any(sizes[place] == RANKED for place in range(len(every_word)))
        matches = self._ranked(rows)
        # If few titles have every word and none has them as a phrase, one word may not be part of the title.
        if not self._has_more and (not matches or matches[0].level > MatchLevel.PHRASE):
            matches = self._ranked(rows + _read(self._with_all_but_one_word()))
        if matches and matches[0].level <= MatchLevel.STARTS:
            # A title that lacks a word is only listed if it is at least as well known as the best match.
            best = matches[0].minus_apps
            return [match for match in matches if match.level.has_every_word or match.minus_apps <= best]
        return matches

    def _ranked(self, rows: list[_Found]) -> list[Match]:
        return sorted(
            Match(level, -movie.num_apps, movie.pk, movie.title)
            for movie in {row.pk: row for row in rows}.values()
            if (level := self._typed.match_level(movie.search_text, movie.year))
        )

    def _with_every_word(self, limit: int | None) -> list[Sql]:
        longest, *others = self._words
        has_others = [has_key(TitleKey, _spans(word)).inside("{} = 1") for word in others]
        selects = [owners(TitleKey, span, limit, [*has_others, *self._filters]) for span in _spans(longest)]
        if len(self._typed.written) > 1:
            selects.append(owners(TitleKey, starting_with(self._typed.written), limit, self._filters))
        return selects

    def _with_all_but_one_word(self) -> list[Sql]:
        """A title that lacks only one word must have one of the two longest, so only those are looked up."""
        words = self._words
        selects = []
        for place, word in enumerate(words[:2] if len(words) > 1 else []):
            later = words[place + 1 :]
            if needed := len(words) - 2:
                found = joined(" + ", (has_key(TitleKey, _spans(each)) for each in later))
                selects += [self._owners(span, found.inside(f"{{}} >= {needed}")) for span in _spans(word)]
            else:
                selects += map(self._owners, _spans(word))
        return selects

    def _owners(self, span: Span, *only_if: Sql) -> Sql:
        return owners(TitleKey, span, RANKED, [*only_if, *self._filters])


def _read(selects: Iterable[Sql]) -> list[_Found]:
    found = any_of(
        select.inside(f"SELECT {place} AS place, owner_id FROM ({{}}) AS one")
        for place, select in enumerate(selects)
    )
    if not found.text:
        return []
    movie = join_by_id("tagging_movie", "movie", "owner_id")
    columns = "place, id, title, search_text, year, num_apps"
    movies = found.inside(f"SELECT {columns} FROM ({{}}) AS each_found {movie}")
    return list(map(_Found._make, movies.rows()))


def _spans(word: Word) -> list[Span]:
    spans = [starting_with([word.written])]
    if word.standard.isdecimal():
        spans.append(whole_number(word.standard))
    elif word.standard != word.written:
        spans.append(starting_with([word.standard]))
    return spans


def _as_conditions(among: QuerySet[Movie]) -> list[Sql]:
    """The queryset's filter as a condition for `owners`, so that it applies before the limit."""
    if not among.query.has_filters():
        return []
    one = among.filter(pk=RawSQL("found.owner_id", ())).order_by().values("pk")[:1]
    try:
        return [Sql(*one.query.sql_with_params()).inside("({}) IS NOT NULL")]
    except EmptyResultSet:
        return [Sql("1 = 0")]


def _in_order(ids: list[int]) -> list[Movie]:
    movies = Movie.objects.defer("search_text").in_bulk(ids)
    return [movies[pk] for pk in ids if pk in movies]
