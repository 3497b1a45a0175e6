"""Only an account's present address can reset its password. All mail goes through a real server."""

import os
import re
import subprocess
import sys

import pytest
from allauth.account.forms import EmailAwarePasswordResetTokenGenerator
from allauth.account.utils import user_pk_to_url_str
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from movielens.addresses import pending_address
from tagging.models import RateCount
from tests.forms import form_with
from tests.needs import ROOT

pytestmark = pytest.mark.django_db

RIGHT, WRONG, OTHER = "right@example.org", "wrong@example.org", "other@example.org"
PASSWORDS = dict.fromkeys(["password1", "password2"], "a long passphrase")


def sign_up(name, email):
    client = Client()
    client.post("/accounts/signup/", {"username": name, "email": email, **PASSWORDS})
    return client


@pytest.fixture
def ada(mail_server):
    return sign_up("ada", RIGHT)


def press(client, button, email):
    return client.post("/accounts/email/", {f"action_{button}": "", "email": email}, follow=True).text


def ask_for(client, email, server):
    press(client, "add", email)
    return server.links(email, "/confirm-email/")[-1]


def standing(name="ada"):
    user = User.objects.get(username=name)
    return user.email, pending_address(user)


def reset_links(server, typed, inbox=None):
    server.messages.clear()
    Client().post("/accounts/password/reset/", {"email": typed})
    return server.links(inbox or typed, "/reset/key/")


def works(link):
    return 'name="password1"' in Client().get(link, follow=True).text


def edit_in_admin(admin_client, email, **more):
    user = User.objects.get(username="ada")
    fields = {"username": "ada", "is_active": "on", "date_joined_0": "2020-01-01", "date_joined_1": "00:00"}
    saved = admin_client.post(f"/admin/auth/user/{user.pk}/change/", {**fields, "email": email, **more})
    assert saved.status_code == 302


def test_the_old_address_stands_until_the_new_one_is_confirmed(ada, mail_server):
    link = ask_for(ada, WRONG, mail_server)
    assert f"in place of {RIGHT}" in ada.get(link).text
    assert standing() == (RIGHT, WRONG)
    assert f"Your address is <strong>{RIGHT}" in ada.get("/accounts/email/").text
    assert reset_links(mail_server, WRONG) == []
    (old_reset,) = reset_links(mail_server, RIGHT)
    assert works(old_reset)
    for _click in range(2):
        assert f"Your address is now {WRONG}" in ada.post(link, follow=True).text
    assert standing() == (WRONG, "")
    assert not works(old_reset) and reset_links(mail_server, RIGHT) == []
    assert works(*reset_links(mail_server, WRONG))


def test_the_stranger_at_a_mistyped_address_cannot_confirm_it(ada, mail_server):
    link = ask_for(ada, WRONG, mail_server)
    assert Client().post(link).url.startswith("/accounts/login/")
    assert "for another account" in sign_up("eve", "").post(link, follow=True).text
    assert (standing(), standing("eve")) == ((RIGHT, WRONG), ("", ""))


@pytest.mark.parametrize(
    ("button", "email", "left"),
    [("remove", WRONG, (RIGHT, "")), ("remove", RIGHT, ("", "")), ("add", OTHER, (RIGHT, OTHER))],
)
def test_the_link_of_a_cancelled_or_replaced_change_is_dead(ada, mail_server, button, email, left):
    link = ask_for(ada, WRONG, mail_server)
    press(ada, button, email)
    assert "cancelled or replaced" in ada.post(link, follow=True).text
    assert standing() == left


def test_a_confirmation_link_expires(ada, mail_server, time_machine):
    link = ask_for(ada, WRONG, mail_server)
    time_machine.move_to(User.objects.get().date_joined.timestamp() + 3.1 * 24 * 3_600)
    assert "has expired" in ada.post(link, follow=True).text
    assert standing() == (RIGHT, WRONG)


@pytest.mark.parametrize("how", ["member removes", "admin replaces", "admin clears"])
def test_a_former_address_loses_every_link_and_gets_no_more(ada, mail_server, admin_client, how):
    confirmation = ask_for(ada, WRONG, mail_server)
    (reset,) = reset_links(mail_server, RIGHT)
    visitor = Client()
    opened_form = visitor.get(reset).url
    present = OTHER if how == "admin replaces" else ""
    if how == "member removes":
        press(ada, "remove", RIGHT)
    else:
        edit_in_admin(admin_client, present)
    visitor.post(opened_form, dict.fromkeys(PASSWORDS, "the former owner's choice"))
    ada.post(confirmation)
    assert User.objects.get(username="ada").check_password(PASSWORDS["password1"])
    assert standing() == (present, "")
    assert not works(reset)
    assert [len(reset_links(mail_server, each)) for each in (RIGHT, WRONG, OTHER)] == [0, 0, bool(present)]


def test_an_address_changed_behind_the_sites_back_is_still_the_only_one(ada, mail_server):
    old_link = ask_for(ada, OTHER, mail_server)
    ada.post(old_link)
    User.objects.update(email=RIGHT)
    assert reset_links(mail_server, OTHER) == []
    assert "cancelled or replaced" in ada.post(old_link, follow=True).text
    RateCount.objects.all().delete()
    ada.post(ask_for(ada, OTHER, mail_server))
    assert standing() == (OTHER, "")


def test_an_admin_page_left_open_does_not_bring_back_a_former_address(ada, mail_server, admin_client):
    page = admin_client.get(f"/admin/auth/user/{User.objects.get(username='ada').pk}/change/")
    ada.post(ask_for(ada, OTHER, mail_server))
    edit_in_admin(admin_client, RIGHT, seen=form_with("seen", page)["seen"])
    assert standing() == (OTHER, "")


def test_a_reset_link_that_the_first_release_mailed_is_dead(ada):
    user = User.objects.get()
    token = EmailAwarePasswordResetTokenGenerator().make_token(user)
    assert not works(f"/accounts/password/reset/key/{user_pk_to_url_str(user)}-{token}/")


@pytest.mark.parametrize(
    ("button", "email"),
    [("primary", WRONG), ("send", RIGHT), ("send", OTHER), ("remove", OTHER), ("add", RIGHT)],
)
def test_a_stale_or_made_up_button_changes_and_sends_nothing(ada, mail_server, button, email):
    ask_for(ada, WRONG, mail_server)
    assert 'role="status"' in press(ada, button, email)
    assert (standing(), mail_server.recipients()) == ((RIGHT, WRONG), [WRONG])


@pytest.mark.parametrize("fault", ["login", "address"])
def test_mail_that_cannot_be_sent_changes_nothing_and_can_be_tried_again_at_once(ada, mail_server, fault):
    earlier = ask_for(ada, OTHER, mail_server)
    if fault == "login":
        mail_server.password = "changed"
    else:
        mail_server.replies["RCPT", WRONG] = "450 Later"
    page = press(ada, "add", WRONG)
    assert "Nothing was sent" in page and "To confirm" not in page
    assert standing() == (RIGHT, OTHER) and ada.get(earlier).status_code == 200
    mail_server.password, mail_server.replies = "secret", {}
    assert "To confirm" in press(ada, "add", WRONG)
    assert mail_server.recipients() == [OTHER, WRONG]


def test_sending_a_link_again_says_whether_it_did(ada, mail_server):
    ask_for(ada, WRONG, mail_server)
    assert "no other was sent" in press(ada, "send", WRONG)
    RateCount.objects.all().delete()
    assert "To confirm" in press(ada, "send", WRONG)
    press(ada, "remove", WRONG)
    assert "Nothing was sent" in press(ada, "add", WRONG)
    assert (standing(), mail_server.recipients()) == ((RIGHT, ""), [WRONG, WRONG])


def test_a_superusers_address_stands_too_in_any_letter_case(client, mail_server):
    call_command("createsuperuser", username="ada", email="Ada@example.org", interactive=False, verbosity=0)
    client.force_login(User.objects.get())
    ask_for(client, WRONG, mail_server)
    assert standing() == ("Ada@example.org", WRONG)
    assert works(*reset_links(mail_server, "ADA@Example.org", inbox="Ada@example.org"))
    sign_up("eve", "ada@example.org")
    assert User.objects.count() == 1


def test_each_active_account_at_an_address_gets_its_own_link(ada, mail_server):
    bob = sign_up("bob", "")
    bob.post(ask_for(bob, RIGHT, mail_server))
    User.objects.create_user("barred", RIGHT, is_active=False)
    assert [works(link) for link in reset_links(mail_server, RIGHT)] == [True, True]


def test_only_one_account_can_confirm_an_address(ada, mail_server):
    bob = sign_up("bob", OTHER)
    ada.post(ask_for(ada, WRONG, mail_server))
    RateCount.objects.all().delete()
    assert "Another account" in bob.post(ask_for(bob, WRONG, mail_server), follow=True).text
    assert standing("bob") == (OTHER, WRONG)


def test_a_pending_change_does_not_keep_the_address_from_its_owner(ada, mail_server):
    ask_for(ada, WRONG, mail_server)
    sign_up("bob", WRONG)
    assert len(reset_links(mail_server, WRONG)) == 1
    assert "your username is bob" in mail_server.messages[0].get_content()


def test_after_a_reset_the_member_is_offered_sign_in(ada, client, mail_server):
    form = client.get(*reset_links(mail_server, RIGHT)).url
    for _click in range(2):
        page = client.post(form, dict.fromkeys(PASSWORDS, "another passphrase"), follow=True)
        assert 'href="/accounts/login/">Sign in' in page.text
    assert User.objects.get().check_password("another passphrase")


def test_a_site_without_a_mail_server_says_so(client, settings, tmp_path):
    settings.EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    settings.EMAIL_FILE_PATH = tmp_path
    reset = "/accounts/password/reset/"
    pages = [client.get(reset), client.post(reset, {"email": RIGHT}, follow=True)]
    client.force_login(User.objects.create(username="lovelace"))
    pages.append(client.post("/accounts/email/", {"action_add": "", "email": "new@example.org"}, follow=True))
    for page in pages:
        assert "no mail server" in page.text
        assert not re.search("we will send|have sent|on its way|spam|link in the email", page.text)


def test_mail_files_stay_in_a_home_of_any_name(tmp_path):
    home = tmp_path / "a #1?%41+ b"
    send = "from django.core.mail import send_mail; send_mail('s', 'b', None, ['a@example.org'])"
    variables = {"TAGLENS_HOME": str(home), "EMAIL_URL": "", "DJANGO_SETTINGS_MODULE": "movielens.settings"}
    subprocess.run([sys.executable, "-c", send], env=os.environ | variables, cwd=ROOT, check=True)
    assert [file.parent for file in tmp_path.rglob("*.log")] == [home / "mail"]
