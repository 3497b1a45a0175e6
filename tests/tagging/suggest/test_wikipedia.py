import bz2
import gzip
import math
import sqlite3
import sys
import tracemalloc
from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from tagging.suggest import SuggestionError
from tagging.suggest.language.words import phrase_key
from tagging.suggest.wikipedia.build import build_index, read_pages
from tagging.suggest.wikipedia.index import WikipediaIndex, relatedness
from tests.needs import shared_data

ARTICLES = {
    "Cat": "A '''cat''' fears the [[dog]]. [[Category:Pets]] [[fr:Chat]]",
    "Dog": "It barks.",
    "Pet": "A [[kitty|cat]] or a [[Dog#Breeds|dog]].",
    "Farm": "{{Infobox|animal=[[Puss|cats]]}} A dog. A [[Loop]].",
    "Unix": "Run [[Cat (command)|cat]].",
    "Sea": "Water.",
}
REDIRECTS = {"Kitty": "Cat", "Puss": "Kitty", "Loop": "Pool", "Pool": "Loop"}


def features(path, *phrases):
    return WikipediaIndex(path).features([phrase_key(phrase) for phrase in phrases])


@pytest.fixture
def index(tmp_path, write_dump):
    size = build_index(write_dump(ARTICLES, REDIRECTS), tmp_path / "index")
    assert (size.articles, size.redirects, size.links) == (6, 4, 5)
    return tmp_path / "index"


def test_the_four_features_match_a_worked_example(index):
    cat, dog, unknown = features(index, "cats", "dog", "zeppelin")
    # Cat is linked from Pet and Farm through redirects, and Dog from Cat and Pet.
    related = 1 - math.log(2 / 1) / math.log(6 / 2)
    assert cat == pytest.approx([1, 3 / 4, related, -math.log2(2 / 6)])
    assert dog == pytest.approx([1, 2 / 3, related, -math.log2(2 / 6)])
    assert unknown == pytest.approx([0, 0, 0, -math.log2(0.5 / 6)])


def test_the_title_of_a_redirect_means_its_target(index):
    assert features(index, "puss")[0, 3] == features(index, "cat")[0, 3]


def test_articles_with_the_same_in_links_are_fully_related_and_with_none_in_common_not_at_all():
    shared = np.array([[4, 4, 0], [4, 4, 0], [0, 0, 2]])
    assert relatedness(shared, np.array([4, 4, 2]), 100)[0].tolist() == [1, 1, 0]


@pytest.mark.parametrize(("suffix", "compress"), [(".bz2", bz2.compress), (".gz", gzip.compress)])
def test_a_compressed_dump_reads_like_a_plain_one(write_dump, suffix, compress):
    plain = write_dump(ARTICLES, REDIRECTS)
    plain.with_suffix(suffix).write_bytes(compress(plain.read_bytes()))
    assert list(read_pages(plain.with_suffix(suffix))) == list(read_pages(plain))


def test_memory_does_not_grow_with_the_pages_read(write_dump):
    pages = read_pages(write_dump({}, {f"Page {number}": "Cat" for number in range(4_000)}))
    next(pages)
    tracemalloc.start()
    try:
        held = [tracemalloc.get_traced_memory()[0] for _ in islice(pages, 0, None, 20)]
    finally:
        tracemalloc.stop()
    assert max(held[-40:]) - max(held[:40]) < 100_000


@pytest.mark.parametrize(
    ("content", "message"),
    [(lambda xml: xml[:-200], "cut short"), (lambda _: "a,b", "not a dump"), (lambda _: "<html/>", "<html>")],
)
def test_a_bad_dump_is_refused_and_the_old_index_is_kept(index, write_dump, content, message):
    before, dump = index.read_bytes(), write_dump(ARTICLES)
    dump.write_text(content(dump.read_text()))
    with pytest.raises(SuggestionError, match=message):
        build_index(dump, index)
    assert index.read_bytes() == before
    assert sorted(path.name for path in index.parent.iterdir()) == ["dump.xml", "index"]


def test_swapped_arguments_do_not_overwrite_the_dump(index):
    with pytest.raises(SuggestionError, match="exists and is not a Wikipedia index"):
        build_index(index, index.with_name("dump.xml"))


def test_a_missing_extra_is_named(write_dump, monkeypatch):
    monkeypatch.setitem(sys.modules, "mwxml", None)
    with pytest.raises(SuggestionError, match="wikipedia extra"):
        next(read_pages(write_dump(ARTICLES)))


def test_an_index_that_is_missing_foreign_or_newer_is_refused(index):
    with closing(sqlite3.connect(index)) as db:
        db.execute("PRAGMA user_version = 99")
    for name, message in {"index": "format 99", "dump.xml": "not a Wikipedia index", "no": "open"}.items():
        with pytest.raises(SuggestionError, match=message):
            WikipediaIndex(index.with_name(name))


def test_the_start_of_a_real_dump_gives_an_index(tmp_path):
    with bz2.open(shared_data("wikipedia") / "enwiki-excerpt.xml.bz2", "rt", encoding="utf-8") as file:
        pages = file.read(400_000).rpartition("</page>")[0]
    (tmp_path / "dump.xml").write_text(pages + "</page></mediawiki>", encoding="utf-8")
    size = build_index(tmp_path / "dump.xml", tmp_path / "index")
    assert size.redirects == pages.count("<redirect ")
    assert size.articles == pages.count("<ns>0</ns>") - size.redirects
    linked, common = features(tmp_path / "index", "political philosophy", "however many")[:, 1]
    assert linked > common


@pytest.mark.parametrize(
    ("sound", "damaged"), [("<id>1</id>", "<id>x</id>"), ("<ns>0</ns>", "<ns/>"), ("<title>Cat</title>", "")]
)
def test_a_dump_with_a_damaged_field_is_refused(write_dump, sound, damaged):
    dump = write_dump({"Cat": "A cat."})
    dump.write_text(dump.read_text().replace(sound, damaged))
    with pytest.raises(SuggestionError, match="not a dump"):
        list(read_pages(dump))


def test_half_a_character_in_a_link_is_dropped(write_dump):
    [page] = read_pages(write_dump({"Cat": "[[dog&amp;#xD800;|hound&amp;#55357;]]"}))
    assert page.links == [("hound", "Dog")]


def test_a_damaged_index_is_refused(index):
    with closing(sqlite3.connect(index)) as db:
        db.execute("DROP TABLE phrase")
    with pytest.raises(SuggestionError, match="damaged"):
        features(index, "cat")
