"""The job that trains the suggester and stores each synopsis's suggestions."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import MD5
from django.utils.formats import date_format

from tagging import clock
from tagging.common import jobs
from tagging.common.batching import batched
from tagging.models import (
    Application,
    JobRun,
    MovieTag,
    StoredSuggestion,
    Synopsis,
    SynopsisReading,
    TrainedSuggester,
)
from tagging.search.selectors import genres_of
from tagging.site.selectors import current_site
from tagging.suggest import FORMAT_VERSION, Document, Suggester, SuggestionError
from tagging.suggestions import selectors
from tagging.tags.selectors import VOTED_DOWN

JOB = "suggest"
# Training uses the most tagged movies. The limit bounds its memory, and the time that a suggestion takes.
MOST_TRAINING_MOVIES = 10_000
WELL_DESCRIBED = 5
BATCH = 500


def train_suggester(run: JobRun) -> dict[str, Any]:
    """Having too little data does not fail the job. The reason is recorded, and the old suggester stays."""
    jobs.report_progress(run, 0.05, "Learning from the tagged synopses")
    try:
        _store_suggester(Suggester.train(_documents(), about_films=current_site().about_films))
        refusal = ""
    except SuggestionError as error:
        refusal = str(error)
    return {"refusal": refusal} | read_synopses(run)


def read_synopses(run: JobRun) -> dict[str, Any]:
    """Suggest for each synopsis that is new or edited, or was last read by an earlier version."""
    orphans = SynopsisReading.objects.exclude(pk__in=Synopsis.objects.values("pk"))
    if gone := list(orphans.values_list("pk", flat=True)):
        with jobs.storing():
            _delete_readings(gone)
    if not (trained := selectors.latest_suggester()):
        return {"read": 0}
    try:
        suggester = selectors.load_suggester(trained)
    except SuggestionError:
        with jobs.storing():
            trained.delete()
        raise
    waiting = list(selectors.unread_synopses(trained).order_by("pk").values_list("pk", flat=True))
    for done, movie_ids in enumerate(batched(waiting, BATCH)):
        jobs.report_progress(
            run, 0.2 + 0.8 * done * BATCH / len(waiting), "Suggesting tags for each synopsis"
        )
        _read_batch(suggester, trained.pk, movie_ids)
    return {"read": len(waiting)}


def read_again(movie_id: int) -> None:
    """Call this in the transaction that edits a synopsis, or its suggestions stay stale until the night."""
    SynopsisReading.objects.filter(pk=movie_id).update(version=0)


def training_refusal() -> str:
    """Why the latest training made no suggester, if it made none."""
    last = JobRun.objects.filter(job=JOB, result__has_key="refusal").order_by("pk").last()
    if not (last and last.result and last.result["refusal"]):
        return ""
    return f"It ran on {date_format(last.started_at, 'j F')}. {last.result['refusal']}"


def _documents() -> Iterator[Document]:
    """The training data. It leaves out accepted suggestions, so the suggester can't reinforce itself."""
    tagged = Synopsis.objects.filter(movie__num_apps__gt=0).order_by("-movie__num_apps", "pk")
    unwanted = MovieTag.objects.filter(
        Q(hidden=True) | Q(spoiler=True) | VOTED_DOWN,
        movie=OuterRef("movie"),
        tag=OuterRef("tag"),
    )
    wanted = Application.objects.filter(~Exists(unwanted)).exclude(origin=Application.Origin.SUGGESTED)
    names = dict(selectors.suggestible_tags().values_list("pk", "name").iterator())
    for movie_ids in batched(sorted(tagged.values_list("pk", flat=True)[:MOST_TRAINING_MOVIES]), BATCH):
        tags: dict[int, dict[Hashable, list[str]]] = defaultdict(dict)
        for movie, member, tag in wanted.filter(movie__in=movie_ids).values_list("movie", "member", "tag"):
            if tag in names:
                tags[movie].setdefault(member, []).append(names[tag])
        genres = genres_of(movie_ids)
        for movie, text in Synopsis.objects.filter(pk__in=movie_ids).order_by("pk").values_list("pk", "text"):
            yield Document(text, tags[movie], genres[movie])


def _store_suggester(suggester: Suggester) -> None:
    payload = suggester.to_bytes()
    with jobs.storing():
        new = TrainedSuggester.objects.create(
            created_at=clock.now(),
            format=FORMAT_VERSION,
            documents=suggester.document_count,
            tags=suggester.tag_count,
            payload=payload,
        )
        TrainedSuggester.objects.filter(pk__lt=new.pk).delete()


def _read_batch(suggester: Suggester, version: int, movie_ids: Sequence[int]) -> None:
    """All writes come at the end, to keep the transaction short."""
    applied = defaultdict(list)
    movie_tags = MovieTag.objects.filter(movie__in=movie_ids, num_apps__gt=0)
    for movie, name in movie_tags.values_list("movie", "tag__name"):
        applied[movie].append(name)
    readings, names, genres = [], {}, genres_of(movie_ids)
    synopses = Synopsis.objects.filter(pk__in=movie_ids).values_list(
        "pk", "text", MD5("text"), "movie__title"
    )
    for movie, text, digest, title in synopses:
        readings.append(SynopsisReading(movie_id=movie, digest=digest, version=version))
        # If members have tagged a movie well and none of them gave a tag, guessing that tag is usually wrong.
        guess = len(applied[movie]) < WELL_DESCRIBED
        try:
            found = suggester.suggest(
                text,
                title=title,
                genres=genres[movie],
                exclude=applied[movie],
                limit=selectors.STORED,
                guess=guess,
            )
            names[movie] = [name for name, _ in found]
        except SuggestionError as error:
            readings[-1].refusal = str(error)
    tags = selectors.tags_named({name for found in names.values() for name in found})
    stored = [
        StoredSuggestion(reading_id=movie, position=position, tag_id=tags[name].pk)
        for movie, found in names.items()
        for position, name in enumerate(found, 1)
        if name in tags
    ]
    with jobs.storing():
        _delete_readings(movie_ids)
        SynopsisReading.objects.bulk_create(readings)
        StoredSuggestion.objects.bulk_create(stored)


def _delete_readings(movie_ids: Sequence[int]) -> None:
    for batch in batched(movie_ids, BATCH):
        StoredSuggestion.objects.filter(reading__in=batch).delete()
        SynopsisReading.objects.filter(pk__in=batch).delete()
