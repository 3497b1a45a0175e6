"""Open and closed sign-up, and sign-up links."""

from datetime import UTC, datetime, time, timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client

from movielens.accounts.adapter import DefaultAccountAdapter
from tagging import clock
from tagging.common.site import update_site
from tagging.models import AuditEntry, SignUpLink, Site, Thumb
from tagging.site.selectors import current_site
from tagging.site.sign_up import make_link, revoke_link
from tagging.tags.selectors import find_tag
from tests.experiments import panels
from tests.factories import make_member, make_movie
from tests.forms import form_with

pytestmark = pytest.mark.django_db

PAGE, FORM = "/dashboard/site/sign-up/", "/accounts/signup/"
PASSWORDS = dict.fromkeys(("password1", "password2"), "a lantern lights a heist")


@pytest.fixture
def link():
    update_site(sign_up=Site.SignUp.BY_LINK)
    return make_link(label="Class", max_uses=2, last_day=clock.now().date() + timedelta(days=1), actor=None)


def sign_up(address, name="ada", client=None):
    return (client or Client()).post(address, {"username": name, **PASSWORDS})


def uses():
    return SignUpLink.objects.get().uses


def test_a_link_makes_as_many_accounts_as_it_has_uses_and_a_look_uses_none(client, link):
    address = link.get_absolute_url()
    assert (client.get(address).status_code, client.head(address).status_code, uses()) == (200, 200, 0)
    assert [sign_up(address, name).status_code for name in ("ada", "bob", "cy")] == [302, 302, 403]
    assert (uses(), User.objects.count()) == (2, 2) and "used up" in client.get(address).text


def test_a_failed_form_keeps_the_link_and_uses_nothing(client, link):
    address = link.get_absolute_url()
    failed = client.post(address, {"username": "ada", "password1": "x", "password2": "y"})
    assert f'action="{address}"' in failed.text and uses() == 0


@pytest.mark.parametrize("method", ["get", "post", "put"])
@pytest.mark.parametrize(
    ("mode", "address", "why"),
    [
        ("link", FORM, "you need a sign-up link"),
        ("link", f"{FORM}abc/", "no such sign-up link"),
        ("closed", FORM, "Sign-up is closed"),
        ("closed", None, "Sign-up is closed"),
    ],
)
def test_whoever_may_not_sign_up_is_told_why(client, link, method, mode, address, why):
    update_site(sign_up=mode)
    page = getattr(client, method)(address or link.get_absolute_url(), {"username": "ada", **PASSWORDS})
    assert page.status_code == 403 and why in page.text and not User.objects.exists()


def test_a_link_works_to_the_end_of_its_last_day(link):
    last = datetime.combine(link.last_day, time.max, UTC)
    with clock.at(last):
        assert sign_up(link.get_absolute_url()).status_code == 302
    with clock.at(last + timedelta(microseconds=1)):
        assert "has expired" in sign_up(link.get_absolute_url(), "bob").text


@pytest.mark.parametrize(
    ("meanwhile", "said"),
    [
        (lambda link: update_site(sign_up="closed"), "Sign-up is closed"),
        (lambda link: revoke_link(link=link, actor=None), "has been revoked"),
        (lambda link: make_member("ada"), "That username is taken"),
    ],
)
def test_what_happens_while_the_password_is_hashed_counts_too(client, link, monkeypatch, meanwhile, said):
    monkeypatch.setattr(DefaultAccountAdapter, "populate_username", lambda *_: meanwhile(link))
    page = client.post(link.get_absolute_url(), {"username": "ada", **PASSWORDS}, follow=True)
    assert said in page.text and page.wsgi_request.path == link.get_absolute_url()
    assert uses() == 0 and not User.objects.filter(member=None)


def test_a_form_sent_twice_on_the_last_use_makes_one_account_and_says_to_sign_in(link):
    SignUpLink.objects.update(max_uses=1)
    address, details = link.get_absolute_url(), {"username": "ada", **PASSWORDS}
    Client().post(address, details)
    assert "If it was you who used it, sign in." in Client().post(address, details, follow=True).text
    assert uses() == 1 and User.objects.get().username == "ada"


def test_a_member_who_opens_a_link_uses_nothing(client, member, link):
    assert "You are signed in as" in client.get(link.get_absolute_url(), follow=True).text
    assert sign_up(link.get_absolute_url(), client=client).url == "/" and uses() == 0


def test_while_sign_up_is_open_a_spent_link_still_lets_people_in(link):
    update_site(sign_up="open")
    assert {sign_up(link.get_absolute_url(), name).status_code for name in ("ada", "bob", "cy")} == {302}
    assert uses() == 2


def test_sign_ups_by_link_count_against_the_limit(link, set_limit):
    set_limit("sign-ups", 0)
    assert sign_up(link.get_absolute_url()).status_code == 429


@pytest.mark.parametrize("mode", Site.SignUp.values)
def test_only_an_open_site_says_to_sign_up(client, mode, mailoutbox):
    update_site(sign_up=mode)
    movie = make_movie(tags={"noir": 1})
    for page in ("/about/", f"/movies/{movie.pk}/", "/accounts/login/", "/api/v1/docs/"):
        assert (FORM in client.get(page).text) == (mode == "open")
    client.post("/accounts/password/reset/", {"email": "nobody@example.org"})
    assert (FORM in mailoutbox[0].body) == (mode == "open")
    thumbed = client.post(f"/movies/{movie.pk}/tags/", {"act": f"up:{find_tag('noir').pk}"}, follow=True)
    assert ("Sign in or sign up" in thumbed.text) == (mode == "open") and "will be saved" in thumbed.text


def test_a_visitors_thumb_outlasts_reading_the_privacy_page_and_signing_up_by_link(client, link):
    movie = make_movie(tags={"noir": 1})
    client.post(f"/movies/{movie.pk}/tags/", {"act": f"up:{find_tag('noir').pk}"})
    client.get("/privacy/")
    sign_up(link.get_absolute_url(), client=client)
    assert Thumb.objects.get().member.user.username == "ada"


@pytest.mark.slow
def test_a_closed_site_still_runs_panels_and_takes_accounts_from_an_administrator(client, owner):
    update_site(sign_up="closed")
    panels.tagged_movies()
    address = f"/join/{panels.launched_panel().slug}/"
    assert "/task/" in client.post(address, {"ticket": client.get(address).context["ticket"]}).url
    owner.post("/admin/auth/user/add/", {"username": "ada", "usable_password": "true", **PASSWORDS})
    assert client.login(username="ada", password=PASSWORDS["password1"])


def test_staff_make_see_and_revoke_a_link(owner, settings):
    today = clock.now().date()
    owner.post(PAGE, {"sign_up": "link"})
    owner.post(f"{PAGE}links/", {"label": "<b>Film 101", "max_uses": 30, "last_day": today})
    link = SignUpLink.objects.get()
    sign_up(link.get_absolute_url())
    page = owner.get(PAGE).text
    assert (
        settings.TAGLENS_URL + link.get_absolute_url() in page
        and "Used 1 of 30" in page
        and "<b>" not in page
    )
    for _ in range(2):
        page = owner.post(f"{PAGE}links/revoke/", {"link": link.pk}, follow=True).text
    assert "Revoked" in page and link.key not in page
    assert [act.action for act in AuditEntry.objects.order_by("pk")] == [
        "Changed sign-up to “By link”",
        f"Made the link “<b>Film 101” (uses: 30, last day: {today})",
        "Revoked the link “<b>Film 101”",
    ]


@pytest.mark.parametrize(
    "typed", [{"label": ""}, {"max_uses": 0}, {"max_uses": 10**20}, {"last_day": "2001-01-01"}]
)
def test_a_link_that_could_not_work_is_not_made(owner, typed):
    page = owner.post(f"{PAGE}links/", {"label": "Class", "max_uses": 1, "last_day": "9999-12-31"} | typed)
    assert list(page.context["link_form"].errors) == list(typed) and not SignUpLink.objects.exists()


@pytest.mark.parametrize("named", ["", "x", "7", "9" * 30])
def test_revoking_no_link_is_not_found(owner, named):
    assert owner.post(f"{PAGE}links/revoke/", {"link": named}).status_code == 404


def test_a_stale_tab_does_not_reopen_sign_up(owner):
    stale = form_with("seen", owner.get(PAGE))
    update_site(sign_up="closed")
    owner.post(PAGE, stale)
    refused = owner.post(PAGE, stale | {"sign_up": "link"})
    assert "changed “Who can sign up”" in refused.text and current_site().sign_up == "closed"
