import numpy as np
import pytest

from tagging.suggest import Document
from tagging.suggest.default.features import describe
from tagging.suggest.default.index import build_index
from tagging.suggest.default.scorer import fit_estimators, to_arrays
from tagging.suggest.documents import agreed_tags, make_examples


def test_the_arrays_give_scikit_learns_own_predictions():
    features = np.random.default_rng(0).normal(size=(600, 6)).astype(np.float32)
    linear, trees = fit_estimators(features, features[:, 0] * features[:, 1] + features[:, 2] > 0)
    log_odds = (linear.decision_function(features.astype(float)) + trees.decision_function(features)) / 2
    assert to_arrays(linear, trees).probabilities(features) == pytest.approx(1 / (1 + np.exp(-log_odds)))


def described(documents, **options):
    examples = make_examples(documents, agreed_tags)
    keys, features = describe(build_index(examples), examples[0].phrases, new_phrases=True, **options)
    return dict(zip(keys, features, strict=True))


def test_a_training_text_is_recognised_and_described_as_it_was_in_training(documents):
    served, trained = described(documents), described(documents, own=0)
    assert served.keys() == trained.keys()
    assert all((served[key] == trained[key]).all() for key in served)


def test_a_documents_own_tags_do_not_reach_its_features(documents):
    tags = ["robots", "film", "zeppelins"]
    before = described(documents)
    after = described([Document(documents[0].text, {"x": tags, "y": tags}), *documents[1:]])
    assert "zeppelin" not in after
    assert {"zombi", "horror", "robot", "film"} <= before.keys() & after.keys()
    for key in before.keys() & after.keys():
        assert after[key] == pytest.approx(before[key], abs=1e-4), key
