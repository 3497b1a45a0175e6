"""Only an account's confirmed address can reset its password. All mail goes through a real server."""

import os
import re
import subprocess
import sys

import pytest
from allauth.account.forms import EmailAwarePasswordResetTokenGenerator
from allauth.account.models import EmailAddress
from allauth.account.utils import user_pk_to_url_str
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from movielens.accounts.services import replace_token
from tagging.models import RateCount, Suspension
from tagging.site.members import member_of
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
    client = sign_up("ada", RIGHT)
    client.post(*mail_server.links(RIGHT, "/confirm-email/"), follow=True)
    mail_server.messages.clear()
    return client


def press(client, button, email, **more):
    return client.post("/accounts/email/", {f"action_{button}": "", "email": email, **more}, follow=True).text


def ask_for(client, email, server):
    press(client, "add", email)
    return server.links(email, "/confirm-email/")[-1]


def standing(name="ada"):
    """The confirmed address, and the one that awaits confirmation."""
    rows = EmailAddress.objects.filter(user__username=name)
    return tuple(" ".join(row.email for row in rows.filter(verified=state)) for state in (True, False))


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
        assert f"Your address is <strong>{WRONG}" in ada.post(link, follow=True).text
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
    [("remove", WRONG, (RIGHT, "")), ("add", OTHER, (RIGHT, OTHER))],
)
def test_the_link_of_a_cancelled_or_replaced_change_is_dead(ada, mail_server, button, email, left):
    link = ask_for(ada, WRONG, mail_server)
    press(ada, button, email)
    assert "its address was removed" in ada.post(link, follow=True).text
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
        press(ada, "remove", RIGHT, shown_as_confirmed="1")
        assert standing() == ("", WRONG)
        press(ada, "remove", WRONG)
    else:
        edit_in_admin(admin_client, present)
    visitor.post(opened_form, dict.fromkeys(PASSWORDS, "the former owner's choice"))
    ada.post(confirmation)
    assert User.objects.get(username="ada").check_password(PASSWORDS["password1"])
    assert (User.objects.get(username="ada").email, standing()) == (present, ("", ""))
    assert not works(reset)
    assert [len(reset_links(mail_server, each)) for each in (RIGHT, WRONG, OTHER)] == [0, 0, 0]


def test_an_address_changed_in_a_shell_is_not_confirmed(ada, mail_server):
    User.objects.update(email=OTHER)
    assert reset_links(mail_server, OTHER) == reset_links(mail_server, RIGHT) == []


def test_an_admin_page_left_open_does_not_bring_back_a_former_address(ada, mail_server, admin_client):
    page = admin_client.get(f"/admin/auth/user/{User.objects.get(username='ada').pk}/change/")
    ada.post(ask_for(ada, OTHER, mail_server))
    edit_in_admin(admin_client, RIGHT, seen=form_with("seen", page)["seen"])
    assert standing() == (OTHER, "")


@pytest.mark.parametrize("tokens", [EmailAwarePasswordResetTokenGenerator(), default_token_generator])
def test_a_reset_link_that_an_earlier_release_mailed_is_dead(ada, tokens):
    user = User.objects.get()
    token = tokens.make_token(user)
    assert not works(f"/accounts/password/reset/key/{user_pk_to_url_str(user)}-{token}/")


@pytest.mark.parametrize(
    ("button", "email"),
    [
        ("primary", WRONG),
        ("send", OTHER),
        ("remove", OTHER),
        ("remove", RIGHT),
        ("add", RIGHT),
        ("add", WRONG),
    ],
)
def test_a_stale_or_made_up_button_changes_and_sends_nothing(ada, mail_server, button, email):
    link = ask_for(ada, WRONG, mail_server)
    press(ada, button, email)
    assert ada.get(link).status_code == 200
    assert (standing(), mail_server.recipients()) == ((RIGHT, WRONG), [WRONG])


@pytest.mark.parametrize("fault", ["login", "address"])
def test_mail_that_cannot_be_sent_can_be_tried_again_at_once(ada, mail_server, fault):
    if fault == "login":
        mail_server.password = "changed"
    else:
        mail_server.replies["RCPT", WRONG] = "450 Later"
    page = press(ada, "add", WRONG)
    assert "Nothing was sent" in page and "link in the email" not in page
    assert standing() == (RIGHT, WRONG)
    mail_server.password, mail_server.replies = "secret", {}
    assert "link in the email" in press(ada, "add", WRONG)
    assert mail_server.recipients() == [WRONG]


def test_a_sign_up_succeeds_though_its_mail_cannot_be_sent(mail_server):
    mail_server.stop()
    page = sign_up("ada", RIGHT).get("/me/settings/").text
    assert "Nothing was sent" in page and f"{RIGHT} is not confirmed" in page


def test_sending_a_link_again_says_whether_it_did(ada, mail_server):
    ask_for(ada, WRONG, mail_server)
    assert "in the last three minutes" in press(ada, "send", WRONG)
    RateCount.objects.all().delete()
    assert "link in the email" in press(ada, "send", WRONG)
    assert mail_server.recipients() == [WRONG, WRONG]


def test_many_accounts_cannot_flood_one_mailbox(mail_server):
    for number in range(7):
        sign_up(f"eve{number}", WRONG)
    assert (User.objects.count(), len(mail_server.messages)) == (7, 5)


def test_an_address_mistyped_at_sign_up_gets_no_reset_and_stays_free_for_its_owner(mail_server):
    ada = sign_up("ada", WRONG)
    (adas_link,) = mail_server.links(WRONG, "/confirm-email/")
    owner = sign_up("bob", WRONG)
    _, owners_link = mail_server.links(WRONG, "/confirm-email/")
    assert reset_links(mail_server, WRONG) == []
    assert "has not been confirmed" in mail_server.messages[0].get_content()
    owner.post(owners_link)
    assert len(reset_links(mail_server, WRONG)) == 1
    assert "your username is bob" in mail_server.messages[0].get_content()
    assert "confirmed by a different account" in ada.post(adas_link, follow=True).text
    ada.post(ask_for(ada, RIGHT, mail_server))
    assert (standing(), standing("bob")) == ((RIGHT, ""), (WRONG, ""))


def test_a_member_is_asked_at_sign_in_until_their_address_is_confirmed(client, mail_server):
    def is_asked():
        client.logout()
        page = client.post("/accounts/login/", {"login": "ada", "password": "ada"}, follow=True)
        return 'href="/accounts/email/">confirm your email address' in page.text

    User.objects.create_user("ada", "Ada@example.org", "ada")
    assert is_asked() and reset_links(mail_server, "ada@example.org") == []
    press(client, "send", "ada@example.org")
    client.post(*mail_server.links("ada@example.org", "/confirm-email/"))
    assert not is_asked()
    assert works(*reset_links(mail_server, "ADA@Example.org", inbox="ada@example.org"))
    sign_up("eve", "ADA@example.org")
    assert User.objects.count() == 1


def test_a_sign_up_that_is_sent_twice_makes_one_account_and_one_mail(client, mail_server):
    sign_up("ada", RIGHT)
    again = client.post("/accounts/signup/", {"username": "ada", "email": RIGHT, **PASSWORDS})
    assert "If you have just signed up with it, sign in" in again.text
    assert (User.objects.count(), mail_server.recipients()) == (1, [RIGHT])


@pytest.mark.parametrize("truth", ["suspended", "deactivated"])
def test_a_member_who_cannot_sign_in_is_told_why_there_is_no_reset(ada, mail_server, truth):
    if truth == "suspended":
        Suspension.objects.create(
            member=member_of(User.objects.get()), created_at=timezone.now(), closed_login=True
        )
    User.objects.update(is_active=False)
    assert reset_links(mail_server, RIGHT) == []
    assert f"{truth} the account" in mail_server.messages[0].get_content()


@pytest.mark.parametrize("how", ["reset", "admin", "command"])
def test_a_reset_of_any_kind_revokes_the_token(ada, mail_server, admin_client, monkeypatch, how):
    user, program = User.objects.get(username="ada"), Client()
    token = {"Authorization": f"Token {replace_token(user=user)}"}
    assert program.get("/api/v1/me/", headers=token).status_code == 200
    if how == "reset":
        visitor = Client()
        visitor.post(visitor.get(*reset_links(mail_server, RIGHT)).url, PASSWORDS)
    elif how == "admin":
        admin_client.post(f"/admin/auth/user/{user.pk}/password/", PASSWORDS)
    else:
        monkeypatch.setattr("getpass.getpass", lambda prompt: PASSWORDS["password1"])
        call_command("changepassword", "ada")
    assert program.get("/api/v1/me/", headers=token).status_code == 401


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
