from io import StringIO
from unittest.mock import ANY

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from tagging.common.site import update_site
from tagging.models import (
    Application,
    Member,
    ModerationAct,
    Movie,
    MovieTag,
    Site,
    SurveyRating,
    Tag,
    TagSearch,
    Thumb,
)
from tagging.moderation.services import undo
from tagging.serving.refresh import refresh_if_stale
from tagging.tags.counters import find_differences
from tagging.transfer.importing.writer import Bars, Writer
from tests.factories import make_movie
from tests.needs import ROOT, shared_data
from tests.sites import every_row

pytestmark = pytest.mark.django_db

CASES = ROOT / "tests" / "cases" / "import"
MOVIES, TAGS = CASES / "movies.csv", CASES / "tags.csv"
KINDS = ("movies", "applications", "thumbs", "searches", "ratings", "synopses", "rejected")


def counts(report):
    return {kind: report[kind] for kind in KINDS if report[kind]}


@pytest.fixture
def every_kind(write):
    return [
        write("thumbs.csv", "userId,movieId,tag,thumb\n3,1,CAFÉ,up\n3,1,not applied,down"),
        write("survey.csv", "userId,movieId,tag,rating\n3,1,café,4\n3,1,NA,-1"),
        write("searches.csv", "userId,tag\n1,café\n1,café\n,NA"),
        write("synopses.csv", "movieId,synopsis,source\n1,A keeper tends a light.,me"),
        write("links.csv", "movieId,imdbId,tmdbId\n1,0114709,862"),
        TAGS,
        MOVIES,
    ]


EVERY_KIND = {"movies": 3, "applications": 4, "thumbs": 2, "searches": 3, "ratings": 1, "synopses": 1}


def test_every_kind_loads_in_any_order_with_its_counters(run_import, every_kind):
    assert counts(run_import(*every_kind)) == EVERY_KIND
    movie, tag = Movie.objects.get(pk=1), Tag.objects.get(name="café")
    assert (str(movie), movie.imdb_id, movie.synopsis.source) == ("The Lantern (1999)", 114709, "me")
    assert [genre.name for genre in movie.genres.all()] == ["Drama", "Mystery"]
    assert (movie.num_apps, tag.num_apps, tag.ups, tag.num_searches, tag.num_search_users) == (2, 1, 1, 2, 1)
    assert not list(find_differences())


def test_importing_twice_changes_no_row(run_import, every_kind):
    run_import(*every_kind)
    refresh_if_stale()
    before = every_row()
    assert (
        counts(run_import(*every_kind, CASES / "tags-excel-de.csv", CASES / "tags-excel-unicode.txt")) == {}
    )
    # Its refresh is a run of that job, and is recorded as one.
    assert every_row() == before | {"tagging_jobrun": ANY}


def test_a_dry_run_counts_the_same_and_stores_nothing(run_import, every_kind):
    before = every_row()
    assert counts(run_import(*every_kind, "--dry-run")) == EVERY_KIND
    assert every_row() == before


def test_one_file_that_cannot_be_understood_stops_them_all(run_import, every_kind, write):
    before = every_row()
    late = write("more.csv", "userId,tag,timestamp\n1,fine,2008-01-01\n1,vague,03/04/2008")
    with pytest.raises(CommandError, match=r"(?s)more.csv, line 3.*ambiguous.*Nothing was imported"):
        run_import(*every_kind, late)
    assert every_row() == before


def test_refused_rows_are_printed_once_for_each_reason_with_their_lines(write):
    tags = write("t.csv", "userId,movieId,tag\n1,77,a\n1,1,\n1,888,a\n1,x,a\n1,y,a\n1,1,a\n1,9,a")
    printed = StringIO()
    call_command("import_data", MOVIES, tags, verbosity=0, stdout=printed)
    lines = [" ".join(line.split()) for line in printed.getvalue().splitlines()]
    assert [line.partition("t.csv ")[2] for line in lines if "t.csv" in line] == [
        "3 Unknown movie 77: it is not in the catalogue. 2, 4, 8",
        "1 A tag can't be blank. 3",
        "2 The movieId “x” is not a plain whole number. 5, 6",
    ]
    assert {"applications 1", "rejected 6"} <= set(lines)


def test_rows_are_updated_in_the_order_in_which_other_writers_lock_them():
    make_movie(tags=dict.fromkeys("abc", 1))
    ids, written = sorted(Tag.objects.values_list("pk", flat=True)), []

    def watch(execute, sql, params, many, context):
        if sql.startswith("UPDATE tagging_tag"):
            written.extend(params[::2])
        return execute(sql, params, many, context)

    with connection.execute_wrapper(watch):
        Writer(False, Bars(False)).update(Tag, ["named_by"], [(pk, "import") for pk in reversed(ids)])
    assert written == ids


def test_imported_moderation_can_be_undone_and_stays_undone(run_import, write):
    movie = make_movie(id=1, tags={"rude": 1, "spam": 1, "he dies": 1})
    rows = "tag,decision,movieId,target\nrude,hide,,\nspam,hide,1,\nhe dies,spoiler,1,"
    plain = MovieTag.objects.visible().filter(movie=movie, spoiler=False)
    run_import(write("moderation.csv", rows))
    assert plain.count() == 0
    for act in ModerationAct.objects.all():
        undo(act=act, actor=None)
    run_import(write("moderation.csv", rows))
    assert (plain.count(), ModerationAct.objects.count()) == (3, 3)


def test_an_imported_name_must_lead_to_its_tag(run_import, write):
    make_movie(tags={"scifi": 1, "noir": 1})
    report = run_import(write("m.csv", "tag,decision,movieId,target\nscifi,name,,space\nnoir,name,,Noir"))
    assert [row["line"] for row in report["rejected_rows"]] == [2]
    assert set(Tag.objects.values_list("name", flat=True)) == {"scifi", "Noir"}


def test_tags_without_their_movies_say_what_to_import_first(run_import):
    report = run_import(TAGS)
    assert counts(report) == {"rejected": 4}
    assert "Import movies.csv or items.csv first" in report["notes"][-1]


@pytest.mark.parametrize(
    ("until", "kept"), [("2008-01-10", 0), ("2008-01-10 21:22", 2), ("2008-01-10T22:22:01+01:00", 3)]
)
def test_until_keeps_events_before_that_instant(run_import, until, kept):
    assert run_import(MOVIES, TAGS, "--until", until)["applications"] == kept
    assert Tag.objects.count() == kept


@pytest.mark.parametrize("option", ["--until=2008", "--until=03/04/2008", "--until=soon", "--source= "])
def test_an_option_without_one_meaning_is_refused(run_import, option):
    with pytest.raises(CommandError, match=r"--until|A source is"):
        run_import(MOVIES, option)
    assert not Movie.objects.exists()


def test_equal_ids_are_the_same_people_only_within_a_source(run_import, write):
    survey = write("survey.csv", "userId,movieId,tag,rating\n1,1,café,4")
    run_import(MOVIES, TAGS)
    assert run_import(survey, "--source=survey")["notes"] == []
    assert Member.objects.count() == 4
    assert "taken as the same people: 1 of these 1" in run_import(survey, "--source=movielens")["notes"][0]
    assert (Member.objects.count(), SurveyRating.objects.count()) == (4, 2)


@pytest.mark.parametrize(("source", "members"), [("ml-25m", 5), ("movielens", 3)])
def test_a_second_edition_is_refused_until_a_source_says_who_its_users_are(
    run_import, write, source, members
):
    run_import(MOVIES, TAGS)
    before = every_row()
    edition = write("m.csv", "movieId,title\n4,Up"), write("t.csv", "userId,movieId,tag\n1,4,sad\n2,1,café")
    with pytest.raises(
        CommandError, match=r"other people.*has 2 of the ids, and for 2 of those.*--source movielens"
    ):
        run_import(*edition)
    assert every_row() == before
    assert counts(run_import(*edition, "--source", source)) == {"movies": 1, "applications": 2}
    assert Member.objects.count() == members


@pytest.mark.parametrize(
    "rows", ["userId,movieId,tag,rating\n1,1,a,4", "userId,movieId,tag,thumb\n1,1,a,up", "userId,tag\n1,a"]
)
def test_events_under_a_taggers_id_need_a_source_but_only_the_first_time(run_import, write, rows):
    run_import(MOVIES, TAGS)
    before, events = every_row(), write("events.csv", rows)
    with pytest.raises(CommandError, match="may mean other people"):
        run_import(events)
    assert every_row() == before
    assert sum(counts(run_import(events, "--source=movielens")).values()) == 1
    assert counts(run_import(events)) == {}


def test_a_file_without_times_is_not_taken_for_an_export_when_imported_again(run_import, write):
    tags = write("t.csv", "userId,movieId,tag\n" + "".join(f"{user},1,a\n" for user in range(50, 0, -1)))
    run_import(MOVIES, tags)
    assert counts(run_import(tags)) == {}


def test_a_file_that_has_grown_needs_no_source(run_import, write):
    run_import(MOVIES, TAGS, "--until", "2008-01-10 21:22")
    assert counts(run_import(TAGS)) == {"applications": 2}


def test_repeats_keep_the_first_application_and_the_last_thumb(run_import, write):
    applied = "userId,movieId,tag,timestamp\n1,1,dark,2009-01-01\n1,1,Dark,2008-01-01"
    thumbed = "userId,movieId,tag,thumb,timestamp\n2,1,dark,up,2010-01-01\n2,1,dark,down,2009-01-01"
    run_import(MOVIES, write("a.csv", applied), write("t.csv", thumbed))
    assert (Application.objects.get().created_at.year, Thumb.objects.get().value) == (2008, Thumb.UP)
    run_import(write("t.csv", thumbed.replace("2009", "2011")))
    assert (Thumb.objects.get().value, Tag.objects.get().ups) == (Thumb.DOWN, 0)


def test_a_longer_log_of_searches_adds_only_its_new_rows(run_import, write):
    run_import(write("day1.csv", "userId,tag\n1,a\n1,a"))
    assert run_import(write("day2.csv", "userId,tag\n1,a\n1,a\n1,a"))["searches"] == 1
    assert TagSearch.objects.count() == 3


def test_a_tag_shows_in_its_commonest_spelling_over_all_imports(run_import, write):
    run_import(MOVIES, write("a.csv", "userId,movieId,tag\n1,1,pixar"))
    run_import(write("b.csv", "userId,movieId,tag\n2,1,Pixar\n3,2,Pixar"))
    assert Tag.objects.get().name == "Pixar"


def test_movies_of_another_catalogue_are_refused(run_import, write):
    run_import(MOVIES)
    before = every_row()
    with pytest.raises(CommandError, match=r"another catalogue.*movie 1 is “Lantern"):
        run_import(write("other.csv", "movieId,title\n1,Heat (1995)\n2,Alien (1979)\n4,Up (2009)"))
    assert every_row() == before


def test_a_later_edition_adds_movies_and_leaves_respelled_titles(run_import, write):
    run_import(MOVIES)
    report = run_import(write("new.csv", "movieId,title\n1,The Lantern (1998)\n2,Cafe Nine 2 (2004)\n4,Up"))
    assert (report["movies"], Movie.objects.get(pk=1).year) == (1, 1999)


def test_the_demo_takes_no_data(run_import):
    update_site(kind=Site.Kind.DEMO)
    with pytest.raises(CommandError, match="is the demo"):
        run_import(MOVIES)


def test_check_counters_finds_and_repairs_a_difference():
    make_movie(tags={"dark": 2})
    Tag.objects.update(num_users=5)
    printed = StringIO()
    with pytest.raises(CommandError, match="--repair"):
        call_command("check_counters", stdout=printed)
    assert "num_users" in printed.getvalue()
    call_command("check_counters", "--repair", stdout=printed)
    assert Tag.objects.get().num_users == 2


@pytest.mark.slow
def test_real_movielens_gives_60367_applications(run_import):
    report = run_import(shared_data("ml-latest-part"))
    assert counts(report) == {"movies": 86_537, "applications": 60_367, "rejected": 1}
    assert report["rejected_rows"][0]["reason"] == "A tag can't be blank."
    assert Member.objects.count() == 751


def test_a_later_file_fills_in_missing_links_and_changes_none(run_import, write):
    run_import(write("movies.csv", "movieId,title,imdbId\n1,One (1999),\n2,Two (1999),22\n3,Three (1999),"))
    run_import(write("imdb.csv", "movieId,imdbId\n1,11"))
    run_import(write("both.csv", "movieId,imdbId,tmdbId\n2,99,5\n3,,6000000000"))
    links = Movie.objects.order_by("pk").values_list("imdb_id", "tmdb_id")
    assert list(links) == [(11, None), (22, 5), (None, 6_000_000_000)]
