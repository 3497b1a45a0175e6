import numpy as np
import pytest

from experiments.stats import Design, Outcome, Phase, Thumbs, analyse, verdict
from tests.experiments.stats.studies import design, drawn


def judged(precisions, rankers, phase=Phase.FINISHED):
    return verdict(analyse(drawn(precisions), design(len(rankers), phase)), rankers)


@pytest.mark.parametrize("phase", Phase)
@pytest.mark.parametrize(("precisions", "winner"), [([0.3, 0.3, 0.6], 2), ([0.7, 0.5, 0.3], 0)])
def test_an_arm_that_beats_all_others_wins(precisions, winner, phase):
    result = judged(precisions, "abc", phase)
    assert (result.outcome, result.winner) == (Outcome.WINNER, winner)


def test_the_sentence_names_the_winner_and_the_beaten():
    sentence = judged([0.3, 0.3, 0.6], "abc").sentence
    assert sentence == "c wins: its thumbs-up precision is higher than that of a and b."


@pytest.mark.parametrize(
    ("phase", "outcome"),
    [("running", "too early"), ("stopped", "inconclusive"), ("finished", "inconclusive")],
)
def test_equal_arms_are_too_early_until_the_study_ends(phase, outcome):
    result = judged([0.4, 0.4], "ab", phase)
    assert (result.outcome, result.winner, result.beats) == (outcome, None, ())


def test_two_equal_leaders_leave_no_single_winner():
    result = judged([0.3, 0.6, 0.6], "abc")
    assert (result.outcome, result.winner, result.beats) == (Outcome.NO_SINGLE_WINNER, None, ((1, 0), (2, 0)))
    assert result.sentence == "No single winner: b beats a, and c beats a."


def test_nobody_wins_while_an_arm_is_empty():
    assert judged([0.3, 0.6], "abc").outcome == Outcome.NO_SINGLE_WINNER
    assert "some arms have not enough data" in judged([0.4, 0.4], "abc").sentence


def test_a_difference_in_an_a_a_test_is_a_false_alarm_and_never_a_win():
    result = judged([0.3, 0.6], "aa")
    assert (result.outcome, result.winner, result.false_alarms) == (Outcome.INCONCLUSIVE, None, ((1, 0),))
    assert "A/A" in result.sentence
    assert "chance or a fault" in result.sentence


def test_a_ranker_need_not_beat_its_own_twin():
    assert judged([0.3, 0.6, 0.6], "abb").winner == 1


def test_every_arm_needs_a_ranker():
    with pytest.raises(ValueError, match="2 arms"):
        verdict(analyse(drawn([0.4, 0.4]), design()), ["a"])


def test_a_difference_is_claimed_only_if_everyones_answers_show_it_too():
    panel = Design(arms=2, planned_raters=40, phase=Phase.FINISHED, panel=True)

    def analysed(fans, critics):
        ups = [[0, 1]] * fans + [[1, 0]] * critics
        people = range(fans + critics)
        thumbs = Thumbs(member=sorted([*people, *people]), arm=[0, 1] * len(ups), up=np.ravel(ups))
        return analyse(thumbs, panel)

    def both(headline, everyone):
        return verdict(analysed(*headline), ["a", "b"], everyone=analysed(*everyone))

    assert both((18, 2), (18, 4)).sentence == "b wins: its share of Yes answers is higher than that of a."
    for everyone in ((18, 15), (18, 60)):
        doubted = both((18, 2), everyone)
        assert (doubted.outcome, doubted.beats) == ("inconclusive", ())
        assert "b beats a, but not when everyone’s answers are included" in doubted.sentence
    assert both((5, 5), (30, 5)).outcome == "inconclusive"
