"""The job that fills in missing synopses from Wikipedia."""

import re
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from time import sleep
from typing import Any

from django.conf import settings

from tagging import clock
from tagging.catalogue.selectors import missing_synopses, movies_to_look_up
from tagging.common import jobs
from tagging.common.batching import batched
from tagging.common.locks import lock_rows
from tagging.errors import RefusedError
from tagging.films.wikimedia import LICENCE, Lead, Wikimedia, WikimediaError
from tagging.models import ArticleLookup, JobRun, Movie, Synopsis
from tagging.site.selectors import current_site
from tagging.suggestions import suggesting

JOB = "fetch-synopses"
BATCH = 100
MAX_CONTACT_LENGTH = 200
# The contact goes into an HTTP header, so it must be printable ASCII.
_CONTACT = re.compile(r"(?=[!-~]+\Z)(https?://[^/]+\.[^/]+(/.*)?|[^@]+@[^@]+\.[^@]+)")

Log = Callable[[str], None]


@dataclass
class Progress:
    wanted: int
    looked_up: int = 0
    fetched: int = 0
    no_article: int = 0

    def __str__(self) -> str:
        done = f"Looked up {self.looked_up:,} of {self.wanted:,} movies"
        return f"{done}, and found a synopsis for {self.fetched:,}."


def queue_fetch(*, contact: str, limit: int | None) -> JobRun:
    _refuse_unless_films()
    return jobs.queue_job(JOB, {"contact": checked_contact(contact), "limit": limit})


def fetch_queued() -> None:
    """Run the fetch that staff queued, if any, and then queue training on the new synopses."""
    run = jobs.run_queued(JOB, lambda run: _fetch(run, **run.options))
    if run and run.result and run.result["fetched"]:
        with suppress(jobs.JobBusyError):
            jobs.queue_job(suggesting.JOB)


def fetch_now(*, contact: str, limit: int | None, log: Log) -> JobRun:
    """Fetch in this process, passing each line of progress to `log`."""
    _refuse_unless_films()
    contact = checked_contact(contact)

    def fetch_until_interrupted(run: JobRun) -> dict[str, Any]:
        try:
            return _fetch(run, contact=contact, limit=limit, log=log)
        except KeyboardInterrupt:
            jobs.stop_job(job=JOB, actor=None)
            raise RefusedError("Stopped. What was fetched is kept, and the next run continues.") from None

    return jobs.run_job(JOB, fetch_until_interrupted)


def usual_contact() -> str:
    return settings.TAGLENS_CONTACT or current_site().contact


def _refuse_unless_films() -> None:
    if not current_site().about_films:
        raise RefusedError("Only the synopses of films can be fetched. Import a file of synopses instead.")


def checked_contact(contact: str) -> str:
    if not (contact := contact.strip()):
        raise RefusedError(
            "Wikimedia asks every program for a way to reach whoever runs it. Give your email address "
            "or web page with --contact, or in TAGLENS_CONTACT. The site's contact address will also do."
        )
    if len(contact) > MAX_CONTACT_LENGTH or not _CONTACT.fullmatch(contact):
        raise RefusedError(
            "The contact must be an email address or a web address, without spaces or accents, "
            f"in at most {MAX_CONTACT_LENGTH} characters."
        )
    return contact


def _fetch(run: JobRun, *, contact: str, limit: int | None, log: Log = lambda line: None) -> dict[str, Any]:
    """Each batch is stored at once, so a run that ends early loses only its current batch."""
    wanted = list(movies_to_look_up().values_list("pk", flat=True))[:limit]
    progress = Progress(len(wanted))

    def wait(seconds: float) -> None:
        jobs.report_progress(run, progress.looked_up / progress.wanted, str(progress))
        sleep(seconds)
        jobs.check_still_running(run)

    wikimedia = Wikimedia(
        wikidata_url=settings.TAGLENS_WIKIDATA_URL,
        wikipedia_url=settings.TAGLENS_WIKIPEDIA_URL,
        contact=contact,
        wait=wait,
    )
    with closing(wikimedia):
        for batch in batched(wanted, BATCH):
            _fetch_batch(wikimedia, batch, progress)
            log(str(progress))
    counts = {"looked_up": progress.looked_up, "fetched": progress.fetched, "no_article": progress.no_article}
    return counts | {"missing": missing_synopses()}


def _fetch_batch(wikimedia: Wikimedia, movie_ids: list[int], progress: Progress) -> None:
    # Query again, because staff may have edited or deleted these movies in the hours since the run began.
    imdb_ids: dict[int, Any] = dict(movies_to_look_up().filter(pk__in=movie_ids).values_list("pk", "imdb_id"))
    try:
        leads = wikimedia.leads(sorted(set(imdb_ids.values()))) if imdb_ids else {}
    except WikimediaError as error:
        raise RefusedError(f"{error} {progress} Fetch again to go on from there.") from error
    lookups = _store(imdb_ids, leads)
    progress.looked_up += len(movie_ids)
    progress.fetched += sum(lookup.found for lookup in lookups)
    progress.no_article += sum(not lookup.found for lookup in lookups)


def _store(imdb_ids: Mapping[int, int], leads: Mapping[int, Lead]) -> list[ArticleLookup]:
    """Store the results, skipping movies that gained a synopsis or another IMDb id during the lookup."""
    with jobs.storing():
        movies = Movie.objects.filter(pk__in=lock_rows(Movie.objects.filter(pk__in=imdb_ids)), synopsis=None)
        lookups = [
            ArticleLookup(movie_id=movie, imdb_id=imdb_id, found=imdb_id in leads, looked_up_at=clock.now())
            for movie, imdb_id in imdb_ids.items() & movies.values_list("pk", "imdb_id")
        ]
        synopses = [
            Synopsis(movie_id=lookup.movie_id, text=lead.text, source=lead.url, licence=LICENCE)
            for lookup in lookups
            if (lead := leads.get(lookup.imdb_id))
        ]
        Synopsis.objects.bulk_create(synopses, ignore_conflicts=True)
        ArticleLookup.objects.filter(pk__in=[lookup.pk for lookup in lookups]).delete()
        return ArticleLookup.objects.bulk_create(lookups)
