import re

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import Client

from movielens.accounts import sweeps
from movielens.accounts.services import delete_account, replace_token
from movielens.moderation.services import suspend
from tagging.errors import RefusedError
from tagging.models import Member, Suspension, Sweep
from tagging.site.members import member_of
from tagging.suggestions.selectors import suggestible_tags
from tagging.tags.services import apply_tag
from tests.factories import make_member, make_movie
from tests.forms import form_with
from tests.spammers import events_of, in_small_batches, spammed_site

pytestmark = pytest.mark.django_db


@pytest.fixture
def site():
    return spammed_site()


@pytest.fixture
def moderator(client):
    moderator = make_member("mod", group="Moderators")
    client.force_login(moderator.user)
    return moderator


def record(member):
    return f"/moderation/members/{member.pk}/"


def press_suspend(client, member, reason="Sells <b>pills</b>"):
    return client.post(record(member), {"reason": reason}, follow=True).text


def press_undo(client):
    return client.post(
        f"/moderation/suspensions/{Suspension.objects.latest('pk').pk}/undo/", follow=True
    ).text


def sign_in(password):
    return Client().post("/accounts/login/", {"login": "spammer", "password": password})


def test_the_queue_and_a_tags_pages_lead_to_who_added_it(site, client, moderator):
    tag = f"/moderation/tags/{site.spam.pk}/"
    pages = ["/moderation/", tag, f"{tag}authors/", f"{tag}authors/{site.movie.pk}/"]
    for page in [*pages, "/moderation/members/?q=SPAM", f"/moderation/members/?q=member+{site.spammer.pk}"]:
        assert f'<a href="{record(site.spammer)}"><bdi>spammer' in client.get(page).text, page
    assert "cheap pills" in client.get(record(site.spammer)).text


def test_a_row_names_three_authors_and_leads_to_the_rest_on_that_movie(client, moderator):
    movie, _ = make_movie(tags={"noir": 5}), make_movie(tags={"noir": 1})
    tag = f"/moderation/tags/{movie.pairs.get().tag_id}/"
    named = re.compile(r"/moderation/members/\d+/")
    page = client.get(tag).text
    assert len(named.findall(page)) == 3 + 1 and f'{tag}authors/{movie.pk}/">2 more' in page
    assert len(named.findall(client.get(f"{tag}authors/{movie.pk}/").text)) == 5
    assert len(named.findall(client.get(f"{tag}authors/").text)) == 6


def test_a_tag_that_only_a_suspended_member_used_is_gone_until_the_undo(site, client, moderator):
    reader = Client()
    reader.force_login(site.bystander.user)
    pages = ["/", "/movies/", f"/movies/{site.movie.pk}/", "/tags/complete/?q=che", "/api/v1/tags/"]
    pages += ["/movies/complete/?q=che", f"/movies/{site.movie.pk}/report/", f"/tags/{site.spam.pk}/"]

    def showing():
        return [page for page in pages if "cheap pills" in reader.get(page).text]

    before = showing()
    assert len(before) >= 5
    assert "all that they did is withdrawn" in press_suspend(client, site.spammer)
    assert showing() == [] and site.spam not in suggestible_tags()
    assert reader.get(pages[-1]).status_code == 404
    assert "cheap pills" not in client.get(f"/moderation/tags/{site.spam.pk}/authors/", follow=True).text
    assert "The suspension is undone" in press_undo(client)
    assert showing() == before


def test_a_suspended_member_is_shut_out_and_told_why_and_an_undo_lets_them_in(site, client, moderator):
    session, token = (
        Client(),
        Client(headers={"Authorization": f"Token {replace_token(user=site.spammer.user)}"}),
    )
    session.force_login(site.spammer.user)
    press_suspend(client, site.spammer)
    assert session.post(f"/movies/{site.movie.pk}/tags/", {"tags": "more"}).url.startswith("/accounts/login/")
    assert token.get("/api/v1/movies/").status_code == 401
    with pytest.raises(RefusedError, match="has been suspended"):
        apply_tag(member=site.spammer, movie=site.movie, name="let in just before")
    assert "Sells &lt;b&gt;pills" in sign_in("spammer").text
    assert "suspended" not in sign_in("a guess").text
    press_undo(client)
    assert token.get("/api/v1/movies/").status_code == 200 and sign_in("spammer").url == "/"


@pytest.mark.parametrize("login", ["deactivated", "deleted"])
def test_a_closed_account_can_be_suspended_and_an_undo_does_not_open_it(site, client, moderator, login):
    if login == "deleted":
        delete_account(user=site.spammer.user, remove_contributions=False)
    User.objects.filter(username="spammer").update(is_active=False)
    before = events_of(site.spammer)
    press_suspend(client, site.spammer)
    assert events_of(site.spammer) == {}
    press_undo(client)
    assert events_of(site.spammer) == before
    assert not User.objects.filter(username="spammer", is_active=True).exists()


def test_a_moderator_can_suspend_neither_themself_nor_an_administrator(client, moderator):
    administrator = member_of(User.objects.create_superuser("root"))
    for member, refusal in ((moderator, "suspend yourself"), (administrator, "administrator can’t")):
        page = client.get(record(member)).text
        assert refusal in page and "Suspend and withdraw" not in page
        assert refusal in press_suspend(client, member)
    assert not Suspension.objects.exists()


@pytest.mark.parametrize("reason", [" ", "x" * 501, "a\0b"])
def test_a_bad_reason_is_refused(client, moderator, reason):
    assert "errorlist" in press_suspend(client, Member.objects.create(), reason)
    assert not Suspension.objects.exists()


def test_a_second_press_from_a_stale_tab_changes_nothing(site, client, moderator):
    press_suspend(client, site.spammer)
    assert "suspended already" in press_suspend(client, site.spammer)
    first = Suspension.objects.get()
    press_undo(client)
    press_suspend(client, site.spammer)
    assert "undone already" in client.post(f"/moderation/suspensions/{first.pk}/undo/", follow=True).text
    assert events_of(site.spammer) == {}


def test_pages_say_that_the_work_is_under_way_until_it_is_done(site, client, moderator, monkeypatch):
    in_small_batches(monkeypatch)
    assert "is being withdrawn" in press_suspend(client, site.spammer)
    assert "under way" in client.get("/moderation/members/").text
    sweeps.finish_sweeps()
    assert "under way" not in client.get("/moderation/members/").text
    assert "is being brought back" in press_undo(client)
    client.force_login(site.spammer.user)
    assert "being brought back" in client.get("/me/").text
    form = {"contributions": "remove", "password": "spammer"}
    assert "are being removed" in client.post("/me/delete/", form, follow=True).text


def test_a_search_says_who_is_suspended_rather_than_deactivated(site, client, moderator):
    search = "/moderation/members/?q=spammer"
    User.objects.filter(username="spammer").update(is_active=False)
    assert "Suspended" not in client.get(search).text
    press_suspend(client, site.spammer)
    assert "Suspended" in client.get(search).text
    press_undo(client)
    assert "Suspended" not in client.get(search).text


def test_the_admin_warns_that_tags_stay_before_it_deletes_an_account(site, client):
    client.force_login(User.objects.create_superuser("root"))
    login = site.spammer.user.pk
    one = client.get(f"/admin/auth/user/{login}/delete/").text
    several = client.post("/admin/auth/user/", {"action": "delete_selected", "_selected_action": login}).text
    assert '<a href="/moderation/members/?q=spammer">suspend the member' in one
    assert '<a href="/moderation/members/">suspend the member' in several


def test_the_admin_points_to_suspending_and_cannot_let_a_suspended_member_in(site, client):
    client.force_login(User.objects.create_superuser("root"))
    page = f"/admin/auth/user/{site.spammer.user.pk}/change/"
    form = {"username": "spammer"}
    assert record(site.spammer) in client.get(page).text
    suspend(member=site.spammer, reason="Spam", actor=None)
    assert client.post(page, form | {"is_active": "on"}).status_code == 302
    assert not User.objects.get(username="spammer").is_active


def as_opened(browser, page):
    return form_with("seen", browser.get(page))


@pytest.mark.parametrize("since", ["an undo", "a removed role", "a removed flag"])
def test_an_admins_page_left_open_does_not_bring_back_former_access(owner, since):
    member = make_member(group=None if since == "an undo" else "Moderators")
    login, page = User.objects.filter(member=member), f"/admin/auth/user/{member.user_id}/change/"
    if since == "an undo":
        press_suspend(owner, member)
    elif since == "a removed flag":
        login.update(is_superuser=True)
    form = as_opened(owner, page)
    if since == "an undo":
        press_undo(owner)
    elif since == "a removed role":
        member.user.groups.clear()
    else:
        login.update(is_superuser=False)
    access = list(login.values("is_active", "is_superuser", "groups"))
    assert owner.post(page, form | {"first_name": "Ada"}).status_code == 302
    assert list(login.filter(first_name="Ada").values("is_active", "is_superuser", "groups")) == access


def test_an_admin_may_press_save_twice_on_a_change_of_access(owner):
    member = make_member()
    page = f"/admin/auth/user/{member.user_id}/change/"
    form = as_opened(owner, page) | {"is_staff": "on"}
    assert [owner.post(page, form).status_code for _ in range(2)] == [302, 302]
    assert User.objects.get(member=member).is_staff


def suspend_during(monkeypatch, owner, method, member):
    original = getattr(owner, method)

    def overtaken(*args, **kwargs):
        suspend(member=member, reason="Spam", actor=None)
        return original(*args, **kwargs)

    monkeypatch.setattr(owner, method, overtaken)


@pytest.mark.parametrize("changer", ["the member", "an admin", "the command"])
def test_a_password_change_that_a_suspension_overtakes_leaves_the_login_closed(
    client, owner, monkeypatch, changer
):
    member, new = make_member("spammer"), "a long passphrase"
    client.force_login(member.user)
    fields = {"oldpassword": "spammer", "password1": new, "password2": new}
    suspend_during(monkeypatch, User, "set_password", member)
    if changer == "the member":
        client.post("/accounts/password/change/", fields)
    elif changer == "an admin":
        owner.post(f"/admin/auth/user/{member.user_id}/password/", fields)
    else:
        monkeypatch.setattr("getpass.getpass", lambda prompt: new)
        call_command("changepassword", "spammer")
    login = User.objects.get(username="spammer")
    assert login.check_password(new) and not login.is_active


@pytest.mark.parametrize(("name", "refusal"), [("nobody", "no login"), ("olga", "not changed")])
def test_the_password_command_refuses_an_unknown_name_and_a_weak_password(owner, monkeypatch, name, refusal):
    monkeypatch.setattr("getpass.getpass", lambda prompt: "x")
    with pytest.raises(CommandError, match=refusal):
        call_command("changepassword", name)
    assert not User.objects.get().check_password("x")


@pytest.mark.django_db(transaction=True)
def test_each_batch_of_an_account_that_the_admin_deletes_has_its_own_transaction(site, owner, monkeypatch):
    with monkeypatch.context() as patch:
        in_small_batches(patch)
        suspend(member=site.spammer, reason="Spam", actor=None)
    nested, batch = set(), sweeps.sweep_batch
    monkeypatch.setattr(
        sweeps, "sweep_batch", lambda *args: nested.add(connection.in_atomic_block) or batch(*args)
    )
    owner.post(f"/admin/auth/user/{site.spammer.user_id}/delete/", {"post": "yes"})
    assert nested == {False} and not Sweep.objects.exists() and not events_of(site.spammer)
