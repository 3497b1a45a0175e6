"""What a tag's buttons and the add-tag box do. Each action states a result, so it is safe to send twice."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_in
from django.contrib.sessions.backends.base import SessionBase
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from experiments.serving.services import set_thumb
from movielens.common.context import site_of
from movielens.common.limits import count_against_limit
from tagging.errors import OddFormError, RefusedError
from tagging.models import Member, Movie, Site, Tag, Thumb
from tagging.site.members import member_of
from tagging.suggestions.services import accept_suggestion, turn_down_suggestion, undo_turn_down
from tagging.tags.selectors import readable_tags
from tagging.tags.services import adopt_tag, apply_tag, apply_tags, remove_tag
from tagging.text.tags import MAX_TYPED_LENGTH, split_tags

THUMBS = {"up": Thumb.UP, "down": Thumb.DOWN, "clear": Thumb.NONE}
ADDING = ("add", "adopt", "accept", "undo")
REMOVALS_KEPT = 100
_REMOVALS = "removed tags"
_MESSAGES = {
    **dict.fromkeys(ADDING, "Added {tags} to your tags for {movie}."),
    "up": "Your thumb up on {tags} for {movie} is saved.",
    "down": "Your thumb down on {tags} for {movie} is saved.",
    "clear": "Your thumb on {tags} for {movie} is taken back.",
    "remove": "Removed {tags} from your tags for {movie}.",
    "turn-down": "You turned down {tags} for {movie}.",
    "restore": "You no longer turn down {tags} for {movie}.",
}
PENDING_SECONDS = 3_600  # after that, whoever signs in may be another person
MAX_PENDING = 20
_PENDING = "pending acts"


class TagActionForm(forms.Form):
    """`act` names a tag's button. It is empty for the add-tag box."""

    act = forms.RegexField(
        r"^(up|down|clear|adopt|accept|turn-down|restore|remove|undo):[0-9]{1,18}\Z", required=False
    )


class Done(NamedTuple):
    verb: str
    tags: list[Tag]


def perform(fields: Mapping[str, str], member: Member, movie: Movie, session: SessionBase) -> Done:
    form = TagActionForm(fields)
    if not form.is_valid():
        raise OddFormError
    if not form.cleaned_data["act"]:
        names = split_tags(fields.get("tags", ""))
        count_against_limit("tags", member.pk, cost=len(names))
        return Done("add", apply_tags(member=member, movie=movie, names=names))

    verb, tag_id = form.cleaned_data["act"].split(":")
    if not (tag := Tag.objects.select_related("merged_into").filter(pk=tag_id).first()):
        raise RefusedError("That tag no longer exists.")
    tag = tag.merged_into or tag
    count_against_limit("thumbs" if verb in THUMBS else "tags", member.pk)
    if verb in THUMBS:
        set_thumb(member=member, movie=movie, tag=tag, value=THUMBS[verb], counts="unlogged" not in fields)
    elif verb == "remove":
        _remove(member, movie, tag, session)
    elif verb == "undo":
        tag = _undo_removal(member, movie, tag, session)
    elif verb == "adopt":
        tag = adopt_tag(member=member, movie=movie, tag=tag)
    elif verb == "accept":
        accept_suggestion(member=member, movie=movie, tag=tag)
    elif verb == "turn-down":
        turn_down_suggestion(member=member, movie=movie, tag=tag)
    else:
        undo_turn_down(member=member, movie=movie, tag=tag)
    return Done(verb, [tag])


def describe(done: Done, member: Member, movie: Movie, session: SessionBase) -> str:
    """A form can name any id, so only tags that the member may read, or has just removed, are named."""
    readable = readable_tags(member).only("pk").in_bulk([tag.pk for tag in done.tags])
    names = (
        f"“{tag.name}”" if tag.pk in readable or _key(movie, tag) in session.get(_REMOVALS, {}) else "a tag"
        for tag in done.tags
    )
    return _MESSAGES[done.verb].format(tags=", ".join(names), movie=movie)


def _remove(member: Member, movie: Movie, tag: Tag, session: SessionBase) -> None:
    """The session keeps what an undo needs."""
    if application := member.applications.filter(movie=movie, tag=tag).first():
        removal = [application.spelling, application.origin, str(application.created_at or "")]
        removals = [*session.get(_REMOVALS, {}).items(), (_key(movie, tag), removal)]
        session[_REMOVALS] = dict(removals[-REMOVALS_KEPT:])
        remove_tag(member=member, movie=movie, tag=tag)


def _undo_removal(member: Member, movie: Movie, tag: Tag, session: SessionBase) -> Tag:
    removals = dict(session.get(_REMOVALS, {}))
    if not (removal := removals.pop(_key(movie, tag), None)):
        # Either the form was sent twice, or the session has forgotten the removal.
        is_back = member.applications.filter(movie=movie, tag=tag).exists()
        return tag if is_back else adopt_tag(member=member, movie=movie, tag=tag)
    name, origin, time = removal
    tag = apply_tag(member=member, movie=movie, name=name, origin=origin, created_at=parse_datetime(time))
    session[_REMOVALS] = removals
    return tag


def _key(movie: Movie, tag: Tag) -> str:
    return f"{movie.pk}:{tag.pk}"


def keep_for_sign_in(request: HttpRequest, movie: Movie) -> None:
    """Keep an action that was sent while signed out in the session, to be saved at sign-in."""
    fields = {
        name: request.POST[name] for name in ("act", "tags", "owner", "unlogged") if name in request.POST
    }
    if not fields.get("owner"):
        fields["unlogged"] = "1"  # A visitor is in no study, so the thumb credits no arm.
    earlier = request.session.get(_PENDING, [])
    pending = [each for each in earlier if each[:2] != [movie.pk, fields]]  # A form may be sent twice.
    if len(pending) >= MAX_PENDING or max(map(len, fields.values())) > MAX_TYPED_LENGTH:
        messages.error(request, "That was not saved. Sign in, and try again.")
        return
    request.session[_PENDING] = [*pending, [movie.pk, fields, timezone.now().timestamp()]]
    may_sign_up = not fields.get("owner") and site_of(request).sign_up == Site.SignUp.OPEN
    advice = f"Sign in{' or sign up' if may_sign_up else ''}, and what you just did will be saved."
    # A member's page may have sent several actions in a row, and one message is enough.
    if not (earlier and "X-Requested-With" in request.headers):
        messages.info(request, advice)


@receiver(user_logged_in)
def save_pending_actions(request: HttpRequest, user: User, **kwargs: Any) -> None:
    for movie_id, fields, sent_at in request.session.pop(_PENDING, []):
        try:
            messages.success(request, _save_pending(request, user, movie_id, fields, sent_at))
        except RefusedError as error:
            messages.error(request, f"A thumb or tag from before you signed in was not saved. {error}")


def _save_pending(
    request: HttpRequest, user: User, movie_id: int, fields: dict[str, str], sent_at: float
) -> str:
    if fields.get("owner", "") not in ("", str(user.pk)):
        raise RefusedError("It came from another member’s page.")
    if timezone.now().timestamp() - sent_at > PENDING_SECONDS:
        raise RefusedError("It was sent over an hour ago.")
    if not (movie := Movie.objects.filter(pk=movie_id).first()):
        raise RefusedError(f"Its {site_of(request).item} has been deleted.")
    member = member_of(user)
    return describe(perform(fields, member, movie, request.session), member, movie, request.session)
