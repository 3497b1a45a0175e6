"""The Survey page: opening it, inviting members, and their response."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from experiments.dashboard.common import actor
from experiments.dashboard.downloadable import render_downloadable
from experiments.presentation.table import Column, Table, count, percent
from movielens.common.refusals import refusal_as_message
from tagging.common import jobs
from tagging.common.access import researchers_only
from tagging.errors import OddFormError
from tagging.ranking.learning.labels import VALUABLE_STARS
from tagging.survey import selectors
from tagging.survey.invitations import invitation_problems, invite_members, users_to_invite
from tagging.survey.selectors import Response
from tagging.survey.services import set_survey_open
from tagging.tasks import send_invitations

PROBLEMS_SHOWN = 100
_INVITATIONS = {
    "sent": "Sent",
    "waiting": "Waiting to be sent",
    "refused": "Refused by the mail server",
    "unconfirmed": "Perhaps sent, so never sent again",
}


@researchers_only
def survey(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        with refusal_as_message(request):
            messages.success(request, _perform(request.POST.get("act", ""), actor(request)))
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
    tables = [_stars(response), _invitations(response), _problems()]
    return render_downloadable(request, "dashboard/survey.html", context, tables=tables, prefix="survey")


def _perform(action: str, actor: User) -> str:
    if action == "invite":
        queued = invite_members(actor=actor)
        jobs.wake_worker(send_invitations)
        return f"Invitations queued: {queued:,}. A worker is sending them."
    if action not in ("open", "close"):
        raise OddFormError
    set_survey_open(is_open=action == "open", actor=actor)
    return "The survey is open." if action == "open" else "The survey is closed. Its ratings are kept."


def _stars(response: Response) -> Table:
    return Table(
        name="stars",
        title="Ratings",
        columns=[Column("Stars"), Column("Means"), Column("Ratings", count), Column("Share", percent)],
        rows=[
            [stars, "Show" if stars >= VALUABLE_STARS else "Hide", given, given / response.ratings]
            for stars, given in response.stars.items()
            if response.ratings
        ],
        empty="Nobody has rated a tag here yet.",
    )


def _invitations(response: Response) -> Table:
    counts = response.invitations
    return Table(
        name="invitations",
        title="Invitations",
        columns=[Column("State"), Column("Members", count)],
        rows=[[label, counts[state]] for state, label in _INVITATIONS.items() if counts[state]],
    )


def _problems() -> Table:
    return Table(
        name="problems",
        title="Invitations with a problem",
        columns=[Column("Member"), Column("State"), Column("Problem")],
        rows=[
            [str(found.member.user or found.member), _INVITATIONS[found.state], found.problem]
            for found in invitation_problems(PROBLEMS_SHOWN)
        ],
        note="Waiting ones are retried every few minutes. Refused ones are retried when you next invite.",
    )
