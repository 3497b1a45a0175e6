"""A site with suggestions, from a suggester that is trained once on simulated documents."""

import re
from functools import cache

from tagging.common import jobs
from tagging.models import Synopsis, Tag
from tagging.suggest import Suggester
from tagging.suggestions import suggesting
from tests.factories import make_movie
from tests.tagging.suggest.conftest import simulated_documents

ZOMBIES = "An American film of 1984 in which zombies attack a town. It stars Vera Lind."
ROBOTS = "An American film of 1984 in which robots attack a town. It stars Omar Reyes."
FOR_ZOMBIES, FOR_ROBOTS = {"zombies", "horror", "Vera Lind"}, {"robots", "sci-fi", "Omar Reyes"}
IN_PLACE = {"X-Requested-With": "fetch"}


@cache
def trained_once():
    return Suggester.train(simulated_documents(48))


def tag_elsewhere():
    return make_movie(tags=dict.fromkeys(sorted(FOR_ZOMBIES | FOR_ROBOTS), 1))


def suggested_movie(monkeypatch):
    """An untagged movie whose suggestions are stored."""
    suggester = trained_once()
    monkeypatch.setattr(Suggester, "train", lambda documents, about_films: suggester)
    movie = with_synopsis(ZOMBIES)
    jobs.run_nightly(suggesting.JOB, suggesting.train_suggester)
    return movie


def with_synopsis(text, **options):
    return Synopsis.objects.create(movie=make_movie(**options), text=text).movie


def tag(name):
    return Tag.objects.get(name=name)


def in_box(response):
    return re.findall(
        r'aria-label="Add the suggested tag: ([^"]*)"', response.text.partition("turned-down-label")[0]
    )


def offered(client, movie):
    return set(in_box(client.get(movie.get_absolute_url())))


def post(client, movie, headers=IN_PLACE, **fields):
    return client.post(
        f"/movies/{movie.pk}/tags/", {"next": movie.get_absolute_url(), **fields}, headers=headers
    )


def accept(client, movie, name, **options):
    return post(client, movie, act=f"accept:{tag(name).pk}", **options)
