"""Changes to the site's rankers that depend on its studies."""

from django.contrib.auth.models import User
from django.db import transaction

from experiments import results
from experiments.lifecycle.services import State, require_state
from experiments.models import Experiment
from tagging.common.site import audit, lock_site
from tagging.errors import RefusedError
from tagging.training.selectors import versions_of
from tagging.training.versions import require_live, set_default_ranker


def promote_winner(*, experiment: Experiment, actor: User | None = None) -> str:
    """Make the winning arm's ranker the site's default, and return its name."""
    with transaction.atomic():
        require_state(experiment, "promoted before it is over", State.FINISHED, State.STOPPED)
    report = results.count_result(experiment).report
    if not (winner := report["verdict"]["winner"]):
        raise RefusedError(f"“{experiment.slug}” has no winner. {report['verdict']['sentence']}")
    if alarms := results.alarms(report):
        raise RefusedError(
            f"“{experiment.slug}” has an alarm, which voids its verdict. {alarms[0]['message']}"
        )
    ranker: str = report["arms"][winner]["ranker"]
    with transaction.atomic():
        set_default_ranker(ranker=ranker, actor=actor, reason=f"It won the experiment “{experiment.slug}”.")
        audit(
            actor=actor, subject=experiment.subject, action=f"Made its winner, {ranker}, the site's default"
        )
    return ranker


@transaction.atomic
def remove_ranker(
    *, name: str, actor: User | None, live_version: int | None = None, reason: str = ""
) -> None:
    """Retire a ranker that was made from a file of scores.

    Its versions are kept, since studies' logs refer to them. `live_version` is the one that the page showed.
    """
    site, versions = lock_site(), versions_of(name).filter(score_file__isnull=False)
    if not versions.exists():
        raise RefusedError(f"No file of scores is named “{name}”. Only such a ranker can be removed.")
    if not versions.filter(live=True).exists():
        return
    require_live(name, live_version)
    if site.default_ranker == name:
        raise RefusedError(f"{name} is the site's default. Make another ranker the default first.")
    for study in Experiment.objects.filter(arms__ranker=name).distinct():
        if not study.is_over:
            advice = (
                "Wait for its end, or stop it"
                if study.launched_at
                else "Change that arm, or delete the draft"
            )
            raise RefusedError(f"The study “{study.slug}” has {name} as an arm. {advice}.")
    versions.update(live=False, pinned=False)
    audit(actor=actor, subject=f"ranker:{name}", action=f"Removed {name}", reason=reason)
