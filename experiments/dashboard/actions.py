"""The Manage page, and the actions that staff take on an experiment. Each has a form and a service."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from django.contrib import messages
from django.contrib.auth.models import User
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from experiments import results
from experiments.dashboard import forms
from experiments.dashboard.common import actor, file_prefix, frame, get_experiment
from experiments.dashboard.downloadable import render_downloadable
from experiments.lifecycle import exclusions
from experiments.lifecycle import services as lifecycle
from experiments.lifecycle.lookups import find_member, name_of
from experiments.lifecycle.rankers import promote_winner
from experiments.lifecycle.waves import start_next_wave
from experiments.models import Experiment
from experiments.panel.selectors import panel_of
from experiments.presentation import records, result_words
from tagging.common.access import form_of, researchers_only
from tagging.errors import RefusedError


class Action(NamedTuple):
    """`done` is the success message. A {} in it is replaced by what the service returns."""

    service: Callable[..., object]
    done: str
    form: type[Form] = Form


def _erase_ids(*, experiment: Experiment, actor: User) -> None:
    results.erase_ids(panel=panel_of(experiment), actor=actor)


ACTIONS = {
    "pause": Action(lifecycle.pause, "Paused.", forms.ReasonForm),
    "resume": Action(lifecycle.resume, "Resumed.", forms.ResumeForm),
    "stop": Action(lifecycle.stop, "Stopped.", forms.StopForm),
    "extend": Action(lifecycle.extend, "Extended.", forms.ExtendForm),
    "exclude_period": Action(exclusions.exclude_period, "The period is excluded.", forms.PeriodForm),
    "exclude_member": Action(exclusions.exclude_named, "{}", forms.MemberForm),
    "remove_participant": Action(exclusions.erase_named, "{}", forms.EraseForm),
    "finalise": Action(lifecycle.finalise, "The result is final.", forms.FinaliseForm),
    "lift": Action(exclusions.lift_exclusion, "The exclusion is lifted.", forms.LiftForm),
    "launch": Action(lifecycle.launch, "Launched. Its design is now locked.", forms.LaunchForm),
    "delete": Action(lifecycle.delete_draft, "The draft is deleted."),
    "look": Action(lifecycle.look, "The differences are on view.", forms.SureForm),
    "promote": Action(promote_winner, "The winner is now the site's default ranker."),
    "erase_ids": Action(_erase_ids, "The recruiters’ ids are erased.", forms.SureForm),
    "next_wave": Action(start_next_wave, "This is the next wave. It has its own link.", forms.WaveForm),
}


@researchers_only
def manage(request: HttpRequest, slug: str) -> HttpResponse:
    experiment = get_experiment(slug)
    return _manage_page(request, experiment, {}) if _offered(experiment) else redirect(experiment)


@researchers_only
@form_of("dashboard:manage", "slug")
def action(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    if name not in ACTIONS:
        raise Http404("There is no such action.")
    experiment, form = get_experiment(slug), ACTIONS[name].form(request.POST, auto_id=f"{name}_%s")
    if form.is_valid():
        form.cleaned_data.pop("sure", None)  # a confirmation, which no service needs
        try:
            result = ACTIONS[name].service(experiment=experiment, actor=actor(request), **form.cleaned_data)
        except RefusedError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, ACTIONS[name].done.format(result))
            return _page_after(name, result if isinstance(result, Experiment) else experiment)
    if name in _offered(experiment):
        return _manage_page(request, experiment, {name: form})
    for errors in form.errors.values():
        messages.error(request, " ".join(map(str, errors)))
    return redirect(experiment)


def _page_after(name: str, experiment: Experiment) -> HttpResponse:
    if not experiment.pk:
        return redirect("dashboard:experiments")
    to_list = ("launch", "remove_participant", "erase_ids", "next_wave")
    if experiment.is_panel and experiment.launched_at and name in to_list:
        return redirect("dashboard:participants", experiment.slug)
    return redirect(experiment)


def _offered(experiment: Experiment) -> list[str]:
    """The actions that the Manage page has a form for, in the experiment's present state."""
    if not experiment.launched_at or experiment.is_final:
        return []
    changes = ["exclude_period", "exclude_member", *["remove_participant"] * experiment.is_panel]
    if experiment.is_over:
        return [*changes, "finalise"]
    switch = {Experiment.State.RUNNING: ["pause"], Experiment.State.PAUSED: ["resume"]}
    return [*switch.get(experiment.state, []), "extend", "stop", *changes]


def _manage_page(request: HttpRequest, experiment: Experiment, refused: dict[str, Form]) -> HttpResponse:
    member = request.GET.get("member", "")
    if experiment.is_panel:
        # Show whom the form would erase. The link has only a pseudonym, to keep ids out of servers' logs.
        with suppress(RefusedError):
            member = name_of(find_member(member, experiment))
    initial = {"starts_at": experiment.starts_at, "member": member}
    blank = {name: ACTIONS[name].form(auto_id=f"{name}_%s", initial=initial) for name in _offered(experiment)}
    in_force = experiment.exclusions.filter(lifted_at=None).select_related("member__user")
    context = {
        **frame(experiment, "manage"),
        "forms": blank | refused,
        "stopping": result_words.cost_of_stopping(experiment),
        "in_force": [(each, each.member and name_of(each.member, experiment)) for each in in_force],
        # A refused form is shown at the action's address, which serves no files.
        "standalone": bool(refused),
    }
    if experiment.is_panel:
        return render(request, "experiments/manage.html", context)
    report = results.read_report(experiment)
    raters = results.busiest_raters(experiment) if report else None
    return render_downloadable(
        request,
        "experiments/manage.html",
        context,
        tables=[records.raters_table(experiment, raters)],
        prefix=file_prefix(experiment, report),
        simulated=experiment.simulated,
    )
