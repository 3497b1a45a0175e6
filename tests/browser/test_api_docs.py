"""Trying the API from its docs page."""

import pytest
from playwright.sync_api import expect

from tests.live import LiveSite

KEY = "0123456789" * 4
TWO_MEMBERS = f"""
from django.contrib.auth.models import User
from rest_framework.authtoken.models import Token
User.objects.create_user("signed-in", password="signed-in")
Token.objects.create(user=User.objects.create_user("token-holder"), key="{KEY}")
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("api-docs")) as site:
        site.run("migrate")
        site.run("shell", f"--command={TWO_MEMBERS}")
        site.web()
        yield site


def test_a_pasted_token_acts_as_its_owner_and_never_as_whoever_is_signed_in(site, open_page):
    page = open_page(site)
    page.goto("/accounts/login/?next=/api/v1/docs/")
    page.get_by_label("Username").fill("signed-in")
    page.get_by_label("Password").fill("signed-in")
    page.keyboard.press("Enter")
    route, dialog = page.locator("#operations-me-me_retrieve"), page.locator(".modal-ux")
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Try it out").click()

    def expect_answer(text):
        route.get_by_role("button", name="Execute").click()
        expect(route.locator(".live-responses-table")).to_contain_text(text)
        route.get_by_role("button", name="Clear").click()

    expect_answer("signed-in")
    for pasted, answer in [
        (f" {KEY} ", "token-holder"),
        ("x", "Invalid token"),
        (f"Token {KEY}", "token-holder"),
    ]:
        page.locator(".btn.authorize").first.click()
        if (logout := dialog.get_by_role("button", name="Remove authorization")).count():
            logout.click()
        expect(dialog.get_by_role("textbox")).to_have_count(2)  # for a member's token, and for a host's key
        token = dialog.locator(".auth-container", has_text="Paste Token <key>")
        token.get_by_role("textbox").fill(pasted)
        token.get_by_role("button", name="Apply credentials").click()
        dialog.get_by_role("button", name="Close").last.click()
        expect_answer(answer)
