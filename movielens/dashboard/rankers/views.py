"""The Rankers page, and the versions of each learned ranker and file of scores."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Max
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from experiments.dashboard.common import actor
from experiments.dashboard.downloadable import render_downloadable
from experiments.lifecycle.rankers import remove_ranker
from experiments.studies.checks import missing_for_studies
from experiments.studies.live import live_study
from movielens.common.refusals import refusal_as_message
from movielens.dashboard.rankers import tables
from movielens.dashboard.rankers.upload import ScoresForm
from movielens.dashboard.runs import run_status
from tagging.common import jobs
from tagging.common.access import researchers_only
from tagging.errors import OddFormError
from tagging.models import TrainedModel
from tagging.ranking import PAPER
from tagging.ranking.rankers import DEFAULT_RANKER
from tagging.serving.rankers import pinned_models, site_rankers, why_unusable
from tagging.serving.score_files import FileRanker
from tagging.serving.scoring import live_rankers
from tagging.site.selectors import current_site
from tagging.tasks import train_models
from tagging.training import services as training
from tagging.training.confirming import MostlyChanceError, refusing_chance
from tagging.training.evaluation import latest_evaluation
from tagging.training.selectors import rollback_target, versions_of, weights_of
from tagging.training.versions import pin_version, roll_back, set_default_ranker, unpin_version

VERSIONS_ON_A_PAGE = 10
_TRAINING = {
    "train": training.Options(),
    "select": training.Options(select_features=True),
    "refit": training.Options(priors="refit"),
    "paper": training.Options(priors="paper"),
}
_ACTIONS = (*_TRAINING, "upload", "default", "pin", "unpin", "back", "remove")


class ActionForm(forms.Form):
    act = forms.ChoiceField(choices=[(name, name) for name in _ACTIONS])
    ranker = forms.CharField(required=False, max_length=50)
    version = forms.IntegerField(required=False, min_value=1, max_value=10**9)
    reason = forms.CharField(required=False, max_length=500)
    confirmed = forms.BooleanField(required=False)
    # What the page showed, so that a stale page can't undo someone's newer change.
    was = forms.CharField(required=False, max_length=50)
    live_version = forms.IntegerField(required=False, min_value=0, max_value=10**9)
    newest_version_id = forms.IntegerField(required=False, min_value=0, max_value=10**9)


@researchers_only
def rankers(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _post(request)
    return _rankers_page(request, ScoresForm(initial={"name": request.GET.get("name")}))


def _rankers_page(request: HttpRequest, upload: ScoresForm) -> HttpResponse:
    live, missing, evaluated = live_rankers(), missing_for_studies(), latest_evaluation()
    result = evaluated.result if evaluated else None
    missing_names = {each.name for each in missing}
    rows = [tables.Row(ranker, live.versions.get(name), result) for name, ranker in live.rankers.items()]
    serving = DEFAULT_RANKER if live.default in missing_names else live.default
    context = {
        **_shared_context(),
        "serving": live.rankers[serving],
        "serving_version": live.versions.get(serving),
        "missing": missing,
        "missing_default": live.default if live.default != serving else None,
        "missing_names": missing_names,
        "learned": [row for row in reversed(rows) if row.ranker.learned],
        "files": [row for row in rows if row.is_file],
        "single": [row for row in rows if not (row.ranker.learned or row.is_file)],
        "upload": upload,
        "newest": TrainedModel.objects.aggregate(pk=Max("pk", default=0))["pk"],
        "evaluated": evaluated,
        "refitted": live.priors != PAPER,
        "pinned": pinned_models(),
    }
    shown = [tables.priors(live.priors), tables.history()]
    return render_downloadable(request, "dashboard/rankers.html", context, tables=shown, prefix="rankers")


@researchers_only
def ranker(request: HttpRequest, name: str) -> HttpResponse:
    if request.method == "POST":
        return _post(request, name)
    site = live_rankers()
    found = site.rankers.get(name)
    if not (found and (found.learned or isinstance(found, FileRanker))):
        raise Http404("Only a learned ranker or a file of scores has versions.")
    live = site.versions.get(name)
    page = Paginator(versions_of(name), VERSIONS_ON_A_PAGE).get_page(request.GET.get("page"))
    context = {
        **_shared_context(),
        "ranker": found,
        "is_file": isinstance(found, FileRanker),
        "live": live,
        "other_priors": live and live.priors not in (None, site.priors.to_json()),
        "previous": live and rollback_target(live),
        "page": page,
        "versions": [(version, weights_of(version), why_unusable(version)) for version in page],
    }
    shown = [tables.versions(name), tables.history(name)]
    return render_downloadable(request, "dashboard/ranker.html", context, tables=shown, prefix=name)


def _shared_context() -> dict[str, Any]:
    default = current_site().default_ranker
    return {"section": "rankers", "default": default, "study": live_study(), **run_status(training.JOB)}


def _post(request: HttpRequest, page_of: str = "") -> HttpResponse:
    form = ActionForm(request.POST)
    with refusal_as_message(request):
        if not form.is_valid():
            raise OddFormError
        sent = form.cleaned_data
        if sent["act"] == "upload":
            return _upload(request, sent["confirmed"], sent["newest_version_id"])
        try:
            if done := _perform(sent, actor(request)):
                messages.success(request, done)
        except MostlyChanceError as error:
            context = {"section": "rankers", "problem": error, "form": form}
            return render(request, "dashboard/confirm_ranker.html", context)
    return redirect(request.path if page_of in site_rankers() else "dashboard:rankers")


def _upload(request: HttpRequest, confirmed: bool, newest_version_id: int | None) -> HttpResponse:
    upload = ScoresForm(request.POST, request.FILES)
    added = upload.add(actor=actor(request), confirmed=confirmed, newest_version_id=newest_version_id)
    if not added:
        return _rankers_page(request, upload)
    messages.add_message(
        request, messages.SUCCESS if added.live else messages.WARNING, " ".join(added.report())
    )
    for note in added.notes:
        messages.warning(request, note)
    return redirect("dashboard:ranker", added.ranker)


def _perform(sent: dict[str, Any], user: User) -> str:
    """Do what the pressed button asks, and return the message to show."""
    action, name, version = sent["act"], sent["ranker"], sent["version"] or 0
    audited = {"actor": user, "reason": sent["reason"]}
    if action in _TRAINING:
        training.request_training(options=_TRAINING[action], **audited)
        jobs.wake_worker(train_models)
        return ""
    if action == "default":
        with refusing_chance(name, confirmed=sent["confirmed"], replaces=current_site().default_ranker):
            set_default_ranker(ranker=name, was=sent["was"], **audited)
        return f"{name} is now the site’s default."
    if action == "remove":
        remove_ranker(name=name, live_version=sent["live_version"], **audited)
        return f"{name} is removed. Adding a file under its name brings it back, with its versions."
    if action == "unpin":
        live = unpin_version(ranker=name, live_version=sent["live_version"], **audited)
        until = "you add another file" if live.score_file_id else "a new model passes the check"
        return f"{live} stays live until {until}."
    with refusing_chance(name, confirmed=sent["confirmed"]):
        if action == "pin":
            live = pin_version(ranker=name, version=version, live_version=sent["live_version"], **audited)
        else:
            live = roll_back(ranker=name, from_version=version, **audited)
    successor = "a new file" if live.score_file_id else "training"
    return f"{live} is live and pinned: {successor} won’t replace it until you unpin it."
