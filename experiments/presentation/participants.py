"""Who took part in a panel. These tables hold the recruiters' ids, so they stay out of exports."""

from collections import Counter

from django.db.models import Count, Q
from django.urls import reverse

from experiments.models import Panel, Participant, Task
from experiments.panel.selectors import recruited
from experiments.presentation.table import Column, Marked, Table, count, minute
from experiments.studies.selectors import pseudonym

State = Participant.State
_BADGES = {State.FINISHED: "ok", State.FAILED_CHECKS: "warning", State.LATE: "warning"}


def states(panel: Panel) -> Counter[str]:
    return Counter(each.state.value for each in recruited(panel))


def participants_table(panel: Panel) -> Table:
    columns = [
        Column("Pseudonym"),
        Column("Recruiter’s id", missing="erased"),
        Column("State"),
        Column("Excluded", lambda is_excluded: "yes" * is_excluded),
        Column("Movies judged", count),
        Column("Skipped", count),
        Column("Failed checks", count),
        Column("Minutes", "{:.1f}".format, ""),
        Column("Started (UTC)"),
    ]
    people = recruited(panel).annotate(
        judged=Count("tasks", filter=Q(tasks__state=Task.State.JUDGED)),
        passed=Count("tasks", filter=Q(tasks__state=Task.State.PASSED)),
    )
    experiment = panel.experiment
    excluded = set(experiment.exclusions.filter(lifted_at=None).values_list("member", flat=True))
    manage = reverse("dashboard:manage", args=[experiment.slug])

    def named(participant: Participant) -> Marked:
        assert participant.member_id
        name = pseudonym(experiment, participant.member_id)
        can_change = not (experiment.is_final or participant.withdrawn_at)
        return Marked(name, url=f"{manage}?member={name}#exclude_member" if can_change else "")

    rows = [
        [
            named(each),
            each.recruiter_id or None,
            Marked(each.state.value, badge=_BADGES.get(each.state, "waiting")),
            each.member_id in excluded,
            each.judged,
            each.passed,
            each.failed_checks,
            each.minutes,
            minute(each.started_at),
        ]
        for each in people
    ]
    note = (
        "" if experiment.is_final else "Follow a pseudonym to exclude that person, or to erase their answers."
    )
    return Table("participants", "Everyone who consented", columns, rows, note, "Nobody has joined yet.")


def payments_table(panel: Panel) -> Table:
    """Everyone who was given the code: also those who finished late, failed their checks or then withdrew.

    It has no times and is sorted by id, so that its rows can't be matched to the published data.
    """
    people = recruited(panel).exclude(recruiter_id="").exclude(finished_at=None)
    rows = sorted([each.recruiter_id, each.state.value] for each in people)
    return Table("to-pay", "To pay or credit", [Column("recruiter_id"), Column("state")], rows)


def key_table(panel: Panel) -> Table:
    people = recruited(panel).filter(withdrawn_at=None).exclude(recruiter_id="")
    rows = [
        [recruiter_id, pseudonym(panel.experiment, member)]
        for recruiter_id, member in people.values_list("recruiter_id", "member")
    ]
    return Table("key", "Key to the pseudonyms", [Column("recruiter_id"), Column("member")], rows)
