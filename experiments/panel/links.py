"""Reading a participant's id from the link that a recruiter gave them."""

import re
from urllib.parse import parse_qsl

from experiments.panel.joining import IncompleteLinkError
from tagging.text.tags import tidy

MAX_ID_LENGTH = 100
# Names are compared by their letters and digits, in lower case.
ID_PARAMETERS = {"pid", "id", "prolificpid", "prolificid", "sonaid", "surveycode"}
ID_PARAMETERS |= {"participant", "participantid", "workerid"}
# Our own `new`, and what mail, social sites and Google's apps add to links.
HARMLESS = re.compile(r"new|authuser|utm\w+|\w*clid|mc[ce]id")
# What a tool leaves when it fails to fill in an id. Accepting one would make everyone one person.
TEMPLATE_MARKS = re.compile(r"[{}\[\]<>«»%$*|#?&\ufffd]")
STAND_INS = re.compile(
    r"|undefined|null|none|nil|nan|na|true|false|unknown|x{3,}|(your|their|student|user)p?id(here)?"
)


def id_in_link(query: str) -> str:
    """The id in a link's query string. It is empty only for the plain link, which a class shares."""
    # Recruiters add their parameters after a second "?", and mail programs leave "&amp;".
    pairs = parse_qsl(query.replace("?", "&"), keep_blank_values=True)
    named = [(_letters(name.rpartition(";")[2]), tidy(value)) for name, value in pairs]
    if all(HARMLESS.fullmatch(name) for name, _ in named):
        return ""
    ids = {value for name, value in named if name in ID_PARAMETERS and _is_filled_in(value)}
    if len(ids) != 1:
        raise IncompleteLinkError
    [found] = ids
    # A query string's plus is decoded as a space, which no email address has.
    return found.replace(" ", "+") if "@" in found else found


def _is_filled_in(value: str) -> bool:
    word = _letters(value)
    is_stand_in = word in ID_PARAMETERS or STAND_INS.fullmatch(word) or TEMPLATE_MARKS.search(value)
    return not is_stand_in and len(value) <= MAX_ID_LENGTH


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).lower()
