import json
from argparse import SUPPRESS
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from experiments import results
from experiments.export.files import export_study
from experiments.lifecycle import exclusions
from experiments.lifecycle import services as lifecycle
from experiments.lifecycle.rankers import promote_winner
from experiments.lifecycle.waves import start_next_wave
from experiments.management import drafting
from experiments.management.drafting import instant
from experiments.models import Experiment, Panel
from experiments.panel.preregistration import digest, read_preregistration
from experiments.panel.selectors import panel_of
from experiments.presentation import participants, result_tables, result_words
from experiments.presentation.draft import review_draft
from experiments.presentation.table import minute
from experiments.results.report import Report
from experiments.studies.selectors import find_experiment
from tagging.datasets.spreadsheet import open_private
from tagging.errors import RefusedError
from tagging.management.base import TableCommand
from tagging.site.selectors import worded

SUBCOMMANDS = {
    "create": "draft an experiment",
    "check": "print a draft's launch checklist, and its plan",
    "launch": "lock a draft's design, and let it run",
    "pause": "show everyone the default ranker until it is resumed",
    "resume": "continue after a pause",
    "extend": "move its end later",
    "stop": "end it early",
    "exclude": "leave a period or a member out of the headline result",
    "remove-participant": "erase one person's answers from a panel, for good",
    "finalise": "make a closed panel's result final, without waiting for two weeks",
    "list": "list all experiments",
    "report": "print its result",
    "export": "write its data, codebook and HTML report into a folder",
    "promote": "make its winner the site's default ranker",
    "preregistration": "print what a panel fixed at its launch",
    "participants": "list who has joined a panel, by recruiter's id",
    "erase-ids": "erase a closed panel's recruiters' ids, for good",
    "next-wave": "copy a closed panel for new people, and launch the copy",
}
PARTICIPANT_KEYS = (
    *("member", "recruiter_id", "state", "excluded"),
    *("judged", "passed", "failed_checks", "minutes", "started_at"),
)
PLANNING = {
    "gain": "in points (default: 7, or 2 for a panel)",
    "days": "of recent traffic to plan a browsing study from (default: 28)",
    "raters_per_week": "plan a browsing study by assuming this, and --thumbs-per-rater",
    "thumbs_per_rater": "in the whole study",
    "disagreement": "between a panel's participants, in points (default: 1.5)",
    "noise": "the variance of one answer in a panel (default: 0.2)",
}


class Command(TableCommand):
    help = "Run a panel or a browsing study from a script. Times are UTC unless they name an offset."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        choices = parser.add_subparsers(dest="subcommand", required=True)
        sub = {
            name: choices.add_parser(name, help=text, description=text) for name, text in SUBCOMMANDS.items()
        }
        for name, command in sub.items():
            command.add_argument("--json", action="store_true", default=SUPPRESS, help="print one JSON value")
            if name != "list":
                command.add_argument("slug")
            needs_reason = name in ("pause", "extend", "stop", "exclude")
            if needs_reason or name in ("resume", "remove-participant"):
                command.add_argument(
                    "--reason", default="", required=needs_reason, help="for the audit trail"
                )
        drafting.add_design(sub["create"])
        for name, text in PLANNING.items():
            sub["check"].add_argument(f"--{name.replace('_', '-')}", help=text)
        sub["report"].add_argument(
            "--look",
            action="store_true",
            help="show a running panel's differences; this is logged, and widens its intervals for good",
        )
        sub["extend"].add_argument("--ends", type=instant, required=True, help="the new end")
        sub["participants"].add_argument(
            "--to-pay", type=Path, metavar="FILE", help="write those who got the code"
        )
        sub["participants"].add_argument("--key", type=Path, metavar="FILE", help="write each id's pseudonym")
        sub["next-wave"].add_argument("--draft", action="store_true", help="leave it as a draft, to edit")
        sub["next-wave"].add_argument("--return-url", default="", help="of the recruiter's new study")
        sub["next-wave"].add_argument("--completion-code", default="", help="of the recruiter's new study")
        sub["exclude"].add_argument(
            "--member", help="a username, a member's id, a pseudonym or a recruiter's id"
        )
        sub["exclude"].add_argument("--from", dest="start", type=instant, help="the period's first instant")
        sub["exclude"].add_argument("--until", type=instant, help="the first instant that counts again")
        sub["remove-participant"].add_argument("id", help="a recruiter's id or a pseudonym")
        sub["export"].add_argument("folder", type=Path)

    def run(self, **options: Any) -> Any:
        self.subcommand = options["subcommand"]
        answer = self.answer(options)
        results.freeze_ended()  # a site that is run from scripts may have no worker
        shows_result = self.subcommand in ("stop", "report", "export")
        if shows_result and (note := result_words.not_final(self.experiment)):
            self.note(f"{note} Finalise it with `taglens experiment finalise {self.experiment.slug}`.")
        return answer

    def answer(self, options: dict[str, Any]) -> Any:
        if self.subcommand == "list":
            return [_described(experiment) for experiment in Experiment.objects.order_by("starts_at", "pk")]
        if self.subcommand == "create":
            return _described(drafting.create(options))
        experiment = self.experiment = find_experiment(options["slug"])
        match self.subcommand:
            case "check":
                return _check(experiment, options)
            case "report":
                if options["look"]:
                    lifecycle.look(experiment=experiment)
                return _report(experiment)
            case "export":
                return export_study(experiment=experiment, folder=options["folder"].expanduser())
            case "promote":
                return {"default_ranker": promote_winner(experiment=experiment)}
            case "preregistration":
                return _preregistration(experiment)
            case "participants":
                return _participants(experiment, options)
            case "next-wave":
                experiment = start_next_wave(
                    experiment=experiment,
                    launch=not options["draft"],
                    completion_code=options["completion_code"],
                    return_url=options["return_url"],
                )
            case "erase-ids":
                results.erase_ids(panel=panel_of(experiment))
                self.note("Erased the recruiters’ ids.")
            case "extend":
                lifecycle.extend(experiment=experiment, ends_at=options["ends"], reason=options["reason"])
            case "launch":
                lifecycle.launch(experiment=experiment)
            case "exclude":
                self.note(_exclude(experiment, options))
            case "remove-participant":
                member, reason = options["id"], options["reason"]
                self.note(exclusions.erase_named(experiment=experiment, member=member, reason=reason))
            case "finalise":
                lifecycle.finalise(experiment=experiment)
                self.note("The result is final.")
            case action:
                actions = {"pause": lifecycle.pause, "resume": lifecycle.resume, "stop": lifecycle.stop}
                actions[action](experiment=experiment, reason=options["reason"])
        return _described(experiment)

    def show(self, result: Any) -> None:
        match self.subcommand:
            case "check":
                rows = ([each["name"], each["status"], worded(each["message"])] for each in result["checks"])
                self.table(["Check", "Status", "Finding"], rows)
                self.stdout.write(worded(result["plan"]))
            case "report":
                self.show_report(result)
            case "export":
                self.table(["File", "Rows"], result["rows"].items())
                self.stdout.write(
                    "report.html has the result, methods.md describes the study, and codebook.md every file."
                )
            case "promote":
                self.stdout.write(f"{result['default_ranker']} is now the site's default ranker.")
            case "preregistration":
                self.stdout.write(json.dumps(result["content"], indent=2, ensure_ascii=False))
                self.note(f"SHA-256: {result['sha256']}")
            case "participants":
                table = participants.participants_table(self.experiment.panel)
                self.table(list(map(worded, table.headings)), table.texts)
            case _:
                listed = result if self.subcommand == "list" else [result]
                self.table(["Slug", "State", "Starts (UTC)", "Ends (UTC)", "Arms"], map(_row, listed))
                if self.subcommand in ("create", "launch", "next-wave") and result["link"]:
                    self.stdout.write(f"Participants' link: {result['link']}")
                    if not Panel.objects.get(experiment__slug=result["slug"]).admits_guests:
                        self.note("It needs each person's id, as in ?pid=[THEIR-ID].")

    def show_report(self, report: Report) -> None:
        not_final = "" if report["frozen"] else ", not final"
        title = f"{report['name']}: {_state(report)}{not_final}. {result_words.dates(report)}."
        self.stdout.write("\n\n".join([title, *map(worded, result_words.in_a_terminal(report))]) + "\n\n")
        for table in result_tables.in_a_terminal(report):
            if table.rows:
                self.table(list(map(worded, table.headings)), table.texts, worded(table.title))
        if panel := report.get("panel"):
            self.stdout.write(f"SHA-256 of the preregistration: {panel['preregistration_sha256']}")
        else:
            self.stdout.write("Staff are outside a study. All arms learn from all thumbs.")


def _exclude(experiment: Experiment, options: dict[str, Any]) -> str:
    member, start, end, reason = (options[key] for key in ("member", "start", "until", "reason"))
    if member and not start and not end:
        return exclusions.exclude_named(experiment=experiment, member=member, reason=reason)
    if start and end and not member:
        exclusions.exclude_period(experiment=experiment, starts_at=start, ends_at=end, reason=reason)
        return "Excluded the period."
    raise RefusedError("Give either --member, or both --from and --until.")


def _check(experiment: Experiment, options: dict[str, Any]) -> dict[str, Any]:
    if experiment.launched_at:
        raise RefusedError(f"“{experiment.slug}” has been launched. Its report has the health checks.")
    asked = {name: options[name] for name in PLANNING if options[name]}
    review = review_draft(experiment, asked)
    errors = {name: "is not for this design." for name in asked if name not in review.planner.fields}
    if errors := errors | {name: str(found[0]) for name, found in review.planner.errors.items()}:
        raise RefusedError(" ".join(f"--{name.replace('_', '-')}: {error}" for name, error in errors.items()))
    return {"checks": list(map(asdict, review.checks)), "plan": review.plan}


def _preregistration(experiment: Experiment) -> dict[str, Any]:
    if not (text := panel_of(experiment).preregistration):
        raise RefusedError(f"“{experiment.slug}” is a draft. The launch fixes its preregistration.")
    return {"sha256": digest(text), "content": read_preregistration(text)}


def _participants(experiment: Experiment, options: dict[str, Any]) -> list[dict[str, Any]]:
    panel = panel_of(experiment)
    for path, make in (
        (options["to_pay"], participants.payments_table),
        (options["key"], participants.key_table),
    ):
        if path and panel.erased_ids is not None:
            raise RefusedError("The recruiters’ ids have been erased.")
        if path:
            try:
                with open_private(path.expanduser()) as file:
                    make(panel).write(file, simulated=experiment.simulated)
            except OSError as error:
                raise RefusedError(f"Could not write to {path}: {error.strerror}.") from error
    rows = participants.participants_table(panel).rows
    return [
        dict(zip(PARTICIPANT_KEYS, (str(name), who, str(state), *rest), strict=True))
        for name, who, state, *rest in rows
    ]


def _report(experiment: Experiment) -> Report:
    if not experiment.launched_at:
        raise RefusedError(f"“{experiment.slug}” is a draft, so it has no result. Try `experiment check`.")
    return results.count_result(experiment).report


def _described(experiment: Experiment) -> dict[str, Any]:
    return {
        "slug": experiment.slug,
        "name": experiment.name,
        "design": experiment.design,
        "state": experiment.state.value,
        "final": experiment.is_final,
        "simulated": experiment.simulated,
        "starts_at": results.stamp(experiment.starts_at),
        "ends_at": results.stamp(experiment.ends_at),
        "stopped_at": experiment.stopped_at and results.stamp(experiment.stopped_at),
        "closes_at": results.stamp(experiment.closes_at),
        "link": experiment.panel.public_url if experiment.is_panel else None,
        "arms": {arm.name: {"ranker": arm.ranker, "weight": arm.weight} for arm in experiment.arms.all()},
    }


def _state(described: Mapping[str, Any]) -> str:
    return str(described["state"]) + ", simulated" * bool(described["simulated"])


def _row(described: dict[str, Any]) -> list[str]:
    start, end = described["starts_at"], described["closes_at"]
    dates = [minute(start), minute(end) if end >= start else "stopped before its start"]
    return [described["slug"], _state(described), *dates, ", ".join(described["arms"])]
