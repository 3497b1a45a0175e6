"""Nightly training, and which version of a model pages get."""

import json
from datetime import timedelta
from importlib import import_module
from io import StringIO
from random import Random

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db.models import F

from tagging import clock
from tagging.datasets.records import ThumbRecord
from tagging.errors import RefusedError
from tagging.models import AuditEntry, JobRun, Movie, MovieTag, SurveyRating, TrainedModel
from tagging.ranking import PAPER, LinearModel
from tagging.ranking.learning.training import held_out
from tagging.serving.rankers import learned_rankers, usable_model
from tagging.serving.records import read_community
from tagging.serving.tag_lists import rank_tags
from tagging.site.selectors import live_models, site_priors
from tagging.tasks import train_models
from tagging.training import services as training
from tagging.training.versions import pin_version, roll_back, store_versions, unpin_version
from tagging.transfer.importing import store_records
from tests.factories import make_member, make_movie
from tests.labelled import make_labelled_site

pytestmark = pytest.mark.django_db
RANKER, BOTH = "all-implicit", "all-implicit-explicit"


def store(weight, accepted=True):
    payload = LinearModel(("tag-length",), (2.0,), (1.0,), (float(weight),), trained=True).to_json()
    store_versions(
        [TrainedModel(ranker=RANKER, payload=payload, trained=True, cutoff=clock.now(), accepted=accepted)]
    )


def live():
    return live_models()[RANKER].version


def back():
    return roll_back(ranker=RANKER, from_version=live(), actor=None).version


def train(*words):
    out = StringIO()
    call_command("train", "--json", *words, stdout=out)
    return json.loads(out.getvalue())


def test_each_night_keeps_a_version_and_the_check_stops_a_worse_one():
    make_labelled_site(ratings=1_500)
    before = clock.now()
    train_models()
    train_models()
    first = live_models()[RANKER]
    assert (first.version, first.trained, first.thumb_labels) == (2, True, 0)
    assert first.survey_labels == SurveyRating.objects.count()
    assert before <= first.cutoff <= clock.now() and first.validation > 0.55

    community = read_community()
    checked_on = [movie for movie, held in zip(community.items, held_out(community), strict=True) if held]
    SurveyRating.objects.exclude(movie__in=checked_on).update(stars=6 - F("stars"))
    with clock.at(clock.now() + timedelta(days=1)):
        train_models()
    second = TrainedModel.objects.get(ranker=RANKER, version=3)
    assert (second.accepted, live()) == (False, 2)
    assert second.verdict.startswith("Refused") and second.validation < 0.5


def toss_coins(thumbs):
    rng, now = Random(0), clock.now()
    pairs = MovieTag.objects.order_by("movie", "tag").values_list("movie", "tag__name")[:thumbs]
    store_records(
        thumbs=[
            ThumbRecord("one", *pair, rng.random() < 0.5, now + timedelta(seconds=second))
            for second, pair in enumerate(pairs)
        ]
    )


@pytest.mark.slow
def test_one_members_thumbs_change_no_list_until_staff_choose_the_model(client):
    make_labelled_site(ratings=0)
    toss_coins(480)
    before = pinned_lists()
    models = {model["ranker"]: model for model in train()["models"]}
    assert not any(model["live"] for model in models.values() if model["trained"])
    why = "Refused: to go live by itself it must learn from 20 people, and it learned from 1."
    assert models[BOTH]["verdict"] == why and pinned_lists() == before
    client.force_login(make_member(group="Researchers").user)
    assert f"is not live. {why}" in client.get("/dashboard/rankers/").text
    pin_version(ranker=BOTH, version=models[BOTH]["version"], actor=None)
    assert pinned_lists() != before


@pytest.mark.parametrize(
    ("ratings", "thumbs", "pinned", "validation", "stays"),
    [
        (0, 50, False, 0.7, False),
        (0, 50, True, None, True),
        (400, 450, False, 0.7, False),
        (400, 50, False, 0.7, True),
        (400, 350, False, None, False),
    ],
)
def test_an_upgrade_withdraws_a_model_that_few_people_made_or_that_was_never_checked(
    ratings, thumbs, pinned, validation, stays
):
    make_labelled_site(ratings=ratings)
    toss_coins(thumbs)
    starter = live()
    store(1), store(2)
    TrainedModel.objects.filter(live=True).update(pinned=pinned, validation=validation)
    import_module("tagging.migrations.0023_withdraw_narrow_models").withdraw_narrow_models(apps, None)
    assert live() == starter + 2 * stays
    assert AuditEntry.objects.filter(action__startswith="Withdrew").exists() != stays


def test_the_first_training_after_an_upgrade_can_be_rolled_back_to_the_shipped_model():
    make_labelled_site(ratings=1_500)
    import_module("tagging.migrations.0032_one_score").retire_the_old_formulas(apps, None)
    train_models()
    trained = live_models()["concise"]
    assert trained.trained
    shipped = roll_back(ranker="concise", from_version=trained.version, actor=None)
    assert usable_model(shipped) == read_community().starter("concise")


def test_without_labels_training_says_what_is_missing():
    make_movie(tags={"noir": 2, "rain": 1})
    models = train()["models"]
    assert [model["ranker"] for model in models] == list(learned_rankers())
    assert {(m["trained"], m["live"], m["verdict"]) for m in models} == {
        (False, True, "Untrained: it had 0 of the 200 labels it needs.")
    }
    with pytest.raises(CommandError, match="too few tags and thumbs"):
        train("--priors=refit")


@pytest.mark.parametrize(("error", "state"), [(OSError("disk full"), "failed"), (SystemExit(), "killed")])
def test_a_run_that_dies_while_storing_leaves_every_live_model_as_it_was(monkeypatch, error, state):
    store(1)
    save = TrainedModel.save

    def save_all_but_the_last(version):
        if version.ranker == list(learned_rankers())[-1]:
            raise error
        save(version)

    monkeypatch.setattr(TrainedModel, "save", save_all_but_the_last)
    with pytest.raises(type(error)):
        train()
    assert list(TrainedModel.objects.values_list("ranker", "version", "live")) == [(RANKER, 1, True)]
    assert JobRun.objects.get().state == state


def test_pages_follow_a_pin_which_training_cannot_move():
    movie, staff = make_movie(tags={"ab": 1, "a long tag": 1}), make_member().user

    def first_tag():
        return rank_tags(movies=[movie], viewer=None, limit=1, rankers={movie.pk: RANKER})[0].tags[0].name

    store(1), store(-1, accepted=False)
    assert first_tag() == "a long tag"
    pin_version(ranker=RANKER, version=2, actor=staff, reason="short is good")
    store(2)
    assert (live(), first_tag()) == (2, "ab")
    assert "version 2 was pinned" in TrainedModel.objects.get(version=3).verdict
    unpin_version(ranker=RANKER, actor=staff)
    assert live() == 2
    store(3)
    assert (live(), first_tag()) == (4, "a long tag")
    assert list(AuditEntry.objects.order_by("pk").values_list("actor", "action", "reason")) == [
        (staff.pk, "Pinned all-implicit v2", "short is good"),
        (staff.pk, "Unpinned all-implicit v2", ""),
    ]


def test_a_rollback_passes_over_copies_and_refused_models_and_survives_the_night():
    store(1), store(2), store(9, accepted=False), store(3), store(3)
    assert back() == 2
    store(4)
    assert live() == 2
    assert AuditEntry.objects.get().action == "Rolled all-implicit back from v5 to v2, and pinned it"
    with pytest.raises(RefusedError, match="live version changed"):
        roll_back(ranker=RANKER, from_version=5, actor=None)
    assert back() == 1
    with pytest.raises(RefusedError, match="No other model"):
        back()


def test_a_rollback_never_returns_to_a_model_that_was_rolled_back():
    store(1), store(2)
    back()
    unpin_version(ranker=RANKER, actor=None)
    store(3)
    assert back() == 1


def test_a_rollback_undoes_the_pin_of_an_older_version():
    store(1), store(2), store(3), store(4)
    pin_version(ranker=RANKER, version=2, actor=None)
    assert [back(), back(), back()] == [4, 3, 1]


def test_a_version_that_is_missing_or_unreadable_cannot_go_live():
    store(1), store(2)
    TrainedModel.objects.filter(version=1).update(payload={"format": 9})
    for version, cause in [(1, "cannot go live"), (7, "no version 7")]:
        with pytest.raises(RefusedError, match=cause):
            pin_version(ranker=RANKER, version=version, actor=None)
    assert live() == 2 and not AuditEntry.objects.exists()


@pytest.mark.slow
def test_refitting_the_priors_recounts_retrains_and_can_be_undone():
    make_labelled_site(thumbs=900, ratings=0)
    refitted = train("--priors=refit")
    assert refitted["priors"] == site_priors().to_json() and site_priors().user_tag != PAPER.user_tag
    assert all(model["thumb_labels"] > 200 and model["trained"] for model in refitted["models"])
    call_command("check_counters", stdout=StringIO())
    assert train("--priors=paper")["priors"] == PAPER.to_json()
    call_command("check_counters", stdout=StringIO())
    assert [act.action for act in AuditEntry.objects.filter(subject="ranker:priors").order_by("pk")] == [
        "Asked to refit the priors to the site, and retrain",
        "Asked to restore the paper's priors, and retrain",
    ]


def test_a_site_that_falls_under_200_labels_keeps_its_trained_model():
    store(1)
    new = next(model for model in train()["models"] if model["ranker"] == RANKER)
    assert (live(), new["live"]) == (1, False)
    assert new["verdict"] == "Untrained: it had 0 of the 200 labels it needs. The live model stays."


def pinned_lists():
    movies = list(Movie.objects.all())
    lists = rank_tags(movies=movies, viewer=None, limit=3, rankers={movie.pk: BOTH for movie in movies})
    return [[tag.name for tag in each.tags] for each in lists]


@pytest.mark.slow
def test_the_priors_cannot_change_under_a_pinned_model():
    make_labelled_site(thumbs=900, ratings=0)
    train()
    queued = training.request_training(options=training.Options(priors="refit"), actor=None)
    pin_version(ranker=BOTH, version=live_models()[BOTH].version, actor=None)
    before = pinned_lists()
    train_models()
    assert pinned_lists() == before
    queued.refresh_from_db()
    assert queued.state == "failed" and f"pinned rankers: {BOTH} v" in queued.message
    runs = JobRun.objects.count()
    with pytest.raises(CommandError, match="Unpin"):
        train("--priors=refit")
    with pytest.raises(RefusedError, match="Unpin"):
        training.request_training(options=training.Options(priors="refit"), actor=None)
    assert JobRun.objects.count() == runs
    assert train("--priors=paper")["priors"] == PAPER.to_json()  # which changes nothing

    unpin_version(ranker=BOTH, actor=None)
    train("--priors=refit")
    pin_version(ranker=BOTH, version=live_models()[BOTH].version, actor=None)
    with pytest.raises(CommandError, match="Unpin"):
        train("--priors=paper")
