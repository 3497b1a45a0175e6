"""The tables of the Survey page."""

from experiments.presentation.table import Column, Table, count, percent
from tagging.ranking.learning.labels import VALUABLE_STARS
from tagging.survey.recipients import invitation_problems
from tagging.survey.selectors import Response

PROBLEMS_SHOWN = 100
_INVITATIONS = {
    "sent": "Sent",
    "waiting": "Waiting to be sent",
    "refused": "Refused by the mail server",
    "unconfirmed": "Perhaps sent, so never sent again",
}


def survey_tables(response: Response) -> list[Table]:
    return [_stars(response), _invitations(response), _problems()]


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
