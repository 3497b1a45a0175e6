"""The Suggestions page."""

from contextlib import suppress

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from experiments.dashboard.common import actor
from experiments.dashboard.downloadable import render_downloadable
from experiments.presentation.table import percent
from movielens.common.refusals import refusal_as_message
from movielens.dashboard.forms import FetchForm
from movielens.dashboard.presentation.suggestions import suggestion_tables
from movielens.dashboard.views.runs import run_status
from tagging.catalogue import fetching
from tagging.catalogue.synopses import missing_synopses
from tagging.common import jobs
from tagging.common.access import form_of, researchers_only
from tagging.common.runs import runs_of
from tagging.suggestions import statistics as log
from tagging.suggestions import suggesting
from tagging.suggestions.selectors import latest_suggester
from tagging.tasks import fetch_synopses, update_suggestions


@researchers_only
def suggestions(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        with refusal_as_message(request):
            jobs.queue_job(suggesting.JOB)
            jobs.wake_worker(update_suggestions)
        return redirect("dashboard:suggestions")
    return _page(request)


@researchers_only
@form_of("dashboard:suggestions")
def fetch(request: HttpRequest) -> HttpResponse:
    if not (form := FetchForm(request.POST)).is_valid():
        return _page(request, form)
    # After a double click, the page shows the run that the first click began.
    with suppress(jobs.JobBusyError):
        fetching.queue_fetch(**form.cleaned_data)
        jobs.wake_worker(fetch_synopses)
    return redirect("dashboard:suggestions")


@researchers_only
@form_of("dashboard:suggestions")
def stop_fetching(request: HttpRequest) -> HttpResponse:
    jobs.stop_job(job=fetching.JOB, actor=actor(request))
    return redirect("dashboard:suggestions")


def _page(request: HttpRequest, fetch_form: FetchForm | None = None) -> HttpResponse:
    totals, last_fetch = log.acceptance(), runs_of(fetching.JOB).first()
    contact = (last_fetch and last_fetch.options.get("contact")) or fetching.usual_contact()
    context = {
        "section": "suggestions",
        "totals": totals,
        "rate": totals.offered and percent(totals.accepted / totals.offered),
        "turn_down_rate": totals.offered and percent(totals.turned_down / totals.offered),
        "withdrawn": log.withdrawn_suggestions(),
        "suggester": latest_suggester(),
        "refusal": suggesting.training_refusal(),
        "coverage": log.coverage(),
        "missing": missing_synopses(),
        "fetch_form": fetch_form or FetchForm(initial={"contact": contact}),
        "fetching": run_status(fetching.JOB),
        "last_fetch": last_fetch,
        **run_status(suggesting.JOB),
    }
    tables = suggestion_tables()
    return render_downloadable(
        request, "dashboard/suggestions.html", context, tables=tables, prefix="suggestions"
    )
