import re
from pathlib import Path

from django.contrib.staticfiles import finders

from movielens.pages.covers import cover
from tagging.models import Movie


def covers(ids):
    return [cover(Movie(pk=pk, title="Heat", year=1995)) for pk in ids]


def read(name):
    return Path(finders.find(f"taglens/{name}")).read_text()


def test_every_drawing_and_palette_is_used_even_if_ids_go_up_in_twos():
    used = "".join(covers(range(0, 100, 2)))
    assert set(re.findall(r"#(d\d+)", used)) == set(re.findall(r'id="(d\d+)"', read("covers.svg")))
    assert set(re.findall(r"palette\d+", used)) == set(re.findall(r"palette\d+", read("covers.css")))


def test_a_thousand_movies_in_a_row_have_different_covers():
    assert len(set(covers(range(1_000)))) == 1_000


def test_a_title_stays_text_and_is_cut_short():
    drawn = cover(Movie(pk=1, title='"><b>Heat ' * 50))
    assert "<b>" not in drawn
    assert drawn.count("Heat") < 6
