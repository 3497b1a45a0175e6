from functools import partial

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied

from experiments.models import CreditedThumb
from experiments.serving.services import set_thumb
from movielens.accounts.services import delete_account, replace_token
from movielens.accounts.sweeps import finish_sweeps
from tagging import clock
from tagging.common.site import update_site
from tagging.models import Member, Tag
from tagging.moderation.services import report_tag
from tagging.site.members import member_of
from tagging.survey.services import rate_tags
from tagging.tags.counters import find_differences
from tagging.tags.services import apply_tag, record_search
from tests.experiments.studies import rate, tagged_movie
from tests.factories import make_member, make_running_experiment
from tests.processes.races.racing import COMMIT

GONE = "This account has been deleted."


@pytest.fixture
def movie(race):
    update_site(survey_open=True)
    make_running_experiment()
    return tagged_movie()


@pytest.fixture
def ann(movie):
    ann = make_member("ann")
    rate(ann, movie, noir=1)
    apply_tag(member=ann, movie=movie, name="mine")
    ann.sheets.create(movie=movie, tag_ids=[Tag.objects.get(key="heist").pk], drawn_at=clock.now())
    return ann


def leaving(member):
    return partial(delete_account, user=member.user, remove_contributions=True)


def acts(member, movie):
    heist = Tag.objects.get(key="heist")
    return [
        partial(set_thumb, member=member, movie=movie, tag=heist, value=1),
        partial(apply_tag, member=member, movie=movie, name="late"),
        partial(report_tag, member=member, movie=movie, tag=heist, reason="spam"),
        partial(rate_tags, member=member, movie=movie, stars={heist.pk: 4}, finish=True),
        partial(record_search, member=member, tag=heist),
    ]


def assert_nothing_is_left(member):
    assert not User.objects.exists()
    for events in (member.thumbs, member.applications, member.reports, member.ratings, member.searches):
        assert not events.exists()
    assert not CreditedThumb.objects.exists()
    assert not list(find_differences())


def test_a_member_can_add_nothing_while_their_tags_are_being_removed(race, ann, movie):
    late = acts(ann, movie)
    race.start(leaving(ann), before='DELETE FROM "tagging_application"')
    for act in late:
        race.start(act)
    assert race.finish() == ["done", GONE, GONE, GONE, GONE, "done"]
    assert_nothing_is_left(ann)


def test_a_thumb_that_is_being_stored_as_its_member_leaves_goes_too(race, ann, movie):
    race.start(acts(ann, movie)[0], before=COMMIT)
    race.start(leaving(ann))
    assert race.finish() == ["done", "done"]
    assert_nothing_is_left(ann)


def test_acts_that_come_as_the_login_is_deleted_store_nothing(race, ann, movie):
    late = acts(ann, movie)
    race.start(leaving(ann), before='DELETE FROM "auth_user" ')
    for act in late:
        race.start(act)
    assert race.finish() == ["done", GONE, GONE, GONE, GONE, "done"]
    assert_nothing_is_left(ann)


def test_a_removal_that_is_killed_before_the_login_goes_can_be_repeated_even_twice_at_once(race, ann):
    killed = race.start(leaving(ann), before='DELETE FROM "auth_user" ')
    killed.process.kill()
    race.racers.remove(killed)
    assert Member.objects.get(pk=ann.pk).user.check_password("ann")

    race.start(leaving(ann), before='DELETE FROM "auth_user" ')
    race.start(leaving(ann))
    assert race.finish() == ["done", "done"]
    assert_nothing_is_left(ann)


def test_a_removal_that_is_killed_after_the_login_has_gone_is_finished_by_the_job(race, ann):
    killed = race.start(leaving(ann), before='DELETE FROM "tagging_thumb" ')
    killed.process.kill()
    race.racers.remove(killed)
    assert ann.thumbs.exists()
    finish_sweeps()
    assert_nothing_is_left(ann)


def test_a_new_token_and_leaving_do_not_deadlock(race, ann):
    replace_token(user=ann.user)
    race.start(partial(replace_token, user=ann.user), before='DELETE FROM "authtoken_token"')
    race.start(leaving(ann))
    assert race.finish() == ["done", "done"]
    assert_nothing_is_left(ann)


def test_of_the_last_two_administrators_only_one_can_leave(race):
    update_site()
    one, other = (User.objects.create_superuser(name) for name in ("one", "other"))
    race.start(partial(delete_account, user=one, remove_contributions=False), before=COMMIT)
    race.start(partial(delete_account, user=other, remove_contributions=False))
    assert race.finish() == ["done", "This is the site's only administrator. Make another one first."]


def test_a_request_that_was_let_in_just_before_its_login_was_deleted_is_forbidden(ann):
    let_in = User.objects.get()
    leaving(ann)()
    with pytest.raises(PermissionDenied, match=GONE):
        member_of(let_in)
