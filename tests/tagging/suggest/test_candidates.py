import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagging.suggest.documents import agreed_tags, shared_tags
from tagging.suggest.language.phrases import find_phrases
from tagging.suggest.language.words import folded_words, phrase_key
from tagging.suggest.paper.maui import candidate_keys


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Evolution of Languages", "language evolution"),
        ("small-world", "small world"),
        ("Penélope Cruz", "penelope cruz"),
        ("children’s", "children"),
        ("ﬁtness", "fitness"),
    ],
)
def test_phrases_match_without_case_stop_words_endings_or_order(one, other):
    assert phrase_key(one) == phrase_key(other)


@pytest.mark.parametrize(
    ("one", "other"), [("not funny", "funny"), ("Will Smith", "smith"), ("C++", "C#"), ("It", "Them")]
)
def test_different_tags_keep_different_keys(one, other):
    assert phrase_key(one) != phrase_key(other)


def test_candidates_are_short_runs_inside_a_phrase_with_no_stop_word_at_an_end():
    keys = candidate_keys(find_phrases("The king of rock met fans, twice"))
    phrases = [
        "king",
        "king of rock",
        "rock",
        "rock met",
        "rock met fans",
        "met",
        "met fans",
        "fans",
        "twice",
    ]
    assert keys == [phrase_key(phrase) for phrase in phrases]


def test_an_initial_does_not_end_a_phrase():
    assert phrase_key("Samuel L. Jackson") in find_phrases("It stars Samuel L. Jackson.").keys


def test_a_long_text_must_repeat_a_candidate():
    assert candidate_keys(find_phrases("Cats. Dog. " + "the " * 600 + "cat.")) == ["cat"]


def test_positions_and_shares_are_counted_by_occurrence():
    phrases = find_phrases("A camp by Colleen Camp, a summer camp, a summer camp.")
    camp = phrases.keys.index("camp")
    assert (phrases.words, phrases.count[camp], phrases.first[camp], phrases.last[camp]) == (11, 4, 1, 10)
    assert (phrases.inside_name[camp], phrases.subsumed[camp], phrases.ends_phrase[camp]) == (0.25, 0.25, 1)


@given(
    st.lists(st.sampled_from(["cat", "Cat", "the", "J.", "-", ",", "7", "é", "猫", "’s", " ", "\n"])).map(
        "".join
    )
)
def test_any_text_gives_one_entry_for_each_phrase(text):
    phrases = find_phrases(text)
    assert len(set(phrases.keys)) == len(phrases.count) == len(phrases.subsumed)
    assert (phrases.first <= phrases.last).all()


def test_the_papers_gold_needs_two_taggers_of_that_document():
    assert agreed_tags([{"a": {"x", "y"}, "b": {"x"}}, {"b": {"y"}}]) == [{"x"}, set()]


def test_a_tag_that_is_mostly_one_members_is_not_shared():
    corpus = [{"a": {"dvr", "noir"}}] + [{"a": {"dvr"}}] * 3 + [{member: {"noir"}} for member in "bcd"]
    assert set().union(*shared_tags([*corpus, {"e": {"dvr"}}])) == {"noir"}


def test_among_a_handful_of_members_every_tag_is_shared():
    assert shared_tags([{"a": {"x"}}, {"b": {"y"}}]) == [{"x"}, {"y"}]


def test_a_run_longer_than_any_word_is_broken_up():
    assert [len(word) for word in folded_words("x" * 450)] == [200, 200, 50]
