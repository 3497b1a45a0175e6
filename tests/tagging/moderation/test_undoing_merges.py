import random
from datetime import UTC, datetime, timedelta
from importlib import import_module

import pytest
from django.apps import apps

from movielens.accounts.services import delete_account
from movielens.moderation import services as moderation
from movielens.ops.backup.services import back_up, restore
from tagging import clock
from tagging.datasets.records import ModerationRecord
from tagging.errors import RefusedError
from tagging.models import (
    Application,
    Member,
    MergedEvent,
    ModerationAct,
    MovieTag,
    SuggestionOffer,
    SurveyRating,
    Tag,
    TagReport,
    TagSearch,
    Thumb,
    TurnDown,
)
from tagging.moderation.corrections import mark_filing_label, mark_near_duplicates
from tagging.moderation.merged_events import originals_of_removed_events
from tagging.moderation.selectors import moderation_log, open_reports
from tagging.moderation.services import moderate, report_tag
from tagging.serving.corrections import are_near_duplicates, standing_corrections
from tagging.serving.refresh import refresh_features
from tagging.tags.counters import find_differences, rebuild_counters
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag, remove_tag, store_thumb
from tagging.transfer.importing.moderation import store_moderation
from tests.factories import make_member, make_movie
from tests.tagging.moderation.test_moderation import merge, names, shown

pytestmark = pytest.mark.django_db
Kind = ModerationAct.Kind
EVENTS = (Application, Thumb, SurveyRating, SuggestionOffer, TurnDown, TagSearch, TagReport)


def undo(act):
    moderation.undo(act=act, actor=None)
    assert list(find_differences()) == []


def everything():
    rows = {model: list(model.objects.order_by("pk").values()) for model in EVENTS}
    for row in (*rows[TagSearch], *rows[TagReport]):
        del row["merged_from_id"]
    flagged = MovieTag.objects.exclude(hidden=False, spoiler=False)
    tags = Tag.objects.values_list("key", "merged_into", "hidden")
    return rows, set(flagged.values_list("movie", "tag", "hidden", "spoiler")), set(tags)


def busy_site(rng):
    """Members who did everything, often to several tags of one movie and at one instant."""
    members, movies = [make_member() for _ in range(3)], [make_movie() for _ in range(3)]
    for _ in range(30):
        who = {"member": rng.choice(members), "movie": rng.choice(movies)}
        when = datetime(2020, 1, 1, 0, 0, 0, 123456, tzinfo=UTC) + timedelta(days=rng.randrange(3))
        with clock.at(when):
            tag = apply_tag(**who, name=rng.choice("abcd"))
            who["member"] = rng.choice(members)
            store_thumb(**who, tag=tag, value=rng.choice([1, -1]))
            report_tag(**who, tag=tag, reason="spoiler")
        SurveyRating.objects.get_or_create(**who, tag=tag, defaults={"stars": rng.randint(1, 5)})
        SuggestionOffer.objects.get_or_create(**who, tag=tag, defaults={"position": 1, "offered_at": when})
        TagSearch.objects.create(member=rng.choice([who["member"], None]), tag=tag, created_at=when)
        if not Application.objects.filter(**who, tag=tag).exists():
            TurnDown.objects.get_or_create(**who, tag=tag, defaults={"created_at": when})
    for pair in rng.sample(list(MovieTag.objects.order_by("pk")), 4):
        moderate(
            kind=rng.choice([Kind.SPOILER, Kind.HIDE_ON_MOVIE]), tag=pair.tag, movie=pair.movie, actor=None
        )
    rebuild_counters()
    return members


def merge_all(rng):
    left = list("abcd")
    rng.shuffle(left)
    return [merge(left.pop(), rng.choice(left)) for _ in range(3)]


@pytest.mark.parametrize("seed", range(4))
def test_merges_undone_in_any_order_leave_everything_as_it_was(seed):
    busy_site(rng := random.Random(seed))
    if seed % 2:
        mark_filing_label(tag=find_tag("a"), is_one=True, actor=None)
    before, acts = everything(), merge_all(rng)
    assert list(find_differences()) == []
    for act in rng.sample(acts, 3):
        undo(act)
    assert everything() == before
    assert not MergedEvent.objects.exists()


@pytest.mark.parametrize(
    "order", ["merge suspend undo lift", "suspend merge lift undo", "merge suspend lift undo"]
)
def test_a_suspension_in_between_loses_no_tag_thumb_rating_or_search(order):
    member = busy_site(random.Random(0))[0]
    before = everything()[0]
    for step in order.split():
        if step == "merge":
            act = merge("a", "b")
        elif step == "suspend":
            suspension = moderation.suspend(member=member, reason="Spam", actor=None)
        elif step == "lift":
            moderation.undo_suspension(suspension=suspension, actor=None)
        else:
            undo(act)
            assert member.thumbs.exists() == order.endswith("undo")
    after = everything()[0]
    assert list(find_differences()) == []
    assert all(after[model] == before[model] for model in (Application, Thumb, SurveyRating, TagSearch))


@pytest.mark.parametrize("remove_contributions", [False, True])
def test_what_a_deleted_account_erases_is_erased_from_the_record_too(remove_contributions):
    member = busy_site(random.Random(0))[0]
    public = list(member.applications.order_by("pk").values())
    acts = merge_all(random.Random(0))
    delete_account(user=member.user, remove_contributions=remove_contributions)
    kept = set(MergedEvent.objects.filter(member=member).values_list("kind", flat=True))
    assert kept == (set() if remove_contributions else {"application", "thumb", "surveyrating"})
    for act in acts:
        undo(act)
    assert list(member.applications.order_by("pk").values()) == ([] if remove_contributions else public)
    assert not (member.searches.exists() or member.offers.exists() or member.turn_downs.exists())


def test_what_members_did_after_the_merge_holds():
    movie = make_movie(tags={"Pixar": 1, "violence": 1})
    flips, removes, adds, types = (make_member() for _ in range(4))
    pixar, violence = apply_tag(member=removes, movie=movie, name="Pixar"), find_tag("violence")
    store_thumb(member=flips, movie=movie, tag=pixar, value=Thumb.UP)
    act = merge("pixar", "violence")

    store_thumb(member=flips, movie=movie, tag=violence, value=Thumb.DOWN)
    remove_tag(member=removes, movie=movie, tag=violence)
    apply_tag(member=adds, movie=movie, name="violence")
    apply_tag(member=types, movie=movie, name="PIXAR")
    assert [row.member for row in originals_of_removed_events()] == [removes]
    undo(act)

    assert set(flips.thumbs.values_list("tag", "value")) == {(pixar.pk, 1), (violence.pk, -1)}
    applied = Application.objects.exclude(member__user=None).values_list("member", "tag")
    assert set(applied) == {(adds.pk, violence.pk), (types.pk, pixar.pk)}
    assert apply_tag(member=adds, movie=movie, name="pixar") == pixar
    with pytest.raises(RefusedError, match="already"):
        undo(act)


@pytest.mark.parametrize("tags", [{"a": 1}, {"a": 1, "b": 1}])
@pytest.mark.parametrize("kind", [Kind.HIDE_ON_MOVIE, Kind.HIDE_EVERYWHERE, Kind.SPOILER])
def test_a_hiding_or_spoiler_made_while_tags_were_merged_holds_for_both(kind, tags):
    movie, other = make_movie(tags=tags), make_movie(tags={"b": 1})
    report_tag(member=make_member(), movie=movie, tag=find_tag("a"), reason="spoiler")
    act = merge("a", "b")
    for each in (movie, other) if kind != Kind.HIDE_EVERYWHERE else (None,):
        moderate(kind=kind, tag=find_tag("b"), movie=each, actor=None)
    undo(act)
    folded = {(name, True) for name in tags if kind == Kind.SPOILER}
    assert {(tag.name, tag.spoiler) for tag in shown(movie)} == folded
    assert not open_reports()

    undo(ModerationAct.objects.get(kind=kind, tag=find_tag("a")))
    assert ("a", False) in {(tag.name, tag.spoiler) for tag in shown(movie)}


def test_a_tag_gets_back_its_own_former_names_and_merged_tags():
    make_movie(tags=dict.fromkeys("abc", 1))
    merge("a", "b")
    moderation.rename(tag=find_tag("b"), name="bee", actor=None)
    act = merge("bee", "c")
    swap = moderation.rename(tag=find_tag("c"), name="a", actor=None)
    with pytest.raises(RefusedError, match="renaming first"):
        undo(act)
    undo(swap)
    undo(act)
    assert [(find_tag(name).name, find_tag(name).num_apps) for name in "abc"] == [
        ("bee", 2),
        ("bee", 2),
        ("c", 1),
    ]


def test_the_log_does_not_name_a_freed_tag_that_nobody_applies():
    movie, member = make_movie(tags={"b": 1}), make_member()
    tag = apply_tag(member=member, movie=movie, name="a")
    undo(merge("a", "b"))
    assert moderation_log().get().readable
    remove_tag(member=member, movie=movie, tag=tag)
    assert not moderation_log().get().readable


def test_names_that_an_earlier_release_merged_or_imported_can_be_freed():
    movie, member = make_movie(tags={"violence": 1}), make_member()
    target, other = find_tag("violence"), make_movie()
    apply_tag(member=member, movie=movie, name="Pixar")
    apply_tag(member=member, movie=other, name="Pixar")
    moderate(kind=Kind.SPOILER, tag=find_tag("pixar"), movie=other, actor=None)
    merge("pixar", "violence")
    MergedEvent.objects.all().delete()
    ModerationAct.objects.update(merged_from=None, record_version=0)
    Tag.objects.create(key="gore", name="gore", merged_into=target)
    moderation.rename(tag=target, name="brutality", actor=None)

    import_module("tagging.migrations.0026_link_earlier_merges").link_merges(apps, None)
    acts = ModerationAct.objects.filter(kind=Kind.MERGE).order_by("pk")
    assert [act.name for act in acts] == ["Pixar", "gore"]
    for act in acts:
        undo(act)
    assert names(movie) == {"Pixar", "brutality"}
    assert [(tag.name, tag.spoiler) for tag in shown(other)] == [("Pixar", True)]
    assert apply_tag(member=member, movie=movie, name="gore").name == "gore"


def test_a_name_that_an_import_merged_can_be_freed_and_then_stays_free():
    make_movie(tags={"violence": 1})
    decisions = [ModerationRecord("Pixar", "merge", None, "violence")]
    store_moderation(decisions)
    assert find_tag("pixar").name == "violence"
    undo(ModerationAct.objects.get())
    store_moderation(decisions)
    assert find_tag("pixar").name == "Pixar"


@pytest.mark.parametrize("cause", ["marked", "habit", "voted down"])
def test_merging_a_filing_label_into_a_tag_does_not_hide_that_tag(cause):
    fan, filer = Member.objects.create(), Member.objects.create()
    films = [make_movie() for _ in range(7)]
    for film in films:
        apply_tag(member=fan, movie=film, name="time travel")
    for film in [*films[:5], *(make_movie() for _ in range(50 if cause == "habit" else 0))]:
        label = apply_tag(member=filer, movie=film, name="qzx")
    if cause == "habit":
        make_movie(tags={"drama": 50})  # a habit needs a site with many taggers
    else:
        mark_filing_label(tag=label, is_one=True, actor=None)
    for foe in [Member.objects.create() for _ in range(5 if cause == "voted down" else 0)]:
        for film in films[:5]:
            store_thumb(member=foe, movie=film, tag=label, value=Thumb.DOWN)
    refresh_features()
    marks, before = standing_corrections(), everything()
    assert find_tag("qzx").filing

    act = merge("qzx", "time travel")
    refresh_features()
    assert all(names(film, "concise") == {"time travel"} for film in films)
    undo(act)
    refresh_features()
    assert (standing_corrections(), everything()) == (marks, before)
    assert all(names(film, "concise") == {"time travel"} for film in films)


def test_the_tag_that_stays_takes_on_no_repeat_hiding_or_spoiler_where_it_shows():
    movie = make_movie(tags=dict.fromkeys("abc", 1))
    mark_near_duplicates(tag=find_tag("a"), other=find_tag("c"), same=True, actor=None)
    for kind in (Kind.HIDE_ON_MOVIE, Kind.SPOILER):
        moderate(kind=kind, tag=find_tag("a"), movie=movie, actor=None)
    act = merge("a", "b")
    assert {(tag.name, tag.spoiler) for tag in shown(movie)} == {("b", False), ("c", False)}
    assert not are_near_duplicates(find_tag("b"), find_tag("c"))
    undo(act)
    assert are_near_duplicates(find_tag("a"), find_tag("c"))
    assert names(movie) == {"b", "c"}


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_merges_can_be_undone_on_a_restored_site(tmp_path):
    busy_site(rng := random.Random(0))
    before, acts = everything(), merge_all(rng)
    back_up(path=tmp_path / "site.zip")
    MergedEvent.objects.all().delete()
    restore(path=tmp_path / "site.zip", overwrite=True)
    for act in acts:
        undo(act)
    assert everything() == before
