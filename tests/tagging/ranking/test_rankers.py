import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tagging.ranking import PAPER, RANKERS, Community, LinearModel
from tagging.ranking.explain import _SENTENCES, explain, reasons
from tagging.ranking.features import FEATURES
from tests.needs import ROOT


@pytest.fixture(params=RANKERS)
def ranker(request):
    return RANKERS[request.param]


@pytest.fixture
def models(ranker, simulated, simulated_training):
    if not ranker.learned:
        return [None]
    return [None, simulated.community.starter(ranker), simulated_training[ranker.name].model]


@pytest.fixture(scope="module")
def seen(simulated):
    users, items, tags, *_ = zip(*simulated.thumbs[:40], strict=True)
    return [*items, *items], [*tags, *tags], [*users, *[None] * 40]


def test_there_are_the_papers_21_and_extended():
    implicit = """random num-item-apps num-apps num-users num-searches num-search-users tag-share
        avg-fraction-items-tagged apps-per-item num-tag-words tag-length"""
    explicit = (
        "global-avg global-app-avg user-avg user-rating normalized-global-avg reputation hierarchical-value"
    )
    learned = "all-implicit all-explicit all-implicit-explicit extended"
    assert [RANKERS[name].learned for name in f"{implicit} {explicit} {learned}".split()] == [False] * 18 + [
        True
    ] * 4


def test_every_ranker_scores_the_unknown_and_the_empty(ranker, models, simulated):
    unknown = simulated.community.evidence([0, "new", 0], ["new", "tag 1", "tag 1"], [0, 0, "new"])
    for model in models:
        assert np.isfinite(ranker.score(unknown, PAPER, model)).tolist() == [True] * 3
        assert len(ranker.value(simulated.community.evidence([], []), PAPER, model)) == 0
        assert simulated.community.rank("new", ranker, model=model) == []
        assert Community([]).rank(0, ranker, model=model) == []


def test_a_score_does_not_depend_on_the_rest_of_the_page(ranker, models, simulated, seen):
    for model in models:
        together = ranker.score(simulated.community.evidence(*seen), PAPER, model)
        alone = ranker.score(simulated.community.evidence(*(column[7:8] for column in seen)), PAPER, model)
        assert alone[0] == together[7]
        assert np.ptp(together) > 0


def test_the_order_of_records_does_not_change_a_list(ranker, simulated):
    apps, thumbs = simulated.applications[:300], simulated.thumbs[:300]
    lists = [Community(apps[::step], thumbs[::step]).rank(1, ranker, viewer=1) for step in (1, -1)]
    assert [tag for tag, _ in lists[0]] == [tag for tag, _ in lists[1]] != []


def test_printed_values_run_one_way_down_a_list(ranker, models, simulated):
    for model in models:
        steps = np.diff([value for _, value in simulated.community.rank(0, ranker, 1, model)]).round(8)
        assert (steps <= 0).all() or (steps >= 0).all()


def test_contributions_add_up_to_the_score(ranker, models, simulated, seen):
    evidence = simulated.community.evidence(*seen)
    for model in models:
        total = sum(explain(ranker, evidence, PAPER, model).values())
        assert np.ptp(ranker.score(evidence, PAPER, model) - total) < 1e-9


def test_reasons_are_a_few_sentences_without_numbers_or_ranker_names(ranker, models, simulated, seen):
    evidence = simulated.community.evidence(*seen)
    for index in range(0, 80, 8):
        sentences = reasons(ranker, evidence, PAPER, models[-1], index)
        assert 1 <= len(set(sentences)) == len(sentences) <= 3
        assert not re.search("|".join([r"\d", *RANKERS]), " ".join(sentences))


def test_reasons_say_only_what_is_so():
    apps = [(user, 1, "agreed") for user in range(6)] + [(0, 1, "alone"), (0, 1, "liked"), (0, 1, "hated")]
    site = Community(apps, [("me", 1, "liked", True), ("me", 1, "hated", False)])
    evidence = site.evidence([1] * 4, ["agreed", "alone", "liked", "hated"], ["me"] * 4)
    said = [reasons("extended", evidence, PAPER, site.starter("extended"), index) for index in range(4)]
    assert [sentences[0] for sentences in said] == [
        "Members agree on it for this movie.",
        "A member added it to this movie.",
        "You gave it a thumb up for this movie.",
        "You gave it a thumb down for this movie.",
    ]
    assert not any("thumb" in sentence for sentence in said[0])


@pytest.mark.parametrize("name", ["global-avg", "normalized-global-avg", "extended"])
@pytest.mark.parametrize(("ups", "downs", "said"), [(3, 1, True), (2, 3, False)])
def test_a_tag_is_called_liked_only_if_most_of_its_thumbs_are_up(name, ups, downs, said):
    site = Community([(0, 1, "noir")], [(user, 2, "noir", user < ups) for user in range(ups + downs)])
    sentences = reasons(name, site.evidence([1], ["noir"]), PAPER)
    assert ("Members tend to give this tag a thumb up." in sentences) == said


def test_every_feature_but_random_can_be_put_into_words():
    assert FEATURES.keys() - _SENTENCES.keys() == {"random"}


def test_a_reason_follows_the_sign_that_was_learned():
    evidence = Community([(0, 1, "rare")] + [(user, 1, "common") for user in range(50)]).candidates()
    model = LinearModel(("num-users",), (2.0,), (1.0,), (-1.0,))
    assert "distinctive" in reasons("all-implicit", evidence, PAPER, model, 0)[0]
    assert reasons("all-implicit", evidence, PAPER, model, 1) == ["A member added it to this movie."]


def test_a_model_survives_storage_and_a_damaged_one_is_refused(simulated_training):
    for result in simulated_training.values():
        stored = json.loads(json.dumps(result.model.to_json()))
        assert LinearModel.from_json(stored) == result.model
    with pytest.raises(ValueError, match="format 1, not 9"):
        LinearModel.from_json({**stored, "format": 9})
    with pytest.raises(ValueError, match="lacks: charm"):
        replace(result.model, features=("charm",))
    with pytest.raises(ValueError, match="finite"):
        replace(result.model, calibration=(float("nan"), 0))


def test_the_example_in_the_docs_runs_on_numpy_alone():
    page = (ROOT / "docs" / "rankers.md").read_text()
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    check = "import sys; assert not {'django', 'scipy', 'sklearn'} & set(sys.modules)"
    run = subprocess.run([sys.executable, "-c", example + check], cwd=ROOT, capture_output=True, text=True)
    assert (run.stderr, run.stdout.splitlines()) == ("", re.findall(r"# (\[.*)", example))
    assert len(example.splitlines()) <= 10
