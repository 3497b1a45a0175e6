"""Whether two tags may be merged, and what the merge would do."""

from dataclasses import dataclass

from django.db.models import QuerySet

from tagging.errors import RefusedError
from tagging.models import Movie, MovieTag, Tag
from tagging.serving.corrections import is_filing_label
from tagging.tags.selectors import find_tag
from tagging.text.tags import tag_key


@dataclass(frozen=True)
class MergePreview:
    leaves_opinions_out: bool
    newly_hidden: list[Movie]  # where the source shows, and the target is hidden
    newly_folded: list[Movie]  # where the source shows unfolded, and the target is a spoiler


def find_merge_target(typed: str) -> Tag:
    """Find a tag by name. A former name must not reveal the name of a tag that has been removed."""
    if not (target := find_tag(typed)):
        raise RefusedError(
            "There is no tag of that name to merge into. To give this one a new name, rename it."
        )
    if target.key != tag_key(typed) and not Tag.objects.applied().filter(pk=target.pk).exists():
        raise RefusedError("That is a former name of a tag that has been removed. Choose another name.")
    return target


def preview_merge(*, source: Tag, target: Tag) -> MergePreview:
    check_merge(source, target)
    shown = MovieTag.objects.visible().filter(tag=source)
    return MergePreview(
        leaves_opinions_out=leaves_opinions_out(source, target),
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
    """A moderator who acts on a stale page must not change the tag that theirs was merged into."""
    if tag.merged_into_id:
        raise RefusedError(f"“{tag.name}” has been merged into “{tag.merged_into}” already.")


def leaves_opinions_out(source: Tag, target: Tag) -> bool:
    """Whether to drop the source's thumbs and ratings. A filing label's would vote a real tag down."""
    return is_filing_label(source) and not is_filing_label(target)


def _movies_of_both(movie_tags: QuerySet[MovieTag], others: QuerySet[MovieTag]) -> list[Movie]:
    both = others.filter(movie__in=movie_tags.values("movie"))
    return list(Movie.objects.filter(pk__in=both.values("movie")).order_by("title", "pk"))
