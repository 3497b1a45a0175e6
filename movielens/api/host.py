"""The routes of a host site. Users and items go by the host's own ids, and tags by name."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, cast

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, status
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from experiments.models import Exposure
from experiments.serving import consent
from experiments.serving.services import UnloggedList, show_tags
from experiments.studies.live import has_consented, opt_in_study
from movielens.api.base import Serializer, View, route
from movielens.api.errors import message_of
from movielens.api.guards import HostKeyAuthentication, HostThrottle
from movielens.api.serializers import THUMB_VALUES
from movielens.common.limits import count_against_limit
from movielens.host import users
from movielens.host.events import SEARCH, Sent, take_events
from movielens.models import HostKey
from tagging import clock
from tagging.catalogue.services import Item, save_items
from tagging.common.reading_once import cached_reads
from tagging.datasets.errors import RowError
from tagging.datasets.parsers import MAX_GENRE_LENGTH, MAX_TITLE_LENGTH
from tagging.datasets.times import TimeReader
from tagging.errors import RefusedError
from tagging.models import Member, Movie, Thumb
from tagging.serving.tag_lists import TAGS_IN_A_RESULT, TAGS_ON_A_MOVIE_PAGE
from tagging.site.members import set_opted_out
from tagging.tags.events import Kind
from tagging.text.ids import checked_id, checked_url, movie_id_of
from tagging.text.tags import MAX_TYPED_LENGTH, clean_tag, tidy

MAX_BATCH = 1_000
MAX_RANKED = 100
MAX_GENRES = 100
# An event dated far ahead would overrule all that its user does until then.
MAX_CLOCK_LEAD = timedelta(minutes=5)
VALUES = {**THUMB_VALUES, "none": Thumb.NONE}
OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


class Checked(serializers.CharField):
    """Text or a number, read by the function that reads it in a file."""

    def __init__(self, read: Callable[[str], Any], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.read = read

    def run_validation(self, *args: Any) -> Any:
        try:
            return (text := super().run_validation(*args)) and self.read(text)
        except (RefusedError, RowError) as error:
            raise serializers.ValidationError(str(error)) from error


def _name(text: str) -> str:
    if not (name := tidy(text)):
        raise RefusedError("This may not be blank.")
    return name


def _time(text: str) -> Any:
    if not (time := TimeReader()(text)):
        raise RefusedError("This is not a time.")
    if time > clock.now() + MAX_CLOCK_LEAD:
        raise RefusedError(f"{time:%Y-%m-%d %H:%M} UTC is in the future. Check the clock and the time zone.")
    return time


class ItemSerializer(Serializer):
    """A field that is left out keeps its stored value."""

    item = Checked(checked_id, source="id")
    title = Checked(_name, max_length=MAX_TITLE_LENGTH)
    year = serializers.IntegerField(min_value=-9_999, max_value=9_999, **OPTIONAL)
    genres = serializers.ListField(
        child=Checked(_name, max_length=MAX_GENRE_LENGTH), max_length=MAX_GENRES, **OPTIONAL
    )
    synopsis = serializers.CharField(allow_blank=True, **OPTIONAL)
    url = Checked(checked_url, allow_blank=True, **OPTIONAL)


class EventSerializer(Serializer):
    type = serializers.ChoiceField([*map(str, Kind), SEARCH])
    user = Checked(users.user_id, help_text="Only a visitor's search has none.", **OPTIONAL)
    item = Checked(checked_id, help_text="A search has none.", **OPTIONAL)
    tag = Checked(clean_tag, max_length=MAX_TYPED_LENGTH)
    value = serializers.ChoiceField(list(VALUES), help_text="Only a thumb has one.", **OPTIONAL)
    time = Checked(_time, max_length=100, help_text="When it happened: ISO 8601, or seconds since 1970.")
    unlogged = serializers.BooleanField(
        default=False, help_text="The thumb was on your own fallback, or on tags that came marked so."
    )

    def validate(self, event: dict[str, Any]) -> dict[str, Any]:
        kind, given = event["type"], {name: value for name, value in event.items() if value is not None}
        needed = {"item": kind != SEARCH, "value": kind == Kind.THUMB} | (
            {} if kind == SEARCH else {"user": True}
        )
        for name, is_needed in needed.items():
            if (name in given) != is_needed:
                problem = "needs this field" if is_needed else "has no such field"
                raise serializers.ValidationError({name: f"An event of the type {kind} {problem}."})
        return given | {"value": VALUES[given.get("value", "none")]}


def _batch_of(row: type[Serializer]) -> serializers.ListField:
    """A list whose rows the view validates one by one, so that a bad one doesn't lose the rest."""

    @extend_schema_field(row)
    class Row(serializers.Field[Any, Any, Any, Any]):
        def run_validation(self, data: Any = None) -> Any:
            return data

    return serializers.ListField(child=Row(), max_length=MAX_BATCH)


class ItemsSerializer(Serializer):
    items = _batch_of(ItemSerializer)


class EventsSerializer(Serializer):
    events = _batch_of(EventSerializer)


class RefusalSerializer(Serializer):
    index = serializers.IntegerField(help_text="Its place in the batch, from 0.")
    cause = serializers.CharField()


class StoredSerializer(Serializer):
    stored = serializers.IntegerField()
    unchanged = serializers.IntegerField(help_text="Repeats, and events older than a stored one.")
    refused = RefusalSerializer(many=True)


class RankSerializer(Serializer):
    user = Checked(users.user_id, help_text="A visitor has none.", **OPTIONAL)
    items = serializers.ListField(child=Checked(checked_id), max_length=MAX_RANKED)
    limit = serializers.IntegerField(default=TAGS_IN_A_RESULT, min_value=1, max_value=TAGS_ON_A_MOVIE_PAGE)


class RankedItemSerializer(Serializer):
    item = serializers.JSONField(help_text="As you sent it.")
    tags = serializers.ListField(child=serializers.CharField())


class RankedSerializer(Serializer):
    results = RankedItemSerializer(many=True)
    unknown = serializers.ListField(required=False, help_text="Any items that TagLens has not been sent.")
    unlogged = serializers.BooleanField(required=False, help_text="If present, send it with their thumbs.")


class ChoicesSerializer(Serializer):
    opted_out = serializers.BooleanField(required=False, help_text="Whether they are outside all studies.")
    study = serializers.IntegerField(
        required=False,
        min_value=0,
        max_value=2**63 - 1,
        help_text="The id of the study that they read about.",
    )
    consent = serializers.BooleanField(required=False, help_text="False declines it, or withdraws from it.")

    def validate(self, choices: dict[str, Any]) -> dict[str, Any]:
        if not choices or ("study" in choices) != ("consent" in choices):
            raise serializers.ValidationError("Give opted_out, or study and consent.")
        return choices


class StudySerializer(Serializer):
    id = serializers.IntegerField()
    information = serializers.CharField(help_text="Show this and the contact before you ask.")
    contact = serializers.CharField(allow_blank=True)
    consent = serializers.BooleanField(allow_null=True, help_text="Null until they have answered.")


class HostUserSerializer(Serializer):
    opted_out = serializers.BooleanField()
    study = StudySerializer(allow_null=True, help_text="The study under way, if it asks for consent.")


class HostView(View):
    authentication_classes = [HostKeyAuthentication]
    permission_classes = []
    throttle_classes = [HostThrottle]
    parser_classes = [JSONParser]

    @cached_reads()
    def dispatch(self, *args: Any, **kwargs: Any) -> Any:
        return super().dispatch(*args, **kwargs)

    @property
    def source(self) -> str:
        return cast(HostKey, self.request.auth).source


class Items(HostView):
    @route(body=ItemsSerializer, responses=StoredSerializer)
    def post(self, request: Request) -> Response:
        """Add or update items."""
        valid, refused = _validate_each(self.asked["items"], ItemSerializer())
        stored = sum(save_items([Item(**item) for item in valid.values()]))
        return _stored(len(self.asked["items"]), stored, refused)


class Events(HostView):
    @route(body=EventsSerializer, responses=StoredSerializer)
    def post(self, request: Request) -> Response:
        """Store what users did. A batch may be sent again, and batches may arrive in any order."""
        valid, refused = _validate_each(self.asked["events"], EventSerializer())
        outcome = take_events(
            source=self.source, batch=[Sent(index, **each) for index, each in valid.items()]
        )
        return _stored(len(self.asked["events"]), outcome.stored, refused | outcome.refused)


class Rank(HostView):
    @route(body=RankSerializer, responses=RankedSerializer)
    def post(self, request: Request) -> Response:
        """The tags to show for a page's items, in the order asked. A study logs them as seen."""
        ids = [movie_id_of(item) for item in self.asked["items"]]
        user = self.asked.get("user")
        lists = show_tags(
            movies=list(Movie.objects.filter(pk__in=ids).only("num_apps")),
            viewer=users.viewer_for(self.source, user) if user else None,
            page=Exposure.Page.HOST,
            limit=self.asked["limit"],
        )
        tags = {shown.movie.pk: [tag.name for tag in shown.tags] for shown in lists}
        items = list(zip(dict(request.data)["items"], ids, strict=True))
        answer: dict[str, Any] = {"results": [{"item": item, "tags": tags.get(pk, [])} for item, pk in items]}
        if unknown := [item for item, pk in items if pk not in tags]:
            answer["unknown"] = unknown
        if any(isinstance(shown, UnloggedList) for shown in lists):
            answer["unlogged"] = True
        return Response(answer)


class HostUser(HostView):
    @route(responses=HostUserSerializer)
    def get(self, request: Request, user: str) -> Response:
        """Whether the user has opted out, and any study that asks for their consent."""
        return _choices(users.find_members(self.source, [users.user_id(user)]).first())

    @route(body=ChoicesSerializer, responses=HostUserSerializer)
    def put(self, request: Request, user: str) -> Response:
        """Opt out of all studies or back in, or answer one study's invitation."""
        [member] = users.create_members(self.source, [users.user_id(user)]).values()
        if "opted_out" in self.asked:
            set_opted_out(member=member, opted_out=self.asked["opted_out"])
        if self.asked.get("consent"):
            count_against_limit("consents", member.pk)
            consent.consent(member=member, study_id=self.asked["study"])
        elif "consent" in self.asked:
            has_agreed = member.consents.filter(experiment=self.asked["study"], withdrawn_at=None).exists()
            (consent.withdraw if has_agreed else consent.decline)(member=member, study_id=self.asked["study"])
        return _choices(member)

    @route(responses={204: None})
    def delete(self, request: Request, user: str) -> Response:
        """Erase the user's id and events, for good. A retry is harmless."""
        users.erase_user(source=self.source, user=users.user_id(user))
        return Response(status=status.HTTP_204_NO_CONTENT)


def _validate_each(rows: list[Any], shape: Serializer) -> tuple[dict[int, Any], dict[int, str]]:
    """The valid rows and the others' causes, both by index."""
    valid, refused = {}, {}
    for index, row in enumerate(rows):
        try:
            valid[index] = shape.run_validation(row)
        except serializers.ValidationError as error:
            refused[index] = message_of(error)
    return valid, refused


def _stored(sent: int, stored: int, refused: dict[int, str]) -> Response:
    refusals = [{"index": index, "cause": refused[index]} for index in sorted(refused)]
    return Response({"stored": stored, "unchanged": sent - stored - len(refused), "refused": refusals})


def _choices(member: Member | None) -> Response:
    study: dict[str, Any] | None = None
    if experiment := opt_in_study():
        answer = None
        if member and has_consented(experiment, member):
            answer = True
        elif member and member.declines.filter(experiment=experiment).exists():
            answer = False
        texts = {"information": experiment.information, "contact": experiment.contact}
        study = {"id": experiment.pk, **texts, "consent": answer}
    return Response({"opted_out": bool(member and member.opted_out), "study": study})
