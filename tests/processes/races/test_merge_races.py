from datetime import UTC, datetime
from functools import partial

import pytest

from movielens.moderation.services import merge
from tagging.common.site import update_site
from tagging.datasets.records import ApplicationRecord, RatingRecord, SearchRecord, ThumbRecord
from tagging.models import Application, Member, SuggestionOffer, SurveyRating, Tag, TagSearch, Thumb, TurnDown
from tagging.moderation.renaming import rename_tag
from tagging.moderation.services import moderate, undo
from tagging.serving.refresh import refresh_if_stale
from tagging.suggestions import services as offers
from tagging.suggestions.selectors import SuggestedTag
from tagging.tags.counters import find_differences
from tagging.tags.services import apply_tag, store_thumb
from tagging.transfer.importing import store_records
from tests.factories import make_movie
from tests.processes.races.racing import COMMIT


@pytest.fixture
def movie(race):
    update_site()
    return make_movie(tags={"scifi": 2, "sci-fi": 1, "space": 1})


def tag(key):
    return Tag.objects.get(key=key)


def merging(source, target):
    return partial(merge, source=tag(source), target=tag(target), actor=None)


def renaming(key, name):
    return partial(rename_tag, tag=tag(key), name=name, actor=None)


def in_year(year):
    return datetime(year, 1, 1, tzinfo=UTC)


def test_an_import_follows_a_merge_that_came_after_it_looked_up_its_tags(race, movie):
    store_records(
        thumbs=[
            ThumbRecord("ann", movie.pk, "sci-fi", True, in_year(2001)),
            ThumbRecord("ann", movie.pk, "scifi", True, in_year(2002)),
        ],
        searches=[SearchRecord("ann", "sci-fi", in_year(2001))],
    )
    importing = partial(
        store_records,
        applications=[
            ApplicationRecord("ann", movie.pk, "sci-fi", in_year(2001)),
            ApplicationRecord("ann", movie.pk, "scifi", in_year(2002)),
        ],
        thumbs=[ThumbRecord("ann", movie.pk, "sci-fi", False, in_year(2003))],
        ratings=[RatingRecord("ann", movie.pk, "sci-fi", 4, in_year(2001))],
        searches=[SearchRecord("ann", "sci-fi", in_year(year)) for year in (2001, 2002)],
    )
    race.start(importing, before='SELECT.*FROM "tagging_application"')
    race.start(merging("sci-fi", "scifi"))
    assert race.finish() == ["done", "done"]

    scifi, ann = tag("scifi").pk, Member.objects.get(external_id="ann")
    assert list(ann.applications.values_list("tag", "created_at")) == [(scifi, in_year(2001))]
    assert list(Thumb.objects.values_list("tag", "value")) == [(scifi, Thumb.DOWN)]
    assert list(SurveyRating.objects.values_list("tag", "stars")) == [(scifi, 4)]
    assert list(TagSearch.objects.values_list("tag", flat=True)) == [scifi, scifi]
    assert not list(find_differences())


def test_a_merge_waits_for_the_batch_that_an_import_is_storing(race, movie):
    records = [ApplicationRecord("ann", movie.pk, "sci-fi", None)]
    race.start(partial(store_records, applications=records), before="INSERT INTO tagging_application")
    race.start(merging("sci-fi", "scifi"))
    assert race.finish() == ["done", "done"]
    assert Application.objects.filter(tag=tag("scifi")).count() == 4
    assert not list(find_differences())


def test_a_merge_and_the_refresh_do_not_deadlock(race, movie):
    # The refresh locks pairs by id. A merge drops the later of the two pairs, and recounts the earlier.
    refresh = race.start(refresh_if_stale, before='SELECT.*"coherence"')
    race.start(merging("sci-fi", "scifi"), before='UPDATE "tagging_tag"')
    refresh.release()
    race.settle(refresh)
    assert race.finish() == ["done", "done"]
    assert not list(find_differences())


def test_a_thumb_that_waited_out_one_merge_does_not_deadlock_with_the_next(race, movie):
    thumb = partial(store_thumb, member=Member.objects.create(), movie=movie, tag=tag("space"), value=1)
    first = race.start(merging("space", "scifi"), before=COMMIT)
    thumbing = race.start(thumb, before='FROM "tagging_tag"', nth=2)
    first.finish()
    race.settle(thumbing)
    race.start(merging("scifi", "sci-fi"))
    assert race.finish() == ["done"] * 3
    assert Thumb.objects.get().tag == tag("sci-fi")
    assert not list(find_differences())


def test_a_suggestion_that_is_merged_while_it_is_shown_leaves_no_offer_on_the_old_tag(
    race, movie, monkeypatch
):
    shown = [SuggestedTag(tag(key).pk, key, False) for key in ("sci-fi", "space")]
    monkeypatch.setattr(offers, "movie_suggestions", lambda **_: shown)
    offering = partial(offers.offer_suggestions, movie=movie, viewer=Member.objects.create())
    race.start(merging("sci-fi", "scifi"), before=COMMIT)
    race.start(offering)
    assert race.finish() == ["done", "done"]
    assert list(SuggestionOffer.objects.values_list("tag__key", "position")) == [("space", 2)]


@pytest.mark.parametrize("merge_first", [True, False])
def test_a_suggestion_that_is_turned_down_during_its_merge_follows_it(race, movie, monkeypatch, merge_first):
    old = tag("sci-fi")
    monkeypatch.setattr(offers, "movie_suggestions", lambda **_: [SuggestedTag(old.pk, old.name, True)])
    turning_down = partial(offers.turn_down_suggestion, member=Member.objects.create(), movie=movie, tag=old)
    acts = [merging("sci-fi", "scifi"), turning_down]
    first, second = acts if merge_first else reversed(acts)
    race.start(first, before=COMMIT)
    race.start(second)
    assert race.finish() == ["done", "done"]
    assert TurnDown.objects.get().tag == tag("scifi")


@pytest.mark.parametrize("undo_first", [True, False])
def test_a_thumb_and_the_undoing_of_a_merge_take_turns(race, movie, undo_first):
    member = Member.objects.create()
    store_thumb(member=member, movie=movie, tag=tag("sci-fi"), value=1)
    undoing = partial(undo, act=merging("sci-fi", "scifi")(), actor=None)
    acts = [undoing, partial(store_thumb, member=member, movie=movie, tag=tag("scifi"), value=-1)]
    first, second = acts if undo_first else reversed(acts)
    race.start(first, before=COMMIT)
    race.start(second)
    assert race.finish() == ["done", "done"]
    assert set(Thumb.objects.values_list("tag__key", "value")) == {("sci-fi", 1), ("scifi", -1)}
    assert not list(find_differences())


def test_of_two_renamings_to_one_name_the_second_is_refused(race, movie):
    race.start(renaming("scifi", "SF"), before=COMMIT)
    race.start(renaming("sci-fi", "sf"))
    assert race.finish() == ["done", "There is a tag “SF” already. Merge this one into it instead."]


def test_a_renaming_is_refused_if_a_member_is_typing_that_name(race, movie):
    race.start(partial(apply_tag, member=Member.objects.create(), movie=movie, name="SF"), before=COMMIT)
    race.start(renaming("scifi", "sf"))
    assert race.finish() == ["done", "There is a tag “SF” already. Merge this one into it instead."]
    assert tag("scifi").merged_into is None


def test_a_member_who_types_the_name_that_a_tag_is_getting_applies_that_tag(race, movie):
    member, scifi = Member.objects.create(), tag("scifi")
    race.start(renaming("scifi", "SF"), before=COMMIT)
    race.start(partial(apply_tag, member=member, movie=movie, name="sf"))
    assert race.finish() == ["done", "done"]
    assert member.applications.get().tag == scifi


def test_a_member_who_types_the_old_name_while_a_renaming_is_undone_applies_that_tag(race, movie):
    member, act = Member.objects.create(), renaming("scifi", "SF")()
    race.start(partial(undo, act=act, actor=None), before=COMMIT)
    race.start(partial(apply_tag, member=member, movie=movie, name="scifi"))
    assert race.finish() == ["done", "done"]
    assert member.applications.get().tag == tag("scifi") == act.tag


def test_undoing_a_renaming_does_not_deadlock_with_a_merge_into_that_tag(race, movie):
    act = renaming("scifi", "SF")()
    race.start(merging("sci-fi", "sf"), before='FROM "tagging_tag"')  # it holds the site, and no tag yet
    race.start(partial(undo, act=act, actor=None))
    assert race.finish() == ["done", "done"]
    assert tag("sci-fi").merged_into == tag("scifi") == act.tag
    assert not list(find_differences())


def test_an_undo_waits_for_a_merge_that_has_begun_and_then_follows_it(race, movie):
    act = moderate(kind="hide-on-movie", tag=tag("sci-fi"), movie=movie, actor=None)
    race.start(merging("sci-fi", "scifi"), before='FROM "tagging_tag"')
    race.start(partial(undo, act=act, actor=None))
    assert tag("sci-fi").pairs.get().hidden
    assert race.finish() == ["done", "done"]
    assert not tag("scifi").pairs.get().hidden


def test_an_import_keeps_the_name_that_a_moderator_gives_meanwhile(race, movie):
    records = [ApplicationRecord("ann", movie.pk, "SciFi", None)]
    race.start(partial(store_records, applications=records), before='SELECT.*"spelling".*COUNT')
    race.start(renaming("scifi", "SF"))
    assert race.finish() == ["done", "done"]
    assert tag("sf").name == "SF"
