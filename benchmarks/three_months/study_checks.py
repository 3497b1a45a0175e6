"""What must hold of the study after the last day. Each check yields what it finds wrong."""

import csv
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

from benchmarks.three_months.ledger import UP, Ledger, Place, Tally
from benchmarks.three_months.site import Site
from tests.live import LiveSite

Check = Callable[[Site, Ledger], Iterator[str]]
FROZEN_WITHIN = timedelta(minutes=10)


def every_night_trained_once(site: Site, ledger: Ledger) -> Iterator[str]:
    runs = nightly_runs(site, "train")
    stored = dict(site.sql("SELECT id, trained FROM tagging_trainedmodel"))
    for night in ledger.study.days:
        if len(runs[night]) != 1:
            yield f"{night} has {len(runs[night])} finished training runs"
        elif not any(stored.get(version) for version in runs[night][0]):
            yield f"{night} stored no trained model"
    of_runs = {version for results in runs.values() for result in results for version in result}
    for version in {version for version, trained in stored.items() if trained} - of_runs:
        yield f"Model {version} is from a run that did not finish"


def every_day_logged_as_in_the_ledger(site: Site, ledger: Ledger) -> Iterator[str]:
    runs = nightly_runs(site, "log-precision")
    yield from (f"The log was not written on {night}" for night in ledger.study.days if not runs[night])
    rows = site.sql(
        """SELECT day, arm.name, bin, ups, thumbs, raters FROM experiments_dailyprecision
           JOIN experiments_arm arm ON arm.id = arm_id"""
    )
    logged, in_bins = {}, Counter()
    for day, arm, density_bin, ups, thumbs, raters in rows:
        if density_bin:
            in_bins[day, arm] += thumbs
        else:
            logged[day, arm] = Tally(ups, thumbs, raters)
    expected = {(day, arm): tally for day in ledger.study.days for arm, tally in ledger.tallies(day).items()}
    yield from differences(logged, expected)
    yield from differences(+in_bins, +Counter({key: tally.thumbs for key, tally in expected.items()}))


def no_acknowledged_thumb_lost(site: Site, ledger: Ledger) -> Iterator[str]:
    rows = site.sql(
        "SELECT member_id, movie_id, name, value FROM tagging_thumb JOIN tagging_tag tag ON tag.id = tag_id"
    )
    yield from differences({Place(*place): value for *place, value in rows}, ledger.current_thumbs())


def study_froze_by_itself(site: Site, ledger: Ledger) -> Iterator[str]:
    ((frozen_at,),) = site.sql("SELECT finished_at FROM experiments_experiment")
    if not frozen_at or not timedelta(0) <= frozen_at - ledger.study.ends_at < FROZEN_WITHIN:
        yield f"It ended at {ledger.study.ends_at}, and was frozen at {frozen_at}"


def frozen_result_equals_the_ledger(site: LiveSite, ledger: Ledger) -> Iterator[str]:
    report, rows = _exported(site, ledger.study.slug)
    if not report["frozen"]:
        yield "The report is not frozen"
    tallies = {name: Tally(arm["ups"], arm["thumbs"], arm["raters"]) for name, arm in report["arms"].items()}
    yield from differences(tallies, ledger.tallies())
    precisions = {name: round(arm["precision"], 9) for name, arm in report["arms"].items()}
    yield from differences(
        precisions, {arm: round(tally.ups / tally.thumbs, 9) for arm, tally in ledger.tallies().items()}
    )

    # The export names raters by pseudonyms, so each is known only by all of their thumbs together.
    exported, expected = defaultdict(list), defaultdict(list)
    for row in rows:
        exported[row["member"]].append((int(row["movie"]), row["tag"], row["arm"], row["up"] == "1"))
    for (member, movie, tag), value in ledger.counted().items():
        expected[member].append((movie, tag, ledger.study.arm_of(member, movie), value == UP))
    if sorted(map(sorted, exported.values())) != sorted(map(sorted, expected.values())):
        yield "The raters' rows in thumbs.csv are not those of the ledger"


def counters_equal_events(site: Site, ledger: Ledger) -> Iterator[str]:
    """With --repair it lists the differences, where otherwise it would fail."""
    yield from map(str, site.json("check_counters", "--repair")["differences"])


def nightly_runs(site: Site, job: str) -> defaultdict[Any, list[Any]]:
    """The results of each night's finished runs."""
    results = defaultdict(list)
    for night, result in site.sql(
        f"SELECT night, result FROM tagging_jobrun WHERE job = '{job}' AND state = 'done'"
    ):
        results[night].append(result)
    return results


def differences(found: Mapping[Any, Any], expected: Mapping[Any, Any]) -> Iterator[str]:
    for key in sorted({*found, *expected}):
        if found.get(key) != expected.get(key):
            yield f"{key}: the site has {found.get(key)}, and should have {expected.get(key)}"


def _exported(site: LiveSite, slug: str) -> tuple[dict[str, Any], list[dict[str, str]]]:
    with tempfile.TemporaryDirectory() as folder:
        site.run("experiment", "export", slug, folder)
        with Path(folder, "thumbs.csv").open(newline="") as file:
            return json.loads(Path(folder, "report.json").read_text()), list(csv.DictReader(file))
