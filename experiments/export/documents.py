"""An export's files that are not tables: the report and its figures, the codebook, methods and scripts."""

import json
from collections.abc import Iterable

from django.template.loader import render_to_string

from experiments.export import codebook
from experiments.export.course import course, members_and_arms, untrained
from experiments.models import Experiment
from experiments.panel.preregistration import read_preregistration
from experiments.presentation import result_tables, result_words
from experiments.presentation.figure import Style
from experiments.presentation.result import result_context
from experiments.presentation.standalone import render_standalone
from experiments.results.report import Report
from tagging.site.selectors import current_site

# Researchers edit these, so a later export refuses to overwrite one that has changed.
EDITABLE = ("methods.md", "analysis.py", "analysis.R")
FIGURES = {"precision": "figure6.svg", "differences": "differences.svg", "density": "figure7.svg"}
PREREGISTRATION = "preregistration.json"


def document_names(experiment: Experiment) -> list[str]:
    names = ["report.json", "report.html", *_figure_files(experiment).values(), "codebook.md", *EDITABLE]
    return names + [PREREGISTRATION] * experiment.is_panel


def documents(experiment: Experiment, report: Report, *, version: int) -> dict[str, str]:
    """The text of each file, by file name."""
    page = result_context(report)
    fixed = experiment.panel.preregistration if experiment.is_panel else ""
    design = read_preregistration(fixed) if fixed else {}
    context = {
        **page,
        "experiment": experiment,
        "taglens": (site := current_site()),
        "not_final": result_words.not_final(experiment),
        "course": course(experiment, report, item=site.item),
        "met": None if experiment.is_panel else members_and_arms(experiment),
        "fixed": design,
        "untrained": [
            untrained(a["name"], a["ranker"]) for a in design.get("arms", ()) if a.get("untrained")
        ],
        "differences": result_words.differences(report),
        "unfiltered": (unfiltered := report["without_exclusions"]),
        "unfiltered_differences": unfiltered and result_words.differences(unfiltered),
        "files": codebook.files(experiment),
        "version": version,
        "has_started": report["as_of"] >= report["starts_at"],
        "quoted_arms": _quoted(report["arms"]),
        "quoted_rankers": _quoted(arm["ranker"] for arm in report["arms"].values()),
        "needs_both": result_words.needs_both(report),
    }
    written: dict[str, str] = {
        name: render_to_string(f"experiments/export/{name}", context) for name in ("codebook.md", *EDITABLE)
    }
    written["methods.md"] = _paragraphs(written["methods.md"])
    svgs = {figure.name: figure.svg(Style(), simulated=report["simulated"]) for figure in page["figures"]}
    context["tables"] = [*page["tables"], result_tables.audit(report)]
    title = report["name"] + " (simulated)" * report["simulated"]
    return {
        "report.json": json.dumps(report, indent=2) + "\n",
        "report.html": render_standalone("experiments/export/report.html", context, title=title, svgs=svgs),
        **{file: svgs[name] for name, file in _figure_files(experiment).items()},
        **written,
        **({PREREGISTRATION: fixed} if fixed else {}),
    }


def _figure_files(experiment: Experiment) -> dict[str, str]:
    return FIGURES | {"counts": "counts.svg"} if experiment.is_panel and experiment.panel.counts else FIGURES


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(json.dumps(name, ensure_ascii=False) for name in names)


def _paragraphs(text: str) -> str:
    """Put each paragraph on one line, so that it can be pasted into a paper."""
    paragraphs = (" ".join(paragraph.split()) for paragraph in text.split("\n\n"))
    return "\n\n".join(filter(None, paragraphs)) + "\n"
