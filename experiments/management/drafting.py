"""The options of `experiment create`, and the draft that they describe."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from dataclasses import fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from experiments.dashboard.forms import movie_ids
from experiments.lifecycle import services as lifecycle
from experiments.models import Experiment
from experiments.panel.choices import PANEL_ARMS, PARTICIPANTS, PanelChoices
from tagging.errors import RefusedError
from tagging.suggest import SuggestionError
from tagging.suggest.language.texts import read_text

_CHOICES = [field.name for field in fields(PanelChoices)]


def instant(text: str) -> datetime:
    try:
        parsed = datetime.fromisoformat(text.strip())
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ArgumentTypeError(f"write “{text}” as 2027-01-31 or 2027-01-31T18:00") from None


def names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def whole_numbers(text: str) -> list[int]:
    return [int(number) for number in names(text)]


def text_file(name: str) -> str:
    try:
        with Path(name).expanduser().open("rb") as file:
            return read_text(file)
    except OSError as error:
        raise ArgumentTypeError(f"can't read {name}: {error.strerror}") from error
    except SuggestionError as error:
        raise ArgumentTypeError(f"{name}: {error}") from error


def add_design(command: ArgumentParser) -> None:
    add, usual = command.add_argument, PanelChoices()
    add("--design", choices=Experiment.Design.values, default=Experiment.Design.BROWSING.value)
    add("--name", help="default: the slug")
    add("--rankers", type=names, help=f"a,b,c (default: the paper's; for a panel {','.join(PANEL_ARMS)})")
    add("--starts", type=instant, help="default: at launch")
    add("--ends", type=instant, help="default: three months after the start")
    add("--information", type=text_file, metavar="FILE", help="the consent text (default: a standard text)")
    add("--contact", default="", help="whom people can ask")
    add("--salt", help="default: random")
    add = command.add_argument_group("a browsing study").add_argument
    add("--weights", type=whole_numbers, help="such as 2,1,1 (default: equal)")
    add("--planned-raters", type=int, help=f"default: {lifecycle.PLANNED_RATERS}")
    add("--opt-in", action="store_true", default=None, help="members take part only once they consent")
    add = command.add_argument_group("a panel").add_argument
    add("--participants", type=int, help=f"default: {PARTICIPANTS}")
    add("--movies", type=int, help=f"for each participant (default: {usual.movies})")
    add("--pool-size", type=int, help=f"draw from this many best-known movies (default: {usual.pool_size})")
    add("--pool-ids", type=movie_ids, help="or from these: 1,2,3")
    add("--checks", type=int, help=f"attention checks (default: {usual.checks}, or one a movie if fewer)")
    add("--failures-allowed", type=int, help=f"default: {usual.failures_allowed}, or 0 with one check")
    add(
        "--hold-minutes",
        type=int,
        help=f"until a silent person is listed as timed out (default: {usual.hold_minutes})",
    )
    add("--counts", action="store_true", default=None, help="show application counts on half of the movies")
    add("--debrief", type=text_file, metavar="FILE", help="default: a standard text")
    add("--completion-code", help="default: the one in the return link, or without a link our own")
    add("--return-url", help="offered on finishing; {pid} becomes the participant's id")
    add(
        "--guests",
        action=BooleanOptionalAction,
        help="admit a link with no id (default: unless --completion-code or --return-url)",
    )


def refuse_misplaced(given: dict[str, Any], *, browsing: list[str], panel: list[str]) -> None:
    """Refuse an option that belongs to the other design."""
    is_panel = given["design"] == Experiment.Design.PANEL
    if misplaced := [name for name in (browsing if is_panel else panel) if name in given]:
        design = "a browsing study" if is_panel else "--design panel"
        raise RefusedError(f"--{misplaced[0].replace('_', '-')} is only for {design}.")


def create(options: dict[str, Any]) -> Experiment:
    given = {name: value for name, value in options.items() if value is not None}
    is_panel = options["design"] == Experiment.Design.PANEL
    refuse_misplaced(
        given, browsing=["weights", "planned_raters", "opt_in"], panel=["participants", *_CHOICES]
    )
    if "information" in given and not (is_panel or options["opt_in"]):
        raise RefusedError("Nobody would read --information. Add --opt-in, or --design panel.")
    choices = {name: given[name] for name in _CHOICES if name in given}
    choices.setdefault("checks", min(PanelChoices.checks, choices.get("movies", PanelChoices.movies)))
    choices.setdefault("failures_allowed", PanelChoices.failures_allowed if choices["checks"] > 1 else 0)
    return lifecycle.draft_experiment(
        slug=options["slug"],
        name=options["name"] or options["slug"],
        rankers=given.get("rankers", PANEL_ARMS if is_panel else lifecycle.PAPER_ARMS),
        weights=options["weights"],
        starts_at=options["starts"],
        ends_at=options["ends"],
        planned_raters=given.get("participants", PARTICIPANTS)
        if is_panel
        else given.get("planned_raters", lifecycle.PLANNED_RATERS),
        opt_in=bool(options["opt_in"]),
        information=given.get("information", ""),
        contact=options["contact"],
        panel=PanelChoices(**choices) if is_panel else None,
        salt=options["salt"],
    )
