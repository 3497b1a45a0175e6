"""Finds filing labels: tags such as "own it" or "to-read", which say nothing about the movie itself."""

import re
from collections.abc import Sequence

import numpy as np

from tagging.films.words import FILING_WORDS
from tagging.ranking.choosing.wording import Words
from tagging.ranking.events.combinations import Combinations, total
from tagging.ranking.events.records import EventColumns

# Each rule, as it is described to moderators.
RULES = {
    "words": "Its words speak of owning, listing or having seen something",
    "habit": "Only one or two members use it, again and again",
}

_KEEPING_TRACK = r"""
    # Lists: "wishlist", "my books", "to-read", "top 100".
    \b(?: (?:watch|wish|play|reading).?list | backlog | tbr | top.?\d{2,}
      | (?<!cult.)(?<!fan.)fav(?:s|es?|ou?rites?)? | my.(?:books|games|library|collection) )\b
    | (?:^|\b(?:want|need|have|movies?|films?|books?).)to.?(?:see|watch|read|play|listen|buy|rent|download)\b
    # Progress: "seen live", "read in 2019", "currently reading". Not "being watched" or "borrowed time".
    | ^(?:not.|have.|already.|un|re)?(?:seen|watched|read|played|finished|own|owned|rented|borrowed)
      (?: $ | .(?:it|in|on|at|from|with|more|twice|again|live|books|\d+)\b )
    | ^(?: currently.\w+ing | (?:watch|see|read).(?:later|again) | dnf | did.not.finish )$
    | \b(?: i.(?:own|saw|have.(?:seen|read|played)) | (?:cant|dont).remember )\b
    # Where a copy is kept.
    | \b(?: kindle | e.?books? | audiobooks? | downloaded | spotify | itunes | last.?fm )\b"""
# These can also be a subject or part of a name, so they count only in a habit.
_PERSONAL = re.compile(r"\b(?:my|i love|i like|library|list|collection|shelf|must see)\b")

# However often one member applies a tag, it is no habit once more members than this use it.
_FEW_MEMBERS = 2
_MANY_MOVIES, _MOVIES_IF_PERSONAL = 25, 3
# On a site with fewer taggers, most tags are one or two members'.
_ENOUGH_TAGGERS = 50


def find_filing_labels(
    words: Sequence[Words], applications: EventColumns, about_films: bool
) -> dict[int, str]:
    """The rule that found each filing label, by the tag's code."""
    keeps_track = re.compile(
        f"{_KEEPING_TRACK}|{FILING_WORDS}" if about_films else _KEEPING_TRACK, re.VERBOSE
    )
    uses = Combinations(applications.tag, applications.user)
    members, by_one_member = total(uses.left, len(words)), np.zeros(len(words))
    np.maximum.at(by_one_member, uses.left, uses.count)
    many = _MANY_MOVIES if len(np.unique(uses.right)) >= _ENOUGH_TAGGERS else np.inf

    found = {}
    for tag in np.flatnonzero(members).tolist():
        text = " ".join(words[tag])
        if keeps_track.search(text):
            found[tag] = "words"
        elif members[tag] <= _FEW_MEMBERS and by_one_member[tag] >= (
            _MOVIES_IF_PERSONAL if _PERSONAL.search(text) else many
        ):
            found[tag] = "habit"
    return found
