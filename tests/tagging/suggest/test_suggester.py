import subprocess
import sys

import pytest

from tagging.suggest import MAX_TEXT_LENGTH, Document, Suggester, SuggestionError, check_text
from tagging.suggest.default import model
from tests.needs import ROOT

TEXT = "An American film of 1984 in which zombies attack a town. It stars Vera Lind."


def tags(suggester, text=TEXT, **options):
    return [suggestion.tag for suggestion in suggester.suggest(text, **options)]


def test_it_suggests_tags_from_the_text_and_from_similar_texts_and_does_not_pad(suggester):
    suggestions = suggester.suggest(TEXT)
    assert {tag for tag, _ in suggestions} == {"zombies", "horror", "Vera Lind"}
    assert suggestions == sorted(suggestions, key=lambda one: -one.score)
    assert tags(suggester, limit=2) == tags(suggester)[:2]
    assert tags(suggester, floor=1) == []


def test_private_labels_years_and_nationalities_are_never_suggested(suggester):
    assert {"shelf b", "seen twice", "1984", "American"}.isdisjoint(tags(suggester, floor=0, limit=100))


def test_a_name_must_be_in_the_text(suggester):
    text = "An American film in which zombies meet Vera and a man called Lind."
    assert "Vera Lind" not in tags(suggester, text, floor=0, limit=100)


def test_a_word_of_another_things_name_is_no_subject(suggester):
    text = "This American film of 1984 is about {}, and stars Ada Moss."
    assert "pirates" in tags(suggester, text.format("pirates"))
    for name in ("the Pittsburgh Pirates", "the Pittsburgh Pirates, when the Pirates won"):
        assert "pirates" not in tags(suggester, text.format(name), floor=0, limit=100)


def test_a_genre_with_a_capital_is_no_name(suggester):
    assert "horror" in tags(suggester, "It is a 1984 Italian Horror film about zombies, with Vera Lind.")


def test_an_excluded_tag_is_left_out_in_any_of_its_forms(suggester):
    assert tags(suggester, exclude={"Zombie", "HORROR"}) == ["Vera Lind"]


def test_a_movies_own_title_is_not_suggested(suggester):
    assert "zombies" not in tags(suggester, title="Zombies, The (1984)")
    assert "zombies" not in tags(suggester, "Zombies is a 1984 film about zombies in a town.", floor=0)


def test_a_tagged_movie_is_not_handed_back_its_own_tags_even_after_a_small_edit(documents):
    odd = [Document(documents[0].text, {"a": ["zeppelins"], "b": ["zeppelins"]}), *documents[1:]]
    suggester = Suggester.train(odd)
    for text in (odd[0].text, odd[0].text.replace("This", "That new")):
        assert "zeppelins" not in tags(suggester, text, floor=0, limit=100)
        assert "horror" in tags(suggester, text)


@pytest.mark.parametrize("text", ["the of and to but the", "xq " * 19, "It is a b c d e 12 34 \0 😀"])
def test_a_text_with_nothing_to_go_on_gets_no_suggestions(suggester, text):
    assert suggester.suggest(text) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "empty"),
        ("Zombies attack.", "too short"),
        ("1 2 3 4 5 6 7 8 !!!", "too short"),
        ("a" * (MAX_TEXT_LENGTH + 1), "50,001 characters"),
        ("Un joven granjero se une a la rebelión para salvar a una princesa.", "English"),
        ("Ein junger Mann zieht in die Stadt und verliebt sich in eine Sängerin.", "English"),
        ("Une jeune femme décide de changer la vie des gens qui l'entourent.", "English"),
        ("Een jonge man is op zoek naar zijn vader, die in de oorlog was verdwenen.", "English"),
        ("Молодой человек приезжает в город и влюбляется в певицу.", "English"),
        ("少女が神々の世界に迷い込み、両親を救うために働く。", "English"),
    ],
    ids=lambda value: value[:12],
)
def test_a_text_that_cannot_be_read_is_refused_with_the_cause(suggester, text, message):
    with pytest.raises(SuggestionError, match=message):
        suggester.suggest(text)


@pytest.mark.parametrize(
    "text",
    [
        "Robert De Niro and Benicio del Toro rob a bank in Las Vegas.",
        "zombie outbreak, survival horror, small town siege",
        "Soldiers die in a war as robots die on Mars.",
        "La La Land is a musical set in Los Angeles.",
    ],
)
def test_english_with_foreign_names_or_without_grammar_is_accepted(text):
    assert check_text(text) is None


def test_too_few_tagged_texts_are_refused(documents):
    unusable = [Document("Short.", documents[0].tags), Document(documents[0].text, {})]
    with pytest.raises(SuggestionError, match="there were 19"):
        Suggester.train(documents[:19] + unusable)


def test_tags_that_never_recur_are_refused(documents):
    with pytest.raises(SuggestionError, match="too little to learn from"):
        Suggester.train(Document(one.text, {1: [f"t{number}"]}) for number, one in enumerate(documents))


def test_a_saved_model_gives_the_same_answers_without_scikit_learn_scipy_or_django(suggester):
    code = (
        "import sys; from tagging.suggest import Suggester;"
        f"print(Suggester.from_bytes(memoryview(sys.stdin.buffer.read())).suggest({TEXT!r}),"
        "{'sklearn', 'scipy', 'django'} & sys.modules.keys())"
    )
    ran = subprocess.run(
        [sys.executable, "-c", code], input=suggester.to_bytes(), capture_output=True, cwd=ROOT
    )
    assert ran.stdout.decode().strip() == f"{suggester.suggest(TEXT)} set()"


def test_a_model_that_is_damaged_or_of_another_format_is_refused(suggester, monkeypatch):
    stored = suggester.to_bytes()
    for damaged in (b"", b"{}", stored[:-50]):
        with pytest.raises(SuggestionError, match="damaged"):
            Suggester.from_bytes(damaged)
    monkeypatch.setattr(model, "FORMAT_VERSION", 3)
    later = suggester.to_bytes()
    monkeypatch.undo()
    with pytest.raises(SuggestionError, match="has format 3, and this release reads up to 2"):
        Suggester.from_bytes(later)
