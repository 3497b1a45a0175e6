from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from experiments.replication.document import FILE_NAME, document, in_order
from experiments.replication.services import replicate
from tagging.management.base import TableCommand, writing_to
from tagging.transfer.importing.writer import Bars


class Command(TableCommand):
    help = "Answer the paper's research questions from this site's data, in one printable document."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--out", type=Path, required=True, metavar="DIR", help=f"the folder to write {FILE_NAME} in")
        add("--study", default="", metavar="SLUG", help="default: the study that is closest to the paper's")

    def run(self, **options: Any) -> Any:
        folder = options["out"].expanduser()
        with writing_to(folder):  # first, so that a wrong path fails at once
            folder.mkdir(parents=True, exist_ok=True)
        with Bars(options["verbosity"] > 0) as bars, bars.step("Replicating") as report:
            result = replicate(study=options["study"], progress=lambda done, _: report(int(100 * done), 100))
        text = document(result)
        with writing_to(folder):
            (folder / FILE_NAME).write_text(text, encoding="utf-8")
        self.note(f"The document is {folder / FILE_NAME}.")
        return result

    def show(self, result: Any) -> None:
        self.table(
            ["", "Question", "Verdict", "Evidence"],
            [[q["id"], q["question"], q["verdict"], q["evidence"] or "None yet"] for q in in_order(result)],
        )
