"""Choosing what members get: the default ranker, and each ranker's live version."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from tagging import clock
from tagging.common.jobs import storing
from tagging.common.site import audit, lock_site, update_site
from tagging.errors import RefusedError
from tagging.models import TrainedModel
from tagging.serving.rankers import check_ranker, why_unusable
from tagging.training.selectors import rollback_target


@storing()
def store_versions(versions: list[TrainedModel]) -> list[int]:
    """Number and save them, all or none. Each goes live if it was accepted and no version is pinned."""
    for new in versions:
        earlier = TrainedModel.objects.filter(ranker=new.ranker)
        new.version = (earlier.aggregate(last=Max("version"))["last"] or 0) + 1
        new.created_at = clock.now()
        pinned = earlier.filter(live=True, pinned=True).first()
        if new.accepted and pinned:
            new.verdict += f" It did not go live, because version {pinned.version} was pinned."
        elif new.accepted:
            earlier.filter(live=True).update(live=False)
            new.live, new.live_order = True, _next_live_order(new.ranker)
        new.save()
    return [version.pk for version in versions]


@transaction.atomic
def pin_version(
    *, ranker: str, version: int, actor: User | None, live_version: int | None = None, reason: str = ""
) -> TrainedModel:
    """Make any version live, even one that the check refused, and keep it so until it is unpinned."""
    lock_site()
    if not (chosen := TrainedModel.objects.filter(ranker=ranker, version=version).first()):
        raise RefusedError(f"{ranker} has no version {version}.")
    if not chosen.pinned:
        require_live(ranker, live_version)
        _pin(chosen)
        audit(actor=actor, subject=f"ranker:{ranker}", action=f"Pinned {chosen}", reason=reason)
    return chosen


@transaction.atomic
def unpin_version(
    *, ranker: str, actor: User | None, live_version: int | None = None, reason: str = ""
) -> TrainedModel:
    """The version stays live until training gives one that passes the check."""
    lock_site()
    if not (live := require_live(ranker, live_version)):
        raise RefusedError(f"No version of {ranker} is pinned.")
    if live.pinned:
        live.pinned = False
        live.save(update_fields=["pinned"])
        audit(actor=actor, subject=f"ranker:{ranker}", action=f"Unpinned {live}", reason=reason)
    return live


@transaction.atomic
def roll_back(*, ranker: str, from_version: int, actor: User | None, reason: str = "") -> TrainedModel:
    """Go back one model and pin it, since the next night would otherwise train the same bad model again."""
    lock_site()
    if not (live := require_live(ranker, from_version)):
        raise RefusedError(f"No version of {ranker} is live.")
    if not (target := rollback_target(live)):
        raise RefusedError(f"No other model of {ranker} was live before version {live.version}.")
    # Staff have rejected these versions, so later rollbacks must skip them.
    TrainedModel.objects.filter(ranker=ranker, live_order__gt=target.live_order).update(live_order=0)
    _pin(target)
    action = f"Rolled {ranker} back from v{live.version} to v{target.version}, and pinned it"
    audit(actor=actor, subject=f"ranker:{ranker}", action=action, reason=reason)
    return target


def require_live(ranker: str, live_version: int | None) -> TrainedModel | None:
    """Return the live version. Refuse if it is not `live_version`, which a page showed (0 for none)."""
    live = TrainedModel.objects.filter(ranker=ranker, live=True).first()
    if live_version is not None and live_version != (live.version if live else 0):
        raise RefusedError("The live version changed after you opened this page. Nothing was saved.")
    return live


def _pin(chosen: TrainedModel) -> None:
    if cause := why_unusable(chosen):
        raise RefusedError(f"{chosen} cannot go live. {cause}")
    TrainedModel.objects.filter(ranker=chosen.ranker, live=True).update(live=False, pinned=False)
    chosen.live, chosen.pinned, chosen.live_order = True, True, _next_live_order(chosen.ranker)
    chosen.save(update_fields=["live", "pinned", "live_order"])


def _next_live_order(ranker: str) -> int:
    return (TrainedModel.objects.filter(ranker=ranker).aggregate(last=Max("live_order"))["last"] or 0) + 1


@transaction.atomic
def set_default_ranker(*, ranker: str, actor: User | None, was: str = "", reason: str = "") -> None:
    """`was` is the default that the page showed, so that a stale page can't undo a newer choice."""
    site = lock_site()
    check_ranker(ranker)
    if site.default_ranker == ranker and site.default_chosen:
        return
    if was and was != site.default_ranker:
        raise RefusedError(
            f"The default changed to {site.default_ranker} after you opened this page. Nothing was saved."
        )
    update_site(default_ranker=ranker, default_chosen=True)
    audit(actor=actor, subject=f"ranker:{ranker}", action=f"Made {ranker} the site's default", reason=reason)
