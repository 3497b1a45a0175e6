"""The locks that writers take, each until its transaction ends. They can't deadlock, as all keep one order:

    the site, a login, the gate, a member, merged tags, other tags, movies, pairs

Rows of one kind go by id. Whoever locks several of a kind holds the site (`lock_site`), so that no tag is
merged or renamed meanwhile. A thumb, tag or search locks one of each at most, and never the site. A tag's
lock covers the events on it. On SQLite a transaction has the whole database, and these functions only read.
"""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import F, Q, QuerySet

from tagging.common.db import execute, fetch, one_of
from tagging.common.site import lock_site
from tagging.errors import RefusedError
from tagging.models import Member, Movie, Tag

# An advisory lock, which members' acts and logged page views share. Unlike a shared row, it writes nothing.
_GATE = int.from_bytes(b"taglens")
_ENTER_GATE = f"pg_advisory_xact_lock_shared({_GATE})"


class AccountClosedError(RefusedError):
    """The account was deleted or suspended after its request was let in, so that stores nothing."""


def lock_login(user: User) -> None:
    """Make changes to one account's address, token or existence take turns."""
    User.objects.select_for_update(no_key=True).filter(pk=user.pk).first()


def enter_gate() -> None:
    """Make `close_gate` wait for this transaction. Any number can be inside at once."""
    if connection.vendor == "postgresql":
        execute(f"SELECT {_ENTER_GATE}")


def close_gate() -> None:
    """Wait for the members' acts and page views that are being stored, and hold back new ones."""
    lock_site()
    if connection.vendor == "postgresql":
        execute(f"SELECT pg_advisory_xact_lock({_GATE})")


@transaction.atomic
def wait_for_members() -> None:
    """Afterwards, every act and exposure that was stamped before the call can be read."""
    close_gate()


def lock_member(member: Member) -> None:
    """Enter the gate and take the member's turn. Refuses if their account was closed since it was read."""
    if not hold_member(member.pk) and member.user_id:
        raise AccountClosedError("This account has been deleted.")
    # A statement of its own, which sees a suspension that the one before has waited for.
    if fetch("SELECT 1 FROM tagging_suspension WHERE member_id = %s AND undone_at IS NULL", member.pk):
        raise AccountClosedError("This account has been suspended.")


def hold_member(member_id: int) -> bool:
    """The same locks, whatever has become of the account. Says whether it has a login."""
    login = "SELECT user_id FROM tagging_member WHERE id = %s"
    if connection.vendor == "postgresql":
        login = f"SELECT user_id, {_ENTER_GATE} FROM tagging_member WHERE id = %s FOR NO KEY UPDATE"
    [(user_id, *_)] = fetch(login, member_id)
    return user_id is not None


def lock_tag(tag_id: int) -> Tag:
    """The tag, or what it has been merged into, even while this writer waited."""
    tags = Tag.objects.filter(pk=tag_id)
    for tag in tags.filter(merged_into=None).select_for_update(no_key=True):
        return tag
    if not (survivor := tags.values_list("merged_into", flat=True).first()):
        raise RefusedError("That tag no longer exists.")
    return lock_tag(survivor)


def lock_movie(movie_id: int) -> Movie:
    return Movie.objects.select_for_update(no_key=True).only("id").get(pk=movie_id)


def lock_rows(rows: QuerySet[Any]) -> list[int]:
    """Lock the site and then these tags, movies or pairs, and give their ids."""
    lock_site()
    # A writer who waited out a merge still holds the merged tag while asking for the other.
    merged_first = [F("merged_into").asc(nulls_last=True)] if rows.model is Tag else []
    return list(
        rows.select_for_update(no_key=True).order_by(*merged_first, "pk").values_list("pk", flat=True)
    )


def seize_tags(*tag_ids: int) -> dict[int, Tag]:
    """Lock the site, these tags and their aliases, to merge or rename. It shuts out `keep_unmerged` too."""
    tags = Tag.objects.filter(pk__in=tag_ids)
    lock_rows(Tag.objects.filter(Q(pk__in=tag_ids) | Q(merged_into__in=tag_ids)).exclude(merged_into=None))
    list(tags.filter(merged_into=None).select_for_update().order_by("pk").values_list("pk"))
    return tags.in_bulk()


def keep_unmerged(tag_ids: Collection[int]) -> set[int]:
    """Those not merged away, which then stay so. For page views: it waits only for a merge or a renaming."""
    share = "FOR KEY SHARE" if connection.vendor == "postgresql" else ""
    unmerged = f"SELECT id FROM tagging_tag WHERE id {one_of(tag_ids)} AND merged_into_id IS NULL"
    return {pk for (pk,) in fetch(f"{unmerged} ORDER BY id {share}")}
