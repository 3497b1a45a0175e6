import pytest

from tagging.suggest import Document
from tagging.suggest.default.rules import has_word, is_informative, is_near_duplicate, without_boilerplate
from tagging.suggest.default.vocabulary import Vocabulary, plain_wording
from tagging.suggest.documents import agreed_tags, make_examples
from tagging.suggest.language.words import phrase_key


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("sci-fi", "science fiction", True),
        ("vampire", "Vampires", True),
        ("comedy", "dark comedy", True),
        ("history", "historical", True),
        ("antihero", "anti-hero", True),
        ("MCU", "Marvel Cinematic Universe", True),
        ("true story", "based on a true story", True),
        ("superhero", "supernatural", False),
        ("Tom Hanks", "Tom Cruise", False),
        ("war", "warlock", False),
    ],
)
def test_near_duplicates_are_told_from_different_tags(one, other, expected):
    one, other = phrase_key(one), phrase_key(other)
    assert is_near_duplicate(one, other) is is_near_duplicate(other, one) is expected


def test_only_a_film_site_has_the_film_synonyms():
    novel, adapted, short, long = map(phrase_key, ("novel", "based on a book", "sci-fi", "science fiction"))
    assert [is_near_duplicate(novel, adapted, about_films=each) for each in (True, False)] == [True, False]
    assert is_near_duplicate(short, long, about_films=False)


@pytest.mark.parametrize(
    "tag", ["film", "American", "1995", "on dvr", "seen more than once", "overrated", "funny"]
)
def test_some_tags_say_nothing_that_a_text_could_show(tag):
    assert not is_informative(tag, in_text=True)


@pytest.mark.parametrize("tag", ["film noir", "American Civil War", "1980s", "good versus evil"])
def test_a_subject_may_hold_an_empty_word(tag):
    assert is_informative(tag, in_text=True)


def test_a_name_matches_letter_for_letter():
    text = "Walt Disney cast Frances McDormand."
    assert [has_word(text, tag) for tag in ("disney", "France")] == [True, False]


def test_the_title_and_stock_phrases_are_taken_out_of_a_text():
    text = "Up is a 2009 computer-animated film. Up, with music by Upton, was a film festival hit."
    assert without_boilerplate(text) == ", is a 2009 ,-animated film. ,, with , by Upton, was a , hit."


def test_later_sentences_on_filming_and_reception_are_taken_out():
    plot = "A spy grossed out by blood hides. He was shot in Rome."
    asides = (
        " The film was mostly shot in New York City. It got negative reviews, but its song was a dance hit."
    )
    assert without_boilerplate(plot + asides + " It premiered in Los Angeles.") == plot


@pytest.mark.parametrize(
    ("text", "spelled"),
    [
        ("a farm animal", ("animals", True)),
        ("an animated tale", ("Animation", True)),
        ("the animator", ("Animation", False)),
    ],
)
def test_the_spelling_is_that_of_most_members_unless_the_text_means_another_word(text, spelled):
    tags = {member: ["Animation"] for member in range(4)} | {9: ["animation", "animals", "animated"]}
    documents = [Document("A cartoon.", tags)]
    vocabulary = Vocabulary.of(documents, make_examples(documents, agreed_tags))
    assert vocabulary.spell("anim", plain_wording(text)) == spelled


@pytest.mark.parametrize("end", ["(in Ohio).", 'called "Bliss".', 'called "Bliss."'])
def test_a_sentence_may_end_in_a_bracket_or_a_quotation(end):
    plot = f"Heat is a film. Zombies attack a town {end}"
    assert without_boilerplate(f"{plot} It grossed $5 million.") == plot


def test_an_opening_that_is_no_title_stays():
    text = "Robots and aliens fight a war in space, and their last hope is a 1969 rocket."
    assert without_boilerplate(text) == text


def test_a_name_may_hold_a_word_of_praise_or_an_honour():
    names = ["Oscar Isaac", "Great Depression", "best friends", "Best Picture", "Oscar"]
    assert [is_informative(name, in_text=True, is_name=True) for name in names] == [True] * 3 + [False] * 2
