"""The Survey page."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from experiments.dashboard.common import actor
from experiments.dashboard.downloadable import render_downloadable
from experiments.presentation.table import percent
from movielens.common.refusals import refusal_as_message
from movielens.dashboard.presentation.survey import survey_tables
from tagging.common import jobs
from tagging.common.access import researchers_only
from tagging.errors import OddFormError
from tagging.survey import selectors
from tagging.survey.invitations import invite_members
from tagging.survey.recipients import users_to_invite
from tagging.survey.services import set_survey_open
from tagging.tasks import send_invitations


@researchers_only
def survey(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        with refusal_as_message(request):
            messages.success(request, _act(request.POST.get("act", ""), actor(request)))
        return redirect("dashboard:survey")
    response = selectors.survey_response()
    context = {
        "section": "survey",
        "response": response,
        "rate": None if response.rate is None else percent(response.rate),
        "movies": len(selectors.well_known_movie_ids()),
        "to_invite": users_to_invite().count(),
        "url": settings.TAGLENS_URL,
    }
    tables = survey_tables(response)
    return render_downloadable(request, "dashboard/survey.html", context, tables=tables, prefix="survey")


def _act(act: str, actor: User) -> str:
    if act == "invite":
        queued = invite_members(actor=actor)
        jobs.wake_worker(send_invitations)
        return f"Invitations queued: {queued:,}. A worker is sending them."
    if act not in ("open", "close"):
        raise OddFormError
    set_survey_open(is_open=act == "open", actor=actor)
    return "The survey is open." if act == "open" else "The survey is closed. Its ratings are kept."
