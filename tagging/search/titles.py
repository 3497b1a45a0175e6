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


class _Match(NamedTuple):
    level: MatchLevel
    movie: _Found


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
        self._matches = self._best_matches() if self._typed.words else []

    def __getitem__(self, rows: slice) -> list[Movie]:
        start, ids = rows.start or 0, self._likeliest_first(self._matches)
        found = _in_order(ids[rows])
        if self._has_more and rows.stop > len(ids):
            every = any_of(self._with_every_word(limit=None))
            rest = self._among.filter(pk__in=RawSQL(every.text, every.params)).exclude(pk__in=ids)
            found += rest.order_by("-num_apps", "id")[max(start - len(ids), 0) : rows.stop - len(ids)]
        return found

    @property
    def is_weak(self) -> bool:
        """Whether the best match is doubtful. Matching the starts of words is enough for a tagged movie."""
        if not self._matches:
            return True
        best = self._matches[0]
        return best.level > (MatchLevel.STARTS if best.movie.num_apps else MatchLevel.WORDS)

    def with_every_word(self, limit: int) -> list[Movie]:
        return _in_order([match.movie.pk for match in self._matches if match.level.has_every_word][:limit])

    def completions(self, limit: int) -> list[Movie]:
        """Autocomplete the title: the page's first movies, and then the most tagged matches."""
        if not self._matches:
            return self.near_titles()[:limit]
        rest = sorted(
            self._matches, key=lambda match: (max(match.level, MatchLevel.STARTS), -match.movie.num_apps)
        )
        return _in_order(self._likeliest_first(rest)[:limit])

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

    def _likeliest_first(self, rest: list[_Match]) -> list[int]:
        """The ids of any movies far better known than the closest match, then its own, then the rest's."""
        if not self._matches:
            return []
        closest, *others = self._matches
        passing = [
            movie.pk
            for level, movie in others
            if level <= MatchLevel.PHRASE
            and self._typed.is_likelier(movie.title, (movie.num_apps + 1) / (closest.movie.num_apps + 1))
        ]
        return list(dict.fromkeys([*passing[:MAY_PASS], closest.movie.pk, *(each.movie.pk for each in rest)]))

    def _best_matches(self) -> list[_Match]:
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
            best = matches[0].movie.num_apps
            return [match for match in matches if match.level.has_every_word or match.movie.num_apps >= best]
        return matches

    def _ranked(self, rows: list[_Found]) -> list[_Match]:
        matches = [
            _Match(level, movie)
            for movie in {row.pk: row for row in rows}.values()
            if (level := self._typed.match_level(movie.search_text, movie.year))
        ]
        return sorted(matches, key=lambda match: (match.level, -match.movie.num_apps, match.movie.pk))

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
