import random
from collections import Counter

import pytest

from tagging.errors import RefusedError
from tagging.models import Movie, MovieTag, SurveyRating, SurveySheet, Tag
from tagging.survey import selectors
from tagging.survey.services import next_sheet, rate_tags, set_survey_open, skip_movie
from tests.factories import make_member, make_movie
from tests.tagging.moderation.test_moderation import merge

FOUR = dict.fromkeys(["noir", "rain", "jazz", "twist"], 1)


@pytest.fixture
def member(db):
    set_survey_open(is_open=True, actor=None)
    return make_member()


def names(sheet):
    return [tag.name for tag in sheet.tags]


def stored():
    return dict(SurveyRating.objects.values_list("tag__name", "stars"))


def test_movies_are_the_best_known_of_those_with_four_tags_that_may_be_shown(db, monkeypatch):
    monkeypatch.setattr(selectors, "WELL_KNOWN", 2)
    make_movie(tags=FOUR)
    known, best_known = make_movie(tags=FOUR | {"noir": 2}), make_movie(tags=FOUR | {"noir": 3})
    make_movie(tags={"noir": 5, "rain": 1, "jazz": 1})
    spoiled = make_movie(tags=FOUR | {"noir": 4})
    spoiled.pairs.filter(tag__key="twist").update(spoiler=True)
    assert selectors.well_known_movie_ids() == [best_known.pk, known.pk]


def test_twenty_tags_are_sampled_and_ordered_by_chance_alone(member):
    make_movie(tags={"favourite": 5} | {f"tag {number}": 1 for number in range(24)})
    random.seed(0)
    sheets = []
    for _ in range(40):
        sheets.append(names(next_sheet(member=member)))
        SurveySheet.objects.all().delete()
    assert {len(set(sheet)) for sheet in sheets} == {20}
    asked = Counter(name for sheet in sheets for name in sheet)
    assert len(asked) == 25 and 24 < asked["favourite"] < 40
    places = [sheet.index("favourite") for sheet in sheets if "favourite" in sheet]
    assert 6.5 < sum(places) / len(places) < 12.5


def test_hidden_and_spoiler_tags_are_never_asked_even_when_marked_after_the_draw(member):
    make_movie(tags=FOUR | {"slur": 1, "spam": 1, "he dies": 1})
    Tag.objects.filter(key="slur").update(hidden=True)
    MovieTag.objects.filter(tag__key="spam").update(hidden=True)
    MovieTag.objects.filter(tag__key="he dies").update(spoiler=True)
    drawn = next_sheet(member=member)
    assert set(names(drawn)) == set(FOUR)

    MovieTag.objects.filter(tag__key="twist").update(spoiler=True)
    assert names(next_sheet(member=member)) == [name for name in names(drawn) if name != "twist"]
    rate_tags(member=member, movie=drawn.movie, stars={tag.id: 4 for tag in drawn.tags}, finish=True)
    assert stored() == {"noir": 4, "rain": 4, "jazz": 4}


def test_a_movie_that_has_lost_all_its_tags_gives_way_to_another(member):
    make_movie(tags=FOUR), make_movie(tags=FOUR)
    first = next_sheet(member=member).movie
    first.pairs.update(hidden=True)
    assert next_sheet(member=member).movie == Movie.objects.exclude(pk=first.pk).get()


def test_a_member_resumes_the_same_tags_in_the_same_order_with_their_stars(member):
    make_movie(tags=FOUR), make_movie(tags=FOUR)
    sheet = next_sheet(member=member)
    first, second, *_ = sheet.tags
    rate_tags(member=member, movie=sheet.movie, stars={first.id: 5, second.id: 1}, finish=False)
    rate_tags(member=member, movie=sheet.movie, stars={second.id: None}, finish=False)
    resumed = next_sheet(member=member)
    assert (resumed.movie, names(resumed)) == (sheet.movie, names(sheet))
    assert [tag.stars for tag in resumed.tags] == [5, None, None, None]


def test_no_movie_is_asked_twice_and_a_skip_leaves_no_label(member):
    make_movie(tags=FOUR), make_movie(tags=FOUR)
    skipped = next_sheet(member=member)
    rate_tags(member=member, movie=skipped.movie, stars={skipped.tags[0].id: 1}, finish=False)
    skip_movie(member=member, movie=skipped.movie)
    rated = next_sheet(member=member)
    for _ in range(2):
        rate_tags(member=member, movie=rated.movie, stars={rated.tags[0].id: 3}, finish=True)
    with pytest.raises(RefusedError, match="already rated"):
        skip_movie(member=member, movie=rated.movie)
    assert list(SurveyRating.objects.values_list("movie", "stars")) == [(rated.movie.pk, 3)]
    assert (selectors.movies_rated(member), next_sheet(member=member)) == (1, None)


def test_a_refused_answer_names_the_cause_and_keeps_what_was_saved(member):
    movie, other = make_movie(tags=FOUR), make_movie(tags={"elsewhere": 1})
    tag = next_sheet(member=member).tags[0]
    rate_tags(member=member, movie=movie, stars={tag.id: 2}, finish=False)
    for about, stars, cause in [
        (movie, {tag.id: 0}, "1 to 5"),
        (movie, {tag.id: 6}, "1 to 5"),
        (movie, {tag.id: None}, "at least one"),
        (movie, {tag.id: 5, other.pairs.get().tag_id: 5}, "only the tags"),
        (other, {tag.id: 5}, "has not asked"),
    ]:
        with pytest.raises(RefusedError, match=cause):
            rate_tags(member=member, movie=about, stars=stars, finish=True)
    set_survey_open(is_open=False, actor=None)
    with pytest.raises(RefusedError, match="closed"):
        rate_tags(member=member, movie=movie, stars={tag.id: 5}, finish=True)
    assert stored() == {tag.name: 2}


def test_stars_follow_a_tag_that_is_merged_while_its_sheet_is_open(member):
    movie = make_movie(tags=FOUR)
    make_movie(tags={"film noir": 1, "bebop": 1, "swing": 1})
    drawn = next_sheet(member=member)
    ids = {tag.name: tag.id for tag in drawn.tags}
    rate_tags(member=member, movie=movie, stars={ids["noir"]: 5}, finish=False)
    merge("noir", "film noir")
    merge("jazz", "bebop")

    resumed = next_sheet(member=member)
    assert names(resumed) == [{"noir": "film noir", "jazz": "bebop"}.get(name, name) for name in names(drawn)]
    assert {tag.name: tag.stars for tag in resumed.tags if tag.stars} == {"film noir": 5}
    assert rate_tags(member=member, movie=movie, stars={ids["jazz"]: 2}, finish=False) == []
    assert stored() == {"film noir": 5, "bebop": 2}
    merge("bebop", "swing")
    rate_tags(member=member, movie=movie, stars={tag.id: 3 for tag in resumed.tags}, finish=True)
    assert stored() == dict.fromkeys(["film noir", "swing", "rain", "twist"], 3)


@pytest.mark.parametrize(("rain", "noir", "kept"), [(4, None, 4), (None, 2, 2), (4, 2, 2)])
@pytest.mark.parametrize("order", [list, reversed])
def test_two_tags_of_a_sheet_that_are_merged_are_one_question(member, rain, noir, kept, order):
    movie = make_movie(tags=FOUR)
    ids = {tag.name: tag.id for tag in next_sheet(member=member).tags}
    merge("rain", "noir")
    assert sorted(names(next_sheet(member=member))) == ["jazz", "noir", "twist"]
    stars = dict(order([(ids["rain"], rain), (ids["noir"], noir)]))
    rate_tags(member=member, movie=movie, stars=stars, finish=True)
    assert stored() == {"noir": kept}


def test_ratings_of_tags_that_left_the_sheet_are_named_as_not_saved(member):
    movie = make_movie(tags=FOUR)
    ids = {tag.name: tag.id for tag in next_sheet(member=member).tags}
    rate_tags(member=member, movie=movie, stars={ids["rain"]: 2, ids["jazz"]: 2}, finish=False)
    movie.pairs.exclude(tag__key="twist").update(hidden=True)
    stars = {ids["noir"]: 5, ids["rain"]: 2, ids["jazz"]: None}
    assert rate_tags(member=member, movie=movie, stars=stars, finish=False) == [ids["noir"]]
    assert stored() == {"rain": 2}
    with pytest.raises(RefusedError, match="no longer"):
        rate_tags(member=member, movie=movie, stars=stars | {ids["rain"]: None}, finish=True)
