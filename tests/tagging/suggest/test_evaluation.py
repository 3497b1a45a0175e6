from dataclasses import replace

import pytest

from tagging.suggest import SuggestionError
from tagging.suggest.documents import agreed_tags, make_examples
from tagging.suggest.paper import evaluation
from tagging.suggest.paper.corpus import read_corpus
from tagging.suggest.paper.evaluation import Fold, accuracy, as_run, cross_validate, evaluate, split
from tagging.suggest.paper.models import MODELS, NAMED
from tests.needs import shared_data


def test_every_document_is_held_out_once():
    folds = split(23, 10, seed=1)
    assert sorted(place for fold in folds for place in fold) == list(range(23))
    assert folds != split(23, 10, seed=2)


def test_a_test_documents_tags_never_reach_training(documents, monkeypatch):
    """Retagging one fold must leave its suggestions alone, and must change those of the other."""
    monkeypatch.setattr(evaluation, "FOLDS", 2)
    examples = make_examples(documents, agreed_tags)
    held_out, others = split(len(examples), 2, seed=0)
    changed = list(examples)
    for place in held_out:
        keys = set(examples[place].phrases.keys[-3:])
        changed[place] = replace(examples[place], gold=frozenset(keys), tag_sets={"x": keys, "y": keys})
    models = [as_run(NAMED[name], has_wikipedia=False) for name in ("kea", "maui", "default")]
    before, after = (cross_validate(one, models, seed=0, wikipedia={}) for one in (examples, changed))
    for model in models:
        assert [before[model][place] for place in held_out] == [after[model][place] for place in held_out]
        assert [before[model][place] for place in others] != [after[model][place] for place in others]


def test_without_an_index_maui_is_the_row_without_wikipedia():
    maui = as_run(MODELS["maui"], has_wikipedia=False)
    assert maui == as_run(MODELS["no-wikipedia"], has_wikipedia=True)
    assert maui.features == (1, 2, 3, 4, 7)


def test_too_few_documents_with_agreed_tags_are_refused(documents):
    with pytest.raises(SuggestionError, match="Of these 9, 9 have one"):
        evaluate(documents[:9], NAMED, shuffles=1)


@pytest.mark.slow
def test_on_real_papers_learning_beats_tfidf_and_the_default_beats_kea():
    documents = read_corpus(shared_data("citeulike180"))
    assert (len(documents), len({tagger for one in documents for tagger in one.tags})) == (183, 338)
    examples = make_examples([one for one in documents if len(one.text) < 32_000], agreed_tags)
    train, test = examples[::2], examples[1::2]
    fold = Fold(train, [one.phrases for one in test], {})
    f = {
        name: accuracy(fold.suggest(NAMED[name]), [one.gold for one in test]).f
        for name in ("tfidf", "kea", "default")
    }
    assert 10 < f["tfidf"] < f["kea"] < f["default"]
