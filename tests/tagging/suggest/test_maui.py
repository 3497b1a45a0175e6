import math

import numpy as np
import pytest

from tagging.suggest.documents import Example
from tagging.suggest.language.phrases import find_phrases
from tagging.suggest.paper.evaluation import accuracy, consistency_between_taggers, consistency_with_taggers
from tagging.suggest.paper.maui import Feature, Frequencies, cut_points, naive_bayes


def example(text, *gold):
    return Example(find_phrases(text), {}, frozenset(gold))


TRAINING = [example("a cat, a dog, a cat", "cat"), example("cat", "cat"), example("dog", "dog")]


def test_the_features_of_a_new_document_follow_their_definitions():
    cat = Frequencies.of(TRAINING).features(TRAINING[0].phrases, np.array([[5, 6, 8, 9]] * 2), None)[0]
    assert cat == pytest.approx([2 / 6 * -math.log2(3 / 4), 1 / 6, 2, 1, 5, 6, 4 / 6, 8, 9])


def test_a_training_document_is_left_out_of_its_own_features():
    own, *others = TRAINING
    as_training = Frequencies.of(TRAINING).features(own.phrases, None, own.gold)
    assert as_training == pytest.approx(Frequencies.of(others).features(own.phrases, None, None))


def test_discretisation_cuts_where_the_class_changes_and_not_in_noise():
    values = np.arange(100.0)
    assert cut_points(values, (values >= 30) & (values < 60)) == [29.5, 59.5]
    assert cut_points(values, values % 2 == 0) == []


def test_kea_does_not_learn_that_the_commonest_tag_is_always_wrong():
    keyphraseness = np.array([0.0] * 500 + [29] * 30 + [30] * 30)[:, None]
    labels = keyphraseness[:, 0] == 29
    never, common = naive_bayes([Feature.KEYPHRASENESS], keyphraseness, labels, np.array([[0.0], [30]]))
    assert never < 0.01 < 0.4 < common


def test_f_is_the_harmonic_mean_of_the_two_averages():
    scores = accuracy([list("abcde"), ["a"]], [frozenset("ab"), frozenset("awxy")])
    assert scores == pytest.approx((30, 62.5, 2 * 30 * 62.5 / 92.5))


def test_consistency_is_averaged_over_a_taggers_documents_and_then_over_taggers():
    corpus = [{"ann": {"a", "b"}, "bob": {"a", "x", "y"}}, {"ann": {"z"}}]
    assert consistency_with_taggers([["a", "b"], ["a"]], corpus) == pytest.approx((50 + 40) / 2)
    assert consistency_between_taggers(corpus) == pytest.approx(40)


def test_a_late_single_mention_counts_towards_document_frequency():
    assert Frequencies.of([example("filler, " * 600 + "black cat")]).present["black cat"] == 1
