"""The context of templates/replication/, for the dashboard's page and for the file."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from experiments.presentation import result_words
from experiments.presentation.figure import Style
from experiments.presentation.standalone import render_standalone
from experiments.replication import exhibits, paper
from experiments.replication.claims import AGREES
from experiments.replication.services import Replication
from tagging.ranking import RANKERS

FILE_NAME = "replication.html"


def in_order(result: Replication) -> list[dict[str, Any]]:
    """The four questions, the live study and the false start, in the order of the document."""
    *offline, density = result["questions"]
    return [*offline, result["live_study"], density, result["false_start"]]


def document_context(result: Replication) -> dict[str, Any]:
    evaluation, report, sections = result["evaluation"], result["study"], list(_sections(result))
    return {
        "result": result,
        "made_at": datetime.fromisoformat(result["made_at"]),
        "sections": sections,
        "main_labels": next((labels for labels in result["labels"] if labels["main"]), None),
        "class_acc": evaluation
        and sorted(filter(None, (r["class_acc"] for r in evaluation["rankers"].values()))),
        "paper_selection": {name: RANKERS[name].features for name in (paper.IMPLICIT, paper.COMBINED)},
        "analysis": report and result_words.analysis(report),
        "tables": [*exhibits.tables(result), *(section["table"] for section in sections)],
        "figures": list(exhibits.figures(result)),
    }


def document(result: Replication) -> str:
    """The whole replication as one HTML file, which loads nothing."""
    context = document_context(result)
    svgs = {figure.name: figure.svg(Style(), simulated=result["simulated"]) for figure in context["figures"]}
    title = "A replication of “Learning to Recognize Valuable Tags”" + " (simulated)" * result["simulated"]
    return render_standalone(
        "replication/document.html", context, title=title, svgs=svgs, styles=["replication"]
    )


def _sections(result: Replication) -> Iterator[dict[str, Any]]:
    """A need that several questions share is spelled out under the first."""
    first_needed: dict[str, str] = {}
    for question in in_order(result):
        needs = [(need, first_needed.setdefault(need["what"], question["id"])) for need in question["needs"]]
        main = [claim["verdict"] for claim in question["claims"] if claim["main"]]
        yield question | {
            "badge": exhibits.BADGES.get(question["verdict"], ""),
            "tally": f"{main.count(AGREES)} of {len(main)}",
            "table": exhibits.claims_table(question),
            "needs": [need for need, first in needs if first == question["id"]],
            "see": list(dict.fromkeys(first for _, first in needs if first != question["id"])),
        }
