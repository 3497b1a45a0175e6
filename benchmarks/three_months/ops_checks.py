"""Whether the site looked after itself: backups, health and mail. Each check yields what is wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise

from benchmarks.three_months.ledger import Ledger
from benchmarks.three_months.site import ADMIN, BACKUPS_KEPT, Site
from benchmarks.three_months.study_checks import frozen_result_equals_the_ledger, nightly_runs
from tests.live import LiveSite

MOST_MAILS_A_DAY = 5


def every_night_since_the_upgrade_backed_up(site: Site, ledger: Ledger) -> Iterator[str]:
    runs, files = nightly_runs(site, "backup"), []
    for night, valid in site.valid_backups.items():
        files += [result["file"] for result in runs[night]]
        if night < site.upgraded_at.date():
            continue
        if len(runs[night]) != 1:
            yield f"{night} has {len(runs[night])} finished backups"
        elif valid != files[-BACKUPS_KEPT:]:
            yield f"On {night} the valid backups were {valid}, and not {files[-BACKUPS_KEPT:]}"


def last_backup_restores_the_result(site: Site, ledger: Ledger) -> Iterator[str]:
    with LiveSite(site.home.parent / "restored", postgres=site.postgres) as restored:
        restored.run("restore", max(site.home.glob("backups/*.zip")))
        yield from frozen_result_equals_the_ledger(restored, ledger)


def healthz_saw_each_outage_and_recovery(site: Site, ledger: Ledger) -> Iterator[str]:
    for at, part, status, answer in site.probes:
        # Release 0.1.0 does not watch its worker.
        if part == "worker" and at < site.upgraded_at:
            continue
        is_right = (status, answer.get(part)) == (503, "down") if part else status == 200
        if not is_right:
            yield f"At {at:%F %R}, with {part or 'nothing'} down, it answered {status}: {answer}"


def admins_heard_of_the_end_and_were_not_flooded(site: Site, ledger: Ledger) -> Iterator[str]:
    times_of = defaultdict(list)
    for mail in site.mail.messages:
        times_of[mail["Subject"]].append(mail["Date"].datetime)
    if set(site.mail.recipients()) - {ADMIN}:
        yield f"Mail went to {set(site.mail.recipients())}"
    endings = [at for subject, times in times_of.items() if "has ended" in subject for at in times]
    if [at.date() for at in endings] != [ledger.study.ends_at.date()]:
        yield f"The study's end was mailed at {endings}"
    for subject, times in times_of.items():
        gaps = [later - earlier for earlier, later in pairwise(times)]
        if any(gap < timedelta(days=1) for gap in gaps):
            yield f"“{subject}” came twice within a day"
    for day, mails in Counter(at.date() for times in times_of.values() for at in times).items():
        if mails > MOST_MAILS_A_DAY:
            yield f"{mails} mails came on {day}"
