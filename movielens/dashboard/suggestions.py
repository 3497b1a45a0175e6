"""The Suggestions page: how members answer suggested tags, and fetching synopses and posters."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from experiments.dashboard.common import actor
from experiments.dashboard.downloadable import render_downloadable
from experiments.presentation.table import Column, Marked, Table, count, percent
from movielens.common.refusals import refusal_as_form_error, refusal_as_message
from movielens.dashboard.runs import run_status
from tagging import clock
from tagging.catalogue import fetching
from tagging.catalogue.fetching import checked_contact
from tagging.catalogue.selectors import missing_posters, missing_synopses
from tagging.common import jobs
from tagging.common.access import form_of, researchers_only
from tagging.common.jobs import runs_of
from tagging.suggestions import statistics as log
from tagging.suggestions import suggesting
from tagging.suggestions.selectors import latest_suggester
from tagging.tasks import fetch_synopses, update_suggestions

WEEKS = timedelta(weeks=12)
TAGS_SHOWN = 15
REFUSALS_SHOWN = 50


class LimitForm(forms.Form):
    limit = forms.IntegerField(
        label="Movies to look up",
        min_value=1,
        max_value=10**9,
        required=False,
        widget=forms.NumberInput({"placeholder": "All"}),
    )


class FetchForm(LimitForm):
    contact = forms.CharField(
        label="Your email address or web page",
        help_text="Sent with each request, since Wikimedia asks for a way to reach whoever runs a program.",
    )
    field_order = ["contact"]

    def clean_contact(self) -> str:
        with refusal_as_form_error():
            return checked_contact(self.cleaned_data["contact"])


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
    what = "posters" if "posters" in request.POST else "synopses"
    form = LimitForm(request.POST, prefix=what) if what == "posters" else FetchForm(request.POST)
    if not form.is_valid():
        return _page(request, **{f"{what}_form": form})
    # After a double click, the page shows the run that the first click began.
    with refusal_as_message(request), suppress(jobs.JobBusyError):
        fetching.queue_fetch(what=what, **form.cleaned_data)
        jobs.wake_worker(fetch_synopses)
    return redirect("dashboard:suggestions")


@researchers_only
@form_of("dashboard:suggestions")
def stop_fetching(request: HttpRequest) -> HttpResponse:
    jobs.stop_job(job=fetching.JOB, actor=actor(request))
    return redirect("dashboard:suggestions")


def _page(request: HttpRequest, **refused_form: LimitForm) -> HttpResponse:
    totals, last_fetch = log.acceptance(), runs_of(fetching.JOB).first()
    contact = (last_fetch and last_fetch.options.get("contact")) or fetching.usual_contact()
    context = {
        "section": "suggestions",
        "totals": totals,
        "rate": totals["offered"] and percent(totals["accepted"] / totals["offered"]),
        "turn_down_rate": totals["offered"] and percent(totals["turned_down"] / totals["offered"]),
        "withdrawn": log.withdrawn_suggestions(),
        "suggester": latest_suggester(),
        "refusal": suggesting.training_refusal(),
        "coverage": log.coverage(),
        "missing": missing_synopses(),
        "missing_posters": missing_posters,
        "has_tmdb_token": bool(settings.TAGLENS_TMDB_TOKEN),
        "synopses_form": FetchForm(initial={"contact": contact}),
        "posters_form": LimitForm(prefix="posters"),
        **refused_form,
        "fetching": run_status(fetching.JOB),
        "last_fetch": last_fetch,
        **run_status(suggesting.JOB),
    }
    tables = [
        _rates("weeks", "By week", "Week of", log.rates_by_week(since=clock.now().date() - WEEKS)),
        _rates("places", "By place in the box", "Place", log.rates_by_position()),
        _rates("tags", "The tags offered most", "Tag", log.rates_by_tag(TAGS_SHOWN)),
        _refusals(),
    ]
    return render_downloadable(
        request, "dashboard/suggestions.html", context, tables=tables, prefix="suggestions"
    )


def _rates(name: str, title: str, heading: str, rates: Sequence[log.Rate]) -> Table:
    columns = [Column(heading), Column("Offered", count), Column("Accepted", count), Column("Rate", percent)]
    columns += [Column("Turned down", count), Column("Turn-down rate", percent)]
    rows = [
        [group, offered, accepted, accepted / offered, turned_down, turned_down / offered]
        for group, offered, accepted, turned_down in rates
    ]
    return Table(name, title, columns, rows, empty="Nothing was offered.")


def _refusals() -> Table:
    rows = [
        [Marked(str(reading.movie), url=reading.movie.get_absolute_url()), reading.refusal]
        for reading in log.refused_readings(REFUSALS_SHOWN)
    ]
    note = f"Only the first {REFUSALS_SHOWN} are listed." * (len(rows) == REFUSALS_SHOWN)
    return Table("refusals", "Synopses that can't be read", [Column("Movie"), Column("Cause")], rows, note)
