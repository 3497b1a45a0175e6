"""Setting the site up, and living through a plan's days."""

import sys
from contextlib import nullcontext
from datetime import timedelta
from itertools import product
from random import Random

from benchmarks.three_months.catalogue import write_catalogue
from benchmarks.three_months.faults import name_of
from benchmarks.three_months.members import Crowd
from benchmarks.three_months.plans import AFTERNOON, HOURS, MIDNIGHT, NIGHT, Plan
from benchmarks.three_months.site import PROCESSES, Site

TICKS_TO_RECOVER = 2


def set_up(site: Site, plan: Plan) -> None:
    """Runs on the day before the study. After this the site gets no commands, except for the upgrade."""
    study = plan.study
    site.clock.jump_to(study.starts_at - timedelta(hours=12))
    site.run("import_data", write_catalogue(site.home.parent / "catalogue", Random(0)))
    site.make_logins(plan.members)
    design = [f"--rankers={','.join(study.arms)}", f"--salt={study.salt}"]
    dates = [f"--starts={study.starts_at}", f"--ends={study.ends_at}"]
    site.run("experiment", "create", study.slug, *design, *dates)
    site.run("experiment", "launch", study.slug)
    site.start_processes(*PROCESSES)


def live_through(site: Site, crowd: Crowd, plan: Plan) -> None:
    """From the day before to the day after, since thumbs before and after the study must not count."""
    for day, hour in [(0, AFTERNOON), *product(range(1, plan.study.length + 2), HOURS)]:
        at = plan.study.starts_at + timedelta(days=day - 1, hours=hour)
        fault = plan.faults.get((day, hour))
        if fault or hour == NIGHT:
            print(f"Day {day}, {hour}:00", name_of(fault) if fault else "", file=sys.stderr)
        # No request is under way at midnight, so the ledger knows the day of each.
        with nullcontext() if hour == MIDNIGHT else crowd.browsing(throughout=bool(fault)):
            if fault:
                fault(site, crowd, at)
                for _ in range(TICKS_TO_RECOVER):
                    site.tick()
            else:
                site.work_at(at)
        site.probe_health()
        if hour == AFTERNOON:
            site.look_at_backups()
