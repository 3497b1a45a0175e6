from datetime import date
from functools import partial

import pytest
from django.contrib.auth.models import User
from django.test import Client

from movielens.moderation.services import suspend
from tagging.common.site import update_site
from tagging.models import SignUpLink, Site
from tagging.site.sign_up import admit, make_link, revoke_link
from tests.factories import make_member
from tests.forms import form_with
from tests.processes.races.racing import COMMIT


@pytest.fixture
def link(race):
    update_site(sign_up=Site.SignUp.BY_LINK)
    return make_link(label="Ada", max_uses=1, last_day=date.max, actor=None)


def signing_up(name, link):
    return partial(admit, user=User(username=name), key=link.key)


def test_of_two_who_race_for_the_last_use_one_gets_an_account(race, link):
    race.start(signing_up("ada", link), before='INSERT INTO "auth_user"')
    race.start(signing_up("bob", link))
    first, second = race.finish()
    assert first == "done" and "used up" in second
    assert (User.objects.get().username, SignUpLink.objects.get().uses) == ("ada", 1)


def test_a_sign_up_waits_for_a_revoking_and_is_refused(race, link):
    race.start(partial(revoke_link, link=link, actor=None), before=COMMIT)
    race.start(signing_up("ada", link))
    assert "revoked" in race.finish()[1] and not User.objects.exists()


def saving(address, **typed):
    """An administrator's page, opened now and saved when this is called."""
    browser = Client()
    browser.force_login(User.objects.filter(is_superuser=True).first() or User.objects.create_superuser("o"))
    return partial(browser.post, address, form_with("seen", browser.get(address)) | typed)


def test_of_two_who_rename_the_site_at_once_the_second_saves_nothing(race):
    update_site()
    first, second = (saving("/dashboard/site/", name=name) for name in ("First", "Second"))
    race.start(first, before='UPDATE "tagging_site"')
    race.start(second)
    race.finish()
    assert Site.objects.get().name == "First"


def test_an_admins_edit_waits_for_a_suspension_and_leaves_the_login_closed(race):
    member = make_member()
    User.objects.update(is_active=False)
    edit = saving(f"/admin/auth/user/{member.user_id}/change/", username="renamed", is_active="on")
    race.start(partial(suspend, member=member, reason="Spam", actor=None), before=COMMIT)
    race.start(edit)
    race.finish()
    assert not User.objects.get(username="renamed").is_active
