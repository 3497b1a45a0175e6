"""A member's login, and leaving the site."""

from django.contrib.auth.models import User
from django.db import transaction
from rest_framework.authtoken.models import Token

from experiments.services.lifecycle import finish_due_experiments
from experiments.services.revisions import remove_outcomes
from movielens.limits import spend
from tagging.errors import RefusedError
from tagging.models import Member, Tag, Thumb
from tagging.services.applications import remove_tag
from tagging.services.counters import recount
from tagging.services.thumbs import store_thumb


@transaction.atomic
def replace_token(*, user: User) -> str:
    # The two requests of a double click take turns.
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    revoke_token(user=user)
    return Token.objects.create(user=user).key


def revoke_token(*, user: User) -> None:
    Token.objects.filter(user=user).delete()


def leave(*, user: User, password: str, remove_contributions: bool) -> None:
    spend("password checks", user.pk)
    if not user.check_password(password):
        raise RefusedError("That is not your password.")
    delete_account(user=user, remove_contributions=remove_contributions)


def delete_account(*, user: User, remove_contributions: bool) -> None:
    """The login goes last, so that a member whose request was cut short can sign in and repeat it."""
    if user.is_superuser and not User.objects.filter(is_superuser=True, is_active=True).exclude(pk=user.pk):
        raise RefusedError("This is the site's only administrator. Make another one first.")
    # There is none if the login was never used, or if the first half of a double click has deleted it.
    if not (member := Member.objects.filter(user=user).first()):
        user.delete()
        return
    if remove_contributions:
        _remove_contributions(member)
    with transaction.atomic():
        searched = list(member.searches.values_list("tag", flat=True).distinct())
        member.searches.all().delete()
        member.offers.all().delete()
        recount(Tag.objects.filter(pk__in=searched))
        user.delete()


def _remove_contributions(member: Member) -> None:
    # A study that has ended is frozen under pseudonyms first, and keeps its result.
    finish_due_experiments()
    remove_outcomes(member=member)
    for thumb in member.thumbs.select_related("movie", "tag"):
        store_thumb(member=member, movie=thumb.movie, tag=thumb.tag, value=Thumb.NONE)
    for application in member.applications.select_related("movie", "tag"):
        remove_tag(member=member, movie=application.movie, tag=application.tag)
    member.ratings.all().delete()
    member.sheets.all().delete()
    member.reports.all().delete()
