"""Which tags are filing labels: notes on a member's own shelf or viewing, which say nothing of the movie."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from tagging.ranking.choosing.wording import Words, roots_of
from tagging.ranking.events.combinations import Combinations, total
from tagging.ranking.events.records import EventColumns, Flags
from tagging.ranking.evidence import Floats

# Each rule, as moderators are told of it.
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
# A member describes movies if this many of their tags are in words that others use too.
_KEYWORDS = 50
# Others have taken a tag up once they are this many, and their uses are not lost among its owner's.
_OTHER_MEMBERS, _OTHERS_SHARE = 2, 0.02
_SENTENCE = 6  # words. Nobody comes upon the same one by themselves: they pick it from autocomplete
# A genre binds a tag's movies if this share of them have it, and that is twice as many as usual.
_IN_ONE_GENRE = 0.6


def find_filing_labels(
    words: Sequence[Words], applications: EventColumns, genres: Sequence[Sequence[str]]
) -> dict[int, str]:
    """Each filing label's place among the tags, with the rule that found it. `genres` is by item code."""
    uses = Combinations(applications.tag, applications.user)
    movies, members = total(applications.tag, len(words)), total(uses.left, len(words))
    by_owner, one_members = _owners(uses, len(words))
    is_sentence = np.array([len(each) >= _SENTENCE for each in words], dtype=bool)
    taken_up = (members > _OTHER_MEMBERS) & (movies - by_owner >= _OTHERS_SHARE * movies) & ~is_sentence

    found = find_by_words(words, uses)
    habits = np.flatnonzero(one_members & ~taken_up & (by_owner >= _SEVERAL_MOVIES)).tolist()
    shared_roots = _shared_roots(words, uses)
    is_known = np.array([roots_of(each) <= shared_roots for each in words], dtype=bool)
    describes = total(uses.right, 0, is_known[uses.left]) >= _KEYWORDS
    owned = uses.count == by_owner[uses.left]
    by_a_describer = total(uses.left, len(words), owned & describes[uses.right]) > 0
    # "wheelchair" too can be one keen member's alone. So each sign of a keyword raises the bar.
    needed = np.where(is_known, _VERY_MANY_MOVIES, np.where(by_a_describer, _MANY_MOVIES, _SEVERAL_MOVIES))
    for tag in set(habits) - _bound_by_a_genre(habits, applications, genres):
        if by_owner[tag] >= needed[tag] and not _PRIZE.search(" ".join(words[tag])):
            found.setdefault(tag, "habit")
    return found


def find_by_words(words: Sequence[Words], uses: Combinations) -> dict[int, str]:
    """By the rule that needs no other tag. `uses` counts these tags' applications by (tag, member)."""
    one_members, found = _owners(uses, len(words))[1], {}
    for tag in np.unique(uses.left).tolist():
        text = " ".join(words[tag])
        if _KEEPING_TRACK.search(text) or (one_members[tag] and _MAY_KEEP_TRACK.search(text)):
            found[tag] = "words"
    return found


def _owners(uses: Combinations, tags: int) -> tuple[Floats, Flags]:
    """For each tag, the uses of the member who made most, and whether that makes it mostly theirs."""
    by_owner, movies = np.zeros(tags), total(uses.left, tags, uses.count)
    np.maximum.at(by_owner, uses.left, uses.count)
    return by_owner, (by_owner >= ONE_MEMBERS_SHARE * movies) & (by_owner >= _SOME_MOVIES)


def _shared_roots(words: Sequence[Words], uses: Combinations) -> set[str]:
    """Those in the tags of more than one member."""
    first_user: dict[str, int] = {}
    shared: set[str] = set()
    # Two of a tag's users tell as much as all of them.
    needed = np.arange(len(uses)) - np.searchsorted(uses.left, uses.left) < 2
    for tag, user in zip(uses.left[needed].tolist(), uses.right[needed].tolist(), strict=True):
        shared.update(root for root in roots_of(words[tag]) if first_user.setdefault(root, user) != user)
    return shared


def _bound_by_a_genre(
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
