"""Finds filing labels: tags such as "own it" or "seen", which say nothing about the movie itself."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from tagging.ranking.choosing.wording import Roots, Words
from tagging.ranking.events.combinations import Combinations, total
from tagging.ranking.events.records import EventColumns, Flags
from tagging.ranking.evidence import Floats

# Each rule, as it is described to moderators.
RULES = {
    "words": "It speaks of owning, watching or listing a movie",
    "habit": "One member puts it on many movies that have little in common",
}

# Whoever writes these is keeping track of movies, not describing one.
_KEEPING_TRACK = re.compile(
    r"""\b(?: (?:un|re)?watched | (?:watch|wish|play).?list | rewatch | owned | own.it | i.(?:own|have|saw)
      | downloaded | rented | borrowed | queue | favou?rites | movielens | (?:cant|dont).remember )\b
    | (?<!never.)(?<!ever.)(?<!rarely.)\bseen\b
    | (?:^|\b(?:want|need|have|movies?|films?|remember).)(?:to|2).?(?:see|watch|buy|rent|get|download)\b
    | ^(?: own | watch | see | saw.it | (?:watch|see).(?:later|again) | favou?rite )$
    # Where a copy is kept. "Straight to DVD" and "Netflix original" are facts about the movie.
    | (?<!to.)\b(?: dvds? | dvr | pvr | vhs | blu.?ray | betamax | laserdisc | divx | xvid | tivo | hdd
      | netflix | hulu | redbox | plex | itunes | amazon.prime | prime.video )\b(?!.original)
    # A place on somebody's list of movies.
    | \b(?: imdb | afi | criterion | top.\d{2,} | \d{3,}.(?:movies|films|greatest) | film.registry )\b""",
    re.VERBOSE,
)
# These can also be a subject or part of a name, so they count only in a tag that is mostly one member's.
_MAY_KEEP_TRACK = re.compile(r"\b(?:my|mine|library|list|collection|shelf|must see|ratings)\b")
_PRIZE = re.compile(r"\b(?:oscars?|awards?|prize|winner|nominee|nominated|best|worst)\b")

ONE_MEMBERS_SHARE = 0.75
_SOME_MOVIES, _SEVERAL_MOVIES, _MANY_MOVIES, _VERY_MANY_MOVIES = 3, 10, 25, 50
# A member counts as describing movies if this many of their tags consist of words that others use too.
_KEYWORDS = 50
# A tag has caught on once this many other members use it, and they make this share of its applications.
_OTHER_MEMBERS, _OTHERS_SHARE = 2, 0.02
_SENTENCE = 6  # words. Others only pick so long a tag from autocomplete, so it has not caught on
# A tag's movies have a genre in common if this share of them have it, and that is twice the usual share.
_IN_ONE_GENRE = 0.6


def find_filing_labels(
    words: Sequence[Words],
    roots: Sequence[Roots],
    applications: EventColumns,
    genres: Sequence[Sequence[str]],
) -> dict[int, str]:
    """The rule that found each filing label, by the tag's code. `genres` is by item code."""
    uses = Combinations(applications.tag, applications.user)
    movies, members = total(applications.tag, len(words)), total(uses.left, len(words))
    by_owner, one_members = _owners(uses, len(words))
    is_sentence = np.array([len(each) >= _SENTENCE for each in words], dtype=bool)
    caught_on = (members > _OTHER_MEMBERS) & (movies - by_owner >= _OTHERS_SHARE * movies) & ~is_sentence

    found = {
        tag: "words" for tag in np.flatnonzero(movies).tolist() if _keeps_track(words[tag], one_members[tag])
    }
    habits = np.flatnonzero(one_members & ~caught_on & (by_owner >= _SEVERAL_MOVIES)).tolist()
    shared_roots = _shared_roots(roots, uses)
    is_known = np.array([each <= shared_roots for each in roots], dtype=bool)
    describes = total(uses.right, 0, is_known[uses.left]) >= _KEYWORDS
    owned = uses.count == by_owner[uses.left]
    by_a_describer = total(uses.left, len(words), owned & describes[uses.right]) > 0
    # A real keyword such as "wheelchair" can also be one member's alone. So a tag needs more movies to count
    # as a habit if it consists of common words, or if its member describes movies.
    needed = np.where(is_known, _VERY_MANY_MOVIES, np.where(by_a_describer, _MANY_MOVIES, _SEVERAL_MOVIES))
    for tag in set(habits) - _mostly_in_one_genre(habits, applications, genres):
        if by_owner[tag] >= needed[tag] and not _PRIZE.search(" ".join(words[tag])):
            found.setdefault(tag, "habit")
    return found


def _keeps_track(words: Words, is_one_members: bool) -> bool:
    text = " ".join(words)
    return bool(_KEEPING_TRACK.search(text) or (is_one_members and _MAY_KEEP_TRACK.search(text)))


def _owners(uses: Combinations, tags: int) -> tuple[Floats, Flags]:
    """For each tag: how often its most frequent user applied it, and whether it is mostly theirs."""
    by_owner, movies = np.zeros(tags), total(uses.left, tags, uses.count)
    np.maximum.at(by_owner, uses.left, uses.count)
    return by_owner, (by_owner >= ONE_MEMBERS_SHARE * movies) & (by_owner >= _SOME_MOVIES)


def _shared_roots(roots: Sequence[Roots], uses: Combinations) -> set[str]:
    """The roots that occur in the tags of more than one member."""
    first_user: dict[str, int] = {}
    shared: set[str] = set()
    # Two of a tag's users are enough to tell.
    needed = np.arange(len(uses)) - np.searchsorted(uses.left, uses.left) < 2
    for tag, user in zip(uses.left[needed].tolist(), uses.right[needed].tolist(), strict=True):
        shared.update(root for root in roots[tag] if first_user.setdefault(root, user) != user)
    return shared


def _mostly_in_one_genre(
    tags: list[int], applications: EventColumns, genres: Sequence[Sequence[str]]
) -> set[int]:
    tagged = np.unique(applications.item).tolist()
    usual = Counter(genre for item in tagged for genre in genres[item])
    theirs, items = applications[np.isin(applications.tag, tags)], defaultdict(set)
    for tag, item in zip(theirs.tag.tolist(), theirs.item.tolist(), strict=True):
        items[tag].add(item)
    return {
        tag
        for tag, own in items.items()
        for genre, count in Counter(genre for item in own for genre in genres[item]).items()
        if count / len(own) >= max(_IN_ONE_GENRE, 2 * usual[genre] / len(tagged))
    }
