"""The job that fills in missing synopses from Wikipedia, or missing posters from TMDB."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import timedelta
from time import sleep
from typing import Any

from django.conf import settings

from tagging import clock
from tagging.catalogue import selectors
from tagging.catalogue.posters import remove_posters, set_poster
from tagging.common import jobs
from tagging.common.batching import batched
from tagging.common.locks import lock_rows
from tagging.datasets.images import ImageError, small_copy
from tagging.errors import RefusedError
from tagging.films.tmdb import Tmdb
from tagging.films.web import ServiceError, Wait
from tagging.films.wikimedia import LICENCE, Wikimedia
from tagging.models import ArticleLookup, JobRun, Movie, PosterLookup, Synopsis
from tagging.site.selectors import current_site
from tagging.suggestions import suggesting

JOB = "fetch-synopses"  # posters too; stored runs have this name
BATCH = 100  # movies in one request for synopses, and between two lines of progress
POSTERS_DELETED_AT_ONCE = 2_000  # keeps the transaction short; the next catch-up deletes more
MAX_CONTACT_LENGTH = 200
# The contact goes into an HTTP header, so it must be printable ASCII.
_CONTACT = re.compile(r"(?=[!-~]+\Z)(https?://[^/]+\.[^/]+(/.*)?|[^@]+@[^@]+\.[^@]+)")

Log = Callable[[str], None]


class _Synopses:
    noun, outcomes = "synopsis", ("fetched", "no_article")
    wanted, missing = staticmethod(selectors.movies_to_look_up), staticmethod(selectors.missing_synopses)

    def __init__(self, wait: Wait, contact: str) -> None:
        self.batch_size = BATCH
        self.client = Wikimedia(
            wikidata_url=settings.TAGLENS_WIKIDATA_URL,
            wikipedia_url=settings.TAGLENS_WIKIPEDIA_URL,
            contact=contact,
            wait=wait,
        )

    def fetch(self, movie_ids: list[int]) -> list[str]:
        """Look the movies up, store the results, and return the outcome for each."""
        # Query again, because staff may have edited or deleted these movies in the hours since the run began.
        imdb_ids: dict[int, Any] = dict(self.wanted().filter(pk__in=movie_ids).values_list("pk", "imdb_id"))
        leads = self.client.leads(sorted(set(imdb_ids.values()))) if imdb_ids else {}
        with jobs.storing():
            # Skip movies that gained a synopsis or another IMDb id during the lookup.
            movies = Movie.objects.filter(
                pk__in=lock_rows(Movie.objects.filter(pk__in=imdb_ids)), synopsis=None
            )
            lookups = [
                ArticleLookup(
                    movie_id=movie, imdb_id=imdb_id, found=imdb_id in leads, looked_up_at=clock.now()
                )
                for movie, imdb_id in imdb_ids.items() & movies.values_list("pk", "imdb_id")
            ]
            synopses = [
                Synopsis(movie_id=lookup.movie_id, text=lead.text, source=lead.url, licence=LICENCE)
                for lookup in lookups
                if (lead := leads.get(lookup.imdb_id))
            ]
            Synopsis.objects.bulk_create(synopses, ignore_conflicts=True)
            ArticleLookup.objects.filter(pk__in=[lookup.pk for lookup in lookups]).delete()
            ArticleLookup.objects.bulk_create(lookups)
        return ["fetched" if lookup.found else "no_article" for lookup in lookups]


class _Posters:
    noun, outcomes, batch_size = "poster", ("fetched", "no_poster", "unusable"), 1
    wanted, missing = staticmethod(selectors.posters_to_look_up), staticmethod(selectors.missing_posters)

    def __init__(self, wait: Wait) -> None:
        self.client = Tmdb(url=settings.TAGLENS_TMDB_URL, token=_checked_token(), wait=wait)

    def fetch(self, movie_ids: list[int]) -> list[str]:
        [movie_id] = movie_ids
        still_wanted = self.wanted().filter(pk=movie_id).values("tmdb_id", "imdb_id")
        if not (ids := still_wanted.first()):
            return []
        try:
            image = self.client.poster(tmdb_id=ids["tmdb_id"], imdb_id=ids["imdb_id"])
            webp = None if image is None else small_copy(image)
        except ImageError:
            return ["unusable"]  # it may be a proxy's error page, so the next run asks again
        with jobs.storing():
            if still_wanted.first() != ids:  # staff gave it a poster or another id meanwhile
                return []
            if webp:
                set_poster(movie_id, webp, fetched_at=clock.now())
            else:
                remove_posters(movie_ids)
            film_id = ids["tmdb_id"] or ids["imdb_id"] or 0
            PosterLookup(
                movie_id=movie_id, film_id=film_id, found=bool(webp), looked_up_at=clock.now()
            ).save()
        return ["fetched" if webp else "no_poster"]


def queue_fetch(*, limit: int | None, what: str = "synopses", contact: str = "") -> JobRun:
    return jobs.queue_job(JOB, _checked_options(what, contact, limit))


def fetch_queued() -> None:
    """Run the fetch that staff queued, if any, and then queue training on the new synopses."""
    run = jobs.run_queued(JOB, lambda run: _fetch(run, **run.options))
    if run and run.result and run.result["fetched"] and run.result["what"] == "synopses":
        with suppress(jobs.JobBusyError):
            jobs.queue_job(suggesting.JOB)


def fetch_now(*, limit: int | None, log: Log, what: str = "synopses", contact: str = "") -> JobRun:
    """Fetch in this process, passing each line of progress to `log`."""
    options = _checked_options(what, contact, limit)

    def fetch_until_interrupted(run: JobRun) -> dict[str, Any]:
        try:
            return _fetch(run, log=log, **options)
        except KeyboardInterrupt:
            jobs.stop_job(job=JOB, actor=None)
            raise RefusedError("Stopped. What was fetched is kept, and the next run continues.") from None

    try:
        return jobs.run_job(JOB, fetch_until_interrupted)
    except jobs.JobBusyError:
        raise RefusedError(
            "A fetch is already running. Wait for it, or stop it at /dashboard/suggestions/."
        ) from None


def renew_posters() -> None:
    """Delete the fetched posters that TMDB's terms don't let us keep, and fetch those near that age again."""
    now, posters = clock.now(), selectors.fetched_posters().values_list("pk", flat=True)
    if not (due := posters.filter(fetched_at__lte=now - selectors.RENEW_POSTER_AFTER).count()):
        return
    with jobs.storing():
        expired = list(posters.filter(fetched_at__lte=now - selectors.KEEP_POSTER)[:POSTERS_DELETED_AT_ONCE])
        remove_posters(expired)
        PosterLookup.objects.filter(pk__in=expired).delete()
    if not jobs.runs_of(JOB).filter(started_at__gt=now - timedelta(days=1)).exists():
        with suppress(RefusedError):  # there is no token, or a fetch is under way
            queue_fetch(what="posters", limit=due)


def usual_contact() -> str:
    return settings.TAGLENS_CONTACT or current_site().contact


def _checked_options(what: str, contact: str, limit: int | None) -> dict[str, Any]:
    """A queued run stores these, so they must not include the token."""
    if not current_site().about_films:
        raise RefusedError(f"Only the {what} of films can be fetched. Import a file of {what} instead.")
    if what == "synopses":
        return {"contact": checked_contact(contact), "limit": limit}
    _checked_token()
    return {"what": what, "limit": limit}


def _checked_token() -> str:
    token: str = settings.TAGLENS_TMDB_TOKEN.strip()
    if not re.fullmatch(r"[\w-]+\.[\w-]+\.[\w-]+", token, re.ASCII):
        raise RefusedError(
            "Set TAGLENS_TMDB_TOKEN to the “API Read Access Token” from "
            "https://www.themoviedb.org/settings/api. It is the long one, not the “API Key”."
        )
    return token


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


def _fetch(
    run: JobRun, *, limit: int | None, what: str = "synopses", contact: str = "", log: Log = lambda line: None
) -> dict[str, Any]:
    """Each batch is stored at once, so a run that ends early loses only its current batch."""
    counts: Counter[str] = Counter()

    def progress() -> str:
        done = f"Looked up {counts['looked_up']:,} of {len(wanted):,} movies"
        return f"{done}, and found a {source.noun} for {counts['fetched']:,}."

    def wait(seconds: float) -> None:
        jobs.report_progress(run, counts["looked_up"] / len(wanted), progress())
        sleep(seconds)
        jobs.check_still_running(run)

    source: _Synopses | _Posters = _Synopses(wait, contact) if what == "synopses" else _Posters(wait)
    wanted = list(source.wanted().values_list("pk", flat=True))[:limit]
    with closing(source.client):
        for batch in batched(wanted, source.batch_size):
            try:
                counts.update(source.fetch(batch), looked_up=len(batch))
            except ServiceError as error:
                raise RefusedError(f"{error} {progress()} Fetch again to go on from there.") from error
            if counts["looked_up"] % BATCH == 0 or counts["looked_up"] == len(wanted):
                log(progress())
    totals = {name: counts[name] for name in ("looked_up", *source.outcomes)}
    return {"what": what, **totals, "missing": source.missing()}
