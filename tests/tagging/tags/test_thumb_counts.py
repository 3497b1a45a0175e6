import pytest

from movielens.accounts.services import delete_account
from tagging import clock
from tagging.models import Tag, Thumb, ThumbCount
from tagging.moderation.merging import merge_tags
from tagging.tags.counters import Difference, find_differences, rebuild_counters
from tagging.tags.services import add_thumbs, store_thumb
from tests.factories import make_member, make_movie

pytestmark = pytest.mark.django_db


@pytest.fixture
def movies():
    return [make_movie(tags={"noir": 1, "dark": 1}) for _ in range(3)]


def thumb(member, movie, key, value):
    store_thumb(member=member, movie=movie, tag=Tag.objects.get(key=key), value=value)


def counts(member):
    rows = member.thumb_counts.values_list("tag__key", "ups", "thumbs")
    return {key: (ups, thumbs) for key, ups, thumbs in rows}


def test_a_count_follows_each_thumb_and_goes_with_the_last(movies):
    member = make_member()
    steps = [(0, 1, (1, 1)), (0, 1, (1, 1)), (1, -1, (1, 2)), (0, -1, (0, 2)), (1, 0, (0, 1)), (0, 0, None)]
    for movie, value, expected in steps:
        thumb(member, movies[movie], "noir", value)
        assert counts(member).get("noir") == expected
    assert list(find_differences()) == []


def test_a_merge_counts_a_doubled_thumb_once(movies):
    member = make_member()
    for movie, key, value in [(0, "noir", 1), (0, "dark", -1), (1, "dark", 1), (2, "noir", 1)]:
        thumb(member, movies[movie], key, value)
    merge_tags(source=Tag.objects.get(key="dark"), target=Tag.objects.get(key="noir"), actor=None)
    assert counts(member) == {"noir": (2, 3)}


def test_thumbs_added_in_bulk_join_a_members_earlier_ones(movies):
    member, noir = make_member(), Tag.objects.get(key="noir")
    thumb(member, movies[0], "noir", Thumb.DOWN)
    add_thumbs(Thumb(member=member, movie=each, tag=noir, value=1, set_at=clock.now()) for each in movies[1:])
    assert counts(member) == {"noir": (2, 3)}


@pytest.mark.parametrize(("removed", "left"), [(True, {}), (False, {"noir": (1, 1)})])
def test_a_deleted_accounts_counts_go_only_with_its_thumbs(movies, removed, left):
    member = make_member()
    thumb(member, movies[0], "noir", Thumb.UP)
    delete_account(user=member.user, remove_contributions=removed)
    assert counts(member) == left


def test_wrong_missing_and_needless_counts_are_found_and_rebuilt(movies):
    member, other = make_member(), make_member()
    noir, dark = (Tag.objects.get(key=key) for key in ("noir", "dark"))
    thumb(member, movies[0], "noir", Thumb.UP)
    thumb(other, movies[0], "noir", Thumb.DOWN)
    member.thumb_counts.update(ups=0)
    other.thumb_counts.all().delete()
    ThumbCount.objects.create(member=other, tag=dark, thumbs=4)
    assert set(find_differences()) == {
        Difference("thumbcount", f"member {member.pk}, tag {noir.pk}", "ups", 0, 1),
        Difference("thumbcount", f"member {other.pk}, tag {noir.pk}", "thumbs", 0, 1),
        Difference("thumbcount", f"member {other.pk}, tag {dark.pk}", "thumbs", 4, 0),
    }
    rebuild_counters()
    assert (counts(member), counts(other)) == ({"noir": (1, 1)}, {"noir": (0, 1)})
