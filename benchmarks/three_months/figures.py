"""What happened in a rehearsal, as the rows of a table."""

from collections import Counter

from benchmarks.three_months.faults import name_of
from benchmarks.three_months.members import Crowd
from benchmarks.three_months.plans import Plan
from benchmarks.three_months.site import Site


def figures(site: Site, crowd: Crowd, plan: Plan) -> list[tuple[str, str]]:
    ledger, members = crowd.ledger, crowd.members
    pages, sign_ins = sum(each.pages for each in members), sum(each.sign_ins for each in members)
    runs = site.sql("SELECT state FROM tagging_jobrun WHERE job = 'train'")
    ((models, log_rows),) = site.sql(
        """SELECT (SELECT count(*) FROM tagging_trainedmodel WHERE trained),
                  (SELECT count(*) FROM experiments_dailyprecision)"""
    )
    subjects = Counter(mail["Subject"].partition("] ")[2] for mail in site.mail.messages)
    by_arm = ", ".join(f"{tally.ups:,} of {tally.thumbs:,}" for tally in ledger.tallies().values())
    return [
        ("Days of the study", f"{plan.study.length}"),
        ("Faults", _listed(Counter(map(name_of, plan.faults.values())))),
        ("Simulated members", f"{len(members)}, with {pages:,} pages read and {sign_ins:,} sign-ins"),
        ("Thumbs acknowledged", f"{len(ledger.entries):,}: {_listed(ledger.kinds_of_thumbs())}"),
        ("Requests that failed and were repeated", f"{crowd.failed_requests:,}"),
        ("Thumbs that count", f"{len(ledger.counted()):,}. Up, by arm: {by_arm}"),
        ("Training runs", f"{_listed(Counter(state for (state,) in runs))}; {models:,} models stored"),
        ("Rows of the daily log", f"{log_rows:,}"),
        ("Mails to the admin", _listed(subjects)),
    ]


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counts.most_common())
