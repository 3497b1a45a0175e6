"""How `concise` chooses a list."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tagging.ranking import PAPER, RANKERS, Community, Corrections

CONCISE = RANKERS["concise"]


def applied(tags, movie=1):
    return [(user, movie, tag) for tag, users in tags.items() for user in range(users)]


def by_applications(site):
    starter = site.starter(CONCISE)
    return replace(starter, weights=tuple(float(name == "votes") for name in starter.features))


def shown(tags, thumbs=(), viewer=None, **options):
    site = Community(applied(tags), thumbs, **options)
    return [tag for tag, _ in site.rank(1, CONCISE, viewer, by_applications(site))]


def votes(tag, ups=0, downs=0, movie=1):
    return [(f"voter {n}", movie, tag, n < ups) for n in range(ups + downs)]


def test_repeats_wait_until_the_first_three_are_chosen():
    tags = {"MCU": 12, "Marvel Cinematic Universe": 11, "Marvel": 10, "Africa": 9, "heir": 8, "armour": 7}
    assert shown(tags) == ["MCU", "Africa", "heir", "Marvel Cinematic Universe", "Marvel", "armour"]


def test_a_repeat_takes_a_first_place_only_if_it_would_stay_empty():
    assert shown({"comedy": 7, "dark comedy": 6, "mall": 5}) == ["comedy", "mall", "dark comedy"]


def test_a_list_holds_one_spelling_of_a_tag():
    tags = {"nonlinear": 9, "heist": 8, "noir": 7, "diner": 6, "non-linear": 5, "wallet": 4}
    assert shown(tags) == ["nonlinear", "heist", "noir", "diner", "wallet"]
    assert "non-linear" in shown(tags, [("me", 1, "non-linear", True)], "me")


@pytest.mark.parametrize(("first", "second"), [(9, 8), (19, 8), (19, 18)])
def test_no_other_spelling_replaces_a_tag_that_the_viewer_thumbed_down(first, second):
    tags, down = {"gangster": first, "gangsters": second, "mafia": 2}, [("me", 1, "gangster", False)]
    assert shown(tags, down, "me") == ["mafia", "gangster"]
    assert len(shown(tags, [*down, ("me", 1, "gangsters", False)], "me")) == 2


def test_tags_that_only_look_alike_are_all_shown():
    with (Path(__file__).parent / "repeats.csv").open(encoding="utf-8", newline="") as file:
        site = Community(list(csv.reader(file))[1:])
    assert [len(site.rank(movie, CONCISE)) for movie in "12345678"] == [3, 3, 3, 3, 3, 2, 3, 3]
    assert len(site.findings.near_duplicates) == 1


@pytest.mark.parametrize("twin", ["Quentin Tarantino!", "Quentin Tarentino", "Quentin Tarantino sucks"])
@pytest.mark.parametrize("accounts", [1, 3, 14])
def test_a_few_accounts_cannot_displace_a_widely_used_tag_with_a_near_duplicate(twin, accounts):
    usual = applied({"Quentin Tarantino": 15}, movie=2) + applied(
        {"Quentin Tarantino": 2, "a": 1, "b": 1, "c": 1}
    )
    site = Community([*usual, *((f"new {n}", 1, twin) for n in range(accounts))])
    first = [tag for tag, _ in site.rank(1, CONCISE, model=by_applications(site))[:3]]
    assert first[0] == "Quentin Tarantino"


def test_it_shows_nothing_rather_than_a_filing_label():
    assert shown({"In Netflix queue": 9}) == []


def test_thumbs_lower_a_tag_and_never_remove_it():
    tags = {"meh": 9, "mall": 5}
    assert shown(tags, votes("meh", downs=20)) == ["mall", "meh"]
    assert "meh" in shown(tags, [(f"voter {n}", n + 2, "meh", False) for n in range(20)])


def test_a_thumb_up_brings_back_a_filing_label_for_its_giver_alone():
    tags, ups = {"Criterion": 9, "mall": 5}, votes("Criterion", ups=10)
    assert shown(tags, ups) == ["mall"]
    assert shown(tags, ups, viewer="voter 0") == ["Criterion", "mall"]


def test_corrections_overrule_the_rules():
    corrections = Corrections(
        filing={"seen": False, "mall": True},
        repeats={frozenset({"war", "star wars"}): False, frozenset({"seen", "jedi"}): True},
    )
    tags = {"war": 9, "mall": 8, "seen": 7, "jedi": 6, "Star Wars": 5}
    assert shown(tags, corrections=corrections) == ["war", "seen", "Star Wars", "jedi"]


def test_a_short_list_is_the_start_of_a_long_one():
    rng, words = np.random.default_rng(0), ["comedy", "dark comedy", "dark", "seen", "cat", "cats", "a", "b"]
    for _ in range(80):
        tags = {
            word: int(rng.integers(1, 9)) for word in rng.permutation(words)[: rng.integers(1, 9)].tolist()
        }
        thumbs = [("me", 1, tag, bool(rng.integers(2))) for tag in tags if rng.random() < 0.3]
        wide = applied({tag: 15 for tag in tags if rng.random() < 0.4}, movie=2)
        site = Community(applied(tags) + wide, thumbs)
        evidence = site.evidence([1] * len(tags), list(tags), ["me"] * len(tags))
        rows = np.argsort(-CONCISE.score(evidence, PAPER)).tolist()
        whole = CONCISE.choose(evidence, rows).shown
        for limit in (1, 3, 5):
            for given in range(len(rows) + 1):
                choice = CONCISE.choose(evidence, rows[:given], limit)
                assert choice.shown == whole[:limit] or (given < len(rows) and not choice.is_final)


def test_a_members_thumb_down_never_puts_a_tag_in_a_place_denied_to_another():
    down = [("me", 1, "mall", False)]
    assert shown({"mall": 9, "zombies": 7}, down, "me") == ["zombies", "mall"]
    assert shown({"mall": 9, "funny": 7, "comedy": 6}, down, "me") == ["funny", "comedy", "mall"]
