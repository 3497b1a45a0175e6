"""Matching what someone typed against the titles."""

from difflib import SequenceMatcher
from functools import reduce
from heapq import nlargest
from operator import or_

from django.db.models import Case, Q, QuerySet, When

from tagging.models import Movie
from tagging.titles import fold, in_digits, names_in, parse_title

NEAR_TITLES = 3
NEAR_ENOUGH = 0.65
COMPARED_TITLES = 300


def matching_title(movies: QuerySet[Movie], typed: str) -> QuerySet[Movie]:
    """Those with every word: the whole title first, then the phrase, whole words, and starts of words."""
    if not (words := list(dict.fromkeys(fold(typed).split()))):
        # Such as "$": there is no word to match, but there are such films.
        return movies.filter(title__contains=typed.replace("\0", ""))
    title = parse_title(typed)
    phrase = fold(f"{title.name} {title.year or ''}")
    closeness = Case(
        When(_has_phrase("| {} |", phrase), then=0),
        When(_has_phrase(" {} ", phrase), then=1),
        When(Q(*map(_has_word, words)), then=2),
        default=3,
    )
    # The longest word first: it rules out the most rows.
    has_starts = map(_has_start, sorted(words, key=len, reverse=True))
    return movies.filter(*has_starts).order_by(closeness, "-num_apps", "id")


def near_titles(typed: str) -> list[Movie]:
    """For a search that found nothing: much-tagged movies whose title reads much like it."""
    phrase = fold(typed)
    if not (longest := sorted(phrase.split(), key=len)[-2:]):
        return []
    starts_alike = reduce(or_, (Q(search_text__contains=f" {word[:3]}") for word in longest))
    movies = Movie.objects.filter(starts_alike).order_by("-num_apps", "id")[:COMPARED_TITLES]
    matcher = SequenceMatcher(b=phrase)

    def likeness(name: str) -> float:
        matcher.set_seq1(name)
        return matcher.ratio() if matcher.real_quick_ratio() >= NEAR_ENOUGH else 0

    scores = {movie: max(map(likeness, names_in(movie.search_text))) for movie in movies}
    best = nlargest(NEAR_TITLES, scores, key=scores.__getitem__)
    return [movie for movie in best if scores[movie] >= NEAR_ENOUGH]


def _has_phrase(pattern: str, phrase: str) -> Q:
    """A last word such as 1972 may be the movie's year."""
    rest, _, last = phrase.rpartition(" ")
    found = _has_text(pattern, phrase)
    return found | (_has_text(pattern, rest) & Q(year=last)) if rest and _is_year(last) else found


def _has_text(pattern: str, text: str) -> Q:
    forms = dict.fromkeys([text, in_digits(text)])
    return reduce(or_, (Q(search_text__contains=pattern.format(form)) for form in forms))


def _has_word(word: str) -> Q:
    found = _has_text(" {} ", word)
    return found | Q(year=word) if _is_year(word) else found


def _has_start(word: str) -> Q:
    if word.isascii() and word.isdecimal():
        return _has_word(word)
    # Chinese and Japanese titles have no spaces for a word to start at.
    found = Q(search_text__contains=f" {word}" if word.isascii() else word)
    return found | _has_word(word) if in_digits(word) != word else found


def _is_year(word: str) -> bool:
    return len(word) == 4 and word.isascii() and word.isdecimal()
