"""Retiring a ranker that was made from a file of scores."""

from django.contrib.auth.models import User
from django.db import transaction

from experiments.models import Experiment
from tagging.common.site import audit, lock_site
from tagging.errors import RefusedError
from tagging.training.selectors import versions_of
from tagging.training.versions import require_live


@transaction.atomic
def remove_ranker(
    *, name: str, actor: User | None, live_version: int | None = None, reason: str = ""
) -> None:
    """Its versions stay, since studies' logs name them. `live_version` is the one that the page showed."""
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
            cure = (
                "Wait for its end, or stop it"
                if study.launched_at
                else "Change that arm, or delete the draft"
            )
            raise RefusedError(f"The study “{study.slug}” has {name} as an arm. {cure}.")
    versions.update(live=False, pinned=False)
    audit(actor=actor, subject=f"ranker:{name}", action=f"Removed {name}", reason=reason)
