"""The rules for repeats and filing labels, on model-written examples."""

from itertools import permutations, product

import pytest

from tagging.ranking import Community


def rule_for(*tags):
    found = Community([(0, 1, tag) for tag in tags]).findings.near_duplicates
    return found.get((0, 1), (None,))[0]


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
        ("satire", "satirical", "spelling"),
        ("80s", "1980's", "spelling"),
        ("great acting", "excellent acting", "spelling"),
        ("visually stunning", "visually appealing", "synonym"),
        ("A.I.", "artificial intelligence", "synonym"),
        ("LOTR", "The Lord of the Rings", "acronym"),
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
        ("Oscar (Best Sound)", "Oscar (Best Sound Editing)", None),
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


def test_an_acronym_stands_for_its_full_name_wherever_the_site_shows_what_that_is():
    second = [(0, 2, "MCU"), (0, 2, "Marvel")]
    first = [(0, 1, "MCU"), (0, 1, "Marvel Cinematic Universe")]
    assert Community(second).evidence([2], ["mcu"]).repeats[0] == ""
    assert Community(first + second).evidence([2], ["mcu"]).repeats[0] == "marvel"


def filing_rule(applications, genres=None):
    background = [("others", -movie, "drama") for movie in range(1, 200)]
    return Community(applications + background, genres=genres).findings.filing_rules.get(0)


@pytest.mark.parametrize("tag", ["to see", "want to watch", "Seen 2006", "Erik's DVDs", "own", "AFI 100"])
def test_words_of_keeping_track_make_a_filing_label_at_once(tag):
    assert filing_rule([(0, 1, tag)]) == "words"


@pytest.mark.parametrize("tag", ["hard to watch", "straight to DVD", "Netflix original", "library", "My Lai"])
def test_the_same_words_may_describe_a_movie(tag):
    assert filing_rule([(0, 1, tag)]) is None


def test_one_members_habit_is_a_filing_label_in_any_language():
    habit = [(0, movie, "im Regal") for movie in range(12)]
    assert filing_rule(habit) == "habit"
    assert filing_rule(habit[:9]) is None


def test_a_habit_is_none_if_others_share_it_or_its_words_or_a_genre_binds_its_movies():
    habit = [(0, movie, "motorcycle") for movie in range(30)]
    assert filing_rule(habit) == "habit"
    assert filing_rule([*habit, (1, 40, "motorcycle"), (2, 41, "motorcycle")]) is None
    assert filing_rule([*habit, (1, 40, "motorcycle gang")]) is None
    assert filing_rule(habit, {movie: ["Action"] for movie in range(20)}) is None


MARKS = ["".join(marks) for marks in product("!?.*", repeat=5)]
ANIMALS = ("fox", "dog", "cat", "owl", "pig", "hen")
ALIKE = {
    "punctuation": [f"wow{marks}" for marks in MARKS],
    "plurals": [" ".join(words) for words in product(*[(w, f"{w}s", f"{w}'s") for w in ANIMALS])],
    "word order": [" ".join(words) for words in permutations(ANIMALS)],
    "one letter": [f"wonder{chr(0x4E00 + n)}ful" for n in range(600)],
}
FAMILIES = ALIKE | {
    "a shared word": [tag for n, marks in enumerate(MARKS) for tag in (f"wow{marks}", f"wow x{n}")],
    "initials": [tag for n, marks in enumerate(MARKS) for tag in (f"abc{marks}", f"a{n} b{n} c{n}")],
}


@pytest.mark.parametrize("movies", [1, 10])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_near_duplicates_of_a_family_of_tags_grow_in_line_with_it(family, movies):
    def stored(tags):
        found = Community(
            [(0, n // 2 % movies, tag) for n, tag in enumerate(FAMILIES[family][:tags])]
        ).findings
        return len(found.near_duplicates) + sum(len(each.splitlines()) for each in found.repeats)

    assert stored(300) < stored(600) < 2.6 * stored(300)


@pytest.mark.parametrize("family", ALIKE)
def test_only_one_of_many_tags_that_are_all_alike_gets_a_first_place(family):
    tags = ALIKE[family][:100]
    alike = [(member, 1, tag) for tag in tags for member in range(3 if tag in tags[-5:] else 2)]
    shown = Community([*alike, (0, 1, "heist"), (0, 1, "noir")]).rank(1, "concise")
    assert {"heist", "noir"} < {each.tag for each in shown[:3]}
