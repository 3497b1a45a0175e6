"""The owner's word for the site's items, such as "book", and putting it into our sentences."""

import re
import unicodedata

from tagging.errors import RefusedError

MAX_NOUN_LENGTH = 30

# "an album", "an hour" and "an LP", but "a unit".
_VOWEL_SOUND = re.compile(r"(?i:(?!uni|us[ae]|uti|eu|one\b)[aeiou]|hour)|[FHLMNRSX][A-Z0-9]")
# Quoted text is a member's, and a name such as movie-thumbs or movies.csv is not a word.
_MOVIE = re.compile(r"“[^”]*”|`[^`]*`|(?<![\w/-])([Aa] )?[Mm]ovie(s)?(?![\w/-]|\.\w)")


def checked_noun(noun: str) -> str:
    """A noun is put into pages, mail and scripts, so it has no character that is special in any of them."""
    noun = " ".join(noun.replace("'", "’").split())
    is_plain = all(unicodedata.category(c)[0] in "LMN" or c in " -’" for c in noun)
    if not (is_plain and noun[:1].isalnum() and len(noun) <= MAX_NOUN_LENGTH):
        raise RefusedError(
            f"A word for the items has 1 to {MAX_NOUN_LENGTH} letters, digits, spaces or hyphens."
        )
    return noun


def with_article(noun: str) -> str:
    return f"{'an' if _VOWEL_SOUND.match(noun) else 'a'} {noun}"


def reworded(sentence: str, singular: str, plural: str) -> str:
    """Put these words in place of "movie" and "movies", keeping a capital and correcting an article."""

    def replacement(match: re.Match[str]) -> str:
        if match[0].startswith(("“", "`")):
            return match[0]
        word = plural if match[2] else singular
        word = with_article(word) if match[1] else word
        return word[0].upper() + word[1:] if match[0][0].isupper() else word

    return _MOVIE.sub(replacement, sentence)
