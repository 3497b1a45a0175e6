"""Rules that filter out suggestions which score well but would look silly to a member."""

import re
from functools import lru_cache
from itertools import filterfalse
from os.path import commonprefix

from tagging.films.words import FILM_SYNONYMS
from tagging.suggest.language.words import STOP_WORDS, folded_words, phrase_key, tokens, word_set
from tagging.text.synonyms import SYNONYMS

SHARED_ROOT = 5

_NATIONALITIES = word_set(
    """american british english french german italian spanish canadian australian japanese chinese korean
    indian russian swedish danish irish mexican norwegian finnish dutch belgian polish czech hungarian
    scottish greek turkish israeli iranian brazilian argentine thai taiwanese"""
)
# A tag made only of these says nothing about one movie.
_EMPTY_WORDS = _NATIONALITIES | word_set(
    """film films movie movies cinema picture pictures feature story stories plot storyline screenplay script
    written writer writing directed director directing direction produced producer production starring star
    stars cast actor actors actress acting role roles character characters released title name based original
    life man woman men women young new year years time one two first world series classic
    soundtrack mysterious america usa united states"""
)
# A tag with any of these words is a member's personal list, or an award.
_LIST_WORDS = word_set(
    """seen watch watched watchlist rewatch own owned dvd dvds dvr vhs bluray netflix redbox library imdb afi
    registry criterion oscar oscars raspberry favorite favourite favorites my"""
)
# A tag with any of these words is an opinion, which only a viewer can give.
_VERDICT_WORDS = word_set(
    """overrated underrated boring predictable disappointing stupid bad good great best worst excellent
    amazing awful terrible poor entertaining interesting funny hilarious not too"""
)
_YEAR = re.compile(r"(19|20)\d\d")
_ALSO_IN_NAMES = word_set("oscar great good bad")
_OPENING = re.compile(r"\s*+(\S.{0,99}?),? (?:\([^)]{0,200}\),? )?is an? (?:\w+ )?(?:19|20)\d\d\b")
_BOILERPLATE = re.compile(
    r"""\b(?: box.office | computer(?=.(?:animat|generat)) | (?:20th|twentieth).century.fox | first.time
    | (?:music|musical.score|songs|cinematography|photography)(?=.(?:by|was|is|score|composed|and.lyrics)\b)
    | academy.awards? | golden.globes? | film.festival )""",
    re.IGNORECASE | re.VERBOSE,
)
# Without this, "American Western" in "a 1969 American Western" would be taken for a name.
_NATIONALITY_OF_GENRE = re.compile(rf"\d{{4}} (?:\w+-)?(?i:{'|'.join(sorted(_NATIONALITIES))})(?= [A-Z])")
_SENTENCE_END = re.compile(r"""(?:(?<=\w\w[.!?])|(?<=[)"”][.!?])|(?<=[.!?]["”]))\s+(?=[A-Z])""")
# A sentence about a movie's filming, premiere or reception names places that the movie is not about.
_ASIDE = re.compile(
    r"""\b(?: (?:film|movie|it).was.(?:\w+ly.)?(?:shot|filmed) | filming.(?:began|took)
    | premiered | (?:its|world).premiere | principal.photography | box.office | grossed | (?:from|by).critics
    | (?:mixed|positive|negative).(?:reviews|critical) )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_FILM_IDEAS, _IDEAS = (
    {phrase_key(name): phrase_key(group[0]) for group in groups for name in group}
    for groups in (FILM_SYNONYMS, SYNONYMS)
)


def idea(key: str, about_films: bool) -> str:
    """Map a phrase key to one key for all of its synonyms."""
    return (_FILM_IDEAS if about_films else _IDEAS).get(key, key)


def idea_of(tag: str, about_films: bool = True) -> str:
    """A key shared by all forms of a tag: "Zombie" and "zombies", or "sci-fi" and "science fiction"."""
    return idea(phrase_key(tag), about_films)


@lru_cache(maxsize=2**14)
def is_informative(tag: str, *, in_text: bool, is_name: bool = False) -> bool:
    words = folded_words(tag)
    if in_text and phrase_key(tag) == "best friend":
        return True
    if is_name and len(words) > 1:
        words = [word for word in words if word not in _ALSO_IN_NAMES]
    informative = [
        word for word in words if word not in STOP_WORDS | _EMPTY_WORDS and not _YEAR.fullmatch(word)
    ]
    # "good versus evil" is a subject if the text speaks of it.
    is_verdict = not _VERDICT_WORDS.isdisjoint(words) and not (in_text and len(words) > 2)
    return bool(informative) and not is_verdict and _LIST_WORDS.isdisjoint(words)


@lru_cache(maxsize=2**14)
def is_near_duplicate(key: str, other: str, about_films: bool = True) -> bool:
    """Whether one tag adds little to the other: "comedy" to "dark comedy", or "history" to "historical"."""
    if idea(key, about_films) == idea(other, about_films) or key.replace(" ", "") == other.replace(" ", ""):
        return True
    fewer, more = sorted((key.split(), other.split()), key=len)
    if len(more) > 2 and sorted(fewer[0]) == sorted(word[0] for word in more):
        return True
    return all(any(_same_root(word, longer) for longer in more) for word in fewer)


def _same_root(stem: str, other: str) -> bool:
    shared = len(commonprefix([stem, other]))  # noqa: RUF071
    return stem == other or shared >= max(SHARED_ROOT, min(len(stem), len(other)) - 1)


def has_word(text: str, word: str) -> bool:
    """Whether the text has this exact word, without stemming: "Frances" is not "France"."""
    return set(folded_words(word)) <= set(folded_words(text))


def without_boilerplate(text: str) -> str:
    """Remove sentences about production, stock phrases, and the title in "Heat is a 1995 film"."""
    first, *others = _SENTENCE_END.split(text)
    text = " ".join([first, *filterfalse(_ASIDE.search, others)])
    if title := _opening_title(text):
        text = _without(title, text)
    return _BOILERPLATE.sub(",", _NATIONALITY_OF_GENRE.sub(r"\g<0>,", text))


def _without(title: str, text: str) -> str:
    """Remove the title where it is a whole word, so "Up" leaves "Upton". A regex per title would be slow."""
    kept, *pieces = text.split(title)
    for piece in pieces:
        kept += (title if kept[-1:].isalnum() or piece[:1].isalnum() else ",") + piece
    return kept


def own_titles(text: str, title: str) -> set[str]:
    return {phrase_key(title.partition(" (")[0]), phrase_key(_opening_title(text))}


def _opening_title(text: str) -> str:
    """Find the title in "Heat is a 1995 film". Capitals tell it from "their last hope is a 1969 rocket"."""
    if not (opening := _OPENING.match(text)):
        return ""
    lower = [
        word.folded.isalpha() and not word.capitalised for word in tokens(opening[1]) if word and word.stem
    ]
    return opening[1] if 2 * sum(lower) <= len(lower) else ""
