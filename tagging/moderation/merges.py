"""What a merge of two tags would do, and whether it may be made."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from tagging.errors import RefusedError
from tagging.models import Application, Movie, MovieTag, SuggestionOffer, SurveyRating, Tag, Thumb, TurnDown
from tagging.serving.corrections import is_filing_label
from tagging.tags.selectors import find_tag
from tagging.text.tags import tag_key

LONG_AGO = datetime(1, 1, 2, tzinfo=UTC)  # stands for no time


@dataclass(frozen=True)
class TwinRule:
    """Which stays of a member's two events on one movie, when their tags become one."""

    time: str
    keep_latest: bool

    def choose(self, twins: Iterable[Any]) -> Any:
        """On a tie, the first."""
        return (max if self.keep_latest else min)(
            twins, key=lambda twin: getattr(twin, self.time) or LONG_AGO
        )


TWIN_RULES: dict[Any, TwinRule] = {
    Application: TwinRule("created_at", keep_latest=False),
    Thumb: TwinRule("set_at", keep_latest=True),
    SurveyRating: TwinRule("created_at", keep_latest=True),
    SuggestionOffer: TwinRule("accepted_at", keep_latest=True),
    TurnDown: TwinRule("created_at", keep_latest=False),
}


@dataclass(frozen=True)
class MergePreview:
    applications: int
    doubled_applications: int
    thumbs: int
    doubled_thumbs: int
    movies: int
    movies_with_both: int
    leaves_opinions_out: bool
    flagged_movies: int  # that lack the target, and where the source is hidden or a spoiler
    newly_hidden: list[Movie]  # where the source shows, and the target is hidden
    newly_folded: list[Movie]  # where the source shows unfolded, and the target is a spoiler


def find_merge_target(typed: str) -> Tag:
    """The tag of that name. A former name does not lead to a removed tag, whose text nobody may read."""
    if not (target := find_tag(typed)):
        raise RefusedError(
            "There is no tag of that name to merge into. To give this one a new name, rename it."
        )
    if target.key != tag_key(typed) and not Tag.objects.applied().filter(pk=target.pk).exists():
        raise RefusedError("That is a former name of a tag that has been removed. Choose another name.")
    return target


def preview_merge(*, source: Tag, target: Tag) -> MergePreview:
    check_merge(source, target)
    pairs, shown = source.pairs.all(), MovieTag.objects.visible().filter(tag=source)
    target_movies = target.pairs.filter(num_apps__gt=0).values("movie")
    return MergePreview(
        applications=source.num_apps,
        doubled_applications=doubled(Application.objects.all(), source, target).count(),
        thumbs=source.thumbs,
        doubled_thumbs=doubled(Thumb.objects.all(), source, target).count(),
        movies=source.num_items,
        movies_with_both=pairs.filter(num_apps__gt=0, movie__in=target_movies).count(),
        leaves_opinions_out=leaves_opinions_out(source, target),
        flagged_movies=pairs.exclude(hidden=False, spoiler=False).exclude(movie__in=target_movies).count(),
        newly_hidden=_movies_of_both(shown, target.pairs.filter(hidden=True)),
        newly_folded=_movies_of_both(
            shown.filter(spoiler=False), target.pairs.filter(spoiler=True, hidden=False)
        ),
    )


def check_merge(source: Tag, target: Tag) -> None:
    if source.pk == target.pk:
        raise RefusedError("Those are the same tag.")
    check_unmerged(source)
    check_unmerged(target)
    if source.hidden != target.hidden:
        hidden, other = (source, target) if source.hidden else (target, source)
        raise RefusedError(
            f"“{hidden.name}” is hidden everywhere, and “{other.name}” is not. "
            "Hide both or neither before merging them."
        )


def check_unmerged(tag: Tag) -> None:
    """What a moderator meant for a tag must not land on the one that it has been merged into."""
    if tag.merged_into_id:
        raise RefusedError(f"“{tag.name}” has been merged into “{tag.merged_into}” already.")


def leaves_opinions_out(source: Tag, target: Tag) -> bool:
    """Thumbs and ratings of a filing label say nothing of a real tag, and would vote it down."""
    return is_filing_label(source) and not is_filing_label(target)


def doubled(events: QuerySet[Any], tag: Tag, other: Tag) -> QuerySet[Any]:
    """The events on `tag` whose member has one on `other` for the same movie."""
    twin = events.filter(tag=other, member=OuterRef("member"), movie=OuterRef("movie"))
    return events.filter(Exists(twin), tag=tag)


def _movies_of_both(pairs: QuerySet[MovieTag], others: QuerySet[MovieTag]) -> list[Movie]:
    both = others.filter(movie__in=pairs.values("movie"))
    return list(Movie.objects.filter(pk__in=both.values("movie")).order_by("title", "pk"))
