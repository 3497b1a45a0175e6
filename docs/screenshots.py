"""Makes the manual's pictures from a new demo. It needs Chromium: python -m docs.screenshots"""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.live import LiveSite
from tests.needs import chromium

IMAGES = Path(__file__).with_name("images")


def sign_in(page, site, username):
    page.context.clear_cookies()
    page.goto("/accounts/login/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(site.passwords()[username])
    page.keyboard.press("Enter")
    page.wait_for_url(site.url + "/")


def save(page, name, height):
    page.set_viewport_size({"width": 1100, "height": height})
    page.wait_for_load_state("networkidle")
    page.screenshot(path=IMAGES / f"{name}.png")


def take_pictures(page, site):
    page.emulate_media(color_scheme="dark")
    page.goto("/")
    save(page, "home", 760)
    page.emulate_media(color_scheme="light")

    page.goto("/compare/")
    save(page, "compare", 760)

    page.goto("/join/try-it/")
    page.get_by_role("button", name="agree to take part").click()
    page.locator(".keys").wait_for()
    page.keyboard.press("y")
    page.locator("[data-task]").wait_for()
    save(page, "panel-task", 760)

    sign_in(page, site, "member")
    page.goto("/movies/?genre=Sci-Fi")
    save(page, "search", 760)

    sign_in(page, site, "admin")
    page.goto("/dashboard/experiments/pilot/")
    save(page, "result", 1250)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, LiveSite(Path(folder, "demo")) as site:
        site.up()
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium())
            take_pictures(browser.new_page(base_url=site.url), site)
