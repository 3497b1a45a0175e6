from functools import partial

import pytest

from movielens.host.events import Sent, take_events
from movielens.host.users import erase_user
from tagging import clock
from tagging.common.site import update_site
from tagging.models import Application, Member, Tag, TagSearch
from tagging.tags.counters import find_differences
from tagging.tags.services import apply_tag
from tests.factories import make_movie
from tests.processes.races.racing import COMMIT


@pytest.fixture
def movie(race):
    update_site()
    return make_movie(tags={"noir": 1})


@pytest.fixture
def sending(movie):
    about = {"user": "bo", "time": clock.now()}
    batch = [
        Sent(0, "apply", "noir", item=movie.public_id, **about),
        Sent(1, "apply", "new", item=movie.public_id, **about),
        Sent(2, "search", "noir", **about),
    ]
    return partial(take_events, source="shelf", batch=batch)


def test_a_batch_that_is_sent_again_while_it_is_being_stored_counts_once(race, sending):
    race.start(sending, before=COMMIT)
    race.start(sending)
    assert race.finish() == ["done", "done"]
    assert (Application.objects.count(), TagSearch.objects.count(), list(find_differences())) == (3, 1, [])


@pytest.mark.parametrize("name", ["noir", "new"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_batch_and_a_member_tag_one_movie_at_once(race, movie, sending, name, order):
    first, second = [sending, partial(apply_tag, member=Member.objects.create(), movie=movie, name=name)][
        ::order
    ]
    race.start(first, before="UPDATE tagging_tag ")
    race.start(second)
    assert race.finish() == ["done", "done"]
    assert (Application.objects.count(), Tag.objects.count(), list(find_differences())) == (4, 2, [])


def test_a_user_who_is_erased_while_their_batch_is_being_stored_leaves_nothing(race, sending):
    race.start(sending, before=COMMIT)
    race.start(partial(erase_user, source="shelf", user="bo"))
    assert race.finish() == ["done", "done"]
    assert (Application.objects.count(), TagSearch.objects.count(), list(find_differences())) == (1, 0, [])
