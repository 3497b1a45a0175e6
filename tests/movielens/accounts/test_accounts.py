import csv
import re
from contextlib import closing

import pytest
from allauth.account.models import EmailAddress
from django.contrib.auth.models import Permission, User
from django.db import connection
from django.test import Client
from rest_framework.authtoken.models import Token

from experiments.models import CreditedThumb, Exposure
from experiments.serving.services import set_thumb, show_tags
from movielens.accounts.services import leave, replace_token
from tagging.models import Application, Member, Tag, TagSearch, Thumb
from tagging.tags.counters import find_differences
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag, record_search
from tests.factories import confirmed_user, make_member, make_movie, make_running_experiment
from tests.live import free_port
from tests.movielens.pages.test_pages import IN_PLACE, chips, post
from tests.processes.clients import at_once

pytestmark = pytest.mark.django_db


@pytest.fixture
def active(client):
    """A member who signed in with a password, tagged, thumbed during a study, and searched."""
    make_running_experiment()
    member, movie = make_member("ada"), make_movie(tags={"noir": 1, "heist": 1})
    client.post("/accounts/login/", {"login": "ada", "password": "ada"})
    show_tags(movies=[movie], viewer=member, page=Exposure.Page.MOVIE)
    set_thumb(member=member, movie=movie, tag=find_tag("noir"), value=Thumb.DOWN)
    record_search(member=member, tag=apply_tag(member=member, movie=movie, name="=Crime"))
    return member


def test_a_member_sees_and_downloads_their_own_records_only(client, active):
    page = client.get("/me/")
    assert (chips(page), chips(page, "own")) == (["noir"], ["=Crime"])
    rows = csv.DictReader(client.get("/me/data.csv").content.decode("utf-8-sig").splitlines())
    assert [(row["kind"], row["tag"], row["value"]) for row in rows] == [
        ("tag", "'=Crime", ""),
        ("thumb", "noir", "down"),
        ("search", "'=Crime", ""),
    ]
    client.force_login(make_member().user)
    assert "No tags or thumbs yet" in client.get("/me/").text


@pytest.mark.parametrize(("choice", "left"), [("keep", 1), ("remove", 0)])
def test_deleting_an_account_leaves_nothing_that_names_the_member(client, active, choice, left):
    EmailAddress.objects.create(user=active.user, email="ada@example.org")
    client.post("/me/token/", {"token": "make"})
    client.post("/me/delete/", {"contributions": choice, "password": "ada"})
    assert not any(model.objects.exists() for model in (User, EmailAddress, Token, TagSearch))
    assert [model.objects.filter(member=active).count() for model in (Application, Thumb, CreditedThumb)] == [
        left
    ] * 3
    assert list(find_differences()) == []
    assert client.get("/me/").status_code == 302


def test_deleting_an_account_asks_for_the_password_again(client, member):
    assert "not your password" in client.post("/me/delete/", {"contributions": "keep", "password": "x"}).text
    assert User.objects.exists()


def test_deleting_a_login_in_the_admin_removes_its_searches_too(
    active, admin_client, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        admin_client.post(f"/admin/auth/user/{active.user.pk}/delete/", {"post": "yes"})
    assert not TagSearch.objects.exists()
    assert list(find_differences()) == []


def test_the_only_administrator_is_told_so_before_being_asked_for_a_password(owner):
    page = owner.get("/me/delete/").text
    assert "only administrator" in page and 'type="password"' not in page
    User.objects.create_superuser("second")
    assert 'type="password"' in owner.get("/me/delete/").text


def test_staff_cannot_delete_the_only_administrator_in_the_admin(owner, client):
    staff = User.objects.create_user("staff", is_staff=True)
    staff.user_permissions.add(Permission.objects.get(codename="delete_user"))
    client.force_login(staff)
    page = f"/admin/auth/user/{User.objects.get(is_superuser=True).pk}/delete/"
    assert client.post(page, {"post": "yes"}).status_code == 403


def test_the_second_half_of_a_double_click_finds_the_account_deleted(active):
    for user in [User.objects.get(), User.objects.get()]:
        leave(user=user, password="ada", remove_contributions=True)
    assert not User.objects.exists()
    assert Member.objects.latest("pk").user_id is None


def test_the_second_half_of_a_double_click_on_sign_up_is_sent_to_sign_in(client, monkeypatch):
    monkeypatch.setattr(User, "set_password", lambda *_: User.objects.create(username="ada"))
    details = {"username": "ada", "password1": "a long passphrase", "password2": "a long passphrase"}
    page = client.post("/accounts/signup/", {**details, "next": "/about/"}, follow=True)
    assert page.redirect_chain == [("/accounts/login/?next=/about/", 302)]
    assert "That username is taken" in page.text


@pytest.mark.django_db(transaction=True)
def test_a_double_click_makes_one_token():
    def click(user):
        with closing(connection):
            return replace_token(user=user)

    keys = at_once(click, [User.objects.create(username="ada")] * 4)
    assert Token.objects.get().key in keys


def test_a_token_is_shown_once_and_works_until_revoked(client, member):
    key = re.search(r'id="key">(\w+)', client.post("/me/token/", {"token": "make"}, follow=True).text)[1]
    assert key not in client.get("/me/settings/").text
    program = Client(headers={"Authorization": f"Token {key}"})
    assert program.get("/api/v1/me/").json()["username"] == member.user.username
    client.post("/me/token/", {"token": "revoke"})
    assert program.get("/api/v1/me/").status_code == 401


def test_a_member_can_opt_out_and_in(client, member):
    for choice in ("out", "in"):
        client.post("/me/studies/", {"studies": choice})
        member.refresh_from_db()
        assert member.opted_out == (choice == "out")


def test_the_sign_in_page_links_to_the_password_reset(client):
    assert '<a href="/accounts/password/reset/">Forgot' in client.get("/accounts/login/").text


def test_a_forgotten_password_is_reset_by_email(client, mailoutbox):
    old = {"password1": "a long passphrase", "password2": "a long passphrase"}
    confirmed_user("ada", "ada@example.org", old["password1"])
    client.post("/accounts/password/reset/", {"email": "ada@example.org"})
    assert "TagLens, at testserver" in mailoutbox[0].body
    form = client.get(re.search(r"http://\S+/reset/key/\S+", mailoutbox[0].body)[0]).url
    client.post(form, dict.fromkeys(old, "another passphrase"))
    assert User.objects.get().check_password("another passphrase")


def test_the_admin_has_no_sign_in_of_its_own_to_guess_at(client):
    make_member("ada", group="Moderators")
    assert client.post("/admin/login/", {"username": "ada", "password": "ada"}).url.startswith(
        "/accounts/login/"
    )
    assert "_auth_user_id" not in client.session


def test_thumbs_are_limited_by_the_hour_across_pages_and_the_api(client, member, set_limit, time_machine):
    time_machine.move_to("2026-03-01 10:58:30Z", tick=False)
    set_limit("thumbs", 2)
    set_limit("tags", 2)
    movie = make_movie(tags={"noir": 1})
    tag = Tag.objects.get()
    assert [post(client, movie, IN_PLACE, act=f"up:{tag.pk}").status_code for _ in range(3)] == [
        200,
        200,
        429,
    ]
    time_machine.shift(3_510)
    refused = client.delete(f"/api/v1/movies/{movie.pk}/tags/{tag.pk}/thumb/")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "90")
    assert "2 tags an hour" in post(client, movie, IN_PLACE, tags="a, b, c").text
    time_machine.shift(90)
    assert post(client, movie, IN_PLACE, act=f"down:{tag.pk}").status_code == 200


@pytest.mark.parametrize("before", ["", "old@example.org"])
def test_a_member_can_add_or_change_their_email_address(client, mailoutbox, before):
    passwords = {"password1": "a long passphrase", "password2": "a long passphrase"}
    client.post("/accounts/signup/", {"username": "ada", "email": before, **passwords})
    client.post("/accounts/email/", {"email": "new@example.org", "action_add": ""})
    client.post(re.search(r"http://\S+/confirm-email/\S+", mailoutbox[-1].body)[0])
    assert "Your email address is new@example.org" in client.get("/me/settings/").text
    assert [address.email for address in EmailAddress.objects.all()] == ["new@example.org"]


def test_a_mail_server_that_is_down_gets_a_message(client, settings):
    User.objects.create_user("ada", "ada@example.org", "ada")
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    answer = client.post("/accounts/password/reset/", {"email": "ada@example.org"}, follow=True)
    assert "can’t send email just now" in answer.text
