"""The rules for repeats and filing labels, on model-written examples."""

from itertools import product

import pytest

from tagging.ranking import Community, Corrections
from tagging.ranking.choosing.findings import Findings


def findings(applications, about_films=True):
    site = Community(applications)
    return Findings(site.keys, site.applications, site.counts, Corrections(), about_films)


def rule_for(*tags, members=3, about_films=True):
    found = findings([(member, 1, tag) for tag in tags for member in range(members)], about_films)
    return found.near_duplicates.get((0, 1), (None,))[0]


@pytest.mark.parametrize(
    ("one", "other", "rule"),
    [
        ("super-hero", "Superheroes", "spelling"),
        ("werewolves", "werewolf", "spelling"),
        ("spies", "spy", "spelling"),
        ("zombies", "zombie", "spelling"),
        ("colourful", "colorful", "spelling"),
        ("Almodóvar", "almodovar", "spelling"),
        ("Quentin Tarantino", "Quentin Tarentino", "spelling"),
        ("based on a book", "based on book", "spelling"),
        ("80s", "1980's", "spelling"),
        ("history", "historical", "synonym"),
        ("visually stunning", "visually appealing", "synonym"),
        ("A.I.", "artificial intelligence", "synonym"),
        ("LOTR", "Lord of the Rings", "synonym"),
        ("MCU", "Marvel", "part"),
        ("funny", "British comedy", "part"),
        ("Kubrick", "Stanley Kubrick", "part"),
        ("Best Picture", "Oscar (Best Picture)", "part"),
        ("Тарковский", "Андрей Тарковский", "part"),
        ("कपूर", "राज कपूर", "part"),
        ("प्रेम", "राम", None),
        ("パン", "バン", None),
        ("Tom Hanks", "Tom Cruise", None),
        ("Ben Affleck", "Casey Affleck", None),
        ("Oscar (Best Actor)", "Oscar (Best Actress)", None),
        ("Oscar (Best Actor)", "Oscar (Best Supporting Actor)", None),
        ("Oscar nominee: actor", "Oscar nominee: supporting actor", None),
        ("mobster", "monster", None),
        ("revolution", "revelation", None),
        ("classic", "classical", None),
        ("terror", "terrorism", None),
        ("The Doors", "doors", "part"),
        ("00s", "1900s", None),
        ("funny", "isn't funny", None),
        ("lustig", "nicht lustig", None),
        ("смешно", "не смешно", None),
        ("war", "anti-war", None),
        ("World War I", "World War II", None),
        ("1970s", "1980s", None),
        ("funny", "not funny", None),
        ("anime", "animals", None),
        ("space", "Kevin Spacey", None),
        ("AI", "alien invasion", None),
        ("C", "C++", None),
        ("👍", "👎", None),
    ],
)
def test_which_two_tags_say_the_same(one, other, rule):
    assert rule_for(one, other) == rule_for(other, one) == rule


def test_a_phrase_that_one_member_uses_repeats_no_part_of_it():
    assert rule_for("funny", "tries to be funny", members=1) is None


def filing_rule(applications, taggers=50, **options):
    background = [(f"other {n}", -1, "drama") for n in range(taggers)]
    return findings(applications + background, **options).filing_rules.get(0)


@pytest.mark.parametrize(
    "tag",
    [
        *("to see", "want to watch", "Seen 2006", "own", "to-read", "read in 2019", "currently-reading"),
        *("kindle", "backlog", "seen live", "albums I own", "favourite songs"),
    ],
)
def test_words_of_keeping_track_make_a_filing_label_on_any_site(tag):
    assert filing_rule([(0, 1, tag)], about_films=False) == "words"


def test_film_words_hold_only_on_a_film_site():
    for tag in ("Erik's DVDs", "AFI"):
        assert [filing_rule([(0, 1, tag)], about_films=each) for each in (True, False)] == ["words", None]
    indie = [rule_for("indie", "independent film", about_films=each) for each in (True, False)]
    assert indie == ["synonym", None]


def test_other_synonyms_hold_on_any_site():
    assert rule_for("sci-fi", "science fiction", about_films=False) == "synonym"


@pytest.mark.parametrize(
    "tag",
    [
        "hard to watch",
        "easy to read",
        "straight to DVD",
        "Netflix original",
        "cult favorite",
        "being watched",
        "borrowed time",
        "library",
        "My Lai",
    ],
)
def test_the_same_words_may_describe_a_movie(tag):
    assert filing_rule([(0, 1, tag)]) is None


def test_one_members_habit_is_a_filing_label_in_any_language():
    habit = [(0, movie, "im Regal") for movie in range(25)]
    assert filing_rule(habit) == "habit"
    assert filing_rule(habit[1:]) is None
    assert filing_rule(habit, taggers=5) is None
    assert filing_rule([(0, movie, "my shelf") for movie in range(3)], taggers=5) == "habit"


@pytest.mark.parametrize("tag", ["Quentin Tarantino", "library"])
def test_one_member_cannot_make_a_filing_label_of_a_tag_that_others_use(tag):
    assert filing_rule([(1, 1, tag), (2, 1, tag), *((0, movie, tag) for movie in range(2000))]) is None


MARKS = ["".join(marks) for marks in product("!?.*", repeat=5)]
ANIMALS = ("fox", "dog", "cat", "owl", "pig", "hen")
ALIKE = {
    "punctuation": [f"wow{marks}" for marks in MARKS],
    "plurals": [" ".join(words) for words in product(*[(w, f"{w}s", f"{w}'s") for w in ANIMALS])],
}
FAMILIES = ALIKE | {
    "a shared word": [tag for n, marks in enumerate(MARKS) for tag in (f"wow{marks}", f"wow x{n}")],
}


@pytest.mark.parametrize("movies", [1, 10])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_near_duplicates_of_a_family_of_tags_grow_in_line_with_it(family, movies):
    def stored(tags):
        listed = enumerate(FAMILIES[family][:tags])
        found = findings([(member, n // 2 % movies, tag) for n, tag in listed for member in range(3)])
        return len(found.near_duplicates) + sum(len(each.splitlines()) for each in found.repeats)

    assert stored(300) < stored(600) < 2.6 * stored(300)


@pytest.mark.parametrize("family", ALIKE)
def test_only_one_of_many_tags_that_are_all_alike_gets_a_first_place(family):
    tags = ALIKE[family][:100]
    alike = [(member, 1, tag) for tag in tags for member in range(3 if tag in tags[-5:] else 2)]
    shown = Community([*alike, (0, 1, "heist"), (0, 1, "noir")]).rank(1, "concise")
    assert {"heist", "noir"} < {each.tag for each in shown[:3]}
