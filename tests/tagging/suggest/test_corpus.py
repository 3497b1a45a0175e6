import shutil

import pytest

from tagging.suggest import SuggestionError
from tagging.suggest.documents import tag_sets_of
from tagging.suggest.paper.corpus import read_corpus


def test_files_as_windows_and_macos_leave_them_read_like_clean_ones(corpus_folder):
    clean = read_corpus(corpus_folder)
    for path in list(corpus_folder.glob("taggers/*/*")):
        path.with_suffix(".TAG").write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n\r\n"))
        path.unlink()
    (corpus_folder / "documents" / "._0.txt").write_bytes(b"\0\5\x16")
    assert list(map(tag_sets_of, read_corpus(corpus_folder))) == list(map(tag_sets_of, clean))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_document_reads_the_same_in_the_usual_encodings(corpus_folder, encoding):
    (corpus_folder / "documents" / "0.txt").write_text("Barabási bets €5", encoding)
    assert read_corpus(corpus_folder)[0].text == "Barabási bets €5"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "holds no"),
        (lambda folder: shutil.rmtree(folder / "taggers"), "taggers holds no"),
        (lambda folder: [path.unlink() for path in folder.glob("documents/*")], r"holds no \*.txt files"),
        (lambda folder: (folder / "documents" / "3.txt").unlink(), "missing: documents/3.txt"),
        (lambda folder: (folder / "documents" / "3.txt").write_bytes(b"PK\0\0"), "not plain text"),
        (lambda folder: (folder / "documents" / "3.txt").write_bytes(b"\xff\xfea"), "3.txt: This is damaged"),
    ],
)
def test_a_wrong_folder_gets_a_message_that_names_the_cause(corpus_folder, damage, message):
    damage(corpus_folder)
    with pytest.raises(SuggestionError, match=message):
        read_corpus(corpus_folder)


def test_a_file_in_place_of_the_folder_is_refused(corpus_folder):
    with pytest.raises(SuggestionError, match="is an unpacked folder"):
        read_corpus(corpus_folder / "documents" / "0.txt")
