import shutil
from pathlib import Path

import pytest
from django.core.management import CommandError

from tagging.datasets import files, rows
from tagging.models import Member, SurveyRating
from tests.needs import ROOT

pytestmark = pytest.mark.django_db

CASES = ROOT / "tests" / "cases"
MOVIES = CASES / "import" / "movies.csv"
RATINGS = {("tag-genome", "900001", 1, "café", 5), ("tag-genome", "900001", 2, "river journey", 1)}
UNUSED = {
    "raw/reviews.json": '{"item_id": 1, "txt": "A long review"}\n',
    "raw/ratings.json": '{"item_id": 1, "user_id": 900001, "rating": 3.0}\n',
    "scores/tagdl.csv": "tag,item_id,score\n",
    "processed/10folds/test0.csv": "tag,item_id,log_IMDB,targets\n",
    "predictions/tagdl_predictions_fold_0.txt": "0.5\n",
}


@pytest.fixture
def genome(tmp_path):
    folder = shutil.copytree(CASES / "tag-genome", tmp_path / "download" / "movie_dataset_public_final")
    for name, line in UNUSED.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(line * 1_000)
    return folder


def ratings():
    columns = ("member__source", "member__external_id", "movie", "tag__name", "stars")
    return set(SurveyRating.objects.values_list(*columns))


WAYS = {
    "folder": lambda genome: [genome],
    "zip": lambda genome: [shutil.make_archive(genome.parent, "zip", genome.parent)],
    "folder above": lambda genome: [genome.parent],
    "raw folder": lambda genome: [genome / "raw"],
    "answers": lambda genome: [genome / "raw" / "survey_answers.json"],
    "both files": lambda genome: [genome / "raw" / "tags.json", genome / "raw" / "survey_answers.json"],
}


@pytest.mark.parametrize("named", WAYS.values(), ids=WAYS)
def test_the_download_gives_its_survey_whatever_the_size_of_the_rest(run_import, genome, monkeypatch, named):
    monkeypatch.setattr(rows, "MAX_FILE_BYTES", 1_000)
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1_000)
    report = run_import(*named(genome), MOVIES)
    assert (report["ratings"], ratings()) == (2, RATINGS)
    assert [(row["line"], row["reason"]) for row in report["rejected_rows"]] == [
        (4, "Unknown tag “99”: it is not in tags.json.")
    ]
    assert "(“not sure”) skipped: 1" in report["notes"][-1]


def test_the_rest_is_never_opened_but_other_files_beside_it_are(run_import, genome, monkeypatch):
    shutil.copy(MOVIES, genome / "raw")
    opened, open_path = set(), Path.open
    monkeypatch.setattr(Path, "open", lambda path, mode: opened.add(path.name) or open_path(path, mode))
    run_import(genome)
    assert opened == {"survey_answers.json", "tags.json", "movies.csv"}


def test_a_rater_is_not_the_tagger_with_the_same_number(run_import, genome, write):
    tags = write("tags.csv", "userId,movieId,tag\n900001,1,café")
    with pytest.raises(CommandError, match="Import the Tag Genome by itself"):
        run_import(MOVIES, tags, genome, "--source=all")
    assert run_import(MOVIES, tags, genome, "--dry-run")["ratings"] == 2
    run_import(MOVIES, tags, genome)
    assert sorted(Member.objects.values_list("source", flat=True)) == ["movielens", "tag-genome"]
    assert run_import(genome)["ratings"] == 0


def test_the_raters_can_be_given_another_source(run_import, genome):
    run_import(MOVIES, genome, "--source=survey")
    assert Member.objects.get().source == "survey"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"user_id": 1, "item_id": 1, "tag', "not one whole JSON object"),
        ("[1, 1, 7, 5]", "not one whole JSON object"),
        ('{"user_id": 1, "item_id": 1, "tag_id": 7, "score": null}', "score is missing"),
        ('{"user_id": 1, "item_id": 1, "tag_id": 7, "score": 6}', "from 1 to 5"),
        ('{"user_id": 1, "item_id": 77, "tag_id": 7, "score": 5}', "Unknown movie 77"),
    ],
)
def test_a_bad_answer_is_refused_by_line_and_the_rest_load(run_import, genome, line, reason):
    answers = genome / "raw" / "survey_answers.json"
    answers.write_text(f"{line}\n\n{answers.read_text()}", encoding="utf-8-sig", newline="\r\n")
    first, last = run_import(MOVIES, genome)["rejected_rows"]
    assert (first["line"], last["line"], ratings()) == (1, 6, RATINGS)
    assert reason in first["reason"]


def test_ids_saved_as_floats_are_the_same_ids(run_import, genome):
    answer = '{"user_id": 900001.0, "item_id": 1.0, "tag_id": 7.0, "score": 5.0}'
    (genome / "raw" / "survey_answers.json").write_text(answer)
    run_import(MOVIES, genome)
    assert ratings() == {("tag-genome", "900001", 1, "café", 5)}


def test_a_survey_without_a_sound_list_of_tags_is_refused(run_import, genome):
    tags = genome / "raw" / "tags.json"
    tags.write_text('{"tag": "a", "id": 7}\n{"tag": "b", "id": 7}')
    with pytest.raises(CommandError, match="line 2: An earlier line gives the id “7” to another tag"):
        run_import(MOVIES, genome)
    tags.unlink()
    with pytest.raises(CommandError, match=r"needs tags\.json beside it"):
        run_import(MOVIES, genome)
