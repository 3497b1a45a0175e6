"""Tables that name staff or members, and so stay out of exports."""

from collections.abc import Iterable, Sequence

from django.urls import reverse

from experiments.lifecycle.lookups import name_of
from experiments.models import Experiment
from experiments.presentation.table import Column, Marked, Table, count, minute, percent
from experiments.studies.selectors import audit_trail, pseudonym
from tagging.models import AuditEntry, Member


def audit_entries_table(name: str, title: str, entries: Iterable[AuditEntry]) -> Table:
    columns = [
        *map(Column, ("When (UTC)", "Action", "Reason")),
        Column("Who", missing="a participant, command, job or former login"),
    ]
    rows = [
        [minute(entry.created_at), entry.action, entry.reason, entry.actor and entry.actor.get_username()]
        for entry in entries
    ]
    return Table(name, title, columns, rows, empty="Nothing has been recorded.")


def audit_table(experiment: Experiment) -> Table:
    return audit_entries_table("audit", "Audit trail", audit_trail(experiment).reverse())


def raters_table(experiment: Experiment, raters: Sequence[Sequence[int]] | None) -> Table:
    """`raters` is None while the study is being counted."""
    columns = [Column("Member"), Column("Thumbs", count), Column("Up", percent), Column("Action")]
    manage = reverse("dashboard:manage", args=[experiment.slug])
    members = Member.objects.select_related("user").in_bulk(row[0] for row in raters or [])
    rows = [
        [
            name_of(members[member], experiment),
            thumbs,
            ups / thumbs,
            Marked("Exclude", url=f"{manage}?member={pseudonym(experiment, member)}#exclude_member"),
        ]
        for member, thumbs, ups in raters or []
    ]
    note = "Before exclusions. Exclude a member for what they did, never for which arm they favour."
    empty = "They are being counted." if raters is None else "No member has given a thumb yet."
    return Table("raters", "The busiest raters", columns, rows, note, empty)
