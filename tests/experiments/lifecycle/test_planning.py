"""The checklist and the planner."""

import numpy as np
import pytest

from experiments.lifecycle.checklist import launch_checklist
from experiments.lifecycle.planning import recent_traffic
from experiments.presentation import plans
from tagging.models import Member, TrainedModel
from tagging.ranking import LinearModel
from tagging.site.members import set_opted_out
from tagging.training.services import rescale_starters
from tests.experiments.studies import draft, launched, on_day, rate
from tests.factories import PAPER_ARMS, make_member, make_movie

pytestmark = pytest.mark.usefixtures("half_a_day_into_the_study")


def checklist(study):
    checks = launch_checklist(study)
    return {check.name: (check.status, check.message) for check in checks}


def test_the_checklist_warns_of_untrained_models_and_of_too_few_thumbs(movie, ann):
    study = draft(rankers=PAPER_ARMS)
    checks = checklist(study)
    assert checks["Models"][1].startswith("Untrained: all-implicit, all-implicit-explicit.")
    assert "Collect more for all-implicit-explicit," in checks["Tags with thumbs"][1]
    rate(ann, movie, noir=1)
    assert checklist(study)["Tags with thumbs"] == ("ok", "33.3% of tags have a thumb (1 of 3).")


def test_a_ranker_that_ships_trained_needs_no_labels_or_thumbs_and_the_draft_says_what_it_does(movie):
    study = draft(rankers=["num-item-apps", "concise"])
    checks = checklist(study)
    assert checks["Models"][0] == "ok" and checks["Tags with thumbs"] == ("ok", "No arm needs thumbs.")
    *_, model, does = plans.arms_table(list(study.arms.all())).rows[1]
    assert model == "the shipped model" and does.startswith("Predicts which tags are worth showing")


def test_the_checklist_shows_what_a_model_learnt_from_and_its_opposed_weights(movie):
    rescale_starters()
    stored = TrainedModel.objects.get(ranker="all-implicit")
    model = LinearModel.from_json(stored.payload)
    signs = np.where(np.array(model.features) == "num-users", -1, 1)
    stored.payload["weights"] = (signs * model.weights).tolist()
    stored.trained, stored.survey_labels = True, 1_234
    stored.save()
    study = draft(rankers=["random", "all-implicit"])
    assert checklist(study)["Signs of weights"] == (
        "warning",
        "These weights oppose the paper's: num-users in all-implicit.",
    )
    assert "1,234 survey ratings and 0 thumbs" in plans.arms_table(list(study.arms.all())).rows[1][2]


@pytest.mark.parametrize(
    ("rival", "status", "message"),
    [
        ("tag-length", "ok", "for 50% of"),
        ("tag-share", "warning", "for 0% of"),
        ("num-item-apps", "ok", "A/A"),
    ],
)
def test_the_checklist_says_how_often_the_arms_differ(movie, rival, status, message):
    make_movie(tags={"aa": 2, "bb": 2, "cc": 2, "the longest": 1})
    found = checklist(draft(rankers=["num-item-apps", rival]))["Different tags"]
    assert found[0] == status
    assert message in found[1]


def test_another_study_on_those_dates_blocks_the_launch(client, researcher):
    launched("other")
    page = client.get(draft().get_absolute_url())
    assert "One browsing study runs at a time" in page.text
    assert "It can’t be launched yet" in page.text and "/launch/" not in page.text
    assert "Not enough data. The planner needs" in page.text


def test_the_planner_reads_the_recent_thumbs_of_those_who_could_take_part(client, researcher, movie, ann, bo):
    with on_day(-40):
        rate(Member.objects.create(), movie, noir=1)
    left = make_member()
    for member in (ann, bo, left, researcher.member):
        rate(member, movie, noir=1, heist=-1)
    set_opted_out(member=left, opted_out=True)
    traffic = recent_traffic(28)
    assert (traffic.days, traffic.raters, traffic.thumbs) == (28, 2, 4)

    make_member(), make_member()
    address = draft().get_absolute_url()
    page = client.get(address, {"gain": 20})
    # (1.96 + 1.28)^2 x 0.25 x 4 / 0.2^2 = 262.7 thumbs, at one a week.
    assert "a gain of 20 points takes about 263 weeks" in page.text
    assert "which is too short" in page.text
    assert "only 2 of the site’s members can take part" in page.text
    assert "Enter a number" in client.get(address, {"gain": "nan"}).text


def test_starter_weights_raise_no_warning_of_their_signs(movie):
    rescale_starters()
    assert checklist(draft(rankers=["num-item-apps", "concise"]))["Signs of weights"][0] == "ok"
