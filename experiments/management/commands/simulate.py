from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from experiments import results
from experiments.lifecycle.services import PAPER_ARMS
from experiments.management.drafting import names, refuse_misplaced
from experiments.models import Experiment
from experiments.panel.choices import PANEL_ARMS, PARTICIPANTS, PanelChoices
from experiments.simulation.crowd import ACTIONS
from experiments.simulation.labels import SHIPPED, read_stars
from experiments.simulation.rehearsal import simulate, simulate_panel
from experiments.simulation.scenario import PAPER_DAYS, PAPER_MEMBERS, Scenario
from tagging.common.exclusive import site_to_itself
from tagging.management.base import TableCommand
from tagging.transfer.importing.writer import Bars

Design = Experiment.Design
SIZES = ("members", "days", "seed", "raters", "page_views")
PANEL_ACTIONS = ("movies_judged", "movies_passed", "answers")
COUNTS = {
    Design.BROWSING: ("members", "raters", "thumbs_before_launch", *ACTIONS),
    Design.PANEL: ("members", *PANEL_ACTIONS),
}


class Command(TableCommand):
    help = "Rehearse a whole study with simulated members. This marks the site as simulated for good."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        number: dict[str, Any] = {"type": int, "metavar": "N"}
        add = parser.add_argument
        add("--slug", help="the new experiment's short name (default: the design's name)")
        add("--design", choices=Design.values, default=Design.BROWSING.value, help="default: %(default)s")
        add("--members", help=f"default: {PAPER_MEMBERS:,}; for a panel {PARTICIPANTS}", **number)
        add("--seed", default=0, help="default: %(default)s", **number)
        add(
            "--rankers",
            type=names,
            metavar="A,B",
            help=f"the arms (default: {','.join(PAPER_ARMS)}; for a panel {','.join(PANEL_ARMS)})",
        )
        add(
            "--labels",
            metavar="FILE",
            help=f"take members' tastes from a ratings file, or from TagLens's own labels with `{SHIPPED}`",
        )
        add = parser.add_argument_group("a browsing study").add_argument
        add("--days", help=f"default: {PAPER_DAYS}", **number)
        add("--raters", help="members who thumb (default: 592 in 5,695)", **number)
        add("--page-views", help="default: 20,000 for 5,695 members", **number)
        add = parser.add_argument_group("a panel").add_argument
        add("--movies", help=f"for each participant (default: {PanelChoices.movies})", **number)

    def run(self, **options: Any) -> Any:
        given = {name: value for name, value in options.items() if value is not None}
        given.setdefault("slug", given["design"])
        refuse_misplaced(given, browsing=["days", "raters", "page_views"], panel=["movies"])
        rehearse = _panel if given["design"] == Design.PANEL else _browsing_study
        if "labels" in given:
            given["stars"] = read_stars(given["labels"], self.note)
        try:
            with site_to_itself(), Bars(options["verbosity"] > 0) as bars, bars.step("Simulating") as report:
                experiment, counts = rehearse(given, report)
        except KeyboardInterrupt:
            raise CommandError("Stopped. Nothing was stored.", returncode=130) from None
        return {
            "slug": experiment.slug,
            "design": experiment.design,
            "simulated": True,
            "starts_at": experiment.starts_at,
            "ends_at": experiment.closes_at,
            "rankers": [arm.ranker for arm in experiment.arms.all()],
            **counts,
        }

    def show(self, result: Any) -> None:
        self.table(
            ["Simulated", "Count"],
            [(name.replace("_", " "), f"{result[name]:,}") for name in COUNTS[result["design"]]],
            title=f"{result['starts_at']:%Y-%m-%d} to {result['ends_at']:%Y-%m-%d}",
        )
        self.stdout.write(
            "These members are simulated, so the result is no evidence about real ones.\n"
            f"Read it with `taglens experiment report {result['slug']}`, "
            f"or on the dashboard with `TAGLENS_HOME={settings.TAGLENS_HOME} taglens up`."
        )


def _browsing_study(
    given: dict[str, Any], report: Callable[[int, int], None]
) -> tuple[Experiment, dict[str, int]]:
    scenario = Scenario.like_the_paper(**{name: given[name] for name in SIZES if name in given})
    rankers = given.get("rankers", PAPER_ARMS)
    experiment, counts = simulate(
        slug=given["slug"], scenario=scenario, rankers=rankers, report=report, stars=given.get("stars")
    )
    return experiment, {name: getattr(scenario, name) for name in SIZES} | counts


def _panel(given: dict[str, Any], report: Callable[[int, int], None]) -> tuple[Experiment, dict[str, int]]:
    experiment = simulate_panel(
        slug=given["slug"],
        participants=given.get("members", PARTICIPANTS),
        movies=given.get("movies"),
        seed=given["seed"],
        rankers=given.get("rankers", PANEL_ARMS),
        report=report,
        stars=given.get("stars"),
    )
    counted: Any = results.count_result(experiment).report["panel"]
    return experiment, {
        "members": experiment.planned_raters,
        "movies": experiment.panel.movies,
        "seed": given["seed"],
        **{name: counted[name] for name in PANEL_ACTIONS},
    }
