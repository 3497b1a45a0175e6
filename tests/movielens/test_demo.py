from collections import Counter, defaultdict
from datetime import UTC, datetime

import pytest

from experiments.lifecycle import services as lifecycle
from experiments.simulation.taste import Taste
from movielens.demo.catalogue import aptness, read_films
from movielens.demo.community import Community
from tagging.common.site import update_site
from tagging.models import Site
from tagging.text.tags import clean_tag, tag_key
from tests.experiments.panels import launched_panel, tagged_movies

UNTIL = datetime(2025, 1, 1, tzinfo=UTC)


@pytest.fixture(scope="module")
def films():
    return read_films()


@pytest.fixture(scope="module")
def community(films):
    return Community(films, Taste(1, stars=aptness(films)), UNTIL)


@pytest.fixture(scope="module")
def applied(community):
    tags = defaultdict(Counter)
    for _, movie, tag in dict.fromkeys(record[:3] for record in community.applications):
        tags[movie][tag] += 1
    return tags


def test_every_film_has_a_synopsis_and_tags_of_each_class(films):
    assert len({film.id for film in films}) == len(films) >= 150
    for film in films:
        tags = film.factual + film.subjective + film.personal
        assert all([film.synopsis, film.genres, film.factual, film.subjective, film.personal]), film.title
        assert len({tag_key(clean_tag(tag)) for tag in tags}) == len(tags), film.title


def test_famous_films_fill_a_movie_page(films, applied):
    assert min(len(applied[film.id]) for film in films if film.fame == 5) >= 30


def test_nobody_applies_a_tag_that_has_nothing_to_do_with_the_film(films, community):
    stars = aptness(films)
    assert all((record.movie_id, tag_key(record.tag)) in stars for record in community.applications)
    assert max(record.time for record in community.applications) < UNTIL


def test_facts_mostly_lead_but_the_most_applied_tags_often_include_a_personal_one(films, applied):
    top = [(film, [tag for tag, _ in applied[film.id].most_common(3)]) for film in films if applied[film.id]]
    assert sum(tags[0] in film.factual for film, tags in top) > 0.5 * len(films)
    assert sum(bool(set(tags) & set(film.personal)) for film, tags in top) > 0.2 * len(films)


def test_the_survey_has_enough_groups_of_four_tags_for_an_evaluation(community):
    groups = Counter((rating.user_id, rating.movie_id) for rating in community.ratings())
    assert sum(size >= 4 for size in groups.values()) > 200


@pytest.mark.django_db
@pytest.mark.slow
def test_only_the_demo_invites_visitors_to_a_panel_and_only_while_it_is_open(client):
    tagged_movies()
    panel = launched_panel()
    assert "/join/" not in client.get("/").text
    update_site(kind=Site.Kind.DEMO)
    assert 'href="/join/panel/"' in client.get("/").text
    lifecycle.stop(experiment=panel, reason="Enough")
    assert "/join/" not in client.get("/").text


def test_a_few_little_known_films_are_untagged(films, applied):
    untagged = [film for film in films if not applied[film.id]]
    assert len(untagged) == 8
    assert {film.fame for film in untagged} == {1}
