"""The Survey page."""

from typing import cast

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from experiments.tables import Column, Table, count, percent
from experiments.views.sheets import render_sheet
from tagging.access import researchers_only
from tagging.errors import RefusedError
from tagging.ranking.labels import VALUABLE_STARS
from tagging.selectors import survey as selectors
from tagging.services import jobs
from tagging.services.invitations import invite_members
from tagging.services.survey import set_survey_open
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
        try:
            messages.success(request, _act(request.POST.get("act", ""), cast(User, request.user)))
        except RefusedError as error:
            messages.error(request, str(error))
        return redirect("dashboard:survey")
    response = selectors.survey_response()
    context = {
        "section": "survey",
        "response": response,
        "rate": None if response.rate is None else percent(response.rate),
        "movies": len(selectors.well_known_movie_ids()),
        "to_invite": selectors.users_to_invite().count(),
        "url": settings.TAGLENS_URL,
        "mail_folder": settings.EMAIL_BACKEND.endswith("filebased.EmailBackend"),
    }
    tables = [_stars(response), _invitations(response), _problems()]
    return render_sheet(request, "dashboard/ranking/survey.html", context, tables=tables, prefix="survey")


def _act(act: str, actor: User) -> str:
    if act == "invite":
        queued = invite_members(actor=actor)
        jobs.wake_worker(send_invitations)
        return f"Invitations queued: {queued:,}. A worker is sending them."
    if act not in ("open", "close"):
        raise RefusedError("The page sent something unexpected. Reload it and try again.")
    set_survey_open(is_open=act == "open", actor=actor)
    return "The survey is open." if act == "open" else "The survey is closed. Its ratings are kept."


def _stars(response: selectors.Response) -> Table:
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


def _invitations(response: selectors.Response) -> Table:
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
            for found in selectors.invitation_problems(PROBLEMS_SHOWN)
        ],
        note="Waiting ones are retried every few minutes. Refused ones are retried when you next invite.",
    )
