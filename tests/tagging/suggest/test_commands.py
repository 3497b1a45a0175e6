import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from tagging.suggest.paper import evaluation, maui


def run(*arguments):
    printed = StringIO()
    call_command(*map(str, arguments), stdout=printed, stderr=StringIO())
    return printed.getvalue()


@pytest.fixture(autouse=True)
def fewer_fits(monkeypatch):
    monkeypatch.setattr(evaluation, "FOLDS", 2)
    monkeypatch.setattr(maui, "BAGS", 5)


def test_the_four_named_models_are_scored_in_percent(corpus_folder):
    models = json.loads(run("evaluate_suggestions", corpus_folder, "--json"))["models"]
    assert list(models) == ["tfidf", "kea", "maui", "default"]
    assert models["maui"]["paper"]["f"] == 47.1
    # Each document has two agreed tags, of which only one is in its text.
    assert 0 < models["maui"]["recall"] <= 50 < models["default"]["recall"] <= 100


def test_without_an_index_it_says_what_maui_lacks(corpus_folder):
    printed = run("evaluate_suggestions", corpus_folder, "--models", "Maui, kea")
    assert "Maui runs on five features" in printed
    assert "(42.1)" in printed


def test_an_index_is_built_and_feeds_both_tables(corpus_folder, write_dump, tmp_path):
    dump, index = write_dump({"Horror": "[[Zombie]]s and [[robot]]s."}), tmp_path / "index"
    assert json.loads(run("build_wikipedia_index", dump, index, "--json"))["links"] == 2
    printed = run("evaluate_suggestions", corpus_folder, "--models", "maui", "--tables", "--wikipedia", index)
    for part in ("1 2 3 4 5 6 7 8 9", "Table 4", "trees-1-3-7-9", "Table 5", "(16.9)", "holds 1 articles"):
        assert part in printed


def test_wrong_arguments_get_plain_messages(corpus_folder, tmp_path):
    with pytest.raises(CommandError, match="Choose from tfidf, kea"):
        run("evaluate_suggestions", corpus_folder, "--models", "bert")
    with pytest.raises(CommandError, match="documents holds no"):
        run("evaluate_suggestions", tmp_path)
    with pytest.raises(CommandError, match=r"Can't read .*No such file"):
        run("build_wikipedia_index", tmp_path / "none.xml", tmp_path / "index")
