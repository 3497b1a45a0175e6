"""Who did what. These tables name staff and members, so they stay out of exports."""

from collections.abc import Iterable, Sequence

from django.urls import reverse

from experiments.lifecycle.naming import name_of
from experiments.models import Experiment
from experiments.presentation.table import Column, Marked, Table, count, minute, percent
from experiments.studies.selectors import audit_trail, pseudonym
from tagging.models import AuditEntry, Member


def acts_table(name: str, title: str, acts: Iterable[AuditEntry]) -> Table:
    columns = [
        *map(Column, ("When (UTC)", "Act", "Reason")),
        Column("Who", missing="a command, job or former login"),
    ]
    rows = [
        [minute(act.created_at), act.action, act.reason, act.actor and act.actor.get_username()]
        for act in acts
    ]
    return Table(name, title, columns, rows, empty="Nothing has been recorded.")


def audit_table(experiment: Experiment, through: int | None = None) -> Table:
    """The latest act first. `through` is the id of the last one to list."""
    acts = audit_trail(experiment).reverse()
    return acts_table("audit", "Audit trail", acts if through is None else acts.filter(pk__lte=through))


def raters_table(experiment: Experiment, raters: Sequence[Sequence[int]]) -> Table:
    columns = [
        Column("Member"),
        Column("Thumbs", count),
        Column("Up", percent),
        Column("Pseudonym"),
        Column("Act"),
    ]
    manage = reverse("dashboard:manage", args=[experiment.slug])
    members = Member.objects.select_related("user").in_bulk(row[0] for row in raters)
    rows = [
        [
            name_of(members[member]),
            thumbs,
            ups / thumbs,
            pseudonym(experiment, member),
            Marked("Exclude", url=f"{manage}?member={pseudonym(experiment, member)}#exclude_member"),
        ]
        for member, thumbs, ups in raters
    ]
    note = "Before exclusions. Exclude a member for what they did, never for which arm they favour."
    return Table(
        "raters", "The busiest raters", columns, rows, note, empty="No member has given a thumb yet."
    )
