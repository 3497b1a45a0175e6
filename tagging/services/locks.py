"""Every write that moves a counter locks its tag first, then its movie, so writers can't deadlock."""

from tagging.models import Movie, Tag


def lock_tag(tag_id: int) -> Tag:
    """The tag, or what it was merged into while this writer waited."""
    tag = Tag.objects.select_for_update(no_key=True).get(pk=tag_id)
    return lock_tag(tag.merged_into_id) if tag.merged_into_id else tag


def lock_movie(movie_id: int) -> Movie:
    return Movie.objects.select_for_update(no_key=True).only("id").get(pk=movie_id)
