import pytest
from django.core.management import call_command

from tagging.films.titles import parse_title
from tagging.models import Genre, Movie, Tag, TitleKey
from tagging.search import titles
from tagging.search.indexing import reread_titles
from tagging.search.selectors import search_movies
from tagging.search.title_matching import MatchLevel, TypedTitle
from tagging.search.titles import TitleSearch
from tagging.serving.refresh import refresh_features
from tagging.text.spelling import title_words
from tagging.text.titles import Title
from tagging.transfer.importing import import_data
from tests.factories import make_movie
from tests.needs import ROOT
from tests.tagging.test_text import CASES


def found(typed, among=None):
    return [movie.listed_title for movie in TitleSearch(typed, among)[:100]]


@pytest.mark.parametrize(
    ("listed", "title"),
    [
        ("Godfather, The (1972)", Title("The Godfather", 1972, ())),
        ("Godfather: Part II, The (1974)", Title("The Godfather: Part II", 1974, ())),
        ("Good, the Bad and the Ugly, The (1966)", Title("The Good, the Bad and the Ugly", 1966, ())),
        ("Atalante, L' (1934)", Title("L'Atalante", 1934, ())),
        ("Seven (a.k.a. Se7en) (1995)", Title("Seven", 1995, ("Se7en",))),
        (
            "400 Blows, The (Quatre cents coups, Les) (1959)",
            Title("The 400 Blows", 1959, ("Les Quatre cents coups",)),
        ),
        ("(500) Days of Summer (2009)", Title("(500) Days of Summer", 2009, ())),
        ("Café Nine: Part 2 (2004) ", Title("Café Nine: Part 2", 2004, ())),
        ("Iron Count (Graf &#350;erban) (1979)", Title("Iron Count", 1979, ("Graf Şerban",))),
        ("Salt &amp; Caf&eacute; &#x15E;&nbsp;(2001)", Title("Salt & Café Ş", 2001, ())),
        ("AT&T; R&D; Cut&copy &notes;", Title("AT&T; R&D; Cut&copy &notes;", None, ())),
        ("Left&#x202E;Right", Title("LeftRight", None, ())),
        ("Blade Runner 2049", Title("Blade Runner 2049", None, ())),
        ("Die, Granny, Die (2003)", Title("Die, Granny, Die", 2003, ())),
        ("Brücke, Die (1959)", Title("Die Brücke", 1959, ())),
        ("1984 (1956)", Title("1984", 1956, ())),
        ("Death Note (2006–2007)", Title("Death Note", 2006, ())),
    ],
)
def test_titles_read_naturally(listed, title):
    assert parse_title(listed) == title


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        *[(case["typed"], case["first"]) for case in CASES["title_search"]],
        ("Godfather, The", "Godfather, The (1972)"),
        ("godf", "Godfather: Part II, The (1974)"),
        ("spiderman", "Spider-Man (2002)"),
        ("oceans eleven", "Ocean's Eleven (2001)"),
        ("$", "$ (Dollars) (1971)"),
        ("the fifth door", "5th Door (1990)"),
        ("hundred and one lamps", "101 Lamps (1961)"),
        ("nineteen eighty four", "1984 (1956)"),
        ("eight and a half", "8½ (1963)"),
        ("moon trek 5", "Moon Trek V: The Last Field (1989)"),
        ("saint elmo", "St. Elmo's Lamp (1985)"),
        ("dartagnan", "Sword of D'Artagnan (2015)"),
        ("thorir", "Þórir (2001)"),
        ("wolf of wallstreet", "Wolf of Wall Street, The (2013)"),
        ("Lamp (a.k.a. Torch) (1995)", "Lamp (a.k.a. Torch) (1995)"),
        ("千尋", "Spirited Away (千と千尋の神隠し) (2001)"),
    ],
)
def test_the_best_title_match_comes_first(db, typed, first):
    for rival in [
        "Godfather: Part II, The (1974)",
        "Toy Story 2 (1999)",
        "Wall Street Era (1987)",
        "Amelie Rises (2010)",
    ]:
        make_movie(rival, tags={"popular": 1})
    make_movie("Professional, The (1981)")
    make_movie(first)
    assert found(typed)[0] == first


def test_each_match_level_is_reached_by_its_example():
    examples = [
        "the lion king ii", "a lion king 2", "lion king", "king lion", "lion ki", "lionki", "lion kingg",
        "lion king 2 dvd", "lion king dvd",
    ]  # fmt: skip
    title = parse_title("Lion King II, The").search_text
    assert [TypedTitle(typed).match_level(title, None) for typed in examples] == list(MatchLevel)


def test_wildcards_in_a_search_are_text(db):
    make_movie("Heat (1995)")
    assert found("%") == found("_") == found("|") == found("{}") == found("\0") == found("") == []


@pytest.mark.parametrize(
    ("typed", "listed"),
    [
        ("rocky 2", ["Rocky II (1979)"]),
        ("rocky two", ["Rocky II (1979)"]),
        ("oceans 11", ["Ocean's Eleven (2001)"]),
        ("twelve monkeys", ["12 Monkeys (1995)"]),
        ("star wars 5", ["Star Wars: Episode V (1980)"]),
        ("rocky 2006", ["Rocky Balboa (2006)"]),
        ("2001", ["2001: A Space Odyssey (1968)", "Ocean's Eleven (2001)"]),
        ("2001 1968", ["2001: A Space Odyssey (1968)"]),
        ("1 robot", []),
    ],
)
def test_a_number_is_found_however_it_is_written_and_is_not_the_start_of_a_year(db, typed, listed):
    for title in ("Rocky Balboa (2006)", "Ocean's Eleven (2001)"):
        make_movie(title, tags={"popular": 1})
    for title in (
        "Rocky II (1979)",
        "12 Monkeys (1995)",
        "Star Wars: Episode V (1980)",
        "2001: A Space Odyssey (1968)",
        "I, Robot (2004)",
    ):
        make_movie(title)
    assert [movie.listed_title for movie in TitleSearch(typed).with_every_word(9)] == listed


@pytest.mark.parametrize(
    ("typed", "near"),
    [
        ("godfater", ["The Godfather"]),
        ("harry meets sally", ["When Harry Met Sally..."]),
        ("matrix 1998", ["The Matrix"]),
        ("gdofather", ["The Godfather"]),
        ("godfather", []),
        ("goodbye columbus", []),
        ("?", []),
    ],
)
def test_a_typo_gets_near_titles(db, typed, near):
    for title in ("Godfather, The (1972)", "When Harry Met Sally... (1989)", "Matrix, The (1999)"):
        make_movie(title)
    assert [movie.title for movie in TitleSearch(typed).near_titles()] == near


KINDS = {
    "loud whistle 2½": 1, "4 1/2 lanterns": 2, "30000 steps": 5, "thermometer 711": 7,
    "orangerie": 3, "ombreval": 4, "uncle s garage 2": 17, "maskface": 6, "shore break": 16,
    "milo and wanda": 8, "the nine ferrymen": 9, "mothman vs moleman": 13, "paper sword volume 1": 14,
    "doctor oddfellow": 15, "vatnid": 12, "graf serban": 11, "thirty thousand steps": 5, "die granny die": 10,
}  # fmt: skip


def test_each_way_of_typing_finds_its_imported_movie_with_every_word(db):
    import_data(paths=[ROOT / "tests/cases/finding"])
    searches = {typed: TitleSearch(typed) for typed in KINDS}
    assert {typed: search[:1][0].pk for typed, search in searches.items()} == KINDS
    assert [typed for typed, search in searches.items() if search.is_weak] == []


@pytest.mark.parametrize(
    ("spelled", "standard"),
    [
        ("twenty-eight days", "28 days"),
        ("two thousand and one", "2001"),
        ("one hundred and first", "101st"),
        ("one two three", "1 2 3"),
        ("one and only", "1 and only"),
        ("a thousand and the sea", "a 1000 and the sea"),
        ("the twelfth twentieth", "the 12th 20th"),
        ("X and part XIV", "x and part 14"),
    ],
)
def test_spelled_numbers_become_digits(spelled, standard):
    assert " ".join(word.standard for word in title_words(spelled)) == standard


def test_a_stray_word_lowers_a_match_and_does_not_remove_it(db):
    for title in ("Glass Harbour Nights (1990)", "Glass Harbour (1980)", "Glass Harbour Movie, The", "Glass"):
        make_movie(title)
    assert found("glass harbour movie")[:2] == ["Glass Harbour Movie, The", "Glass Harbour (1980)"]
    assert found("glass harbour kubrick") == [
        "Glass Harbour (1980)",
        "Glass Harbour Nights (1990)",
        "Glass Harbour Movie, The",
    ]
    assert found("glass harbour nigths")[0] == found("glass harbour nights 1991")[0]
    assert found("glass harbour nigths")[0] == "Glass Harbour Nights (1990)"


def test_an_obscure_title_that_has_the_stray_word_removes_no_better_known_match(db):
    make_movie("Glass Harbour and the Last Lamp", tags={"popular": 2})
    make_movie("Glass Harbour Fan Film", tags={"short": 1})
    make_movie("Glass Harbour Diaries")
    assert found("glass harbour film") == ["Glass Harbour Fan Film", "Glass Harbour and the Last Lamp"]


def test_a_word_is_no_misspelling_of_another_that_was_typed(db):
    make_movie("The Story of the Movie Palace")
    make_movie("Toy Story")
    assert found("toy story movie") == ["Toy Story", "The Story of the Movie Palace"]


def test_a_small_word_alone_is_found_anywhere_in_a_title(db):
    make_movie("Back to the Lamp (1985)")
    assert found("the") == ["Back to the Lamp (1985)"]


def test_small_words_decide_only_between_names_that_differ_in_them(db):
    make_movie("Heat (1995)", tags={"popular": 1})
    make_movie("Heat, The (2013)")
    assert found("the heat") == found("heat")[::-1] == ["Heat, The (2013)", "Heat (1995)"]


@pytest.mark.parametrize(
    ("typed", "leading"),
    [
        ("lord of the lamps", ["Lord of the Lamps: Dusk", "Lord of the Lamps: Dawn", "Lord of the Lamps"]),
        ("lord of the lamps 1978", ["Lord of the Lamps"]),
        ("dusk", ["Lord of the Lamps: Dusk", "Dusk"]),
        ("quick and cross", ["The Quick and the Cross", "Quick and Cross"]),
        ("harbour", ["Glass Harbour", "Harbour"]),
        ("the harbour", ["Harbour", "Glass Harbour"]),
        ("glass", ["Glass", "Glass Harbour"]),
    ],
)
def test_a_far_better_known_movie_passes_an_obscure_exact_title(db, typed, leading):
    for title, applications in {
        "Lord of the Lamps (1978)": 1, "Lord of the Lamps: Dawn": 20, "Lord of the Lamps: Dusk": 30,
        "Dusk": 0, "Quick and Cross": 0, "The Quick and the Cross": 2,
        "Harbour": 0, "Glass": 2, "Glass Harbour": 70,
    }.items():  # fmt: skip
        Movie.objects.filter(pk=make_movie(title).pk).update(num_apps=applications)
    search = TitleSearch(typed)
    assert [movie.title for movie in search[: len(leading)]] == leading
    assert search.completions(len(leading)) == search[: len(leading)]


def test_an_exact_title_is_never_below_fourth(db):
    for part in "bcdefg":
        make_movie(f"Lamp: {part}")
    Movie.objects.update(num_apps=100)
    exact, search = make_movie("Lamp"), TitleSearch("lamp")
    assert search[:9].index(exact) == search.completions(5).index(exact) == 3
    assert search.with_every_word(1) == [exact]


def test_beyond_the_ranked_matches_pages_still_list_each_match_once(db, monkeypatch):
    monkeypatch.setattr(titles, "RANKED", 3)
    movies = [make_movie(f"Red Lamp {letter}") for letter in "bcdefghj"]
    known = make_movie("Lamp Zone Red", genres=["War"], tags={"popular": 2})
    exact = make_movie("Lamp")
    refresh_features()
    for typed, first, every in (
        ("lamp", [exact, known], [*movies, known, exact]),
        ("lamp red", [known], [*movies, known]),
    ):
        listed = [movie for start in range(0, 16, 4) for movie in TitleSearch(typed)[start : start + 4]]
        assert listed[: len(first)] == first
        assert sorted(movie.pk for movie in listed) == [movie.pk for movie in every]
    movies[-1].genres.add(Genre.objects.get())
    assert found("lamp", search_movies(genre=Genre.objects.get())) == ["Lamp Zone Red", "Red Lamp j"]
    assert found("lamp", search_movies(tags=[Tag.objects.get()])) == ["Lamp Zone Red"]
    assert found("lamp", Movie.objects.none()) == []


def test_migrate_rereads_and_indexes_the_titles_of_an_older_site(db):
    Movie.objects.create(
        id=1, listed_title="Die, Granny, Die (2003)", title="Die Die, Granny", search_text="|"
    )
    reread_titles()
    call_command("migrate", verbosity=0)
    assert [str(movie) for movie in TitleSearch("granny")[:5]] == ["Die, Granny, Die (2003)"]
    Movie.objects.all().delete()
    assert not TitleKey.objects.exists()


def test_the_longest_text_costs_no_more_queries(db, django_assert_max_num_queries):
    make_movie("W1 w2")
    with django_assert_max_num_queries(4):
        search = TitleSearch(" ".join(f"w{number}" for number in range(75)))
        assert search[:20] == search.near_titles() == []
