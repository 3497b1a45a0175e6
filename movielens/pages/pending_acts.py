"""Thumbs and tags that were sent while signed out wait in the session, and are saved at the sign-in."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_in
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils import timezone

from movielens.common.context import site_of
from movielens.pages.tag_acts import describe, perform
from tagging.errors import RefusedError
from tagging.models import Movie, Site
from tagging.site.members import member_of
from tagging.text.tags import MAX_TYPED_LENGTH

KEPT_SECONDS = 3_600  # later, whoever signs in may well be another person
MOST_ACTS = 20
_KEY = "pending acts"


def keep_for_sign_in(request: HttpRequest, movie: Movie) -> None:
    fields = {
        name: request.POST[name] for name in ("act", "tags", "owner", "unlogged") if name in request.POST
    }
    if not fields.get("owner"):
        fields["unlogged"] = "1"  # No arm of a study showed a visitor the tag.
    earlier = request.session.get(_KEY, [])
    pending = [act for act in earlier if act[:2] != [movie.pk, fields]]  # A form may arrive twice.
    if len(pending) >= MOST_ACTS or max(map(len, fields.values())) > MAX_TYPED_LENGTH:
        messages.error(request, "That was not saved. Sign in, and try again.")
        return
    request.session[_KEY] = [*pending, [movie.pk, fields, timezone.now().timestamp()]]
    may_sign_up = not fields.get("owner") and site_of(request).sign_up == Site.SignUp.OPEN
    advice = f"Sign in{' or sign up' if may_sign_up else ''}, and what you just did will be saved."
    # A member's page may have sent several acts in a row.
    if not (earlier and "X-Requested-With" in request.headers):
        messages.info(request, advice)


@receiver(user_logged_in)
def save_pending_acts(request: HttpRequest, user: User, **kwargs: Any) -> None:
    for movie_id, fields, sent_at in request.session.pop(_KEY, []):
        try:
            messages.success(request, _save(request, user, movie_id, fields, sent_at))
        except RefusedError as error:
            messages.error(request, f"A thumb or tag from before you signed in was not saved. {error}")


def _save(request: HttpRequest, user: User, movie_id: int, fields: dict[str, str], sent_at: float) -> str:
    if fields.get("owner", "") not in ("", str(user.pk)):
        raise RefusedError("It came from another member’s page.")
    if timezone.now().timestamp() - sent_at > KEPT_SECONDS:
        raise RefusedError("It was sent over an hour ago.")
    if not (movie := Movie.objects.filter(pk=movie_id).first()):
        raise RefusedError("Its movie has been deleted.")
    member = member_of(user)
    return describe(perform(fields, member, movie, request.session), member, movie, request.session)
