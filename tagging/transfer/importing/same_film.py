"""Whether a movie id means the same film in the files as on this site."""

from difflib import SequenceMatcher

from tagging.datasets.errors import excerpt
from tagging.datasets.records import Records
from tagging.errors import RefusedError
from tagging.models import Movie
from tagging.text.spelling import fold
from tagging.text.titles import parse_title

# MovieLens's ids, which end below 300,000 in ml-32m, will stay under this for long.
_CATALOGUE_IDS = range(1_000_000)


def doubtful_movies(catalogue: Records) -> dict[int, str]:
    """The ids whose rows could land on the wrong film, each with the reason to refuse them.

    It raises RefusedError if the files are of another catalogue altogether.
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
    imported, clashes = shared - typed_in, others - typed_in
    if len(clashes) * 2 > len(imported):
        pk = min(clashes)
        raise RefusedError(
            f"These movies belong to another catalogue. Of the {len(imported):,} ids that this site has too, "
            f"{len(clashes):,} name another film: {_both(pk, stored[pk], listed[pk])}. "
            "Set TAGLENS_HOME to a new folder for them."
        )
    unconfirmed = (pk for pk in (typed_in & stored.keys()) - listed.keys() if pk in _CATALOGUE_IDS)
    return {pk: _unconfirmed(pk, stored[pk]) for pk in unconfirmed} | {
        pk: _another_film(pk, stored[pk], listed[pk]) for pk in others
    }


def note_retitled(catalogue: Records) -> list[str]:
    stored = dict(Movie.objects.values_list("pk", "listed_title")) if catalogue.movies else {}
    retitled = {
        pk: title for pk, title, _ in catalogue.movies if title.split() != stored.get(pk, title).split()
    }
    if not retitled:
        return []
    pk = min(retitled)
    example = _both(pk, stored[pk], retitled[pk])
    return [f"Movies that keep the title they have on this site: {len(retitled):,} ({example})."]


def _is_same_film(one: str, other: str) -> bool:
    """Editions respell titles, translate them and correct their years."""
    if one == other:
        return True
    ours, theirs = parse_title(one), parse_title(other)
    if {*map(fold, (ours.name, *ours.other_names))} & {*map(fold, (theirs.name, *theirs.other_names))}:
        return True
    shorter, longer = sorted((fold(ours.name), fold(theirs.name)), key=len)
    if ours.year and theirs.year and abs(ours.year - theirs.year) > 1:
        return False
    return f" {shorter} " in f" {longer} " or SequenceMatcher(None, shorter, longer).ratio() >= 0.7


def _both(pk: int, here: str, there: str) -> str:
    return f"movie {pk} is {excerpt(here)} here and {excerpt(there)} in the files"


def _another_film(pk: int, here: str, there: str) -> str:
    return (
        f"Another film has this id: {_both(pk, here, there)}. Give the files' film a free id, or delete "
        "the site's in the admin and add it anew. If they are one film, give it the files' title there."
    )


def _unconfirmed(pk: int, title: str) -> str:
    return (
        f"Movie {pk}, {excerpt(title)}, was added in the admin, so these files may mean another film. "
        "Import them together with a movies file that has its id and title."
    )
