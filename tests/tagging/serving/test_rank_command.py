import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from tagging.ranking import RANKERS
from tests.factories import make_movie

pytestmark = pytest.mark.django_db


def rank(*words):
    out = StringIO()
    call_command("rank", *words, stdout=out)
    return out.getvalue()


def scores(*words):
    return [(row["tag"], row["score"]) for row in json.loads(rank(*words, "--json"))]


def test_rank_prints_a_single_features_own_value():
    make_movie(id=1, tags={"immigrants": 2, "New York City": 1, "R": 1, "PG13": 1})
    assert scores("--ranker=tag-share", "--movie=1", "--limit=1") == [("immigrants", pytest.approx(0.2465))]
    assert scores("--ranker=num-tag-words", "--movie=1")[-1] == ("New York City", 3)


def test_without_a_movie_each_tag_stands_once():
    make_movie(tags={"noir": 3, "[red]:smile:": 1})
    make_movie(tags={"noir": 2})
    assert scores("--ranker=num-item-apps") == [("noir", 3), ("[red]:smile:", 1)]
    assert "[red]:smile:" in rank()


def test_every_ranker_ranks_a_site_with_no_labels_and_no_thumbs(monkeypatch):
    monkeypatch.setattr("tagging.management.base.require_migrated", lambda: None)
    make_movie(id=1, tags={"noir": 3, "rain": 1})
    for ranker in RANKERS:
        assert {tag for tag, _ in scores(f"--ranker={ranker}", "--movie=1")} == {"noir", "rain"}


def test_shared_applications_count_each_tag_once_a_movie():
    make_movie(id=1, tags={"noir": 3, "rain": 1})
    make_movie(tags={"noir": 2})
    assert scores("--ranker=num-apps", "--movie=1", "--shared") == [("noir", 2), ("rain", 1)]


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--ranker=best", "Choose from"), ("--movie=7", "no movie"), ("--limit=0", "1 or more")],
)
def test_a_wrong_option_names_the_cause(option, cause):
    with pytest.raises(CommandError, match=cause):
        rank(option)
