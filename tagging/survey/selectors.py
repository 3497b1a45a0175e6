"""The survey as a member sees it, and the response so far."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, QuerySet

from tagging.models import Member, Movie, MovieTag, SurveyInvitation, SurveyRating, SurveySheet
from tagging.tags.selectors import surviving_ids

MOVIES_ASKED = 5
MIN_TAGS, MAX_TAGS = 4, 20
WELL_KNOWN = 300


@dataclass(frozen=True)
class Question:
    id: int  # the tag's
    name: str
    stars: int | None


@dataclass(frozen=True)
class Sheet:
    movie: Movie
    tags: list[Question]


@dataclass(frozen=True)
class Response:
    invitations: dict[str, int]  # by state
    invited_respondents: int
    respondents: int
    finishers: int
    movies_rated: int
    movies_skipped: int
    stars: dict[int, int]  # ratings given here, by stars
    imported_ratings: int

    @property
    def rate(self) -> float | None:
        """The share of those sent an invitation who rated a tag."""
        sent = self.invitations[SurveyInvitation.State.SENT]
        return self.invited_respondents / sent if sent else None

    @property
    def ratings(self) -> int:
        return sum(self.stars.values())


def askable_tags() -> QuerySet[MovieTag]:
    return MovieTag.objects.visible().filter(spoiler=False)


def well_known_movie_ids() -> list[int]:
    """The movies that most members have tagged, among those with enough tags to ask about."""
    has_enough = Exists(askable_tags().filter(movie=OuterRef("pk"))[MIN_TAGS - 1 :])
    movies = Movie.objects.filter(has_enough, num_apps__gte=MIN_TAGS).order_by("-num_taggers", "pk")
    return list(movies.values_list("pk", flat=True)[:WELL_KNOWN])


def is_extra(member: Member, movie: Movie) -> bool:
    """Whether the member had finished the survey without this movie."""
    others = member.sheets.filter(state=SurveySheet.State.RATED).exclude(movie=movie)
    return others.count() >= MOVIES_ASKED


def movies_rated(member: Member) -> int:
    return SurveySheet.objects.filter(member=member, state=SurveySheet.State.RATED).count()


def open_sheet(member: Member) -> Sheet | None:
    """The movie that the member has yet to finish, unless moderators have left none of its tags."""
    stored = SurveySheet.objects.filter(member=member, state=SurveySheet.State.OPEN).first()
    tags = questions(stored) if stored else []
    return Sheet(stored.movie, tags) if stored and tags else None


def questions(sheet: SurveySheet) -> list[Question]:
    """The sample in its order, without any tag that has since been hidden, removed or marked as a spoiler.

    A merged tag is replaced by the tag that it was merged into, without duplicates.
    """
    tag_ids = dict.fromkeys(surviving_ids(sheet.tag_ids).values())
    movie_tags = askable_tags().filter(movie=sheet.movie_id, tag__in=tag_ids)
    names = dict(movie_tags.values_list("tag", "tag__name"))
    given = SurveyRating.objects.filter(member=sheet.member_id, movie=sheet.movie_id)
    stars = dict(given.values_list("tag", "stars"))
    return [Question(tag, names[tag], stars.get(tag)) for tag in tag_ids if tag in names]


def survey_response() -> Response:
    asked = SurveySheet.objects.filter(member=OuterRef("member"), movie=OuterRef("movie"))
    given = SurveyRating.objects.filter(Exists(asked))
    stars = dict(given.values_list("stars").annotate(Count("pk")))
    invitations = Counter(SurveyInvitation.objects.values_list("state", flat=True))
    sent = SurveyInvitation.objects.filter(state=SurveyInvitation.State.SENT)
    rated = Counter(
        SurveySheet.objects.filter(state=SurveySheet.State.RATED).values_list("member", flat=True)
    )
    return Response(
        invitations={state: invitations[state] for state in SurveyInvitation.State.values},
        invited_respondents=sent.filter(member__in=given.values("member")).count(),
        respondents=given.values("member").distinct().count(),
        finishers=sum(movies >= MOVIES_ASKED for movies in rated.values()),
        movies_rated=rated.total(),
        movies_skipped=SurveySheet.objects.filter(state=SurveySheet.State.SKIPPED).count(),
        stars={value: stars.get(value, 0) for value in range(1, 6)},
        imported_ratings=SurveyRating.objects.count() - sum(stars.values()),
    )
