"""A host's users. They are members without a login, under the ids that an import gave them."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from experiments import results
from experiments.studies.live import live_study
from movielens.accounts.services import close_member
from movielens.accounts.sweeps import start_sweep
from movielens.models import Erasure, HostEvent
from tagging import clock
from tagging.common.outages import best_effort
from tagging.datasets.cells import whole_number
from tagging.models import Member
from tagging.site.selectors import current_site
from tagging.text.ids import checked_id


def user_id(text: str) -> str:
    """The id as an import stores it. In files about films, 007 is user 7."""
    number = whole_number(text := checked_id(text))
    return str(number) if number is not None and str(number) != text and current_site().about_films else text


def find_members(source: str, users: Collection[str]) -> QuerySet[Member]:
    # The `exclude` lets the database use the partial index.
    return Member.objects.exclude(source="").filter(source=source, external_id__in=users)


def create_members(source: str, users: Collection[str]) -> dict[str, Member]:
    """The members by user id, with any that are new."""
    known = set(find_members(source, users).values_list("external_id", flat=True))
    new = [
        Member(source=source, external_id=user, joined_at=clock.now()) for user in sorted({*users} - known)
    ]
    Member.objects.bulk_create(new, ignore_conflicts=True)
    return {member.external_id: member for member in find_members(source, users)}


def viewer_for(source: str, user: str) -> Member | None:
    """A new user reads as a visitor, and is not stored, unless a study needs to log what they see."""
    member = find_members(source, [user]).first()
    if not member and (study := live_study()) and not study.experiment.opt_in:
        with best_effort():
            return create_members(source, [user]).get(user)
    return member


def erase_user(*, source: str, user: str) -> None:
    """Forget the id at once, and erase the user's events as when a member deletes their account."""
    with results.before_change():
        Erasure.objects.update_or_create(digest=_digest(source, user), defaults={"at": clock.now()})
        if member := find_members(source, [user]).first():
            close_member(member, remove_contributions=True)
            HostEvent.objects.filter(member=member).delete()
            Member.objects.filter(pk=member.pk).update(source="", external_id="")
    if member:
        start_sweep(member.pk)


def erasure_times(source: str, users: Collection[str]) -> dict[str, datetime]:
    by_digest = {_digest(source, user): user for user in users}
    return {by_digest[erasure.digest]: erasure.at for erasure in Erasure.objects.filter(pk__in=by_digest)}


def _digest(source: str, user: str) -> str:
    return salted_hmac("erased user", f"{source}\n{user}", algorithm="sha256").hexdigest()
