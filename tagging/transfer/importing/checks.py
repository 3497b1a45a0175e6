"""Checks that the files fit this site: the same films, the same people, and no simulated data among real."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

from django.conf import settings
from django.db.models import Value

from tagging.common.batching import batched
from tagging.datasets.errors import excerpt
from tagging.datasets.files import Manifest
from tagging.datasets.records import Records
from tagging.errors import RefusedError
from tagging.films.titles import parse_title
from tagging.models import Application, Member, Movie, Site, SurveyRating, Tag, TagSearch, Thumb
from tagging.ranking.priors import Priors
from tagging.site.selectors import current_site
from tagging.text.spelling import fold
from tagging.text.tags import tag_key
from tagging.transfer.importing.events import survivors

_OTHER_HOME = "Set TAGLENS_HOME to another folder, as in: TAGLENS_HOME=my-site taglens import_data ..."
# The ids that MovieLens may use. Those of ml-32m end below 300,000.
_CATALOGUE_IDS = range(1_000_000)
_MEMBERS_AT_ONCE = 500
Event = tuple[str, int, int | None]  # a user id, a movie, and a tag if the site has it


def refuse_demo() -> None:
    if current_site().kind == Site.Kind.DEMO:
        raise RefusedError(
            f"The site in {settings.TAGLENS_HOME} is the demo, which takes no other data. {_OTHER_HOME}"
        )


def site_changes(manifests: Sequence[Manifest | None]) -> dict[str, Any]:
    """Return the site's fields that an export changes: whether it is simulated, and its priors."""
    site = current_site()
    changes: dict[str, Any] = {}
    simulated = {manifest is not None and manifest.site_kind != Site.Kind.REAL for manifest in manifests}
    if len(simulated) > 1:
        raise RefusedError("Some of these files are simulated data and some are not. They can't be mixed.")
    no_events = not any(events.objects.exists() for events in (Application, Thumb, SurveyRating, TagSearch))
    if True in simulated and site.kind == Site.Kind.REAL:
        if not no_events or Movie.objects.exists():
            raise RefusedError(f"This export is simulated data, and the site holds real data. {_OTHER_HOME}")
        changes["kind"] = Site.Kind.SIMULATED
    priors = next((manifest.priors for manifest in manifests if manifest and manifest.priors), None)
    if priors and no_events and not site.priors:
        try:
            changes["priors"] = Priors.from_json(priors).to_json()
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise RefusedError(f"The priors in this export's manifest can't be read: {error}") from error
    return changes


def doubtful_movies(catalogue: Records) -> dict[int, str]:
    """Return the ids that may mean another film than the site's, each with the reason to refuse its rows.

    Raise RefusedError if the files belong to another catalogue altogether.
    """
    added = Movie.objects.filter(added_in_admin=True)
    typed_in = set(added.values_list("pk", flat=True))
    listed = {movie.movie_id: movie.title for movie in catalogue.movies}
    movies = Movie.objects.all() if listed else added
    stored = dict(movies.values_list("pk", "listed_title"))
    shared = listed.keys() & stored.keys()
    others = {pk for pk in shared if not _is_same_film(stored[pk], listed[pk])}
    if others:
        imdb_ids = set(movies.exclude(imdb_id=None).values_list("pk", "imdb_id"))
        others -= {link.movie_id for link in catalogue.links if (link.movie_id, link.imdb_id) in imdb_ids}
    site = current_site()
    word = "film" if site.about_films else site.item
    item_ids = {movie.movie_id: movie.item_id for movie in catalogue.movies}

    def both(pk: int) -> str:
        here, there = excerpt(stored[pk]), excerpt(listed[pk])
        return f"{site.item} {item_ids[pk] or pk} is {here} here and {there} in the files"

    imported, clashes = shared - typed_in, others - typed_in
    if len(clashes) * 2 > len(imported):
        raise RefusedError(
            f"These {site.items} belong to another catalogue. The site already has {len(imported):,} of "
            f"their ids, and {len(clashes):,} name another {word}: {both(min(clashes))}. "
            "Set TAGLENS_HOME to a new folder for them."
        )
    reasons = {
        pk: f"Another {word} has this id: {both(pk)}. Give the files' {word} a free id. "
        f"If they are one {word}, give it the files' title in the admin."
        for pk in others
    }
    return reasons | {
        pk: f"Movie {pk}, {excerpt(stored[pk])}, was added in the admin, so these files may mean another "
        "film. Import them together with a movies file that has its id and title."
        for pk in (typed_in & stored.keys()) - listed.keys()
        if pk in _CATALOGUE_IDS
    }


def _is_same_film(one: str, other: str) -> bool:
    """Compare loosely, because editions respell titles, translate them and correct their years."""
    if one == other:
        return True
    ours, theirs = parse_title(one), parse_title(other)
    if {*map(fold, (ours.name, *ours.other_names))} & {*map(fold, (theirs.name, *theirs.other_names))}:
        return True
    shorter, longer = sorted((fold(ours.name), fold(theirs.name)), key=len)
    if ours.year and theirs.year and abs(ours.year - theirs.year) > 1:
        return False
    return f" {shorter} " in f" {longer} " or SequenceMatcher(None, shorter, longer).ratio() >= 0.7


def refuse_own_export(records: Records, source: str) -> None:
    """An export's user ids are the site's member ids, so its rows would be stored again under new members."""
    for model, events in _by_model(records).items():
        users = {event.user_id for event in events}
        # The members that these rows would have been exported from.
        exported = {pk: str(pk) for pk in Member.objects.values_list("pk", flat=True) if str(pk) in users}
        if not exported:
            continue
        new = dict(zip(_events(events), (event.time for event in events), strict=True))
        for event in _stored(model, _members(users, source), "movie", "tag"):
            new.pop(event, None)
        stored = _stored(model, exported, "movie", "tag", "set_at" if model is Thumb else "created_at")
        doubled = sum(((user, movie, tag), time) in new.items() for user, movie, tag, time in stored)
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
    if not (members := _members({event.user_id for events in kinds.values() for event in events}, source)):
        return
    repeated: Counter[str] = Counter()
    for model, events in kinds.items():
        in_files = set(_events(events)) if events else set()
        # A search has no movie.
        for event in _stored(model, members, Value(0) if model is TagSearch else "movie", "tag"):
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


def _members(users: Container[str | None], source: str) -> dict[int, str]:
    """The source's members that have these user ids, as a map from member id to user id."""
    rows = Member.objects.filter(source=source).values_list("pk", "external_id")
    return {pk: user for pk, user in rows if user in users}


def _stored(model: Any, members: dict[int, str], *columns: Any) -> Iterator[Any]:
    """Yield these members' stored events: the user id, and then the columns."""
    for batch in batched(members, _MEMBERS_AT_ONCE):
        for member, *row in model.objects.filter(member__in=batch).values_list("member", *columns):
            yield members[member], *row


def _by_model(records: Records) -> dict[Any, Sequence[Any]]:
    return {Application: records.applications, Thumb: records.thumbs, SurveyRating: records.ratings}


def _events(records: Sequence[Any]) -> Iterator[Event]:
    survivor = survivors()
    by_key = {key: survivor(pk) for key, pk in Tag.objects.values_list("key", "pk")}
    tags = {name: by_key.get(tag_key(name)) for name in {record.tag for record in records}}
    return ((record.user_id, getattr(record, "movie_id", 0), tags[record.tag]) for record in records)
