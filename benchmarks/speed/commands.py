"""The sweep's commands. Each runs in a process of its own, so its time includes starting up."""

import os
import resource
import shlex
import subprocess
import sys
from pathlib import Path

from django.core.management import get_commands

from experiments.management.commands.experiment import SUBCOMMANDS
from experiments.studies.live import live_study
from movielens.tasks import NIGHTLY
from tagging.catalogue.selectors import public_ids
from tagging.datasets.spreadsheet import write_csv
from tagging.models import JobRun, MovieTag

SITE = """
help
version
migrate
check_counters
rank
rank --movie $item
rank --all --out ranked.csv
add_ranker mine scores.csv --yes
remove_ranker mine
train
evaluate
suggest_tags "A detective hunts a serial killer through a rainy city."
host_key create another
mail_problems
createsuperuser --no-input --username another --email owner@example.org
backup backup.zip
NEW_HOME restore backup.zip
export_data exported
NEW_HOME migrate
NEW_HOME import_data exported
"""
# Later lines need those that start with +, so `--only` never skips them.
STUDIES = """
+experiment create draft
+experiment create class --design panel --contact owner@example.org
experiment list
experiment check draft --raters-per-week 45 --thumbs-per-rater 31
experiment check class
experiment report $study
VISIT .
experiment pause $study --reason timing
experiment resume $study
experiment extend $study --ends $next_year --reason timing
experiment exclude $study --member "member $member_id" --reason timing
+experiment stop $study --reason timing
experiment export $study study
experiment promote $study
VISIT /why/|/compare/|/experiments/$study/$$
+experiment launch class
VISIT /class/
experiment preregistration class
+experiment stop class --reason timing
experiment next-wave class --draft
simulate --design panel
experiment participants panel
experiment report panel
experiment export panel panel
replicate --out replication
VISIT /experiments/panel/|/replication/
experiment remove-participant panel $participant
experiment erase-ids class
experiment finalise class
simulate --members 500
"""


def script():
    _write_scores()
    yield from SITE.strip().splitlines()
    for task in NIGHTLY.values():
        # `train` and `backup` have timed these.
        if task.__name__ not in ("train_models", "update_suggestions", "back_up"):
            JobRun.objects.filter(job__in=[job for job in NIGHTLY if NIGHTLY[job] is task]).delete()
            yield f"shell -c 'import {task.__module__}; {task.name}()'"
    yield "+shell -c 'import movielens.tasks; movielens.tasks.refresh_growth()'"
    if not live_study():
        yield from ["+experiment create running", "+experiment launch running"]
    yield from STUDIES.strip().splitlines()


def _write_scores():
    scores, ids = MovieTag.objects.values_list("movie", "tag__name", "num_apps")[:50_000], public_ids()
    with Path("scores.csv").open("w", encoding="utf-8", newline="") as file:
        write_csv(file, ["itemId", "tag", "score"], ((ids.get(pk, pk), *rest) for pk, *rest in scores))


def run(line, site, limit):
    """The line, its CPU seconds, its peak megabytes and any error. A peak is at least the sweep's own."""
    arguments = shlex.split(site.fill(line.removeprefix("NEW_HOME ")))
    home = {"TAGLENS_HOME": "restored" if "restore" in arguments else "new"} if "NEW_HOME" in line else {}
    with Path("errors.txt").open("w") as errors:
        process = subprocess.Popen(
            [Path(sys.executable).with_name("taglens"), *arguments],
            env=os.environ | home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
    resource.prlimit(process.pid, resource.RLIMIT_CPU, (limit, limit))
    _, status, used = os.wait4(process.pid, 0)
    last_line = Path("errors.txt").read_text().strip().rpartition("\n")[2]
    error = "Killed" if os.WIFSIGNALED(status) else last_line[:100] if status else ""
    return line, round(used.ru_utime + used.ru_stime, 1), used.ru_maxrss // 1_000, error


def not_covered(rows):
    ours = [name for name, app in get_commands().items() if app in ("movielens", "experiments", "tagging")]
    names = [*sorted(ours), *(f"experiment {name}" for name in SUBCOMMANDS)]
    succeeded = [f"{line.removeprefix('NEW_HOME ')} " for line, _, _, error in rows if not error]
    return [name for name in names if not any(line.startswith(f"{name} ") for line in succeeded)]
