import csv
import re
from contextlib import suppress
from datetime import UTC, datetime
from io import StringIO

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tagging.datasets.files import VERSION
from tagging.datasets.layout import COLUMNS
from tagging.datasets.reading import DataError
from tagging.datasets.spreadsheet import unmarked, write_csv
from tagging.text.tags import tidy

tags = st.text("abZ019 ,;|:\"'=+-@#\\é", min_size=1, max_size=12).map(tidy).filter(bool)
seconds = st.integers(10**9, 2 * 10**9)
rows = st.lists(st.tuples(st.integers(1, 999), st.integers(1, 3), tags, seconds), min_size=1, max_size=5)
TIMES = [str, lambda second: second * 1000, lambda second: datetime.fromtimestamp(second, UTC).isoformat()]
PIECES = [
    *',;\t"\n\r\0 .-/:eé',
    "::",
    "1",
    "2",
    "03/04/2008",
    "1e999",
    "9" * 30,
    "up",
    "hide",
    "merge",
    "Jan",
]


def applications(rows):
    return [(str(user), movie, tag, datetime.fromtimestamp(time, UTC)) for user, movie, tag, time in rows]


@given(
    rows,
    st.permutations(range(4)),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(TIMES),
)
@pytest.mark.slow
def test_any_dialect_of_csv_reads_back(read, rows, order, delimiter, quoting, encoding, spell):
    text = StringIO()
    table = [COLUMNS["applications"], *((*row[:3], spell(row[3])) for row in rows)]
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([row[i] for i in order] for row in table)
    assert read(text.getvalue().encode(encoding)).records.applications == applications(rows)


@given(rows)
def test_any_dat_file_reads_back(read, rows):
    text = "".join("::".join(map(str, row)) + "\n" for row in rows)
    assert read(text, "tags.dat").records.applications == applications(rows)


@given(st.sampled_from(list(COLUMNS.values())), st.lists(st.sampled_from(PIECES), max_size=40))
def test_any_text_under_a_header_loads_or_is_refused_by_a_line_that_it_has(read, header, pieces):
    text = ",".join(header) + "\n1,1," + "".join(pieces)
    with suppress(DataError):
        assert all(1 < row.line <= len(text.splitlines()) for row in read(text).rejections)


@given(st.binary(max_size=60))
def test_any_bytes_after_a_good_row_keep_that_row_or_refuse_the_file(read, noise):
    with suppress(DataError):
        assert read(b"userId,movieId,tag\n1,1,good\n" + noise).records.applications[0].tag == "good"


@given(st.lists(st.text("=+-@＝'\t\r\n\",;a ", max_size=8), min_size=1, max_size=3))
@example(["heist;=1+1;x", 'a;"=1"', "a\n=1", "a;'=1"])
def test_written_text_is_no_formula_under_any_separator_and_reads_back(cells):
    text = StringIO(newline="")
    write_csv(text, ["id", "text"], [(1, *cells, -1)])

    def split(delimiter):
        return list(csv.reader(StringIO(text.getvalue(), newline=""), delimiter=delimiter))

    _, *written, number = split(",")[1]
    assert number == "-1"
    assert [unmarked(cell, VERSION) for cell in written] == cells
    assert [re.sub(r"(^|[;\t\r\n])'", r"\1", cell) for cell in written] == cells, "the codebook's way"
    seen = written + [cell for delimiter in ";\t" for row in split(delimiter) for cell in row]
    assert not [cell for cell in seen if cell.lstrip(' "').startswith(tuple("=+-@＝"))]
