"""Erases a panel's recruiter ids, and hides any that staff have typed into a reason."""

import json
import re
from collections.abc import Callable

from django.contrib.auth.models import User

from experiments.models import Exclusion, Experiment, Panel, StoredReport
from experiments.panel.selectors import id_digest, id_key, recruited, was_erased
from experiments.results.changes import before_change
from experiments.results.report import Report
from experiments.results.rows import loads
from experiments.studies.selectors import audit_trail
from tagging.common.site import audit
from tagging.errors import RefusedError
from tagging.models import AuditEntry

HIDDEN = "[participant]"
# A shorter id, such as "2", can't be told from an ordinary number or word.
MIN_ID_LENGTH = 3
# Only a digest is left of an erased id, so each address, word and number in a reason is tested against it.
_POSSIBLE_IDS = (r"\w+(?:[-.@+]\w+)*", r"[^\W_]+", r"\d+")


def without_ids(report: Report, experiment: Experiment) -> Report:
    if not experiment.is_panel:
        return report
    hide = _id_hider(experiment.panel)
    return {
        **report,
        "audit": [{**entry, "reason": hide(entry["reason"])} for entry in report["audit"]],
        "exclusions": [{**rule, "reason": hide(rule["reason"])} for rule in report["exclusions"]],
    }


def erase_ids(*, panel: Panel, actor: User | None = None) -> None:
    """Erase the ids permanently. Unlinked digests are kept, so that a later wave can refuse these people."""
    with before_change():
        panel.refresh_from_db()
        experiment = panel.experiment
        if not experiment.is_over:
            raise RefusedError("Participants return by their ids, so erase them once the panel has closed.")
        _erase_ids_in_reasons(panel)
        if panel.erased_ids is None:
            ids = recruited(panel).values_list("recruiter_id", flat=True)
            panel.erased_ids = sorted(id_digest(panel, id_key(recruiter_id)) for recruiter_id in ids)
            panel.save(update_fields=["erased_ids"])
            recruited(panel).update(recruiter_id="")
            audit(actor=actor, subject=experiment.subject, action="Erased the recruiters’ ids")


def _erase_ids_in_reasons(panel: Panel) -> None:
    """Covers every wave. Call it inside `before_change`, so that a later freeze can't store an id again."""
    hide = _id_hider(panel)
    for wave in panel.all_waves:
        study = wave.experiment
        rows: list[Exclusion | AuditEntry] = [*study.exclusions.all(), *audit_trail(study).exclude(reason="")]
        for row in rows:
            row.reason = hide(row.reason)
            row.save(update_fields=["reason"])
        if stored := StoredReport.objects.filter(experiment=study).first():
            stored.text = json.dumps(without_ids(loads(stored.text), study))
            stored.save()


def _id_hider(panel: Panel) -> Callable[[str], str]:
    waves = panel.all_waves
    ids = {each for wave in waves for each in recruited(wave).values_list("recruiter_id", flat=True)}
    ids = {each for each in ids if each and len(each) >= MIN_ID_LENGTH}
    # The longest first, so that "ann lee" is not hidden as "ann".
    any_id = "|".join(map(_pattern, sorted(ids, key=len, reverse=True)))

    def hide_if_erased(word: re.Match[str]) -> str:
        is_id = len(word[0]) >= MIN_ID_LENGTH and any(was_erased(wave, word[0]) for wave in waves)
        return HIDDEN if is_id else word[0]

    def hide(reason: str) -> str:
        if ids and reason:
            reason = re.sub(any_id, HIDDEN, reason, flags=re.IGNORECASE)
        for pattern in _POSSIBLE_IDS:
            reason = re.sub(pattern, hide_if_erased, reason)
        return reason

    return hide


def _pattern(recruiter_id: str) -> str:
    """Match the id anywhere, except a name inside a longer word or a number inside a longer number."""
    if recruiter_id.isalpha():
        return rf"(?<![^\W\d_]){recruiter_id}(?![^\W\d_])"
    if recruiter_id.isdecimal():
        return rf"(?<!\d){recruiter_id}(?!\d)"
    return "[ +]".join(map(re.escape, re.split("[ +]", recruiter_id)))
