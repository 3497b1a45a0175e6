"""Finding movies by what someone typed of their title."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from django.core.exceptions import EmptyResultSet
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from tagging.common.db import join_by_id
from tagging.models import Movie, TitleKey
from tagging.search.keys import Span, starting_with, whole_name, whole_number
from tagging.search.lookup import Sql, any_of, count_keys, has_key, joined, owners, starts_near
from tagging.search.title_matching import Closeness, TypedTitle
from tagging.text.spelling import Word

RANKED = 40  # the best-known movies of each span, which are ordered by closeness
LOOKED_UP_WORDS = 4
NEAR_TITLES = 3
NEARLY_AS_NEAR = 8  # points of likeness behind the nearest title


class _Found(NamedTuple):
    select: int  # its place among those that were read
    pk: int
    search_text: str
    year: int | None
    num_apps: int


class Match(NamedTuple):
    """They sort the best first."""

    closeness: Closeness
    obscurity: int  # minus its applications
    movie_id: int


class TitleSearch:
    """The movies that match, to be sliced: the closest first, and then the most tagged.

    Only the best-known matches are ranked, so that a page costs the same in any catalogue. The others that
    have every word follow them.
    """

    def __init__(self, typed: str, among: QuerySet[Movie] | None = None) -> None:
        self._typed = TypedTitle(typed)
        self._among = (Movie.objects.all() if among is None else among).defer("search_text")
        self._has_more = False
        self._filters = _as_conditions(self._among)
        self.matches = self._best_matches() if self._typed.words else []

    def __getitem__(self, rows: slice) -> list[Movie]:
        start, ids = rows.start or 0, [match.movie_id for match in self.matches]
        found = _in_order(ids[rows])
        if self._has_more and rows.stop > len(ids):
            every = any_of(self._with_every_word(limit=None))
            rest = self._among.filter(pk__in=RawSQL(every.text, every.params)).exclude(pk__in=ids)
            found += rest.order_by("-num_apps", "id")[max(start - len(ids), 0) : rows.stop - len(ids)]
        return found

    @property
    def is_weak(self) -> bool:
        """No title has every word, or only one that nobody has tagged, and as the start of longer words."""
        if not self.matches:
            return True
        best = self.matches[0]
        return best.closeness > (Closeness.STARTS if best.obscurity else Closeness.WORDS)

    def with_every_word(self, limit: int) -> list[Movie]:
        return _in_order([match.movie_id for match in self.matches if match.closeness.has_every_word][:limit])

    def completions(self, limit: int) -> list[Movie]:
        """For a title that is still being typed: the best match, and then the most tagged."""
        if not self.matches:
            return self.near_titles()[:limit]
        best, rest = self.matches[:1], self.matches[1:]
        rest.sort(key=lambda match: (max(match.closeness, Closeness.STARTS), match.obscurity))
        return _in_order([match.movie_id for match in best + rest][:limit])

    def near_titles(self) -> list[Movie]:
        """If the matches are weak, well-known movies whose title reads much like the text."""
        if not (self.is_weak and self._typed.words):
            return []
        starts = starts_near([word.written for word in self._typed.words])
        found = _each_once(_read(self._owners(starting_with([start])) for start in starts))
        # Between two that read about as alike, the better known is the likelier.
        likeness = {
            movie.pk: alike + movie.num_apps.bit_length()
            for movie in found
            if (alike := self._typed.likeness(movie.search_text))
        }
        best = sorted(likeness, key=lambda pk: (-likeness[pk], pk))[:NEAR_TITLES]
        return _in_order([pk for pk in best if likeness[pk] >= likeness[best[0]] - NEARLY_AS_NEAR])

    def _best_matches(self) -> list[Match]:
        names = {reading.phrase for reading in self._typed.readings} | self._typed.names_but_for_a_word
        spans = sorted({whole_name([name]) for name in names}, key=lambda span: (-len(span[0]), span))
        every_word = self._with_every_word(RANKED)
        rows = _read([*every_word, *map(self._owners, spans[: 3 * LOOKED_UP_WORDS])])
        sizes = Counter(row.select for row in rows)
        self._has_more = any(sizes[place] == RANKED for place in range(len(every_word)))
        matches = self._ranked(rows)
        # Words that lie apart in only a few titles may have met by chance, so one may still be a stray.
        close_enough = Closeness.STARTS if self._has_more else Closeness.PHRASE
        if not matches or matches[0].closeness > close_enough:
            matches = self._ranked(rows + _read(self._with_all_but_one_word()))
        if matches and matches[0].closeness <= Closeness.STARTS:
            # Beside a title with every word, one that lacks a word is noise unless it is as well known.
            best = matches[0].obscurity
            return [match for match in matches if match.closeness.has_every_word or match.obscurity <= best]
        return matches

    def _ranked(self, rows: list[_Found]) -> list[Match]:
        return sorted(
            Match(closeness, -movie.num_apps, movie.pk)
            for movie in _each_once(rows)
            if (closeness := self._typed.closeness(movie.search_text, movie.year))
        )

    def _with_every_word(self, limit: int | None) -> list[Sql]:
        rarest, *others = self._rarest_first
        has_others = [has_key(TitleKey, _spans(word)).inside("{} = 1") for word in others]
        selects = [owners(TitleKey, span, limit, [*has_others, *self._filters]) for span in _spans(rarest)]
        if len(self._typed.written) > 1:
            selects.append(owners(TitleKey, starting_with(self._typed.written), limit, self._filters))
        return selects

    def _with_all_but_one_word(self) -> list[Sql]:
        """Any such title has one of the two rarest words."""
        words = self._rarest_first
        selects = []
        for place, word in enumerate(words[:2] if len(words) > 1 else []):
            later = words[place + 1 :]
            if needed := len(words) - 2:
                found = joined(" + ", (has_key(TitleKey, _spans(each)) for each in later))
                selects += [self._owners(span, found.inside(f"{{}} >= {needed}")) for span in _spans(word)]
            else:
                selects += map(self._owners, _spans(word))
        return selects

    @cached_property
    def _rarest_first(self) -> list[Word]:
        words = sorted(dict.fromkeys(self._typed.words), key=lambda word: -len(word.written))[
            :LOOKED_UP_WORDS
        ]
        if len(words) == 1:
            return words
        counts = iter(count_keys(TitleKey, [span for word in words for span in _spans(word)]))
        sizes = {word: sum(next(counts) for _ in _spans(word)) for word in words}
        return sorted(words, key=sizes.__getitem__)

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
    movies = found.inside(f"SELECT place, id, search_text, year, num_apps FROM ({{}}) AS each_found {movie}")
    return list(map(_Found._make, movies.rows()))


def _each_once(rows: list[_Found]) -> Iterable[_Found]:
    return {row.pk: row for row in rows}.values()


def _spans(word: Word) -> list[Span]:
    spans = [starting_with([word.written])]
    if word.standard.isdecimal():
        spans.append(whole_number(word.standard))
    elif word.standard != word.written:
        spans.append(starting_with([word.standard]))
    return spans


def _as_conditions(among: QuerySet[Movie]) -> list[Sql]:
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
