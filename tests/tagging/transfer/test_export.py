import csv
import shutil
from dataclasses import fields
from io import StringIO
from random import Random

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from tagging.common.site import update_site
from tagging.models import ModerationAct, Movie, MovieTag, Site, SurveyRating, Synopsis, Tag, Thumb
from tagging.moderation.corrections import mark_filing_label, mark_near_duplicates
from tagging.moderation.merging import merge_tags
from tagging.moderation.renaming import rename_tag
from tagging.moderation.services import moderate
from tagging.serving.candidates import read_candidates
from tagging.serving.refresh import refresh_features
from tagging.site.selectors import current_site
from tagging.tags.services import apply_tag, record_search, store_thumb
from tagging.transfer.exporting import export_data
from tests.factories import make_member, make_movie
from tests.sites import every_row

pytestmark = pytest.mark.django_db

NAMES = [
    "=Crime",
    "'=quoted",
    "'80s",
    "heist;=1+1;x",
    "a;'=b",
    "-1",
    "@home",
    "NA",
    "BjÃ¶rk",
    'a, "b"',
    "scifi",
    "sci-fi",
    "rude",
    "tpyo",
]
SYNOPSIS = "+1 for this.\n1999, a year, of lights\n\n-The end."


def build_community():
    rng = Random(0)
    movies = [
        make_movie(title, genres=["Drama"])
        for title in ("=1+1 (2001)", "'71 (2014)", "Up &amp;amp; Up, The (2009)")
    ]
    members = [make_member(f"person{number}") for number in range(4)]
    Synopsis.objects.create(movie=movies[0], text=SYNOPSIS, source="@me", licence="CC BY-SA 4.0")
    Movie.objects.filter(pk=movies[0].pk).update(imdb_id=7)
    tags = {name: apply_tag(member=members[0], movie=movies[0], name=name) for name in NAMES}
    for _ in range(30):
        movie = rng.choice(movies)
        tag = apply_tag(member=rng.choice(members), movie=movie, name=rng.choice(NAMES))
        store_thumb(
            member=rng.choice(members), movie=movie, tag=tag, value=rng.choice([Thumb.UP, Thumb.DOWN])
        )
        record_search(member=rng.choice([None, *members]), tag=tag)
    SurveyRating.objects.create(member=members[1], movie=movies[0], tag=tags["=Crime"], stars=4)
    merge_tags(source=tags["scifi"], target=tags["sci-fi"], actor=None)
    rename_tag(tag=tags["tpyo"], name="typo", actor=None)
    moderate(kind=ModerationAct.Kind.HIDE_EVERYWHERE, tag=tags["rude"], movie=None, actor=None)
    moderate(kind=ModerationAct.Kind.HIDE_ON_MOVIE, tag=tags["NA"], movie=movies[0], actor=None)
    moderate(kind=ModerationAct.Kind.SPOILER, tag=tags["-1"], movie=movies[0], actor=None)
    mark_filing_label(tag=tags["@home"], is_one=True, actor=None)
    mark_near_duplicates(tag=tags["=Crime"], other=tags["'80s"], same=True, actor=None)
    refresh_features()


def described():
    pairs = MovieTag.objects.filter(num_apps__gt=0).order_by("movie", "tag__key")
    evidence = read_candidates(pairs).evidence
    facts = {
        "movies": list(
            Movie.objects.order_by("pk").values_list("pk", "listed_title", "title", "imdb_id", "genres__name")
        ),
        "synopses": list(Synopsis.objects.values_list()),
        "pairs": list(pairs.values_list("movie", "tag__name", "hidden", "spoiler", "tag__hidden")),
        "visible": set(MovieTag.objects.visible().values_list("movie", "tag__name")),
        "merged": set(Tag.objects.exclude(merged_into=None).values_list("key", "merged_into__key")),
        "ratings": list(SurveyRating.objects.values_list("movie", "tag__name", "stars")),
    }
    return facts, {field.name: getattr(evidence, field.name) for field in fields(evidence)}


def exported_elsewhere(folder, build=build_community):
    """Leaves this site empty."""
    with transaction.atomic():
        build()
        call_command("export_data", folder, stdout=StringIO())
        description = described()
        transaction.set_rollback(True)
    return description


@pytest.mark.slow
def test_export_then_import_gives_the_same_features_text_and_moderation(tmp_path, run_import):
    facts, features = exported_elsewhere(tmp_path / "out")
    report = run_import(shutil.make_archive(tmp_path / "copy", "zip", tmp_path, "out"))
    assert report["rejected_rows"] == []
    new_facts, new_features = described()
    assert new_facts == facts
    assert {"=Crime", "'=quoted", "BjÃ¶rk", "typo"} <= {name for _, name in facts["visible"]}
    assert new_features["filing"].any() and "=crime" in new_features["repeats"]
    for name in ("movie_id", "tag_text", "repeats"):
        assert new_features[name].tolist() == features.pop(name).tolist()
    for name, values in features.items():
        np.testing.assert_allclose(new_features[name], values, atol=1e-12, err_msg=name)

    for path in (tmp_path / "out").glob("*.csv"):
        text = path.read_text(encoding="utf-8")
        assert "person" not in text
        assert not text.startswith("\ufeff")
        rows = (row for delimiter in ",;" for row in csv.reader(StringIO(text), delimiter=delimiter))
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]


@pytest.mark.parametrize("name", ["", "tags.csv", "thumbs.csv", "survey.csv"])
def test_a_sites_own_export_is_refused_until_a_source_is_named(tmp_path, run_import, name):
    build_community()
    export_data(folder=tmp_path)
    before = every_row()
    with pytest.raises(CommandError, match=r"an export of this site.*--source "):
        run_import(tmp_path / name)
    assert every_row() == before
    assert run_import(tmp_path, "--source=copy", "--dry-run")["ratings"] == 1


def test_another_sites_export_can_be_imported_twice(tmp_path, run_import):
    exported_elsewhere(tmp_path)
    run_import(tmp_path)
    assert run_import(tmp_path)["applications"] == 0


def test_without_our_manifest_a_leading_mark_is_part_of_the_tag(run_import, write):
    make_movie(id=1)
    run_import(write("tags.csv", "userId,movieId,tag\n1,1,'=Crime"))
    assert Tag.objects.get().name == "'=Crime"


def test_simulated_data_stays_marked_and_never_joins_real_data(tmp_path, run_import):
    exported_elsewhere(tmp_path, lambda: (update_site(kind=Site.Kind.DEMO), make_movie(tags={"dark": 1})))
    real = make_movie()
    with pytest.raises(CommandError, match="simulated data, and the site holds real data"):
        run_import(tmp_path)
    real.delete()
    run_import(tmp_path)
    assert current_site().kind == Site.Kind.SIMULATED


@pytest.mark.django_db(transaction=True)
def test_an_export_overwrites_nothing(tmp_path):
    make_movie()
    assert export_data(folder=tmp_path)["movies.csv"] == 1
    with pytest.raises(CommandError, match="not empty"):
        call_command("export_data", tmp_path)


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_an_exported_synopsis_reads_back_whatever_its_size(tmp_path, run_import, gap):
    text = gap.join(["Long."] * 30_000)
    exported_elsewhere(tmp_path, lambda: Synopsis.objects.create(movie=make_movie(), text=text))
    run_import(tmp_path)
    assert Synopsis.objects.get().text == text
