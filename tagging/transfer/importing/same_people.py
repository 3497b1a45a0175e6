"""Whether the files' user ids can go into the default source, when no --source says what they mean."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Value

from tagging.datasets.records import Records
from tagging.errors import RefusedError
from tagging.models import Application, Member, SurveyRating, Tag, TagSearch, Thumb
from tagging.text.tags import tag_key
from tagging.transfer.importing.identities import survivors

Event = tuple[str, int, int | None]  # a user id, a movie, and a tag if the site has it


def refuse_own_export(records: Records, source: str) -> None:
    """An export's user ids are the site's member ids, so its rows would be stored again under new members."""
    for model, events in _by_model(records).items():
        if not events or not model.objects.exists():
            continue
        new = dict(zip(_events(events), (event.time for event in events), strict=True))
        imported = model.objects.filter(member__source=source)
        for event in imported.values_list("member__external_id", "movie", "tag").iterator(20_000):
            new.pop(event, None)
        stored = model.objects.values_list(
            "member", "movie", "tag", "set_at" if model is Thumb else "created_at"
        )
        doubled = sum(
            ((str(member), movie, tag), time) in new.items()
            for member, movie, tag, time in stored.iterator(20_000)
        )
        if doubled * 2 > len(new):
            raise RefusedError(
                "These files look like an export of this site, whose rows would count twice. Import them "
                "into another site, or add them as other people with --source NAME.\nNothing was imported."
            )


def refuse_other_people(records: Records, source: str) -> None:
    """Refuse files that share user ids with the site, unless they repeat events of most of those members.

    The same file or a longer one does repeat them. Another edition or a separate survey does not.
    """
    kinds = _by_model(records) | {TagSearch: records.searches}
    users = {event.user_id for events in kinds.values() for event in events}
    if users.isdisjoint(Member.objects.filter(source=source).values_list("external_id", flat=True)):
        return
    repeated: Counter[str] = Counter()
    for model, events in kinds.items():
        in_files = set(_events(events)) if events else set()
        # A search has no movie.
        movie = Value(0) if model is TagSearch else "movie"
        stored = model.objects.filter(member__source=source).values_list("member__external_id", movie, "tag")
        for event in stored.iterator(20_000):
            if event[0] in users:
                repeated[event[0]] += event in in_files
    strangers = sum(not count for count in repeated.values())
    if strangers * 2 > len(repeated):
        raise RefusedError(
            "These user ids may mean other people, as in a separate survey or another edition of MovieLens. "
            f"The site already has {len(repeated):,} of the ids, and for {strangers:,} of those the files "
            "repeat nothing that the member has done. "
            f"For other people, add --source with a new name. For the same people, add --source {source}.\n"
            "Nothing was imported."
        )


def _by_model(records: Records) -> dict[Any, Sequence[Any]]:
    return {Application: records.applications, Thumb: records.thumbs, SurveyRating: records.ratings}


def _events(records: Sequence[Any]) -> Iterator[Event]:
    survivor = survivors()
    by_key = {key: survivor(pk) for key, pk in Tag.objects.values_list("key", "pk")}
    tags = {name: by_key.get(tag_key(name)) for name in {record.tag for record in records}}
    return ((record.user_id, getattr(record, "movie_id", 0), tags[record.tag]) for record in records)
