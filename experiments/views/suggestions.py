"""The Suggestions page."""

from collections.abc import Sequence
from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from experiments.tables import Column, Marked, Table, count, percent
from experiments.views.runs import run_status
from experiments.views.sheets import render_sheet
from tagging import clock
from tagging.access import researchers_only
from tagging.errors import RefusedError
from tagging.selectors import suggestion_log as log
from tagging.selectors.suggestions import latest_suggester
from tagging.services import jobs, suggesting
from tagging.tasks import update_suggestions

WEEKS = timedelta(weeks=12)
TAGS_SHOWN = 15
REFUSALS_SHOWN = 50


@researchers_only
def suggestions(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        try:
            jobs.queue_job(suggesting.JOB)
            jobs.wake_worker(update_suggestions)
        except RefusedError as error:
            messages.error(request, str(error))
        return redirect("dashboard:suggestions")
    totals = log.acceptance()
    context = {
        "section": "suggestions",
        "totals": totals,
        "rate": totals.offered and percent(totals.accepted / totals.offered),
        "suggester": latest_suggester(),
        "refusal": suggesting.training_refusal(),
        "coverage": log.coverage(),
        **run_status(suggesting.JOB),
    }
    tables = [
        _rates("weeks", "By week", "Week of", log.rates_by_week(since=clock.now().date() - WEEKS)),
        _rates("places", "By place in the box", "Place", log.rates_by_position()),
        _rates("tags", "The tags offered most", "Tag", log.rates_by_tag(TAGS_SHOWN)),
        _refusals(),
    ]
    return render_sheet(request, "dashboard/suggestions.html", context, tables=tables, prefix="suggestions")


def _rates(name: str, title: str, heading: str, rates: Sequence[log.Rate]) -> Table:
    columns = [Column(heading), Column("Offered", count), Column("Accepted", count), Column("Rate", percent)]
    return Table(name, title, columns, [[*rate, rate.share] for rate in rates], empty="Nothing was offered.")


def _refusals() -> Table:
    rows = [
        [Marked(str(reading.movie), url=reading.movie.get_absolute_url()), reading.refusal]
        for reading in log.refused_readings(REFUSALS_SHOWN)
    ]
    note = f"Only the first {REFUSALS_SHOWN} are listed." * (len(rows) == REFUSALS_SHOWN)
    return Table("refusals", "Synopses that can't be read", [Column("Movie"), Column("Cause")], rows, note)
