"""Showing tags and taking thumbs. Pages, the API and the simulator all come through here."""

import json
from collections.abc import Sequence
from dataclasses import replace

from django.db import connection, transaction

from experiments.lifecycle.services import pause_if_an_arm_is_missing
from experiments.models import Arm, Exposure
from experiments.serving.credit import credit_thumbs
from experiments.studies.live import LiveStudy, study_shown_to
from tagging import clock
from tagging.common.db import insert_many
from tagging.common.locks import share_study_lock
from tagging.common.outages import best_effort
from tagging.models import Member, Movie, Tag
from tagging.serving.tag_lists import (
    TAGS_IN_A_RESULT,
    TAGS_ON_A_MOVIE_PAGE,
    TagList,
    rank_tags,
    with_own_tags,
)
from tagging.tags.events import ThumbChange
from tagging.tags.services import store_thumb


class UnloggedList(TagList):
    """The default ranker's tags, shown when the exposure to an arm's tags could not be logged.

    The page sends this flag with each thumb, so that no arm is credited.
    """

    unlogged = True


def show_tags(
    *, movies: Sequence[Movie], viewer: Member | None, page: Exposure.Page, limit: int | None = None
) -> list[TagList]:
    """Rank each movie's tags by its arm and log the exposures. Outside a study, use the default ranker."""
    is_movie_page = page in (Exposure.Page.MOVIE, Exposure.Page.API_MOVIE)
    length = limit or (TAGS_ON_A_MOVIE_PAGE if is_movie_page else TAGS_IN_A_RESULT)

    def ranked(rankers: dict[int, str] | None = None) -> list[TagList]:
        lists = rank_tags(movies=movies, viewer=viewer, limit=length, rankers=rankers)
        if page != Exposure.Page.HOST:
            return with_own_tags(lists, viewer)
        # A host gets bare names, so it couldn't fold a spoiler.
        return [replace(shown, tags=[tag for tag in shown.tags if not tag.spoiler]) for shown in lists]

    if not viewer or not (study := study_shown_to(viewer)):
        return ranked()

    arms = {movie.pk: study.arm_of(viewer.pk, movie.pk) for movie in movies}
    lists = ranked({pk: arm.ranker for pk, arm in arms.items()})
    with best_effort() as attempt:
        if any(shown.ranker != arms[shown.movie.pk].ranker for shown in lists):
            # An arm's ranker is missing and the fallback was used, so don't log an exposure.
            pause_if_an_arm_is_missing()
        elif with_tags := [shown for shown in lists if shown.tags]:
            _log_exposures(study, arms, viewer, page, with_tags)
    if not attempt.failed:
        return lists
    return [UnloggedList(**vars(shown)) for shown in ranked()]


@transaction.atomic
def set_thumb(*, member: Member, movie: Movie, tag: Tag, value: int, counts: bool = True) -> ThumbChange:
    """Store a thumb (1, -1, or 0 to take it back) and, if it `counts`, credit the arm that showed the tag."""
    change = store_thumb(member=member, movie=movie, tag=tag, value=value, counts=counts)
    credit_thumbs([change])
    return change


@transaction.atomic(savepoint=False)
def _log_exposures(
    study: LiveStudy, arms: dict[int, Arm], viewer: Member, page: Exposure.Page, lists: list[TagList]
) -> None:
    """Log nothing if the study was paused or closed, or the viewer withdrew, while tags were ranked."""
    share_study_lock()
    with clock.at(now := clock.now()):
        if study_shown_to(viewer) != study:
            return
    shown_at = connection.ops.adapt_datetimefield_value(now)
    rows = [
        {
            "experiment_id": study.experiment.pk,
            "arm_id": arms[shown.movie.pk].pk,
            "member_id": viewer.pk,
            "movie_id": shown.movie.pk,
            "page": page.value,
            "tag_ids": json.dumps([tag.id for tag in shown.tags]),
            "model_id": shown.model.pk if shown.model else None,
            "density": shown.movie.num_apps,
            "shown_at": shown_at,
        }
        for shown in lists
    ]
    insert_many(Exposure._meta.db_table, list(rows[0]), [list(row.values()) for row in rows])
