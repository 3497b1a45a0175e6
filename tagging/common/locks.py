"""The locks that writers take. Each is held until the transaction ends.

Writers can't deadlock, because they all take their locks in this order:

    the site, a login, the study lock, a member, merged tags, other tags, movies, movie tags

Rows of one kind are locked in order of id. A writer that locks several rows of a kind first locks the site
(`lock_site`), so that no tag is merged or renamed meanwhile. A thumb, an application or a search locks at
most one row of each kind, and never the site. A tag's lock also protects the events on that tag.

On SQLite a transaction locks the whole database, so these functions only read.
"""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import F, Q, QuerySet

from tagging.common.db import execute, fetch
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import Member, Movie, Suspension, Tag

# The key of a PostgreSQL advisory lock. Unlike a shared lock on a row, taking it writes nothing.
_STUDY_LOCK = int.from_bytes(b"taglens")


class AccountClosedError(RefusedError):
    """The account was deleted or suspended while its request was in progress."""


def lock_login(user: User) -> None:
    """Serialize changes to one account, such as a new address, a new token or its deletion."""
    User.objects.select_for_update(no_key=True).filter(pk=user.pk).first()


def share_study_lock() -> None:
    """Make `take_study_lock` wait for this transaction. Any number of transactions can share the lock."""
    if connection.vendor == "postgresql":
        execute("SELECT pg_advisory_xact_lock_shared(%s)", _STUDY_LOCK)


def take_study_lock() -> None:
    """Wait for the events and exposures that are being stored, and block new ones."""
    lock_site()
    if connection.vendor == "postgresql":
        execute("SELECT pg_advisory_xact_lock(%s)", _STUDY_LOCK)


@transaction.atomic
def wait_for_members() -> None:
    """Return once every event and exposure with an earlier timestamp has been committed."""
    take_study_lock()


def lock_member(member: Member) -> None:
    """Lock a member who is about to act. Refuse if their account was closed since it was loaded."""
    has_login = lock_member_row(member.pk)
    if member.user_id and not has_login:
        raise AccountClosedError("This account has been deleted.")
    # This must be a separate query, so that it sees a suspension that committed while we waited.
    if Suspension.objects.filter(member=member, undone_at=None).exists():
        raise AccountClosedError("This account has been suspended.")


def lock_member_row(member_id: int) -> bool:
    """Share the study lock and lock the member, even a suspended one. Return whether they have a login."""
    share_study_lock()
    members = Member.objects.select_for_update(no_key=True)
    return members.values_list("user", flat=True).get(pk=member_id) is not None


def lock_tag(tag_id: int) -> Tag:
    """Lock and return the tag. If it has been merged, even while we waited, lock the tag that it became."""
    tags = Tag.objects.filter(pk=tag_id)
    for tag in tags.filter(merged_into=None).select_for_update(no_key=True):
        return tag
    if not (survivor := tags.values_list("merged_into", flat=True).first()):
        raise RefusedError("That tag no longer exists.")
    return lock_tag(survivor)


def lock_movie(movie_id: int) -> Movie:
    return Movie.objects.select_for_update(no_key=True).only("id").get(pk=movie_id)


def lock_rows(rows: QuerySet[Any]) -> list[int]:
    """Lock the site and then these tags, movies or movie tags. Return their ids."""
    lock_site()
    # A writer that waited for a merge still holds the merged tag when it asks for the surviving one.
    merged_first = [F("merged_into").asc(nulls_last=True)] if rows.model is Tag else []
    return list(
        rows.select_for_update(no_key=True).order_by(*merged_first, "pk").values_list("pk", flat=True)
    )


def lock_tags_exclusively(*tag_ids: int) -> dict[int, Tag]:
    """Lock the site, these tags and their aliases, for a merge or a renaming."""
    tags = Tag.objects.filter(pk__in=tag_ids)
    lock_rows(Tag.objects.filter(Q(pk__in=tag_ids) | Q(merged_into__in=tag_ids)).exclude(merged_into=None))
    # Only a full FOR UPDATE conflicts with `lock_against_merges`.
    list(tags.filter(merged_into=None).select_for_update().order_by("pk").values_list("pk"))
    return tags.in_bulk()


def lock_against_merges(tag_ids: Collection[int]) -> set[int]:
    """Return the ids of those tags that are not merged, and keep them so. It doesn't wait for thumbs."""
    unmerged = Tag.objects.filter(pk__in=tag_ids, merged_into=None).order_by("pk").values_list("pk")
    if tag_ids and connection.vendor == "postgresql":
        # The ORM has no way to ask for this lock.
        sql, params = unmerged.query.sql_with_params()
        return {pk for (pk,) in fetch(f"{sql} FOR KEY SHARE", *params)}
    return {pk for (pk,) in unmerged}
