import json
import tracemalloc
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tagging.datasets import files, rows
from tagging.datasets.reading import DataError, read_dataset
from tagging.datasets.records import MovieRecord
from tagging.datasets.rows import MAX_CELL_LENGTH

CSV_EDITION = {
    "movies.csv": "movieId,title,genres\n1,Up (2009),Comedy\n",
    "tags.csv": "userId,movieId,tag,timestamp\n5,1,balloons,1200000000\n",
    "ratings.csv": "userId,movieId,rating,timestamp\n5,1,4.5,1200000000\n",
    "genome-scores.csv": "movieId,tagId,relevance\n1,1,0.03\n",
    "genome-tags.csv": "tagId,tag\n1,007\n",
    "README.txt": "userId,movieId,tag,timestamp\n",
    "__MACOSX/._tags.csv": "\0\5",
}
DAT_EDITION = {
    "movies.dat": "1::Up (2009)::Comedy\n",
    "tags.dat": "5::1::balloons::1200000000\n",
    "ratings.dat": "5::1::4.5::1200000000\n",
    "split_ratings.sh": "#!/bin/sh\n",
}


def as_folder(tmp_path, contents):
    for name, text in contents.items():
        (tmp_path / "ml" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "ml" / name).write_text(text)
    return tmp_path


def as_zip(tmp_path, contents):
    with ZipFile(tmp_path / "ml.zip", "w", ZIP_DEFLATED) as archive:
        for name, text in contents.items():
            archive.writestr(f"ml/{name}", text)
    return tmp_path / "ml.zip"


@pytest.mark.parametrize("packed", [as_folder, as_zip])
@pytest.mark.parametrize(("edition", "passed_over"), [(CSV_EDITION, 3), (DAT_EDITION, 2)])
def test_both_editions_load_and_what_has_no_use_gets_a_note(tmp_path, packed, edition, passed_over):
    dataset = read_dataset([packed(tmp_path, edition)])
    assert dataset.records.movies == [MovieRecord(1, "Up (2009)", ("Comedy",))]
    assert [row[:3] for row in dataset.records.applications] == [("5", 1, "balloons")]
    assert [note[:11] for note in dataset.notes] == ["Passed over"] * passed_over
    assert any("no use for movie ratings" in note for note in dataset.notes)


def test_a_path_without_data_is_named(tmp_path):
    with pytest.raises(DataError, match="holds no data file"):
        read_dataset([tmp_path])
    with pytest.raises(DataError, match="There is no file or folder"):
        read_dataset([tmp_path / "nowhere"])


def test_a_zip_that_was_damaged_on_its_way_is_refused(tmp_path):
    with ZipFile(tmp_path / "ml.zip", "w") as archive:
        archive.writestr("movies.csv", CSV_EDITION["movies.csv"])
    (tmp_path / "ml.zip").write_bytes((tmp_path / "ml.zip").read_bytes().replace(b"Comedy", b"Comedi"))
    with pytest.raises(DataError, match="can't be read: Bad CRC"):
        read_dataset([tmp_path / "ml.zip"])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_line_may_reach_the_limit_but_not_pass_it(read, end):
    at_limit = f"userId,movieId,tag{end}1,1,a{end}1,1," + "a" * (rows.MAX_LINE_LENGTH - 4)
    dataset = read(f"{at_limit}{end}1,1,b")
    assert [row.tag for row in dataset.records.applications] == ["a", "b"]
    assert [row.line for row in dataset.rejections] == [3]
    with pytest.raises(DataError, match="line 3: over the limit of 1 MB a line"):
        read(f"{at_limit}a{end}1,1,b")


@pytest.mark.parametrize(
    ("piece", "cause"),
    [("a" * 100, "line 3: over the limit of 1 MB a line"), ("a" * 99 + "\n", "line 3: the quoted text")],
    ids=["one line", "many lines"],
)
def test_a_huge_synopsis_is_refused_without_being_held_in_memory(tmp_path, piece, cause):
    (tmp_path / "big.csv").write_text(f'movieId,synopsis\n3,Short.\n1,"{piece * 300_000}"')
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match=cause):
            read_dataset([tmp_path / "big.csv"], known_movies=[1, 3])
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_accent_may_come_after_a_megabyte(read, encoding):
    content = "movieId,synopsis\n" + f"1,{'a' * 100_000}\n" * 11 + "2,café"
    assert read(content.encode(encoding)).records.synopses[-1].text == "café"


def test_a_stray_quote_before_a_megabyte_of_rows_costs_only_its_own_line(read):
    prose = "A keeper tends a light. " * 1_000 + "\n"
    dataset = read('movieId,synopsis\n1,"Open\n' + f"2,{prose}" * 50)
    assert (len(dataset.records.synopses), [row.line for row in dataset.rejections]) == (50, [2])


@pytest.mark.parametrize(
    "line", ["A keeper tends a light.\n", "2,000 ships, and no harbour\n", "One line, and long. "]
)
def test_a_synopsis_loads_up_to_the_limit_and_is_then_refused_as_one_row(read, line):
    def with_synopsis(text):
        return read(f'movieId,synopsis\n1,"{text}"\n3,Short.')

    text = (line * MAX_CELL_LENGTH)[: MAX_CELL_LENGTH - 1] + "."
    assert with_synopsis(text).records.synopses == [(1, text, "", ""), (3, "Short.", "", "")]
    dataset = with_synopsis(text * 2)
    assert dataset.records.synopses == [(3, "Short.", "", "")]
    assert [row[1:] for row in dataset.rejections] == [
        (2, "Its synopsis has 262,144 characters, over the limit of 131,072.")
    ]


def test_a_synopsis_whose_quote_never_closes_costs_only_its_own_line(read):
    dataset = read('movieId,synopsis\n1,"Open\n2,Plain\n3,"Quoted, too"')
    assert [row.movie_id for row in dataset.records.synopses] == [2, 3]
    assert [row.line for row in dataset.rejections] == [2]


@pytest.mark.parametrize("separator", [",", "\t", "::"])
def test_a_huge_unquoted_synopsis_costs_only_its_own_row(read, separator):
    dataset = read(f"movieId,synopsis\n1,{'a' * 200_000}\n3,Short.".replace(",", separator))
    assert dataset.records.synopses == [(3, "Short.", "", "")]
    assert [row[1:] for row in dataset.rejections] == [
        (2, "Its synopsis has 200,000 characters, over the limit of 131,072.")
    ]


@pytest.mark.parametrize(
    "content",
    [
        'movieId,synopsis\n1,"Open\n2,Plain\n3,Six feet 2"',
        'movieId,synopsis\n1,"Open\n\n2,Plain\n3,Six feet 2"',
        'movieId,synopsis,source\n1,"Open\n2,Plain\n3,Six feet 2"',
        'movieId, synopsis\n1, "Open\n2, Plain\n3, Six feet 2"',
        'movieId\tsynopsis\n1\t"Open\n2\tPlain\n3\tSix feet 2"',
        'synopsis,movieId\n"Open,1\nPlain,2\nSix feet 2",3',
    ],
)
def test_two_stray_quotes_swallow_no_synopsis_between_them(read, content):
    dataset = read(content)
    assert dataset.records.synopses == [(2, "Plain", "", ""), (3, 'Six feet 2"', "", "")]
    assert [(row.line, "quotes do not pair up" in row.reason) for row in dataset.rejections] == [(2, True)]


def test_two_stray_quotes_swallow_no_tag_after_an_empty_line(read):
    dataset = read('userId,movieId,tag,timestamp\n1,1,"open\n\n1,2,plain\n1,3,12"')
    assert [row.tag for row in dataset.records.applications] == ["plain", '12"']


def test_a_line_that_may_be_prose_or_a_row_stays_in_its_synopsis_with_a_note(read):
    dataset = read('movieId,synopsis\n1,"Dusk.\n1234, London."\n3,Short.')
    assert dataset.records.synopses == [(1, "Dusk.\n1234, London.", "", ""), (3, "Short.", "", "")]
    (note,) = dataset.notes
    assert "the first being line 3" in note


def test_a_synopsis_of_several_lines_may_come_before_its_id(read):
    dataset = read('synopsis,movieId\n"Dusk.\nDawn.",1')
    assert (dataset.records.synopses, dataset.notes) == ([(1, "Dusk.\nDawn.", "", "")], [])


def test_size_limits_a_file_that_is_read_but_not_one_that_is_passed_over(tmp_path):
    folder = as_folder(tmp_path, CSV_EDITION)

    def grow(name):
        with (folder / "ml" / name).open("ab") as file:
            file.truncate(rows.MAX_FILE_BYTES + 1)

    grow("ratings.csv")
    assert len(read_dataset([folder]).records.applications) == 1
    grow("tags.csv")
    with pytest.raises(DataError, match="over the limit of 500 MB"):
        read_dataset([folder])


def test_a_zip_is_refused_by_its_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 10_000)
    path = as_zip(tmp_path, {"tags.csv": "\n" * 10_001})
    with pytest.raises(DataError, match="unpacks to more than the limit"):
        read_dataset([path])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3}, "Upgrade TagLens"),
        ({"rows": None}, "did not finish"),
    ],
)
def test_an_export_that_is_newer_or_unfinished_is_refused(tmp_path, change, cause):
    manifest = {"format": "taglens-data", "version": 1, "site_kind": "real", "priors": None, "rows": {}}
    contents = {"movies.csv": CSV_EDITION["movies.csv"], "manifest.json": json.dumps(manifest | change)}
    with pytest.raises(DataError, match=cause):
        read_dataset([as_folder(tmp_path, contents)])


@pytest.mark.parametrize(("version", "tag"), [(1, "=a;'=b"), (2, "=a;=b")])
def test_an_export_loses_only_the_marks_that_its_version_put_in(tmp_path, version, tag):
    manifest = {"format": "taglens-data", "version": version, "site_kind": "real", "priors": None, "rows": {}}
    contents = {"searches.csv": "userId,tag\n1,'=a;'=b", "manifest.json": json.dumps(manifest)}
    assert read_dataset([as_folder(tmp_path, contents)]).records.searches[0].tag == tag
