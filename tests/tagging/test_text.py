import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tagging.text.tags import InvalidTagError, clean_tag, quote_tag, split_tags, tag_key, tidy
from tests.needs import ROOT

CASES = json.loads((ROOT / "tests/cases/tag-text.json").read_text(encoding="utf-8"))
ANY_TEXT = st.text(st.characters() | st.sampled_from(' ,"“”\u200b\u200d\u0301\ufe0fßİ½'), max_size=20)


@pytest.mark.parametrize("spellings", [*CASES["same_tag"], ["❤", "❤\ufe0f"], ["Straße", "STRASSE"]])
def test_spellings_of_one_tag_share_a_key(spellings):
    assert len({tag_key(spelling) for spelling in spellings}) == 1


def flag(region):
    return "🏴" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"


@pytest.mark.parametrize(
    "tags", [*CASES["different_tags"], [flag("gbeng"), flag("gbsct")], ["می\u200cرود", "میرود"]]
)
def test_different_tags_have_different_keys(tags):
    assert len({tag_key(tag) for tag in tags}) == len(tags)


@pytest.mark.parametrize("text", [*CASES["refused_with_a_message"], "\u200d", "\u3164", "\0", "ﷺ" * 255])
def test_what_cannot_be_a_tag_is_refused(text):
    with pytest.raises(InvalidTagError):
        clean_tag(text)


@pytest.mark.parametrize(
    ("typed", "tags"),
    [
        *[(case["typed"], case["tags"]) for case in CASES["add_tag_box"]],
        ("“good idea, poor execution”, slow", ["good idea, poor execution", "slow"]),
        ('"quoted" start, 12" single', ['"quoted" start', '12" single']),
        ("x" * 255, ["x" * 255]),
    ],
)
def test_the_add_tag_box_splits_on_commas_outside_quotes(typed, tags):
    assert split_tags(typed) == tags


@given(ANY_TEXT)
def test_a_key_is_its_own_key_and_that_of_the_stored_spelling(text):
    assert tag_key(tag_key(text)) == tag_key(tidy(text)) == tag_key(text)


@given(ANY_TEXT)
def test_any_tag_can_be_typed_into_the_box(text):
    assume(tag_key(text).strip("\u200c\u200d "))
    name = clean_tag(text)
    assert split_tags(f"{quote_tag(name)}, another tag") == [name, "another tag"]


@pytest.mark.parametrize("comma", "،，、")
def test_the_commas_of_other_keyboards_separate_tags(comma):
    assert split_tags(f"a{comma} b") == ["a", "b"]
    assert split_tags(quote_tag(f"a{comma} b")) == [f"a{comma} b"]
