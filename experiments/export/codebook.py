"""The columns of an export's CSV files. The files and the codebook are both written from this."""

from experiments.models import Experiment

_MEMBER = "A pseudonym that holds for this study only. It starts with `sim-` in a simulated study."
_MOVIE = "The movieId or itemId of the site's catalogue."

THUMBS = {
    "member": _MEMBER,
    "movie": _MOVIE,
    "tag": "The tag's text.",
    "arm": "The arm of this member and movie.",
    "up": "1 for a thumb up, 0 for a thumb down.",
    "density": "The movie's tag applications when the member was first shown it.",
}
THUMB_DETAILS = THUMBS | {
    "page": "Where the tag was last shown before the thumb: search, `movie`, tag, api-search, api-movie "
    "or host.",
    "position": "Its place in that list; 1 is first.",
    "set_at": "When the thumb was set (UTC).",
    "with_exclusions": "1 if it counts in the headline result.",
    "without_exclusions": "1 if it counts when nothing is excluded.",
}
EXPOSURES = {
    "member": _MEMBER,
    "movie": _MOVIE,
    "arm": "The arm that ranked the list.",
    "page": "Where it was shown.",
    "model_version": "The version of the ranker's model. Empty for a ranker without a stored model.",
    "density": "The movie's tag applications at that moment.",
    "shown_at": "When it was shown (UTC).",
    "excluded": "1 if an exclusion covers it.",
    "tags": "The tags in the order shown, as a JSON list.",
}
DAILY = {
    "day": "The row holds all thumbs that counted at the end of this day (UTC), after exclusions.",
    "arm": "The arm.",
    "bin": "0 for all movies; otherwise the density bin, 1 being the sparsest.",
    "density_low": "The bin's lowest density. Each day has its own bins.",
    "density_high": "The bin's highest density.",
    "ups": "Thumbs up.",
    "thumbs": "Thumbs up and down.",
    "raters": "Members who gave them.",
    "precision": "ups / thumbs. Empty without thumbs.",
    "low": "The lower end of the always-valid 95% interval. Empty with too few raters.",
    "high": "Its upper end.",
}

_PANEL_DENSITY = "The movie's tag applications at the launch."
# A panel's files have the same columns, some of which mean something else there.
IN_A_PANEL = {
    "arm": "An arm that chose the tag. An answer has a row for each such arm.",
    "up": "1 for yes, 0 for no.",
    "density": _PANEL_DENSITY,
    "page": "Always `panel`.",
    "position": "The tag's place in this arm's list; 1 is first. The participant saw a random order.",
    "set_at": "When the movie was judged (UTC).",
    "without_exclusions": "1 if it counts in the result with everyone, as every row does.",
}
LISTS_IN_A_PANEL = {
    "page": IN_A_PANEL["page"],
    "density": _PANEL_DENSITY,
    "shown_at": IN_A_PANEL["set_at"],
    "excluded": "1 if it is outside the headline result.",
    "tags": "The arm's tags in its own order, as a JSON list.",
}
JUDGEMENTS = {
    "member": _MEMBER,
    "movie": _MOVIE,
    "title": "The movie's title.",
    "tag": "The tag as it was shown.",
    "place": "In the random order shown; 1 is first.",
    "answer": "`up` for yes, `down` for no, or `cant-tell`.",
    "attention_check": "1 for a line of an attention check. Its `tag` says which answer to choose, and any "
    "other fails. In a panel launched before 0.3.0, it is a tag of an unrelated movie, which `up` fails.",
    "arms": "The arms that chose the tag, each with its position there, as a JSON object.",
    "density": _PANEL_DENSITY,
    "judged_at": IN_A_PANEL["set_at"],
    "with_exclusions": "1 if the movie's answers are in the headline result.",
}
PARTICIPANTS = {
    "member": _MEMBER,
    "state": "`finished`, `failed checks` (finished, but failed too many) or `unfinished` at the close, "
    "which includes someone who skipped every movie.",
    "movies_judged": "Movies whose tags they answered.",
    "movies_passed": "Movies that they did not know.",
    "failed_checks": "Attention checks failed. A check has two lines, and a wrong answer to either fails it.",
    "minutes": "From consent to the last answer. Empty if unfinished.",
    "consent_version": "Of the text that they agreed to, which `preregistration.json` holds.",
    "with_exclusions": "1 if they are in the headline result.",
}

FILES = {
    "thumbs.csv": ("One row for each thumb in the headline result.", THUMBS),
    "thumb_details.csv": ("One row for each thumb that counts with exclusions or without.", THUMB_DETAILS),
    "exposures.csv": ("One row for each ranked list shown to a member.", EXPOSURES),
    "daily.csv": ("The nightly log: one row for each day, arm and bin.", DAILY),
}
PANEL_FILES = {
    "thumbs.csv": (
        "One row for each yes or no in the headline result and each arm that chose its tag.",
        {name: IN_A_PANEL.get(name, meaning) for name, meaning in THUMBS.items()},
    ),
    "thumb_details.csv": ("The same for everyone, with more columns.", THUMB_DETAILS | IN_A_PANEL),
    "judgements.csv": ("One row for each answer given before the close, of any kind.", JUDGEMENTS),
    "participants.csv": (
        "One row for each person who consented, unless their answers were erased.",
        PARTICIPANTS,
    ),
    "exposures.csv": (
        "One row for each judged movie and each arm with tags for it.",
        EXPOSURES | LISTS_IN_A_PANEL,
    ),
    "daily.csv": ("No rows: only a browsing study has a nightly log.", DAILY),
}
_PAGE = {"page": "`counts` if the movie's tags were shown with counts, and otherwise `panel`."}
_COUNTED = {
    "with_exclusions": "1 if the participant is in the headline, whose verdict uses only rows without counts."
}
# The columns that change or are added if a panel shows counts.
WITH_COUNTS = {
    "thumb_details.csv": _PAGE | _COUNTED,
    "judgements.csv": _COUNTED
    | {
        "count": "The number shown beside the tag: its applications to the movie at the launch. Empty "
        "if none was shown. An attention check shows that of another tag."
    },
    "exposures.csv": _PAGE | {"excluded": "1 if the participant is outside the headline."},
}


def files(experiment: Experiment) -> dict[str, tuple[str, dict[str, str]]]:
    """For each CSV file, a description of its rows and of each column."""
    if experiment.is_panel and experiment.panel.counts:
        return PANEL_FILES | {
            name: (PANEL_FILES[name][0], PANEL_FILES[name][1] | columns)
            for name, columns in WITH_COUNTS.items()
        }
    return PANEL_FILES if experiment.is_panel else FILES
