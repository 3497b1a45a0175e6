"""Reading a study's export, and running its scripts."""

import csv
import io
import json
import runpy
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from itertools import product

import pytest

from experiments.presentation.result_words import is_claimed, needs_both
from tests.needs import rscript


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def assert_the_scripts_give_the_report(folder):
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as verdict:
        runpy.run_path(folder / "analysis.py")
    _assert_gives_the_report(printed.getvalue(), verdict.getvalue(), folder)
    from_r = subprocess.run([rscript(), "analysis.R"], cwd=folder, capture_output=True, text=True)
    assert from_r.returncode == 0, from_r.stderr
    _assert_gives_the_report(from_r.stdout, from_r.stderr, folder)


def _assert_gives_the_report(printed, verdict, folder):
    report = json.loads((folder / "report.json").read_bytes())
    table = list(csv.DictReader(io.StringIO(printed)))
    if counts := report.get("counts"):
        row = table.pop()
        assert int(row["claimed"]) == bool(counts["favours"])
        for prefix, effect in {"": counts["effect"], "everyone_": counts["effect_with_everyone"]}.items():
            found = row[prefix + "p_value"] and [
                float(row[prefix + k]) for k in ("difference", "se", "p_value")
            ]
            assert found == (pytest.approx([effect[k] for k in ("value", "se", "p_value")]) if effect else "")
    for row, contrast in zip(table, report["contrasts"], strict=True):
        assert (row["a"], row["b"]) == (contrast["a"], contrast["b"])
        assert int(row["claimed"]) == is_claimed(contrast)
    parts = {"": report} | ({"everyone_": report["without_exclusions"]} if needs_both(report) else {})
    for (prefix, part), key in product(parts.items(), ("difference", "se", "p_value")):
        found = [float(row[prefix + key]) if row[prefix + key] else None for row in table]
        assert found == pytest.approx([contrast[key] for contrast in part["contrasts"]]), printed
    said = {"winner": f"{report['verdict']['winner']} wins", "no single winner": "no single winner"}
    assert verdict == f"Verdict: {said.get(report['verdict']['outcome'], 'no difference found')}\n"
