"""How `concise` chooses a list, and its promises about thumbs whatever its weights."""

from dataclasses import replace

import numpy as np
import pytest

from tagging.ranking import PAPER, RANKERS, Community, Corrections, train

CONCISE = RANKERS["concise"]


def applied(tags, movie=1):
    return [(user, movie, tag) for tag, users in tags.items() for user in range(users)]


def by_applications(site):
    starter = site.starter(CONCISE)
    return replace(starter, weights=tuple(float(name == "num-item-apps") for name in starter.features))


def shown(tags, thumbs=(), viewer=None, **options):
    site = Community(applied(tags), thumbs, **options)
    return [tag for tag, _ in site.rank(1, CONCISE, viewer, by_applications(site))]


def votes(tag, ups=0, downs=0, movie=1):
    return [(f"voter {n}", movie, tag, n < ups) for n in range(ups + downs)]


def test_repeats_wait_until_the_first_three_are_chosen():
    tags = {"MCU": 12, "Marvel Cinematic Universe": 11, "Marvel": 10, "Africa": 9, "heir": 8, "armour": 7}
    assert shown(tags) == ["MCU", "Africa", "heir", "Marvel Cinematic Universe", "Marvel", "armour"]


def test_a_repeat_never_fills_a_first_place():
    assert shown({"zombies": 7, "zombie": 6, "mall": 5}) == ["zombies", "mall"]


def test_a_genre_gives_way_to_tags_that_add_something_and_is_shown_for_want_of_them():
    tags, genres = {"funny": 9, "dark comedy": 8, "hitmen": 7, "Bruges": 6}, {1: ["Comedy", "Crime"]}
    assert shown(tags, genres=genres) == ["dark comedy", "hitmen", "Bruges", "funny"]
    assert shown(tags) == ["funny", "hitmen", "Bruges", "dark comedy"]
    assert shown({"comedy": 9, "Bruges": 6}, genres=genres) == ["Bruges", "comedy"]
    assert shown({"comedy": 9, "saw it with Tim": 1}, genres=genres)[0] == "comedy"


def test_it_shows_nothing_rather_than_a_filing_label():
    assert shown({"In Netflix queue": 9}) == []


def test_thumbs_lower_a_tag_and_never_remove_it():
    tags = {"meh": 9, "mall": 5}
    assert shown(tags, votes("meh", downs=20)) == ["mall", "meh"]
    assert "meh" in shown(tags, [(f"voter {n}", n + 2, "meh", False) for n in range(20)])


def test_members_who_clearly_want_a_tag_overrule_the_rules_and_one_does_so_for_themselves():
    tags = {"Criterion": 9, "mall": 5}
    assert "Criterion" in shown(tags, votes("Criterion", ups=3))
    assert "Criterion" in shown(tags, votes("Criterion", ups=3, downs=1))
    assert shown(tags, votes("Criterion", ups=1)) == ["mall"]
    assert shown(tags, votes("Criterion", ups=1), viewer="voter 0") == ["Criterion", "mall"]


def test_corrections_overrule_the_rules():
    corrections = Corrections(
        filing={"seen": False, "mall": True},
        repeats={frozenset({"war", "star wars"}): False, frozenset({"seen", "jedi"}): True},
    )
    tags = {"war": 9, "mall": 8, "seen": 7, "jedi": 6, "Star Wars": 5}
    assert shown(tags, corrections=corrections) == ["war", "seen", "Star Wars", "jedi"]


def test_a_short_list_is_the_start_of_a_long_one():
    rng, words = np.random.default_rng(0), ["comedy", "dark comedy", "dark", "seen", "cat", "cats", "a", "b"]
    for _ in range(60):
        tags = {
            word: int(rng.integers(1, 9)) for word in rng.permutation(words)[: rng.integers(1, 9)].tolist()
        }
        thumbs = [("me", 1, tag, bool(rng.integers(2))) for tag in tags if rng.random() < 0.3]
        site = Community(applied(tags), thumbs, genres={1: ["Comedy"]})
        evidence = site.evidence([1] * len(tags), list(tags), ["me"] * len(tags))
        rows = np.argsort(-CONCISE.score(evidence, PAPER)).tolist()
        whole = CONCISE.choose(evidence, rows).shown
        for limit in (1, 3, 5):
            for given in range(len(rows) + 1):
                choice = CONCISE.choose(evidence, rows[:given], limit)
                assert choice.shown == whole[:limit] or (given < len(rows) and not choice.is_final)


# A much-tagged movie, on which most tags score alike.
CROWDED = applied({f"t{n:02}": 6 if n < 2 else 5 for n in range(40)}) + applied({"t39": 5, "t00": 5}, movie=2)


@pytest.fixture(params=range(6))
def model(request):
    starter = Community(CROWDED).starter(CONCISE)
    weights = np.random.default_rng(request.param).normal(size=8) * 10.0 ** (request.param % 3)
    return replace(starter, weights=tuple(weights)) if request.param else starter


def listed(thumbs, model, viewer=None):
    return [tag for tag, _ in Community(CROWDED, thumbs).rank(1, CONCISE, viewer, model)]


def test_one_members_thumbs_move_nothing_for_others_and_agreement_does(model):
    before = listed([], model)
    alone = [("me", movie, before[29], True) for movie in range(1, 30)] + [("me", 1, before[0], False)]
    assert listed(alone, model) == before
    assert listed(alone, model, "me")[0] == before[29]
    assert before[29] in listed(votes(before[29], ups=5), model)[:3]


@pytest.mark.parametrize("others", [[], votes("t39", downs=2, movie=3), votes("t39", ups=20, movie=3)])
def test_a_members_thumb_up_never_lowers_the_tag_for_them_on_any_movie(model, others):
    before, after = (
        CONCISE.score(Community(CROWDED, thumbs).evidence([1, 2], ["t39"] * 2, ["me"] * 2), PAPER, model)
        for thumbs in (others, [*others, ("me", 1, "t39", True)])
    )
    assert after[0] > before[0] and after[1] >= before[1]


def test_a_members_thumb_down_puts_a_tag_last_for_them_and_never_in_a_place_denied_to_another(model):
    assert listed([*votes("t00", ups=20), ("me", 1, "t00", False)], model, "me")[-1] == "t00"
    down = [("me", 1, "mall", False)]
    assert shown({"mall": 9, "zombies": 7}, down, "me") == ["zombies", "mall"]
    assert shown({"mall": 9, "zombies": 7, "zombie": 6}, down, "me") == ["zombies"]


def test_a_tag_gains_nothing_from_being_thumbed_often_but_from_being_liked_more_than_usual():
    def favour(ups):
        thumbs = [*votes("a", ups=90, downs=10), *votes("b", ups=9, downs=1), *votes("c", ups, 100 - ups)]
        return Community([], thumbs).evidence([1], ["c"]).favour[0]

    assert favour(60) < favour(90) == 0 < favour(100)


def test_training_keeps_the_sites_scale_and_a_say_for_agreement(simulated):
    model, starter = (
        train(CONCISE, simulated.community, simulated.ratings).model,
        simulated.community.starter(CONCISE),
    )
    assert model.trained and (model.mean, model.scale) == (starter.mean, starter.scale)
    assert model.weights[0] >= max(map(abs, model.weights[:6])) / 3 - 1e-9
