"""The survey: members rate a random sample of a movie's tags, which no ranker has had a say in."""

import random
from collections.abc import Mapping

from django.contrib.auth.models import User
from django.db import transaction

from tagging import clock
from tagging.errors import RefusedError
from tagging.models import Member, Movie, SurveyRating, SurveySheet
from tagging.selectors.site import current_site
from tagging.selectors.survey import (
    MAX_TAGS,
    Sheet,
    askable_pairs,
    open_sheet,
    questions,
    well_known_movie_ids,
)
from tagging.services.site import audit, lock_site, update_site

STARS = range(1, 6)


@transaction.atomic
def set_survey_open(*, is_open: bool, actor: User | None) -> None:
    if lock_site().survey_open != is_open:
        update_site(survey_open=is_open)
        audit(actor=actor, subject="survey", action=f"{'Opened' if is_open else 'Closed'} the survey")


def next_sheet(*, member: Member) -> Sheet | None:
    """The member's unfinished movie, or else a newly drawn one. None when no movie is left for them."""
    _require_open()
    if sheet := open_sheet(member):
        return sheet
    well_known = well_known_movie_ids()
    with transaction.atomic():
        _lock(member)
        if not open_sheet(member):
            _draw(member, well_known)
    return open_sheet(member)


@transaction.atomic
def rate_tags(*, member: Member, movie: Movie, stars: Mapping[int, int | None], finish: bool) -> None:
    """Set the stars of some tags, by id; None takes a rating back. Unless `finish`, the movie stays open."""
    sheet = _locked_sheet(member, movie)
    if not stars.keys() <= set(sheet.tag_ids):
        raise RefusedError("You can rate only the tags that the survey showed you for this movie.")
    if any(value is not None and value not in STARS for value in stars.values()):
        raise RefusedError("A rating is 1 to 5 stars.")
    given = SurveyRating.objects.filter(member=member, movie=movie)
    changed = {q.id: stars[q.id] for q in questions(sheet) if stars.get(q.id, q.stars) != q.stars}
    given.filter(tag__in=changed).delete()
    SurveyRating.objects.bulk_create(
        SurveyRating(member=member, movie=movie, tag_id=tag, stars=value, created_at=clock.now())
        for tag, value in changed.items()
        if value
    )
    if finish or sheet.state != SurveySheet.State.OPEN:
        if not given.exists():
            raise RefusedError("Rate at least one tag, or skip this movie if you don't know it.")
        sheet.state = SurveySheet.State.RATED
        sheet.save(update_fields=["state"])


@transaction.atomic
def skip_movie(*, member: Member, movie: Movie) -> None:
    """The member does not know the movie, so any ratings that they saved for it go too."""
    sheet = _locked_sheet(member, movie)
    if sheet.state == SurveySheet.State.RATED:
        raise RefusedError("You have already rated this movie, and your ratings are kept.")
    SurveyRating.objects.filter(member=member, movie=movie).delete()
    sheet.state = SurveySheet.State.SKIPPED
    sheet.save(update_fields=["state"])


def _draw(member: Member, well_known: list[int]) -> None:
    sheets = SurveySheet.objects.filter(member=member)
    # A sheet that is still open here has lost all its tags.
    sheets.filter(state=SurveySheet.State.OPEN).update(state=SurveySheet.State.SKIPPED)
    seen = {*sheets.values_list("movie", flat=True), *member.ratings.values_list("movie", flat=True)}
    if unseen := [movie for movie in well_known if movie not in seen]:
        movie = random.choice(unseen)
        tags = list(askable_pairs().filter(movie=movie).order_by("tag").values_list("tag", flat=True))
        sample = random.sample(tags, min(len(tags), MAX_TAGS))
        SurveySheet.objects.create(member=member, movie_id=movie, tag_ids=sample, drawn_at=clock.now())


def _locked_sheet(member: Member, movie: Movie) -> SurveySheet:
    _require_open()
    _lock(member)
    if not (sheet := SurveySheet.objects.filter(member=member, movie=movie).first()):
        raise RefusedError("The survey has not asked you about this movie.")
    return sheet


def _lock(member: Member) -> None:
    """A double click, or two tabs, take turns."""
    Member.objects.select_for_update(no_key=True).get(pk=member.pk)


def _require_open() -> None:
    if not current_site().survey_open:
        raise RefusedError("The survey is closed, so it takes no more ratings.")
