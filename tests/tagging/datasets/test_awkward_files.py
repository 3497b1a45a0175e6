"""A file as people save it gives what a clean one gives, or a message that names the cause."""

from datetime import UTC, datetime

import pytest

from tagging.datasets.errors import RowError
from tagging.datasets.reading import DataError, read_dataset
from tagging.datasets.records import MovieRecord
from tagging.datasets.times import TimeReader
from tests.needs import ROOT

CASES = ROOT / "tests" / "cases" / "import"
BY_OTHERS = CASES.with_name("saved-by-others")
HEADER = "userId,movieId,tag,timestamp\n"
CLEAN = HEADER + "1,1,café,1200000000\n2,1234,NA,1200000060\n"
TIME = datetime(2008, 1, 10, 21, 20, tzinfo=UTC)
APPLIED = [("1", 1, "café", TIME), ("2", 1234, "NA", TIME.replace(minute=21))]


def refusals(dataset):
    return {row.line: row.reason for row in dataset.rejections}


@pytest.mark.parametrize("name", ["tags.csv", "tags-excel-de.csv", "tags-excel-unicode.txt"])
def test_three_savings_of_one_sheet_give_the_same_applications(name):
    dataset = read_dataset([CASES / name, CASES / "movies.csv"])
    assert dataset.records.applications == [
        ("1", 1, "café", TIME),
        ("2", 1, "NA", TIME.replace(minute=21)),
        ("2", 2, "slow, but good", TIME.replace(minute=22)),
        ("3", 3, "007", TIME.replace(minute=23)),
    ]
    assert dataset.records.movies == [
        MovieRecord(1, "Lantern, The (1999)", ("Drama", "Mystery")),
        MovieRecord(2, "Café Nine: Part 2 (2004)", ()),
        MovieRecord(3, "No Year Here", ("Comedy",)),
    ]
    assert not dataset.rejections


@pytest.mark.parametrize(
    ("name", "kind", "records"),
    [
        ("r-exponent.csv", "movies", [(199999, "Low Tide (2011)"), (200000, "Dry Season (2019)")]),
        ("year.csv", "movies", [(51, "The Crossing (1962)"), (52, "The Crossing (2008)")]),
        ("utf8.csv", "synopses", [(1, "A keeper bets €5 that the light will last the night.")]),
    ],
)
def test_files_that_other_programs_saved_load_without_a_note(name, kind, records):
    dataset = read_dataset([BY_OTHERS / name], known_movies=[1])
    assert [record[:2] for record in getattr(dataset.records, kind)] == records
    assert (dataset.notes, dataset.rejections) == ([], [])


def test_a_dat_file_keeps_colons_and_quotes_and_refuses_rows_by_line():
    dataset = read_dataset([CASES / "movies.csv", CASES / "tags.dat"])
    assert [row.tag for row in dataset.records.applications] == [
        ":-D",
        '"quoted" start',
        "Björk",
        "ends with:",
    ]
    assert refusals(dataset) == {
        4: "A tag can't be blank.",
        5: "Unknown movie 99: it is not in the catalogue.",
    }


SAVINGS = {
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in (";", "\t", "|", "::", ", ", " ; ")},
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    "big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "encoded twice": CLEAN.encode().decode("cp1252"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "Windows line ends": CLEAN.replace("\n", "\r\n") + "\x1a",
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "old Mac encoding": CLEAN.replace("\n", "\r").encode("macroman"),
    "no last line end": CLEAN.rstrip(),
    "header in capitals": CLEAN.replace(HEADER, HEADER.upper()),
    "header in words": CLEAN.replace(HEADER, "User ID,movie_id, Tag ,Date (UTC)\n"),
    "title above": 'Tag export, January\n\n"by me",,\n' + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "joined files": CLEAN.replace("\n2,", f"\n{HEADER}2,"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "reordered, indexed": ",tag,timestamp,movieId,userId\n0,café,1200000000,1,1\n1,NA,1200000060,1234,2",
    "ids as decimals": CLEAN.replace("\n2,1234", "\n2.0,1234.0"),
    "ids in groups": CLEAN.replace("1234", '"1,234"'),
    "ids kept as text": CLEAN.replace("\n2,1234", '\n\'2,="1234"'),
}


@pytest.mark.parametrize("content", SAVINGS.values(), ids=SAVINGS)
def test_a_file_saved_another_way_reads_the_same(read, content):
    dataset = read(content)
    assert (dataset.records.applications, dataset.rejections) == (APPLIED, [])


@pytest.mark.parametrize("text", ["€5", "Associates™", "👍", "×××"])
def test_short_utf_8_that_could_pass_for_windows_1252_stays_itself(read, text):
    assert read(f"userId,movieId,tag,thumb\n{text},1,{text},👍").records.thumbs == [
        (text, 1, text, True, None)
    ]


@pytest.mark.parametrize(
    ("tag", "encoding"),
    [
        *[(tag, "shift_jis") for tag in ("宮崎駿", "アニメ", "ドラマ", "七人の侍")],
        *[("Брат", "cp1251"), ("动画", "gbk"), ("공포", "euc_kr"), ("κωμωδία", "cp1253")],
    ],
)
def test_another_alphabet_is_refused_until_its_encoding_is_named(read, tag, encoding):
    content = f"{HEADER}1,1,plain,\n1,1,{tag},\n".encode(encoding)
    with pytest.raises(DataError, match=r"line 3 .* --encoding"):
        read(content)
    assert read(content, encoding=encoding).records.applications[1].tag == tag


@pytest.mark.parametrize("tag", ["Hääyö", "Küçük", "«été»", "€5", "Größe™", "déjà vu…"])
def test_windows_1252_is_read_with_a_note(read, tag):
    dataset = read(f"{HEADER}1,1,{tag},\n".encode("cp1252"))
    assert dataset.records.applications[0].tag == tag
    assert "read as Windows-1252" in dataset.notes[0]


@pytest.mark.parametrize(
    "cell",
    [
        *("1200000000", "1200000000.0", "1200000000000", "1200000000000000", "1200000000000000000"),
        *("1,200,000,000", "20080110212000", "39457.8888888889", "2008-01-10 21:20", "2008-01-10T21:20:00Z"),
        *("2008-01-10T22:20:00+01:00", "2008/01/10 21:20", "10.01.2008 21:20", "10 Jan 2008 9:20 PM"),
        "Thu Jan 10 2008 22:20:00 GMT+0100 (Central European Time)",
    ],
)
def test_one_instant_in_many_spellings(read, cell):
    assert read(f'{HEADER}1,1,a,"{cell}"').records.applications[0].time == TIME


@pytest.mark.parametrize(("other", "month"), [("25/12/2008", 4), ("12/25/2008", 3)])
def test_another_date_in_the_file_settles_day_and_month(read, other, month):
    assert read(f"{HEADER}1,1,a,03/04/2008\n1,1,b,{other}").records.applications[0].time.month == month


@pytest.mark.parametrize("content", ["userId,movieId,tag\n1,1,a", HEADER + "1,1,a,", HEADER + "1,1,a,N/A"])
def test_a_time_is_optional(read, content):
    assert read(content).records.applications == [("1", 1, "a", None)]


@pytest.mark.parametrize(
    ("content", "kind", "records"),
    [
        (
            'movieId,title,genres\n7,Up (2009),"Drama, Comedy"',
            "movies",
            [MovieRecord(7, "Up (2009)", ("Drama", "Comedy"))],
        ),
        (
            "6::Up::\n7::Up:: 2::Drama|War",
            "movies",
            [MovieRecord(6, "Up", ()), MovieRecord(7, "Up:: 2", ("Drama", "War"))],
        ),
        (
            "movieId,title,Year\n6,Up (2009),2010\n7,Up,NA",
            "movies",
            [MovieRecord(6, "Up (2009)", ()), MovieRecord(7, "Up", ())],
        ),
        ("userId,tag\n1e+05,a\n1.5e+07,a", "searches", [("100000", "a", None), ("15000000", "a", None)]),
        (
            "movieId,imdbId,tmdbId\n1,0114709,\n2,tt0000007,8.0",
            "links",
            [(1, 114709, None, ""), (2, 7, 8, "")],
        ),
        ("movieId,title,imdbId\n7,Up,5", "links", [(7, 5, None, "")]),
        ('movieId,synopsis,source\n1,"One.\nTwo.",me\n2,,', "synopses", [(1, "One.\nTwo.", "me", "")]),
        ("movieId,synopsis,License\n1,One., CC0", "synopses", [(1, "One.", "", "CC0")]),
        (
            "userId,movieId,tag,thumb\n1,1,a, UP\n1,1,b,-1",
            "thumbs",
            [("1", 1, "a", True, None), ("1", 1, "b", False, None)],
        ),
        ("userId,movieId,tag,rating\n1,1,a,4.0\n1,1,b,-1", "ratings", [("1", 1, "a", 4, None)]),
        ("userId,tag\nann,a\n,a", "searches", [("ann", "a", None), (None, "a", None)]),
    ],
)
def test_the_columns_say_what_a_file_holds(read, content, kind, records):
    dataset = read(content)
    assert (getattr(dataset.records, kind), dataset.rejections) == (records, [])


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (",1,a,", "userId is missing"),
        ("1,one,a,", "movieId “one” is not a plain whole number"),
        ("1,1.000,a,", "not a plain whole number"),
        ("1,1,slow, but good,1200000000", "Put quotes around"),
        ('1,1,"never closed,1200000000', "quotes do not pair up"),
        (f"1,1,{'a' * 256},", "at most 255 characters"),
        (f"{'u' * 101},1,a,", "at most 100 characters"),
        ("1,1,a,1.2E+09", "A spreadsheet has rounded the timestamp"),
        ("1,1,a,yesterday", "is not a date"),
        ("1,1,a,January 2008", "lacks its year, month or day"),
        ("1,1,a,2008-01-10 21:20 CST", "time zone CST"),
        ("1,1,a,1888-01-10", "not between 1970"),
    ],
)
def test_a_bad_row_is_refused_by_line_and_the_rest_load(read, row, reason):
    dataset = read(CLEAN.replace("\n2,", f"\n{row}\n2,"))
    assert dataset.records.applications == APPLIED
    assert list(refusals(dataset)) == [3]
    assert reason in refusals(dataset)[3]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("userId,movieId,tag,thumb\n1,1,a,0", "up or down"),
        ("userId,movieId,tag,rating\n1,1,a,3.5", "from 1 to 5"),
        ("userId,movieId,tag,rating\n1,1,a,6", "from 1 to 5"),
        ("movieId,title,year\n7,Up,09", "A year has four digits"),
        ("movieId,title\n1.23457e+06,Up", "rounded the movieId"),
        ("movieId,title\n2E+05,Up", "rounded the movieId"),
        ("movieId,title\n7,", "title is missing"),
        (f"movieId,title\n7,{'a' * 1001}", "at most 1,000"),
        ("movieId,title\n7,Up\n7,Down", "An earlier row gives movie 7"),
    ],
    ids=lambda value: value[-20:],
)
def test_each_kind_of_file_refuses_its_own_bad_values(read, content, reason):
    (rejection,) = read(content).rejections
    assert reason in rejection.reason


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (HEADER + "1,1,a,03/04/2008", {}, "line 2: the date “03/04/2008” is ambiguous"),
        (HEADER + "1,1,a,25/12/2008\n1,1,b,12/25/2008", {}, "different orders"),
        (HEADER + "7,1,a,\n007,1,b,", {}, "may be one person or two"),
        ("", {}, "is empty"),
        ("1,1,a,1200000000", {}, "no header that says what it holds"),
        ("1,1,tag,1200000000", {}, "no header that says what it holds"),
        ("userId,title,tag\n1,Up,a", {}, "but no movieId"),
        ("userId,movieId,tag,Tag\n1,1,a,b", {}, "more than one tag column"),
        ("userId,movieId,tag,thumb,rating\n1,1,a,up,5", {}, "both a thumb and a rating"),
        (CLEAN.encode("utf-16")[:-1], {}, "Name its encoding"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "Name its encoding"),
        (CLEAN, {"encoding": "klingon"}, "no encoding “klingon”"),
        (CLEAN, {"name": "tags.xlsx"}, "Save each sheet as CSV"),
        (CLEAN, {"name": "tags.tar.gz"}, "Unpack it first"),
        (CLEAN, {"name": "tags.zip"}, "not a whole zip"),
    ],
)
def test_a_file_that_cannot_be_understood_names_the_cause(read, content, options, cause):
    with pytest.raises(DataError, match=cause):
        read(content, **options)


def test_a_bare_year_is_refused_unless_the_column_counts_seconds_from_1970():
    with pytest.raises(RowError, match="looks like a year"):
        TimeReader(lambda: ["1200000000", "2008"])("2008")
    assert TimeReader(lambda: ["1000", "2000"])("2000").timestamp() == 2000


@pytest.mark.parametrize(
    ("name", "cure"),
    [
        ("no-user-column.csv", "applications, it lacks the column userId: add it."),
        (BY_OTHERS / "tagid.csv", "lacks the column userId: name the “tag_userId” column userId."),
        ("id-for-movieid.dat", "movies, it lacks the column movieId: name the “id” column movieId."),
    ],
)
def test_files_from_elsewhere_are_told_their_missing_column(name, cure):
    with pytest.raises(DataError, match=cure):
        read_dataset([CASES / name])


@pytest.mark.parametrize(
    ("header", "kind", "missing"),
    [
        ("title,genres", "movies", "movieId"),
        ("movieId,genres", "movies", "title"),
        ("imdbId,tmdbId", "links", "movieId"),
        ("synopsis,source", "synopses", "movieId"),
        ("movieId,plot,source", "synopses", "synopsis"),
        ("tag,decision,movieId", "moderation", "target"),
        ("tag,movieId,target", "moderation", "decision"),
        ("My tags\n\nMovie ID;Tag;Date", "applications", "userId"),
        ("userId,movieId,timestamp", "applications", "tag"),
        ("movieId,tag,thumb", "thumbs", "userId"),
        ("userId,tag,thumb", "thumbs", "movieId"),
        ("userId,movieId,thumb", "thumbs", "tag"),
        ("userId,tag,rating,timestamp", "ratings", "movieId"),
        ("tag,timestamp", "searches", "userId"),
        ("userId,timestamp", "searches", "tag"),
    ],
)
def test_a_header_that_lacks_one_column_is_told_which(read, header, kind, missing):
    with pytest.raises(DataError) as refusal:
        read(f"{header}\n1,1,1")
    assert f"as {kind}, it lacks the column {missing}:" in str(refusal.value)
    assert str(refusal.value).count("lacks") == 1
