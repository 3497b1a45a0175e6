"""Which tags ordinary use would put in the moderators' queue.

    python -m benchmarks.surges HOME --days 365

It replays the site's last applications and thumbs day by day, and then rolls everything back.
"""

import argparse
from collections import defaultdict
from datetime import timedelta

from benchmarks import harness


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home")
    parser.add_argument("--days", type=int, default=365)
    options = parser.parse_args()
    harness.open_site(options.home)
    from django.db import transaction
    from django.db.models import Max, Min

    from tagging import clock
    from tagging.models import Application, Push, Thumb
    from tagging.tags.surges import queue_surges

    times = {Application: "created_at", Thumb: "set_at"}
    end = max(filter(None, (model.objects.aggregate(at=Max(time))["at"] for model, time in times.items())))
    start = end - timedelta(days=options.days)
    by_day = defaultdict(list)
    with transaction.atomic():
        Push.objects.all().delete()
        for model, time in times.items():
            events = model.objects.filter(**{f"{time}__gt": start})
            for event in events:
                by_day[(getattr(event, time) - start).days + 1].append(event)
            events.delete()
        for day, events in sorted(by_day.items()):
            for model in times:
                model.objects.bulk_create([event for event in events if isinstance(event, model)])
            with clock.at(start + timedelta(days=day)):
                queue_surges()
        queued = list(Push.objects.values_list("tag__name").annotate(at=Min("created_at")).order_by("at"))
        transaction.set_rollback(True)
    print(f"{sum(map(len, by_day.values())):,} events queued {len(queued)} tags.\n")
    harness.print_table(["Tag", "Day"], [[name, (at - start).days] for name, at in queued])


if __name__ == "__main__":
    main()
