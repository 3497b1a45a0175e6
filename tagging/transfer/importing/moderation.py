"""Applies an exported site's moderation, so that what its moderators hid stays hidden."""

from collections.abc import Sequence
from contextlib import suppress

from django.db import transaction

from tagging import clock
from tagging.common.locks import lock_tag
from tagging.common.site import lock_site
from tagging.datasets.records import ModerationRecord
from tagging.errors import RefusedError
from tagging.models import ModerationAct, Movie, MovieTag, Tag
from tagging.moderation.corrections import CORRECTIONS, store_correction
from tagging.moderation.services import Kind, moderate
from tagging.text.tags import tag_key


def store_moderation(records: Sequence[ModerationRecord]) -> None:
    """Call this before storing events, so that hidden tags never show and merged names lead to their tag."""
    for record in sorted(records, key=lambda record: record.decision != "merge"):
        with transaction.atomic():
            lock_site()
            _decide(record)


def _decide(record: ModerationRecord) -> None:
    if record.decision == "merge":
        # Merge only a name that is new here. Merging a tag in use is up to this site's moderators.
        target = _surviving(record.target)
        if not Tag.objects.filter(key=tag_key(record.tag)).exists():
            source = _tag(record.tag, merged_into=target)
            # Log the merge, so that this site's moderators can undo it and free the name.
            names = {"name": source.name, "new_name": target.name}
            ModerationAct.objects.create(
                kind=Kind.MERGE, tag=target, merged_from=source, created_at=clock.now(), **names
            )
        return
    tag = _surviving(record.tag)
    if record.decision == "name":
        unnamed = Tag.objects.filter(pk=tag.pk, key=tag_key(record.tag)).exclude(
            named_by=Tag.NamedBy.MODERATOR
        )
        unnamed.update(name=record.target, named_by=Tag.NamedBy.MODERATOR)
    elif record.decision in CORRECTIONS:
        other = _surviving(record.target) if record.target else None
        if not ModerationAct.objects.filter(kind=record.decision, tag=tag, other=other).exists():
            store_correction(record.decision, tag, other, None)
    elif record.movie_id is None:
        _moderate(Kind.HIDE_EVERYWHERE, tag, None)
    else:
        movie_tag = MovieTag.objects.get_or_create(movie_id=record.movie_id, tag=tag)[0]
        _moderate(Kind.HIDE_ON_MOVIE if record.decision == "hide" else Kind.SPOILER, tag, movie_tag.movie)


def _moderate(kind: str, tag: Tag, movie: Movie | None) -> None:
    """Log the action, so that moderators can undo it. An action that they undid is not applied again."""
    if not ModerationAct.objects.filter(kind=kind, tag=tag, movie=movie).exists():
        with suppress(RefusedError):
            moderate(kind=kind, tag=tag, movie=movie, actor=None)


def _tag(name: str, merged_into: Tag | None = None) -> Tag:
    fields = {"name": name, "named_by": Tag.NamedBy.IMPORT, "merged_into": merged_into}
    return Tag.objects.get_or_create(key=tag_key(name), defaults=fields)[0]


def _surviving(name: str) -> Tag:
    return lock_tag(_tag(name).pk)
