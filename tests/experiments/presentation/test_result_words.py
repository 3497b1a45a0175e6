import pytest

from experiments.presentation.result_words import key_contrast


@pytest.mark.parametrize(
    ("claimed", "described"), [([], "ab"), (["bc"], "bc"), (["ac", "bc"], "ac"), (["ab", "ac", "bc"], "ab")]
)
def test_the_sentence_under_a_verdict_describes_a_difference_that_it_claims(claimed, described):
    contrasts = [
        {"a": a, "b": b, "difference": gap, "low": gap - 0.07, "claimed": a + b in claimed}
        for a, b, gap in (("a", "b", 0.056), ("a", "c", -0.035), ("b", "c", -0.091))
    ]
    key = key_contrast({"arms": dict.fromkeys("abc"), "contrasts": contrasts})
    assert key["a"] + key["b"] == described
