"""What a researcher decides about a panel, beyond its arms and its number of participants."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator

from experiments.models import Experiment, Panel
from experiments.models.panel import code_in
from experiments.panel import texts
from experiments.stats.counts import lead_weights
from tagging.errors import RefusedError
from tagging.models import Movie
from tagging.site.selectors import worded

# The paper's third arm needs thumbs, which a new site has only after a first wave.
PANEL_ARMS = ("num-item-apps", "all-implicit", "concise")
PARTICIPANTS = 40
MAX_PARTICIPANTS = 1_000
MAX_MOVIES = 100
MAX_POOL = 2_000
# A panel's report reads all its answers at once, which this keeps within memory.
MAX_TASKS = 30_000
MAX_TEXT_LENGTH = 20_000


@dataclass(frozen=True, kw_only=True)
class PanelChoices:
    """The fields of a `Panel`, with their defaults."""

    movies: int = 30
    pool_size: int = 200
    pool_ids: Sequence[int] = ()
    checks: int = 3
    failures_allowed: int = 1
    hold_minutes: int = 60
    counts: bool = False
    debrief: str = texts.DEBRIEF
    completion_code: str = ""
    return_url: str = ""
    guests: bool | None = None

    @classmethod
    def of(cls, panel: Panel) -> "PanelChoices":
        return cls(**{each.name: getattr(panel, each.name) for each in fields(cls)})


def store_choices(experiment: Experiment, choices: PanelChoices) -> None:
    """Check and store a draft's choices. Earlier walk-throughs of the draft are deleted."""
    _check(experiment, choices)
    stored = asdict(choices) | {"pool_ids": list(dict.fromkeys(choices.pool_ids))}
    experiment.panel = Panel.objects.update_or_create(experiment=experiment, defaults=stored)[0]
    experiment.panel.participants.all().delete()
    experiment.panel.pool.all().delete()


def _check(experiment: Experiment, choices: PanelChoices) -> None:
    participants, pool = experiment.planned_raters, len(set(choices.pool_ids)) or choices.pool_size
    for what, value, low, high in (
        ("participants", participants, 2, MAX_PARTICIPANTS),
        ("movies for each participant", choices.movies, 1 + choices.counts, MAX_MOVIES),
        ("movies in the pool", pool, choices.movies, MAX_POOL),
        ("best-known movies", choices.pool_size, 1, MAX_POOL),
        ("attention checks", choices.checks, 0, choices.movies),
        ("failed checks allowed", choices.failures_allowed, 0, MAX_MOVIES),
        ("minutes until someone has timed out", choices.hold_minutes, 1, 7 * 24 * 60),
    ):
        if not low <= value <= high:
            raise RefusedError(f"The number of {worded(what)} is from {low:,} to {high:,}, not {value:,}.")
    if choices.counts:
        try:
            lead_weights([arm.ranker for arm in experiment.arms.all()])
        except ValueError as error:
            raise RefusedError(str(error)) from None
    if participants * choices.movies > MAX_TASKS:
        raise RefusedError(
            worded(f"Participants times movies is at most {MAX_TASKS:,}. Run a second wave for more.")
        )
    if unknown := set(choices.pool_ids) - Movie.objects.in_bulk(choices.pool_ids).keys():
        raise RefusedError(worded(f"The pool names a movie that the site lacks: id {min(unknown)}."))
    if not 0 < len(choices.debrief.strip()) <= MAX_TEXT_LENGTH:
        raise RefusedError(f"Write a debrief of up to {MAX_TEXT_LENGTH:,} characters.")
    if len(choices.completion_code) > 100:
        raise RefusedError("A completion code has at most 100 characters.")
    if choices.return_url and not _is_link(choices.return_url):
        raise RefusedError("The return link is a web address of up to 1,000 characters, starting https://.")
    if re.search(r"[{}]", choices.return_url.replace("{pid}", "")):
        raise RefusedError("In the return link, write {pid} for the participant’s id. Nothing else works.")
    if (theirs := code_in(choices.return_url)) and choices.completion_code not in ("", theirs):
        raise RefusedError(f"The return link holds the code {theirs}. Leave the completion code empty.")


def _is_link(text: str) -> bool:
    try:
        URLValidator(schemes=["http", "https"])(text)
    except ValidationError:
        return False
    return len(text) <= 1_000
