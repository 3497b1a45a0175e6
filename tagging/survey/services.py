"""The survey: members rate a random sample of a movie's tags, so that no ranker is favoured."""

import random
from collections.abc import Mapping

from django.contrib.auth.models import User
from django.db import transaction

from tagging import clock
from tagging.common.locks import lock_member
from tagging.common.site import audit, lock_site, update_site
from tagging.errors import RefusedError
from tagging.models import Member, Movie, SurveyRating, SurveySheet, Tag
from tagging.site.selectors import current_site, worded
from tagging.survey.selectors import (
    MAX_TAGS,
    Sheet,
    askable_tags,
    open_sheet,
    questions,
    well_known_movie_ids,
)
from tagging.tags.selectors import surviving_ids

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
        lock_member(member)
        if not open_sheet(member):
            _draw(member, well_known)
    return open_sheet(member)


@transaction.atomic
def rate_tags(*, member: Member, movie: Movie, stars: Mapping[int, int | None], finish: bool) -> list[int]:
    """Set the stars of some tags, by id; None takes a rating back. Unless `finish`, the movie stays open.

    Returns the ids whose stars were not saved, since the survey no longer asks about those tags.
    """
    sheet = _locked_sheet(member, movie)
    surviving = _current_ids(sheet)
    if not stars.keys() <= surviving.keys():
        raise RefusedError(worded("You can rate only the tags that the survey showed you for this movie."))
    if any(value is not None and value not in STARS for value in stars.values()):
        raise RefusedError("A rating is 1 to 5 stars.")

    given = SurveyRating.objects.filter(member=member, movie=movie)
    saved, asked = dict(given.values_list("tag", "stars")), {question.id for question in questions(sheet)}
    wanted = _stars_after_merges(stars, surviving)
    changed = {tag: value for tag, value in wanted.items() if value != saved.get(tag)}
    too_late = {tag for tag, value in changed.items() if value and tag not in asked}
    given.filter(tag__in=changed.keys() - too_late).delete()
    SurveyRating.objects.bulk_create(
        SurveyRating(member=member, movie=movie, tag_id=tag, stars=value, created_at=clock.now())
        for tag, value in changed.items()
        if value and tag in asked
    )
    if finish or sheet.state != SurveySheet.State.OPEN:
        if not given.exists():
            raise RefusedError(
                "Nothing was saved: the survey no longer asks about the tags that you rated."
                if too_late
                else worded("Rate at least one tag, or skip this movie if you don't know it.")
            )
        sheet.state = SurveySheet.State.RATED
        sheet.save(update_fields=["state"])
    return [tag for tag, value in stars.items() if value and surviving[tag] in too_late]


@transaction.atomic
def skip_movie(*, member: Member, movie: Movie, seen: Mapping[int, int | None] | None = None) -> None:
    """Skip a movie that the member doesn't know, and drop their ratings. `seen` is what their page showed."""
    sheet = _locked_sheet(member, movie)
    if sheet.state == SurveySheet.State.RATED:
        raise RefusedError(worded("You have already rated this movie, and your ratings are kept."))
    if seen is not None and any(tag.stars and tag.stars != seen.get(tag.id) for tag in questions(sheet)):
        raise RefusedError(
            worded("You have rated this movie on another page. Skip it again to drop those ratings.")
        )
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
        tags = list(askable_tags().filter(movie=movie).order_by("tag").values_list("tag", flat=True))
        sample = random.sample(tags, min(len(tags), MAX_TAGS))
        SurveySheet.objects.create(member=member, movie_id=movie, tag_ids=sample, drawn_at=clock.now())


def _current_ids(sheet: SurveySheet) -> dict[int, int]:
    """Map each id that a page may send for the sheet's tags to the tag's id after any merges."""
    today = set(surviving_ids(sheet.tag_ids).values())
    earlier = Tag.objects.filter(merged_into__in=today).values_list("pk", "merged_into")
    return {tag: tag for tag in today} | dict(earlier)


def _stars_after_merges(
    stars: Mapping[int, int | None], surviving: Mapping[int, int]
) -> dict[int, int | None]:
    """If two rated tags were merged, prefer a rating to none, and then the surviving tag's rating."""
    weakest_first = sorted(stars, key=lambda tag: (stars[tag] is not None, surviving[tag] == tag, tag))
    return {surviving[tag]: stars[tag] for tag in weakest_first}


def _locked_sheet(member: Member, movie: Movie) -> SurveySheet:
    _require_open()
    lock_site()  # so that no merge moves a tag's ratings while these are being changed
    lock_member(member)
    if not (sheet := SurveySheet.objects.filter(member=member, movie=movie).first()):
        raise RefusedError(worded("The survey has not asked you about this movie."))
    return sheet


def _require_open() -> None:
    if not current_site().survey_open:
        raise RefusedError("The survey is closed, so it takes no more ratings.")
