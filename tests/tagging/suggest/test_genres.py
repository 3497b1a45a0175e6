from dataclasses import replace

import pytest

from tagging.suggest import Document, Suggester
from tagging.suggest.default.features import describe
from tagging.suggest.default.genres import Genres
from tagging.suggest.default.index import build_index
from tagging.suggest.documents import agreed_tags, make_examples

TEXT = "An American film of 1984 in which zombies attack a town. It stars Vera Lind."


@pytest.fixture(scope="module")
def with_genres(documents):
    """Only the genre tells whether a film is gory or cute."""
    kinds = [("Horror", "gory"), ("Children's", "cute")]
    return [
        Document(one.text, {member: [*tags, name] for member, tags in one.tags.items()}, [genre, "Drama"])
        for number, one in enumerate(documents)
        for genre, name in [kinds[number // 4 % 2]]
    ]


@pytest.fixture(scope="module")
def stored(with_genres):
    return Suggester.from_bytes(Suggester.train(with_genres).to_bytes())


def test_genres_decide_what_the_text_cannot(stored):
    for genres, tag in {("horror", "Drama"): "gory", ("Children", "Drama"): "cute"}.items():
        assert dict(stored.suggest(TEXT, genres=genres)).keys() & {"gory", "cute"} == {tag}


def test_a_text_without_known_genres_is_read_as_if_no_movie_had_any(stored, with_genres):
    plain = Suggester.train(replace(document, genres=()) for document in with_genres)
    expected = plain.suggest(TEXT)
    assert stored.suggest(TEXT) == stored.suggest(TEXT, genres=["Polka"]) == expected
    assert plain.suggest(TEXT, genres=["Horror"]) == expected


def test_a_documents_own_tags_do_not_reach_its_genre_features(with_genres):
    def described(documents):
        examples = make_examples(documents, agreed_tags)
        genres = Genres.of([example.genres for example in examples], about_films=True)
        known = genres, genres.ids(examples[0].genres)
        keys, rows = describe(
            build_index(examples), examples[0].phrases, new_phrases=False, own=0, genres=known
        )
        return dict(zip(keys, rows, strict=True))

    before = described(with_genres)
    after = described([replace(with_genres[0], tags={"x": ["cute"], "y": ["cute"]}), *with_genres[1:]])
    assert {"gori", "cute"} <= before.keys() & after.keys()
    for key in before.keys() & after.keys():
        assert after[key] == pytest.approx(before[key], abs=1e-4), key


def test_film_synonyms_of_a_genre_hold_only_for_films(with_genres):
    documents = [replace(one, genres=["Cartoon"]) for one in with_genres]
    stored = Suggester.from_bytes(Suggester.train(documents, about_films=False).to_bytes())
    assert stored._model.by_genre[0].ideas == {"cartoon"} != Genres.of([["cartoon"]], about_films=True).ideas
