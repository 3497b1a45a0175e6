import json
import re
import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pytest

from tagging.ranking import PAPER, RANKERS, Community, Evidence, LinearModel
from tagging.ranking.explain import explain, reasons
from tagging.ranking.features import FEATURES
from tagging.ranking.rankers import BayesianRanker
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


def test_there_are_the_papers_21_and_two_of_ours():
    implicit = """random num-item-apps num-apps num-users num-searches num-search-users tag-share
        avg-fraction-items-tagged apps-per-item num-tag-words tag-length"""
    explicit = (
        "global-avg global-app-avg user-avg user-rating normalized-global-avg reputation hierarchical-value"
    )
    learned = "all-implicit all-explicit all-implicit-explicit extended concise"
    assert [RANKERS[name].learned for name in f"{implicit} {explicit} {learned}".split()] == [False] * 18 + [
        True
    ] * 5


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
        "More members added it to this movie than any other tag.",
        "A member added it to this movie.",
        "You gave it a thumb up for this movie.",
        "You gave it a thumb down for this movie.",
    ]
    assert not any("thumb" in sentence for sentence in said[0])
    assert len(said[2]) == 1  # the viewer's thumb is not told again as someone else's


@pytest.mark.parametrize("name", ["global-avg", "normalized-global-avg", "extended"])
@pytest.mark.parametrize(("ups", "downs", "said"), [(3, 1, True), (2, 3, False)])
def test_a_tag_is_called_liked_only_if_most_of_its_thumbs_are_up(name, ups, downs, said):
    site = Community([(0, 1, "noir")], [(user, 2, "noir", user < ups) for user in range(ups + downs)])
    sentences = reasons(name, site.evidence([1], ["noir"]), PAPER)
    assert ("Members tend to give this tag a thumb up." in sentences) == said


def test_every_feature_but_random_can_be_put_into_words():
    assert [name for name, feature in FEATURES.items() if not (feature.high or feature.low)] == ["random"]


def test_a_reason_follows_the_sign_that_was_learned():
    evidence = Community([(0, 1, "rare")] + [(user, 1, "common") for user in range(50)]).candidates()
    model = LinearModel(("num-users",), (2.0,), (1.0,), (-1.0,))
    assert "distinctive" in reasons("all-implicit", evidence, PAPER, model, 0)[0]
    assert reasons("all-implicit", evidence, PAPER, model, 1) == [
        "Members added it to this movie.",
        "The movie's other tags rank above it.",
    ]


def test_a_reason_compares_a_tag_with_its_own_movies_others():
    busy = [(user, 1, "best") for user in range(17)] + [(0, 1, f"t{number:03}") for number in range(200)]
    site = Community(busy + [(user, 2, "more") for user in range(40)])
    # Against the site's average, a share of 17 in 217 is a low one.
    model = LinearModel(("tag-share",), (0.2,), (0.1,), (1.0,))
    said = [reasons("all-implicit-explicit", site.candidates(), PAPER, model, index) for index in (0, 1, -1)]
    assert said[0] == ["More members added it to this movie than any other tag."]
    assert said[1][1] == "It ties with another of the movie's tags, and ties are in no special order."
    assert said[2] == ["Members agree on it for this movie."]


def test_a_sentence_that_compares_is_true_of_the_movie(ranker, models, simulated):
    claims = {
        "than any other tag": lambda e, i: (e.item_apps >= e.item_apps[i]).sum() == 1,
        "than most of its other": lambda e, i: np.delete(e.item_apps < e.item_apps[i], i).mean() > 0.5,
        "longer than some": lambda e, i: e.letters[i] > e.letters.min(),
        "shorter than some": lambda e, i: e.letters[i] < e.letters.max(),
        "more members use it": lambda e, i: e.tag_users[i] > e.tag_users.min(),
        "A member added": lambda e, i: e.item_apps[i] == 1,
        "You have given": lambda e, i: e.user_ups[i] > 0,
    }
    tags = [tag for tag, _ in simulated.community.rank(3, "random")][:12]
    evidence = simulated.community.evidence([3] * len(tags), tags, [1] * len(tags))
    assert len(tags) > 3
    for index in range(len(tags)):
        said = " ".join(reasons(ranker, evidence, PAPER, models[-1], index))
        assert [
            claim for claim, holds in claims.items() if claim in said and not holds(evidence, index)
        ] == []


def test_evidence_built_from_the_first_releases_fields_scores_the_same(ranker, simulated, seen):
    whole = simulated.community.evidence(*seen)
    released = Evidence(*(getattr(whole, field.name) for field in fields(Evidence)[:23]))
    assert (released.movie_id[0], released.tag_text[0], released.words[0]) == (
        None,
        "",
        len(seen[1][0].split()),
    )
    if isinstance(ranker, BayesianRanker):  # which reads newer fields, and must cope without them
        assert np.isfinite(ranker.score(released, PAPER)).all()
    else:
        assert ranker.score(released, PAPER).tolist() == ranker.score(whole, PAPER).tolist()
    assert reasons(ranker, released, PAPER)


def test_a_formula_can_read_the_tags_text_and_the_movies_id():
    site = Community([(0, ("film", 1), "Film  NOIR")])
    for evidence in (site.candidates(), site.evidence([("film", 1)], ["film Noir"])):
        assert (evidence.movie_id.tolist(), evidence.tag_text.tolist()) == ([("film", 1)], ["film noir"])


def test_a_model_survives_storage_and_a_damaged_one_is_refused(simulated_training):
    for result in simulated_training.values():
        stored = json.loads(json.dumps(result.model.to_json()))
        assert LinearModel.from_json(stored) == result.model
    with pytest.raises(ValueError, match="format 2, not 9"):
        LinearModel.from_json({**stored, "format": 9})
    with pytest.raises(ValueError, match="lacks: charm"):
        replace(result.model, features=("charm",))
    with pytest.raises(ValueError, match="finite"):
        replace(result.model, calibration=(float("nan"), 0))


def test_the_example_in_the_docs_runs_on_numpy_alone():
    page = (ROOT / "docs" / "choose-a-ranker.md").read_text()
    example = re.search(r"```python\n(from tagging.ranking import Community.*?)```", page, re.DOTALL)[1]
    check = "import sys; assert not {'django', 'scipy', 'sklearn'} & set(sys.modules)"
    run = subprocess.run([sys.executable, "-c", example + check], cwd=ROOT, capture_output=True, text=True)
    assert (run.stderr, run.stdout.splitlines()) == ("", re.findall(r"# (\[.*)", example))
    assert len(example.splitlines()) <= 10
