"""Rankers from a package or a file of scores, wherever a built-in one works, and when they go missing."""

import json
from io import StringIO

import pandas as pd
import pytest
from django.core.management import CommandError, call_command
from django.db.models import Avg

from experiments.lifecycle.checklist import launch_checklist
from experiments.models import Exposure
from experiments.serving.services import show_tags
from experiments.studies.checks import missing_for_studies
from movielens.ops.backup.services import back_up, restore
from tagging.errors import RefusedError
from tagging.models import Movie, MovieTag, Shortlist, SurveyRating, Tag, TagScore, TrainedModel
from tagging.moderation.merging import merge_tags
from tagging.moderation.renaming import rename_tag
from tagging.serving import refresh
from tagging.serving.rankers import missing_rankers
from tagging.serving.shortlists import MANY_TAGS
from tagging.serving.tag_lists import rank_tags
from tagging.site.selectors import live_models
from tagging.tags.services import apply_tag
from tagging.training import services as training
from tagging.training.versions import pin_version, roll_back, set_default_ranker
from tests.factories import make_member, make_movie, make_running_experiment
from tests.labelled import make_labelled_site
from tests.plugins import pip_install_example, started_with, write_package

pytestmark = pytest.mark.django_db
FRAGILE = """
mine = Feature("mine", "", per_tag(lambda text: len(text) / (text != "boom")))
ENTRIES = [mine, Ranker.of(mine), LearnedRanker("blend", "", (("mine", 1),))]
"""
STAFF_PAGES = ["", "rankers/", "why/?movie=1", "new-experiment/", "experiments/study/"]


@pytest.fixture(autouse=True)
def migrated(monkeypatch):
    monkeypatch.setattr("tagging.management.base.require_migrated", lambda: None)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return pip_install_example(tmp_path_factory.mktemp("example"))


@pytest.fixture
def movie():
    return make_movie(id=1, tags={"top 10!": 3, "film-noir": 2, "rain": 1})


@pytest.fixture
def add(tmp_path):
    def add(rows, name="mine"):
        lines = "".join(f"{movie},{tag},{score}\n" for movie, tag, score in rows)
        (tmp_path / "scores.csv").write_text(f"movieId,tag,score\n{lines}")
        return run("add_ranker", name, tmp_path / "scores.csv")

    return add


def run(*words):
    out = StringIO()
    call_command(*map(str, words), "--json", stdout=out, verbosity=0)
    return json.loads(out.getvalue())


def ranked(ranker):
    return [(row["tag"], row["score"]) for row in run("rank", "--movie=1", f"--ranker={ranker}")]


def shown(movie, viewer=None):
    return [tag.name for tag in show_tags(movies=[movie], viewer=viewer, page=Exposure.Page.MOVIE)[0].tags]


def reasons(client):
    return [(tag["name"], tag["reasons"]) for tag in client.get("/api/v1/movies/1/why/").json()["results"]]


def make_study_of(ranker):
    """Both arms have it, so that every page shows it."""
    study = make_running_experiment([ranker, "other"])
    study.arms.update(ranker=ranker)
    return study


def warnings():
    printed = StringIO()
    call_command("check", "--tag=rankers", stdout=printed, stderr=printed)
    return printed.getvalue()


def assert_staff_pages_open(client, *more):
    client.force_login(make_member(group="Researchers").user)
    for page in (*STAFF_PAGES, *more):
        assert client.get(f"/dashboard/{page}").status_code == 200, page


@pytest.mark.slow
def test_the_example_package_ranks_explains_and_serves_as_default_and_as_arm(example, movie, client):
    with started_with(example):
        assert ranked("plain-words") == [("rain", 1), ("film-noir", 8 / 9), ("top 10!", 4 / 7)]
        set_default_ranker(ranker="plain-words", actor=None)
        assert shown(movie) == ["rain", "film-noir", "top 10!"]
        assert reasons(client)[0] == ("rain", ["It is written in plain words."])
        make_study_of("plain-and-agreed")
        training.rescale_starters()
        shown(movie, make_member())
        assert str(Exposure.objects.get().model) == "plain-and-agreed v1"
        assert_staff_pages_open(client, "rankers/plain-and-agreed/")
        assert "without digits" in client.get("/dashboard/why/?movie=1").text
        assert "no issues" in warnings()


@pytest.mark.slow
def test_packages_and_score_files_are_evaluated_trained_and_simulated(example, add):
    make_labelled_site()
    add(SurveyRating.objects.values_list("movie", "tag__name").annotate(Avg("stars")))
    with started_with(example):
        found = run("evaluate", "--rankers=mine,plain-and-agreed", "--shuffles=1")["rankers"]
        assert found["plain-and-agreed"]["status"] == "scored"
        assert found["mine"]["gain"]["low"] > 0  # it was given the answers
        training.train_now(options=training.Options())
        assert live_models()["plain-and-agreed"].trained
        assert live_models()["mine"].version == 1
        run(
            "simulate",
            "--slug=trial",
            "--members=8",
            "--raters=3",
            "--days=1",
            "--rankers=mine,plain-and-agreed",
        )
    assert set(Exposure.objects.values_list("model__ranker", flat=True)) == {"mine", "plain-and-agreed"}


def test_a_site_outlives_the_package_of_its_default_and_its_arm(example, movie, client):
    usual = shown(movie)
    with started_with(example):
        set_default_ranker(ranker="plain-and-agreed", actor=None)
        study = make_study_of("plain-words")
        training.rescale_starters()
    assert shown(movie) == shown(movie, make_member()) == usual
    assert not Exposure.objects.exists()
    assert [each.name for each in missing_for_studies()] == ["plain-and-agreed", "plain-words"]
    assert "(taglens.W001) plain-words is missing. No working package adds it" in warnings()
    assert launch_checklist(study)[1].status == "alarm"
    assert training.train_now(options=training.Options()).state == "done"
    refresh.refresh_if_stale()
    assert client.get("/movies/1/").status_code == 200
    assert_staff_pages_open(client)
    with pytest.raises(RefusedError, match="lacks: plain-words"):
        pin_version(ranker="plain-and-agreed", version=1, actor=None)


def test_a_formula_that_fails_on_a_members_tag_is_reported_and_the_fallback_is_used(tmp_path, movie, client):
    member = make_member()
    with started_with(write_package(tmp_path, FRAGILE)):
        set_default_ranker(ranker="mine", actor=None)
        assert (shown(movie)[0], missing_rankers()) == ("film-noir", [])
        apply_tag(member=member, movie=movie, name="boom")
        assert shown(movie)[0] == reasons(client)[0][0] == "film-noir"
        make_study_of("blend")
        assert (shown(movie, member)[0], Exposure.objects.count()) == ("film-noir", 0)
        assert [each.name for each in missing_rankers()] == ["blend", "mine"]
        assert "failed in mine 1. The feature mine raised ZeroDivisionError" in warnings()
        training.rescale_starters()
        assert len(training.train_now(options=training.Options()).result) == 5
        with pytest.raises(CommandError, match="ZeroDivisionError"):
            ranked("mine")
        assert_staff_pages_open(client, "why/?movie=1&ranker=extended")
    with started_with(write_package(tmp_path, FRAGILE.replace("boom", "bang"), version="2")):
        assert (shown(movie)[0], missing_rankers()) == ("film-noir", [])


@pytest.mark.slow
def test_the_held_out_scores_hold_the_features_of_a_package(tmp_path):
    make_labelled_site()
    source = "ENTRIES = [Feature('mine', '', per_tag(len))]"
    with started_with(write_package(tmp_path, source)):
        run("evaluate", "--rankers=random", "--shuffles=1", f"--out={tmp_path}")
    rows = pd.read_csv(tmp_path / "held_out_scores.csv")
    assert rows["feature:mine"].tolist() == rows.tag.str.len().tolist()


@pytest.mark.slow
def test_an_evaluation_goes_on_without_a_feature_that_fails(tmp_path):
    make_labelled_site()
    rated = SurveyRating.objects.first().tag.key
    with started_with(write_package(tmp_path, FRAGILE.replace("boom", rated))):
        found = run("evaluate", "--rankers=random", "--shuffles=1", f"--out={tmp_path}")
        assert ("echo" in found["features"], "mine" in found["features"]) == (True, False)
        written = pd.read_csv(tmp_path / "held_out_scores.csv").filter(like="feature:")
        assert list(written) == [f"feature:{name}" for name in found["features"]]
        with pytest.raises(CommandError, match="The ranker blend is missing"):
            run("evaluate", "--rankers=blend")


def test_a_model_whose_feature_its_package_dropped_is_missing_until_it_is_trained_again(
    tmp_path, movie, client
):
    with started_with(write_package(tmp_path, FRAGILE)):
        set_default_ranker(ranker="blend", actor=None)
        training.rescale_starters()
    later = "ENTRIES = [LearnedRanker('blend', '', (('num-item-apps', -1),))]"
    with started_with(write_package(tmp_path, later, version="2")):
        assert "lacks: mine" in missing_rankers()[0].cause
        assert shown(movie)[0] == "film-noir"
        make_running_experiment(["blend", "random"])
        assert_staff_pages_open(client, "rankers/blend/")
        training.train_now(options=training.Options())
        assert (shown(movie)[0], missing_rankers()) == ("rain", [])


def test_a_file_of_scores_ranks_and_says_what_it_covers(movie, add, client):
    added = add([(1, "RAIN", -1e-15), (1, "film-noir", -1e-12), (1, "fog", 7), (99, "rain", 1)])
    assert [added[key] for key in ("version", "scores", "unused", "covered", "site_tags")] == [1, 4, 2, 2, 3]
    assert ranked("mine") == [("rain", -1e-15), ("film-noir", -1e-12), ("top 10!", None)]
    set_default_ranker(ranker="mine", actor=None)
    apply_tag(member=make_member(), movie=movie, name="Fog")
    assert shown(movie) == ["Fog", "rain", "film-noir", "top 10!"]
    assert "staff supplied" in reasons(client)[0][1][0]
    assert "staff supplied" not in str(reasons(client)[-1])
    make_running_experiment(["mine", "random"])
    assert_staff_pages_open(client)


def test_scores_follow_tags_through_earlier_and_later_merges_and_renamings(movie, add):
    rename_tag(tag=Tag.objects.get(key="rain"), name="storm", actor=None)
    assert add([(1, "rain", 1), (1, "film-noir", 2), (1, "top 10!", 3)])["covered"] == 3
    rename_tag(tag=Tag.objects.get(key="film-noir"), name="noir", actor=None)
    merge_tags(source=Tag.objects.get(key="top 10!"), target=Tag.objects.get(key="storm"), actor=None)
    assert ranked("mine") == [("storm", 3), ("noir", 2)]


def test_each_file_is_a_version_that_exposures_name_and_staff_can_roll_back(movie, add):
    add([(1, "rain", 1)])
    for _ in range(2):
        add([(1, "film-noir", 1)])
    assert TagScore.objects.count() == 2
    make_study_of("mine")
    assert shown(movie, make_member())[0] == "film-noir"
    roll_back(ranker="mine", from_version=2, actor=None)
    assert not add([(1, "top 10!", 1)])["live"]
    assert shown(movie, make_member())[0] == "rain"
    assert list(Exposure.objects.order_by("pk").values_list("model__version", flat=True)) == [2, 1]
    TrainedModel.objects.update(payload={"format": 2})
    assert "format 1, not 2" in missing_rankers()[0].cause
    assert shown(movie, make_member())[0] == "film-noir"


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_a_backup_holds_packages_and_score_files_and_restores_without_the_package(
    example, movie, add, tmp_path
):
    add([(1, "rain", 1e-300)])
    with started_with(example):
        training.rescale_starters()
        before = ranked("mine"), ranked("plain-and-agreed")
        back_up(path=tmp_path / "site.zip")
    add([(1, "film-noir", 1)])
    restore(path=tmp_path / "site.zip", overwrite=True)
    with started_with(example):
        assert (ranked("mine"), ranked("plain-and-agreed")) == before


@pytest.mark.parametrize("name", ["extended", "coherence", "priors", "", "My Ranker", "a/b", "a\n", "a" * 51])
def test_a_taken_or_bad_name_is_refused(movie, add, name):
    with pytest.raises(CommandError, match="can't name a file of scores"):
        add([(1, "rain", 1)], name)


def test_a_refused_file_stores_nothing(movie, add):
    for rows, message in [([(2, "rain", 1)], "scores none of the site's 3"), ([(1, "rain", "x")], "line 2")]:
        with pytest.raises(CommandError, match=message):
            add(rows)
    assert not TrainedModel.objects.exists() and not TagScore.objects.exists()


def test_a_file_keeps_its_name_when_a_package_with_that_name_is_installed(movie, add, tmp_path):
    add([(1, "rain", 1)], "blend")
    with started_with(write_package(tmp_path, FRAGILE)):
        training.train_now(options=training.Options())
        assert ranked("blend")[0] == ("rain", 1)
        assert [each.name for each in missing_rankers()] == ["another blend"]


@pytest.mark.slow
def test_packages_and_score_files_have_shortlists_until_they_go_missing(
    example, add, django_assert_max_num_queries
):
    movie = make_movie(id=1, tags={"x" * number + "1": 1 for number in range(1, MANY_TAGS + 2)})
    add((1, pair.tag.key, -pair.pk) for pair in MovieTag.objects.all())
    refresh.refresh_if_stale()
    with started_with(example):
        refresh.refresh_if_stale()
        for ranker in ("mine", "plain-words"):
            asked = {
                "movies": [Movie.objects.get()],
                "viewer": None,
                "limit": 3,
                "rankers": {movie.pk: ranker},
            }
            assert Shortlist.objects.filter(ranker=ranker).exists()
            with django_assert_max_num_queries(7):
                listed = rank_tags(**asked)
            assert listed == rank_tags(**asked, exact=True)
    assert rank_tags(**asked)[0].ranker == "concise"
    refresh.refresh_if_stale()
    assert not Shortlist.objects.filter(ranker="plain-words").exists()
