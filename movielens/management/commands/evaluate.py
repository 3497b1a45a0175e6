from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from rich.console import Console
from rich.progress import Progress

from experiments.evaluation.figures import evaluation_figures
from experiments.evaluation.summary import about_repeats, answer, basis
from experiments.evaluation.tables import evaluation_tables
from experiments.presentation.figure import Style
from tagging.catalogue.selectors import with_public_ids
from tagging.datasets.spreadsheet import open_private, write_csv
from tagging.errors import RefusedError
from tagging.management.base import TableCommand, writing_to
from tagging.models import Site
from tagging.ranking import NotEnoughLabelsError
from tagging.ranking.evaluation.results import HeldOutScores
from tagging.ranking.learning.labels import KINDS
from tagging.site.selectors import current_site
from tagging.training.evaluation import Options, evaluate_rankers


class Command(TableCommand):
    help = "Compare the rankers on survey ratings, panels' answers and thumbs, by cross-validation."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add(
            "--group",
            choices=["member-movie", "movie", "auto"],
            default=Options.group,
            help="movie pools raters, and auto does so only if it must",
        )
        add("--labels", nargs="+", choices=KINDS, default=KINDS, help="the kinds to use; by default, all")
        add("--min-tags", type=int, default=Options.min_tags, help="the rated tags that a group needs (4)")
        add("--rankers", help="names with commas between; by default, all")
        add("--shared", action="store_true", help="count only the first application of a tag to a movie")
        add("--seed", type=int, default=Options.seed, help="for the folds and the training (0)")
        add("--shuffles", type=int, help="of the folds; by default 5, and fewer above 4,000 labels")
        add(
            "--out",
            type=Path,
            metavar="DIR",
            help="write the figures, the tables and each label's scores there",
        )

    def run(self, **options: Any) -> Any:
        names = [name.strip() for name in (options["rankers"] or "").split(",") if name.strip()]
        settings = {name: options[name] for name in ("group", "min_tags", "shared", "seed", "shuffles")}
        asked = Options(rankers=names or None, kinds=options["labels"], **settings)
        if folder := options["out"]:
            with writing_to(folder):  # first, so that a wrong path fails at once
                folder.mkdir(parents=True, exist_ok=True)
        scores: list[HeldOutScores] = []
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("", total=1)
            try:
                result = evaluate_rankers(
                    options=asked,
                    progress=lambda done, step: bar.update(task, completed=done, description=step),
                    on_scores=scores.append,
                )
            except NotEnoughLabelsError as error:
                raise RefusedError(str(error)) from error
        if folder:
            with writing_to(folder):
                # The evaluation restarts if an installed feature fails, so only the last scores count.
                _write_files(result, scores[-1], folder)
            self.note(f"The figures, the tables and held_out_scores.csv are in {folder}.")
        return result

    def show(self, result: Any) -> None:
        for table in evaluation_tables(result):
            if table.rows:
                self.table(table.headings, table.texts, table.title)
        self.stdout.write(f"{about_repeats(result)}\n{basis(result)}\n{answer(result)}")


def _write_files(result: dict[str, Any], scores: HeldOutScores, folder: Path) -> None:
    simulated, figures = current_site().kind != Site.Kind.REAL, evaluation_figures(result)
    for figure in figures:
        (folder / f"{figure.name}.svg").write_text(figure.svg(Style(), simulated=simulated), encoding="utf-8")
    for table in (*evaluation_tables(result), *(figure.table for figure in figures)):
        with open_private(folder / f"{table.name}.csv") as file:
            table.write(file, simulated=simulated)
    with open_private(folder / "held_out_scores.csv") as file:
        rows = ([*row, *["simulated"] * simulated] for row in scores.rows())
        write_csv(file, *with_public_ids(scores.header + ["Data"] * simulated, rows))
