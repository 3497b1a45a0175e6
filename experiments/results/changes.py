"""Hooks for merges, renames and account removals: they never alter a result that is final."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.db import transaction

from experiments.models import CreditedThumb, Experiment
from experiments.results.freezing import freeze_if_over
from experiments.results.thumb_log import is_large
from experiments.studies.revisions import revise
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import Member, Tag


@contextmanager
def before_change() -> Iterator[None]:
    """The transaction for a merge, a rename or a removal. It holds the site lock.

    Any final result is frozen first. A large one is left to the worker, and the change is refused.
    """
    while True:
        for experiment in _to_freeze():
            if is_large(experiment):
                raise RefusedError(
                    "A study has just ended, and its result is being stored. Try again in a few minutes."
                )
            freeze_if_over(experiment)
        with transaction.atomic():
            lock_site()
            # Start again if a study ended before we got the lock.
            if not _to_freeze():
                yield
                return


def _to_freeze() -> list[Experiment]:
    return [experiment for experiment in Experiment.objects.unfrozen() if experiment.is_final]


def prepare_for_merge(*, source: Tag, target: Tag, actor: User | None) -> None:
    """Revise running studies if a movie has both tags. Call it inside `before_change`."""
    lock_site()
    if source.pairs.filter(movie__in=target.pairs.values("movie")).exists():
        _revise_running_studies(f"“{source.name}” was merged into “{target.name}”", actor)


def note_undone_merge(*, actor: User | None) -> None:
    """Revise running studies. Call it inside `before_change`."""
    _revise_running_studies("a merge of two tags was undone", actor)


def _revise_running_studies(cause: str, actor: User | None) -> None:
    # A panel is counted on the tags that people saw, so a merge changes nothing there.
    for experiment in Experiment.objects.unfrozen().filter(design=Experiment.Design.BROWSING):
        if experiment.exposures.exists():
            revise(experiment, action=f"Counted again, as {cause}", actor=actor)


def note_removal(*, member: Member) -> None:
    """Revise the studies that hold a leaving member's thumbs. Call it inside `before_change`."""
    theirs = CreditedThumb.objects.filter(member=member)
    for experiment in Experiment.objects.unfrozen().filter(pk__in=theirs.values("experiment")):
        revise(experiment, action="A member left the site and removed their thumbs")


def remove_credited_thumbs(*, member: Member, limit: int) -> int:
    """Delete up to `limit` of the member's credited thumbs, and return how many. Frozen copies stay."""
    first = CreditedThumb.objects.filter(member=member)[:limit]
    return CreditedThumb.objects.filter(pk__in=first).delete()[0]
