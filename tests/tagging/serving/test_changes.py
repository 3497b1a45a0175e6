"""The refresh of a large site, which follows changes. The full pass gives the right values."""

import random

import numpy as np
import pytest

from movielens.accounts.sweeps import finish_sweeps
from tagging.models import Application, Member, Movie, MovieTag, Repeat, Shortlist, Tag, Thumb
from tagging.moderation.corrections import mark_filing_label, mark_repeats
from tagging.moderation.merging import merge_tags
from tagging.moderation.renaming import rename_tag
from tagging.moderation.suspensions import suspend_member, undo_suspension
from tagging.ranking import RANKERS, ties
from tagging.serving import changes, findings, nearby, refresh
from tagging.serving.candidates import read_candidates
from tagging.serving.scoring import live_rankers
from tagging.serving.shortlists import MANY_TAGS
from tagging.tags.applications import apply_tag, remove_tag
from tagging.tags.counters import rebuild_counters, recount
from tagging.tags.marks import any_marks, mark_changed
from tagging.tags.searches import record_search
from tagging.tags.selectors import find_tag
from tagging.tags.thumbs import store_thumb
from tests.factories import make_movie

pytestmark = pytest.mark.django_db
HEAVY, LIGHT, MOVIES = 1, 2, 14
FINDINGS = ("names_genre", "repeats", "tag__filing", "tag__filing_rule")


@pytest.fixture(autouse=True)
def members(monkeypatch):
    """Of a site that counts as large. One movie has shortlists, and "common" is on all of the others."""
    rng, members = random.Random(0), Member.objects.bulk_create(Member() for _ in range(8))
    names = ["common", "zombies", "undead", "gore", "mall", *(f"topic{n}" for n in range(MANY_TAGS + 1))]
    common, *tags = Tag.objects.bulk_create(Tag(key=name, name=name) for name in names)
    pairs = [(make_movie(id=HEAVY), tag) for tag in tags[1:]]
    for pk in range(LIGHT, MOVIES + 1):
        movie = make_movie(id=pk, genres=["Comedy"])
        pairs += [(movie, tag) for tag in [common, *(tags[:3] if pk == LIGHT else rng.sample(tags[:9], 3))]]
    Application.objects.bulk_create(
        Application(member=member, movie=movie, tag=tag)
        for movie, tag in pairs
        for member in rng.sample(members[:6], rng.randint(1, 3))
    )
    Thumb.objects.bulk_create(
        Thumb(member=rng.choice(members), movie=movie, tag=tag, value=rng.choice([1, -1]))
        for movie, tag in rng.sample(pairs, 60)
    )
    rebuild_counters()
    monkeypatch.setattr(refresh, "SMALL_SITE", 0)
    refresh.refresh_features()
    return members


def follow():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(refresh, "read_community", None)
        refresh.refresh_if_stale()


def apply(name, movie=LIGHT, member=None):
    return apply_tag(member=member or Member.objects.create(), movie=Movie(pk=movie), name=name)


def thumb(tag, movie, value):
    store_thumb(member=Member.objects.create(), movie=Movie(pk=movie), tag=tag, value=value)


def assert_as_after_a_full_pass(*reads, margin=1e-9):
    """Each read is a queryset of rows."""
    follow()
    assert not any_marks()
    followed = [sorted(rows.all()) for rows in reads]
    refresh.refresh_features()
    for rows, read in zip(followed, reads, strict=True):
        assert rows
        assert rows == [pytest.approx(row, abs=margin) for row in sorted(read.all())]


def pairs(*columns, **which):
    return MovieTag.objects.filter(**which).values_list("pk", *columns)


def repeats():
    return Repeat.objects.filter(tag__num_apps__gt=0, other__num_apps__gt=0).values_list(
        "tag", "other", "rule"
    )


def assert_nothing_outside_a_shortlist_is_above_its_floor():
    found = read_candidates(MovieTag.objects.filter(movie=HEAVY, num_apps__gt=0))
    scores = live_rankers().scores(found.evidence)
    assert Shortlist.objects.count() == len(RANKERS)
    for shortlist in Shortlist.objects.all():
        standings = zip(ties.rounded(scores[shortlist.ranker]), found.evidence.noise, strict=True)
        above = [each > (shortlist.floor_score, shortlist.floor_noise) for each in standings]
        listed = list(map(int, shortlist.pair_ids.split()))
        assert len(listed) == len(set(listed))
        assert set(np.array(found.pair_ids)[above]) <= set(listed), shortlist.ranker


def test_finding_that_nothing_changed_reads_no_table_and_writes_nothing(django_assert_num_queries):
    with django_assert_num_queries(6) as asked:
        follow()
    assert not any("COUNT(" in query["sql"] for query in asked)


def test_new_tags_get_their_features_and_findings_and_change_those_of_a_small_movie(members):
    new = [apply(name, member=members[0]) for name in ("zombie gore", "funny", "to see")]
    apply("mall")
    assert_as_after_a_full_pass(
        pairs("coherence", *FINDINGS, movie=LIGHT),
        pairs("tag__avg_fraction", "tag__reputation", tag__in=new),
        pairs("coherence", tag__key="mall"),
        repeats(),
    )
    assert MovieTag.objects.get(tag=new[1]).names_genre
    assert find_tag("to see").filing


@pytest.mark.parametrize("busy", [1, 1_000])
def test_echo_and_reputation_come_from_the_stored_or_the_present_record(members, monkeypatch, busy):
    monkeypatch.setattr(refresh, "BUSY_TAGGER", busy)
    refresh.refresh_features()
    new = apply("new", member=members[0])
    assert_as_after_a_full_pass(pairs("echo", "tag__reputation", tag=new), margin=0.02)


def test_a_common_tag_on_a_much_tagged_movie_gets_its_coherence_and_fit(monkeypatch):
    monkeypatch.setattr(changes, "MOVIE_STEP", 1e9)
    assert_as_after_a_full_pass(pairs("coherence", "fit", movie=HEAVY, tag=apply("common", HEAVY)))


def test_the_coherence_of_a_tag_on_very_many_movies_is_estimated_from_a_sample(monkeypatch):
    tag = apply("common", HEAVY)
    [(_, exact)] = nearby.coherences_of_tag(tag.pk, [HEAVY])
    monkeypatch.setattr(nearby, "SAMPLED_MOVIES", 6)
    [(_, estimate)] = nearby.coherences_of_tag(tag.pk, [HEAVY])
    assert estimate != exact
    assert estimate == pytest.approx(exact, rel=0.2)


def test_a_removed_tag_leaves_no_trace_on_its_movie(members):
    tag = apply("zombie gore", member=members[7])
    follow()
    remove_tag(member=members[7], movie=Movie(pk=LIGHT), tag=tag)
    gone = pairs("echo", "tag__reputation", "tag__avg_fraction", tag=tag)
    assert_as_after_a_full_pass(pairs("coherence", *FINDINGS, movie=LIGHT), gone)


def test_events_removed_in_bulk_need_only_be_marked():
    tags, gone = Tag.objects.filter(key="zombies"), MovieTag.objects.filter(tag__key="zombies")
    for events in (Application, Thumb):
        events.objects.filter(tag__in=tags).delete()
    for rows in (gone, tags, Movie.objects.all()):
        recount(rows)
    for rows in (gone, tags):
        mark_changed(rows)
    assert_as_after_a_full_pass(
        pairs("coherence", *FINDINGS, movie=LIGHT), pairs("echo", "fit", "tag__reputation", tag__in=tags)
    )


@pytest.mark.parametrize(("few_thumbs", "margin"), [(1_000, 1e-9), (0, 0.03)])
def test_a_tag_that_is_voted_down_on_many_movies_is_disliked(monkeypatch, few_thumbs, margin):
    monkeypatch.setattr(nearby, "FEW_THUMBS", few_thumbs)
    tag = apply("awful", 3)
    for movie in range(3, 9):
        thumb(apply("awful", movie), movie, Thumb.DOWN)
    assert_as_after_a_full_pass(pairs("tag__favour", "tag__disliked", tag=tag), margin=margin)
    assert find_tag("awful").disliked
    assert find_tag("awful").favour < 0


def test_a_habit_and_a_moderators_marks_stand(members):
    Tag.objects.filter(key="gore").update(filing_rule="habit", filing=True)
    mark_filing_label(tag=find_tag("mall"), is_one=True, actor=None)
    mark_repeats(tag=find_tag("mall"), other=find_tag("common"), same=True, actor=None)
    follow()
    for name in ("gore", "mall") * 3:
        apply(name)
    follow()
    assert set(Tag.objects.filter(filing=True).values_list("key", flat=True)) == {"gore", "mall"}
    assert MovieTag.objects.get(movie=LIGHT, tag__key="mall").repeats == "common"


def test_an_acronym_goes_by_its_full_name_from_another_movie():
    for name, movie in [("mcu", 3), ("marvel cinematic universe", 3), ("mcu", LIGHT)]:
        apply(name, movie)
    follow()
    marvel = apply("marvel")
    follow()
    assert MovieTag.objects.get(tag=marvel).repeats == "mcu"


@pytest.mark.parametrize("name", ["gore on dvd", "funny"])
def test_a_renaming_is_followed_on_every_movie(name):
    for each in ("common gore", name):
        rename_tag(tag=find_tag("common"), name=each, actor=None)
        apply("zombie")
        assert_as_after_a_full_pass(pairs(*FINDINGS), repeats())


def test_a_merge_is_followed_on_every_movie_that_had_the_merged_tag():
    apply("gory mall")
    follow()
    merge_tags(source=find_tag("gore"), target=(mall := find_tag("mall")), actor=None)
    assert_as_after_a_full_pass(
        pairs(*FINDINGS),
        pairs("coherence", "tag__reputation", "tag__avg_fraction", tag=mall),
        repeats(),
        Tag.objects.filter(key__in=["gore", "mall"]).values_list("pk", "search_keys__tier"),
    )


def test_a_merge_counts_however_few_marks_it_leaves(monkeypatch):
    monkeypatch.setattr(changes, "_passes_a_step", lambda *_: False)
    mark_filing_label(tag=find_tag("gore"), is_one=True, actor=None)
    merge_tags(source=find_tag("gore"), target=(mall := find_tag("mall")), actor=None)
    assert_as_after_a_full_pass(
        pairs("tag__reputation", "tag__filing", tag=mall), pairs("echo", tag=mall, movie=HEAVY), margin=0.005
    )
    assert not find_tag("mall").filing


def test_a_tag_that_is_renamed_during_a_full_pass_keeps_its_features(monkeypatch):
    def read_and_then_rename(read=refresh.read_community):
        community = read()
        rename_tag(tag=find_tag("topic40"), name="other", actor=None)
        return community

    monkeypatch.setattr(changes, "_passes_a_step", lambda *_: False)
    before = list(pairs("echo", "coherence", tag__key="topic40"))
    with monkeypatch.context() as patch:
        patch.setattr(refresh, "read_community", read_and_then_rename)
        refresh.refresh_features()
    refresh.refresh_if_stale()
    assert list(pairs("echo", "coherence", tag__key="other")) == before


def test_a_suspension_and_its_undo_reach_the_features_and_the_shortlists(members):
    def assert_followed():
        finish_sweeps()
        follow()
        assert_nothing_outside_a_shortlist_is_above_its_floor()
        assert_as_after_a_full_pass(
            pairs("coherence", *FINDINGS, movie=LIGHT), pairs("tag__reputation", "tag__favour", tag=spam)
        )

    spammer, spam = members[7], apply("zombie gore", LIGHT, members[7])
    apply(spam.name, HEAVY, spammer)
    for n in range(20, 40):
        store_thumb(member=spammer, movie=Movie(pk=HEAVY), tag=find_tag(f"topic{n}"), value=Thumb.DOWN)
    refresh.refresh_features()
    suspension = suspend_member(member=spammer, reason="Spam", actor=None)
    assert_followed()
    assert not spam.applications.exists()
    undo_suspension(suspension=suspension, actor=None)
    assert_followed()
    assert spam.applications.count() == 2


def test_shortlists_take_in_what_thumbs_searches_and_other_movies_lift():
    here, elsewhere, searched, hidden, used = (find_tag(f"topic{n}") for n in range(40, 45))
    for _ in range(4):
        thumb(here, HEAVY, Thumb.UP)
        thumb(hidden, HEAVY, Thumb.UP)
        thumb(apply(elsewhere.name), LIGHT, Thumb.UP)
        record_search(member=None, tag=searched)
        apply(used.name, 3)
    MovieTag.objects.filter(tag=hidden).update(hidden=True)
    follow()
    assert_nothing_outside_a_shortlist_is_above_its_floor()
    record_search(member=None, tag=used)
    follow()
    assert_nothing_outside_a_shortlist_is_above_its_floor()


def test_a_movie_gets_shortlists_when_it_has_enough_tags_and_rises_in_searches():
    Shortlist.objects.all().delete()
    apply("one more", HEAVY)
    for _ in range(12):
        apply("gore")
    assert_as_after_a_full_pass(
        Shortlist.objects.values_list("movie", "ranker"), Movie.objects.values_list("pk", "search_keys__tier")
    )


def test_a_change_made_during_a_refresh_is_left_to_the_next(monkeypatch):
    tag = apply("new")
    monkeypatch.setattr(changes, "admit", lambda _: apply("new"))
    follow()
    assert MovieTag.objects.get(unseen_changes__gt=0, retagged=True).tag == tag


def test_a_killed_refresh_leaves_its_work_to_the_next(monkeypatch):
    Shortlist.objects.all().delete()
    apply("new", HEAVY)
    MovieTag.objects.update(retagged=False)  # as in bulk
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(changes, "rebuild_shortlists", None)
        follow()
    follow()
    assert_nothing_outside_a_shortlist_is_above_its_floor()


def test_findings_read_before_a_moderators_mark_do_not_undo_it(monkeypatch):
    def find_and_then_mark(movie_ids, find=findings._find_on):
        found = find(movie_ids)
        mark_repeats(tag=find_tag("gore"), other=find_tag("common"), same=True, actor=None)
        return found

    apply("zombie gore")
    with monkeypatch.context() as patch:
        patch.setattr(findings, "_find_on", find_and_then_mark)
        follow()
    gore = MovieTag.objects.filter(movie=LIGHT, tag__key="gore")
    assert gore.get().repeats == "common"
    follow()
    assert gore.get().repeats == "common\nzombie gore"


@pytest.mark.parametrize("limit", ["MOST_MARKS", "MOST_RETAGGED_MOVIES"])
def test_very_many_changes_get_a_full_pass(monkeypatch, limit):
    monkeypatch.setattr(refresh, limit, 0)
    monkeypatch.setattr(refresh, "follow", None)
    tag = apply("new")
    refresh.refresh_if_stale()
    assert MovieTag.objects.get(tag=tag, unseen_changes=0).coherence == 0


@pytest.mark.parametrize("count", [5, 300, 40_000])
def test_what_rests_on_many_events_is_due_once_in_each_step(count):
    due = [n for n in range(count, 2 * count) if changes._passes_a_step(n, 1, 0.1)]
    assert len(due) in (5, 6, 7)
    assert changes._passes_a_step(count, count // 10 + 1, 0.1)
    assert not changes._passes_a_step(count, 0, 0.1)
