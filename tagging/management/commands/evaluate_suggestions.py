from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from rich.console import Console
from rich.progress import Progress

from tagging.management.base import TableCommand
from tagging.suggest.paper.corpus import read_corpus
from tagging.suggest.paper.evaluation import FOLDS, as_run, evaluate
from tagging.suggest.paper.models import MODELS, NAMED, PAPER_TAGGER_CONSISTENCY, TABLE_4, TABLE_5
from tagging.suggest.wikipedia.index import WikipediaIndex

MOST_SHUFFLES = 20
_NO_INDEX = "No Wikipedia index (--wikipedia): Maui runs on five features, without 5, 6, 8 and 9."
_FIGURES = ("precision", "recall", "f", "consistency")
_TITLES = {"Models": NAMED, "Table 4: feature sets": TABLE_4, "Table 5: feature elimination": TABLE_5}


def model_names(typed: str) -> list[str]:
    names = typed.lower().replace(",", " ").split()
    if not names or not MODELS.keys() >= set(names):
        raise ArgumentTypeError(f"can't read {typed!r}. Choose from {', '.join(MODELS)}")
    return names


class Command(TableCommand):
    help = "Cross-validate tag suggesters on a corpus laid out like citeulike180, as Maui's paper does."
    needs_site = False

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "corpus", type=Path, help="a folder with documents/ID.txt and taggers/NAME/ID.tags"
        )
        parser.add_argument(
            "--models", type=model_names, default=list(NAMED), help=f"default: {','.join(NAMED)}"
        )
        parser.add_argument("--tables", action="store_true", help="add the paper's Tables 4 and 5 (slow)")
        parser.add_argument("--wikipedia", type=Path, metavar="INDEX", help="from build_wikipedia_index")
        parser.add_argument(
            "--shuffles",
            type=int,
            choices=range(1, MOST_SHUFFLES + 1),
            default=1,
            metavar="N",
            help="average over this many ways of cutting the folds (default: 1)",
        )

    def run(self, **options: Any) -> dict[str, Any]:
        names = [*options["models"], *(TABLE_4 | TABLE_5 if options["tables"] else ())]
        index = WikipediaIndex(options["wikipedia"]) if options["wikipedia"] else None
        articles, console = index.articles if index else None, Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            folds = progress.add_task("Folds", total=FOLDS * options["shuffles"])
            evaluation = evaluate(
                read_corpus(options["corpus"]),
                {name: MODELS[name] for name in names},
                shuffles=options["shuffles"],
                index=index,
                after_fold=lambda: progress.advance(folds),
            )
        if options["json"] and not articles:
            self.note(_NO_INDEX)
        models = {
            name: score._asdict()
            | {
                "features": list(map(int, as_run(MODELS[name], has_wikipedia=bool(articles)).features)),
                "paper": MODELS[name].paper._asdict(),
            }
            for name, score in evaluation.scores.items()
        }
        return {
            "documents": evaluation.documents,
            "left_out": evaluation.left_out,
            "shuffles": options["shuffles"],
            "wikipedia_articles": articles,
            "tagger_consistency": evaluation.tagger_consistency,
            "models": models,
        }

    def show(self, result: dict[str, Any]) -> None:
        scores = result["models"]
        for title, group in _TITLES.items():
            full = scores.get("all-features") if group is TABLE_5 else None
            if rows := [_row(name, scores[name], full) for name in group if name in scores]:
                columns = ["Model", "Features", "Precision", "Recall", "F", "Consistency"]
                self.table(columns + ["F lost"] * bool(full), rows, title)
        self.stdout.write(
            "Percent, with the paper's figure on citeulike180 in brackets. "
            f"Documents: {result['documents']}, and {result['left_out']} left out as no two taggers agree. "
            f"Shuffles: {result['shuffles']}.\n"
            f"Consistency of taggers with each other: {result['tagger_consistency']:.1f} "
            f"({PAPER_TAGGER_CONSISTENCY})."
        )
        if result["wikipedia_articles"]:
            self.stdout.write(
                f"The index holds {result['wikipedia_articles']:,} articles; the paper had all of Wikipedia."
            )
        else:
            self.stdout.write(_NO_INDEX)


def _row(name: str, score: dict[str, Any], full: dict[str, Any] | None) -> list[str]:
    row = [name, " ".join(map(str, score["features"])) or "its own"]
    row += [_beside(score[figure], score["paper"][figure]) for figure in _FIGURES]
    if full:
        row.append(_beside(full["f"] - score["f"], full["paper"]["f"] - score["paper"]["f"]))
    return row


def _beside(ours: float, paper: float | None) -> str:
    return f"{ours:.1f}" if paper is None else f"{ours:.1f} ({paper:.1f})"
