"""The way in for writers: an ended study stays as it was, and a running one is counted anew."""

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
    """The transaction for a merge, a renaming or a removal. It holds the site's lock.

    Any study that has ended is frozen first. If that takes too long for a request, the change is refused.
    """
    while True:
        for experiment in Experiment.objects.unfrozen():
            if experiment.is_over and is_large(experiment):
                raise RefusedError(
                    "A study has just ended, and its result is being stored. Try again in a few minutes."
                )
            freeze_if_over(experiment)
        with transaction.atomic():
            lock_site()
            if not any(experiment.is_over for experiment in Experiment.objects.unfrozen()):
                yield
                return


def prepare_for_merge(*, source: Tag, target: Tag, actor: User | None) -> None:
    """Have running studies counted anew if a movie has both tags. Call it inside `before_change`."""
    lock_site()
    if source.pairs.filter(movie__in=target.pairs.values("movie")).exists():
        _count_anew(f"“{source.name}” was merged into “{target.name}”", actor)


def note_undone_merge(*, actor: User | None) -> None:
    """Have running studies counted anew. Call it inside `before_change`."""
    _count_anew("a merge of two tags was undone", actor)


def _count_anew(cause: str, actor: User | None) -> None:
    for experiment in Experiment.objects.unfrozen():
        if experiment.exposures.exists():
            revise(experiment, action=f"Counted anew, as {cause}", actor=actor)


def note_removal(*, member: Member) -> None:
    """Have studies counted anew without a leaving member's thumbs. Call it inside `before_change`.

    The log is read without them from now on, so a study that ends before they are erased keeps none.
    """
    theirs = CreditedThumb.objects.filter(member=member)
    for experiment in Experiment.objects.unfrozen().filter(pk__in=theirs.values("experiment")):
        revise(experiment, action="A member left the site and removed their thumbs")


def remove_credited_thumbs(*, member: Member, limit: int) -> int:
    """Erase up to `limit` of them, and say how many. A frozen result keeps its pseudonymous copy."""
    first = CreditedThumb.objects.filter(member=member)[:limit]
    return CreditedThumb.objects.filter(pk__in=first).delete()[0]
