"""A panel's own pages: who takes part, and what was preregistered."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from experiments.dashboard.common import frame, get_panel
from experiments.dashboard.downloadable import render_downloadable
from experiments.models import Panel
from experiments.panel.pool import preview_pool, too_small
from experiments.panel.preregistration import digest, read_preregistration, write_preregistration
from experiments.panel.selectors import finishers, median_minutes
from experiments.presentation import participants as tables
from tagging.common.access import researchers_only
from tagging.common.downloads import as_download
from tagging.errors import RefusedError


@researchers_only
@require_safe
@never_cache
def participants(request: HttpRequest, slug: str) -> HttpResponse:
    panel = get_panel(slug)
    experiment = panel.experiment
    context = {
        **frame(experiment, "participants"),
        "panel": panel,
        "states": {state.replace(" ", "_"): people for state, people in tables.states(panel).items()},
        "finished": finishers(panel).count(),
        "minutes": median_minutes(panel),
        "next_wave": panel.next_waves.first(),
    }
    listed = [tables.participants_table(panel), tables.payments_table(panel), tables.key_table(panel)]
    return render_downloadable(
        request,
        "experiments/participants.html",
        context,
        tables=listed,
        prefix=slug,
        simulated=experiment.simulated,
    )


@researchers_only
@require_safe
def preregistration(request: HttpRequest, slug: str) -> HttpResponse:
    panel = get_panel(slug)
    try:
        text = panel.preregistration or _as_drafted(panel)
        fixed = read_preregistration(text)
    except RefusedError as error:
        messages.error(request, str(error))
        return redirect(panel.experiment)
    if "json" in request.GET and panel.preregistration:
        return as_download(
            HttpResponse(text, "application/json; charset=utf-8"), f"{slug}-preregistration.json"
        )
    context = {"fixed": fixed, "hash": panel.preregistration and digest(text)}
    return render(
        request, "experiments/preregistration.html", frame(panel.experiment, "preregistration") | context
    )


def _as_drafted(panel: Panel) -> str:
    if not (pool := preview_pool(panel)):
        raise RefusedError(too_small(panel, pool))
    return write_preregistration(panel, pool)
