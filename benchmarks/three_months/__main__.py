"""Rehearse a browsing study on a fast clock, through faults and an upgrade, and check what comes of it.

    python -m benchmarks.three_months           # 92 days
    python -m benchmarks.three_months --short   # five days, with each kind of fault

It starts a PostgreSQL, a Redis and a mail server of its own. Its movies and members are simulated.
It exits with 1 if a check fails, and then keeps the site's home and log.
"""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import print_table
from benchmarks.three_months import days, ops_checks, plans, study_checks
from benchmarks.three_months.figures import figures
from benchmarks.three_months.ledger import Ledger
from benchmarks.three_months.members import Crowd
from benchmarks.three_months.site import RELEASE, Site, has_release, new_site, unpack_release
from benchmarks.three_months.tampering import TAMPERINGS

CHECKS = {
    # First, since a command would freeze it.
    "The study ended and froze by itself": study_checks.study_froze_by_itself,
    "Every night trained once, and stored models": study_checks.every_night_trained_once,
    "Every day's log rows equal the ledger": study_checks.every_day_logged_as_in_the_ledger,
    "No acknowledged thumb is lost": study_checks.no_acknowledged_thumb_lost,
    "The frozen result equals the ledger": study_checks.frozen_result_equals_the_ledger,
    "Counters equal events": study_checks.counters_equal_events,
    "Every night since the upgrade has a valid backup": ops_checks.every_night_since_the_upgrade_backed_up,
    "The last backup restores the result": ops_checks.last_backup_restores_the_result,
    "`/healthz?strict` saw each outage and recovery": ops_checks.healthz_saw_each_outage_and_recovery,
    "The admin heard of the end, and got no flood": ops_checks.admins_heard_of_the_end_and_were_not_flooded,
}
FINDINGS_SHOWN = 3


def rehearse(folder: Path, plan: plans.Plan) -> bool:
    start, ledger = time.monotonic(), Ledger(plan.study)
    with new_site(folder) as site:
        if has_release():
            site.code = unpack_release(folder / "release")
        days.set_up(site, plan)
        crowd = Crowd(site, ledger)
        days.live_through(site, crowd, plan)
        site.stop_processes()
        minutes = ("Minutes by the real clock", f"{(time.monotonic() - start) / 60:.1f}")
        print_table(["Rehearsal", ""], [*figures(site, crowd, plan), minutes])
        return checks_pass(site, ledger) and tampering_is_caught(site, ledger)


def checks_pass(site: Site, ledger: Ledger) -> bool:
    findings = {name: list(check(site, ledger)) for name, check in CHECKS.items()}
    rows = [
        (name, f"FAILED ({len(found)}): {'; '.join(found[:FINDINGS_SHOWN])}" if found else "passed")
        for name, found in findings.items()
    ]
    print_table(["Check", "Outcome"], rows)
    return not any(findings.values())


def tampering_is_caught(site: Site, ledger: Ledger) -> bool:
    is_caught = {}
    for name, statement, check in TAMPERINGS:
        site.sql(statement)
        is_caught[name] = any(check(site, ledger))
    print_table(
        ["Tampering", "Outcome"], [(name, "caught" if it else "MISSED") for name, it in is_caught.items()]
    )
    return all(is_caught.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--short", action="store_true")
    is_short = parser.parse_args().short
    if not has_release():
        lack = f"This copy has no commit {RELEASE}, the release to upgrade from."
        if not is_short:
            sys.exit(f"{lack} Run it in a full clone, or after `git fetch --unshallow`.")
        print(f"{lack} So the site starts on today's code, and its upgrade is only a restart.\n")

    # So that the servers are stopped then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="taglens-rehearsal-"))
    print(f"The site's log is {folder}/home/log", file=sys.stderr)
    if not rehearse(folder, plans.SHORT if is_short else plans.FULL):
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
