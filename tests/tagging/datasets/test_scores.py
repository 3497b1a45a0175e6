import re
import zipfile

import pytest

from tagging.datasets.errors import DataError
from tagging.datasets.scores import INFINITE, only_file_at, read_scores
from tests.needs import ROOT

CLEAN = {(1, "pixar"): 0.5, (100000, "café, noir"): -1.25e-12, (2, "na"): 3.0}
HEADER = "movieId,tag,score\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "scores.csv").write_bytes(text.encode(encoding))
        with only_file_at(tmp_path / "scores.csv") as file:
            return read_scores(file)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        '"","movieId","tag","score"\n"1",1,"Pixar",0.5\n"2",1e+05,"café, noir",-1.25e-12\n"3",2,"NA",3\n',
        '"";"movieId";"tag";"score"\n"1";1;"Pixar";0,5\n"2";1e+05;"café, noir";-1,25e-12\n"3";2;"NA";3\n',
        ',movieId,tag,score\n0,1.0,pixar,0.5\n1,100000.0,"café, noir",-1.25e-12\n2,2.0,NA,3.0\n',
        "Scores\r\n\r\nScore\tTag\tMovie ID\r\n"
        "50%\tPIXAR \t1\r\n-1.25E-12\tcafÃ©, noir\t100000\r\n3\tna\t2\r\n",
        '```csv\nmovieId, tag, score\n1, pixar, .5\n100000, "café, noir", -1.25e-12\n2, NA, 3\n```',
    ],
    ids=["write.csv", "write.csv2", "pandas", "spreadsheet", "language model"],
)
def test_a_file_reads_the_same_however_it_was_saved(read, text, encoding):
    assert read(text, encoding) == (CLEAN, [])


@pytest.mark.parametrize(
    ("delimiter", "cells", "numbers"),
    [
        (",", ["1.234", "987"], [1.234, 987]),
        (",", ['"1,234"', "0.5"], [1234, 0.5]),
        (";", ["1,234", "0,5"], [1.234, 0.5]),
        (";", ["1.234", "0,5", "1.234,5"], [1234, 0.5, 1234.5]),
        (";", ["1.234", ".5"], [1.234, 0.5]),
    ],
)
def test_the_rest_of_the_column_says_what_a_mark_means(read, delimiter, cells, numbers):
    rows = [
        HEADER.replace(",", delimiter),
        *(f"{n}{delimiter}a{delimiter}{c}\n" for n, c in enumerate(cells)),
    ]
    assert list(read("".join(rows))[0].values()) == numbers


@pytest.mark.parametrize(("name", "numbers"), [("minus", [0.93, -0.75]), ("exponent", [0.93, 0.0025])])
def test_numbers_as_other_programs_write_them(name, numbers):
    with only_file_at(ROOT / "tests" / "cases" / "saved-by-others" / f"scores-{name}.csv") as file:
        assert read_scores(file)[0] == dict(zip([(1, "lighthouse"), (1, "slow burn")], numbers, strict=True))


def test_inf_is_the_highest_score_and_minus_inf_the_lowest():
    with only_file_at(ROOT / "tests" / "cases" / "saved-by-others" / "scores-inf.csv") as file:
        scores, notes = read_scores(file)
    assert (list(scores.values()), notes) == ([INFINITE, 2.5, -INFINITE], [])


def test_rows_that_are_passed_over_are_noted(read):
    scores, notes = read(HEADER + "1,a,1\n1,b,NA\n1,c,\n1,d,-Inf\n1,,2\n1,a,1.0\n1,a ,4\n1,'-1,5\n")
    assert scores == {(1, "a"): 4, (1, "d"): -INFINITE, (1, "-1"): 5}
    assert [
        re.search(r"rows (\w+ \w+).*: (\d), the first on line (\d)", note).groups() for note in notes
    ] == [
        ("without a", "2", "3"),
        ("left out", "1", "6"),
        ("that repeat", "2", "7"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER + "1,a,NA\n", "no row with a score"),
        ("movieId,tag,relevance\n1,a,1\n", "no column score: its header is “movieId,tag,relevance”"),
        ("movieId,tag,score,Score\n1,a,1,2\n", "more than one score column"),
        (HEADER + "1,a,1\n1,a,2\n", "line 3: Line 2 gives “a” on movie 1 another score"),
        (
            HEADER + '1,a,"1,234"\n1,b,987\n',
            "line 2: In “1,234” the mark could separate thousands or decimals",
        ),
        ("movieId;tag;score\n1;a;1.234\n", "line 2: In “1.234” the mark"),
        ("movieId;tag;score\n1;a;0.5\n1;b;0,5\n1;c;1.234\n", "line 4: In “1.234” the mark"),
        (HEADER + "1,a,0,5\n", "line 2: It has 4 cells for 3 columns"),
        ('"movieId"\t"tag"\t"score"\n"1"\t1\t"a"\t0.5\n', "line 2: It has 4 cells for 3 columns"),
        ('"movieId","tag","score"\n1,"a",1\n1,"12\\" single",2\n', "line 3: Its quotes do not pair up"),
        ('"","movieId","tag","score"\n"1",1,"a",0,5\n', "line 2: It has 5 cells for 4 columns"),
        (HEADER + "1,a,high\n", "line 2: “high” is not a number"),
        (HEADER + "1,a,1e999\n", "too large"),
        (HEADER + "1.23E+11,a,1\n", "rounded the movieId"),
    ],
)
def test_a_file_that_could_be_misread_is_refused_with_the_cause(read, text, message):
    with pytest.raises(DataError, match=re.escape(message)):
        read(text)


def test_a_zip_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "scores.zip", "w") as archive:
        archive.writestr("scores.csv", HEADER + "1,a,2\n")
    with only_file_at(tmp_path / "scores.zip") as file:
        assert read_scores(file)[0] == {(1, "a"): 2}
    with zipfile.ZipFile(tmp_path / "scores.zip", "a") as archive:
        archive.writestr("more.csv", HEADER)
    with pytest.raises(DataError, match="holds 2 files"), only_file_at(tmp_path / "scores.zip"):
        pass
