import pytest
from playwright.sync_api import expect, sync_playwright

from tests.needs import chromium

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


# Not for the session: Django refuses to query while Playwright's event loop is running.
@pytest.fixture(scope="module")
def browser():
    path = chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def open_page(browser):
    """Opens a site in a new window, signed in if a username is given."""

    def open_page(site, username=None, **options):
        page = browser.new_context(base_url=site.url, **options).new_page()
        page.set_default_timeout(PATIENCE_MS)
        if username:
            page.goto("/accounts/login/")
            page.get_by_label("Username").fill(username)
            page.get_by_label("Password").fill(site.passwords()[username])
            page.keyboard.press("Enter")
            page.wait_for_url(site.url + "/")
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
