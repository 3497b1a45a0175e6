import html
import re

from experiments.serving.services import set_thumb
from tagging.models import Member
from tagging.moderation.services import moderate
from tagging.tags.selectors import find_tag
from tests.factories import make_movie


def film(title, *tags, genres=(), **more):
    return make_movie(title, genres=genres, tags=dict.fromkeys(tags, 1) | more)


def api(client, route):
    response = client.get(f"/api/v1/{route}")
    assert response.status_code == 200, response.text
    return response.json()


def titles(rows):
    return [row["title"] for row in rows]


def found(client, query):
    """The titles, which the page and the API agree on."""
    listed = titles(api(client, f"movies/?{query}&page=1")["results"])
    assert [shown.movie.title for shown in client.get(f"/movies/?{query}&page=1").context["lists"]] == listed
    return listed


def related(client, query):
    return [tag["name"] for tag in api(client, f"movies/?{query}")["related_tags"]]


def similar(client, movie):
    rows = api(client, f"movies/{movie.pk}/similar/")["results"]
    return {row["title"]: [tag["name"] for tag in row["shared_tags"]] for row in rows}


def thumb(movie, name, value, times=1, member=None):
    for _ in range(times):
        set_thumb(member=member or Member.objects.create(), movie=movie, tag=find_tag(name), value=value)


def mark(kind, movie, name):
    moderate(kind=kind, tag=find_tag(name), movie=movie, actor=None)


def link(page, label):
    return html.unescape(re.search(f'href="([^"]*)"[^>]*aria-label="{label}"', page.text)[1])
