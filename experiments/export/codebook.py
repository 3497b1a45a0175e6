"""The columns of an export's CSV files. The files and the codebook are both written from this."""

_MEMBER = "A pseudonym that holds for this study only. It starts with `sim-` in a simulated study."
_MOVIE = "The movieId of the site's catalogue."

THUMBS = {
    "member": _MEMBER,
    "movie": _MOVIE,
    "tag": "The tag's text.",
    "arm": "The arm of this member and movie.",
    "up": "1 for a thumb up, 0 for a thumb down.",
    "density": "The movie's tag applications when the member was first shown it.",
}
THUMB_DETAILS = THUMBS | {
    "page": "Where the tag was last shown before the thumb: search, movie, tag, api-search or api-movie.",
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

FILES = {
    "thumbs.csv": ("One row for each thumb in the headline result.", THUMBS),
    "thumb_details.csv": ("One row for each thumb that counts with exclusions or without.", THUMB_DETAILS),
    "exposures.csv": ("One row for each ranked list shown to a member.", EXPOSURES),
    "daily.csv": ("The nightly log: one row for each day, arm and bin.", DAILY),
}
