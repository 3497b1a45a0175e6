"""`taglens up` on an empty home, used as a newcomer would. The tests share one site."""

import signal

import pytest
from playwright.sync_api import expect

from tests.browser.axe import serious_faults
from tests.live import LiveSite, running

PAGES = {
    None: """/ /movies/?q=nothing+like+it /movies/31/ /about/ /api/v1/docs/ /no-such-page/ /accounts/login/
        /privacy/ /accounts/signup/ /accounts/password/reset/ /join/try-it/ /compare/""",
    "member": """/movies/?q=star /tags/1/ /movies/31/ /movies/31/report/ /movies/31/why/ /survey/ /me/
        /me/?all /movies/?tag=space&year_from=1970
        /me/settings/ /me/delete/ /accounts/password/change/ /accounts/email/ /dashboard/""",
    "admin": """/dashboard/ /dashboard/experiments/ /dashboard/new-experiment/ /dashboard/experiments/pilot/
        /dashboard/experiments/three-arms/ /dashboard/experiments/three-arms/manage/
        /dashboard/experiments/try-it/
        /dashboard/experiments/draft/ /dashboard/experiments/draft/preview/?movie=31 /dashboard/rankers/
        /dashboard/rankers/extended/ /dashboard/survey/ /dashboard/evaluation/ /dashboard/why/?movie=31
        /dashboard/replication/
        /dashboard/suggestions/ /moderation/ /moderation/log/ /moderation/tags/ /moderation/tags/1/
        /moderation/tags/1/merge/?into=mafia /dashboard/site/ /dashboard/site/sign-up/""",
}
REFUSED = {(None, "/no-such-page/"): 404, ("member", "/dashboard/"): 403}
# A picture picks its source anew in the frame after the window changes.
BROKEN_IMAGES = """async () => {
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    const check = (image) => image.decode().then(() => [], () => [`broken image: ${image.currentSrc}`]);
    return (await Promise.all([...document.images].map(check))).flat();
}"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("demo"), TAGLENS_JOB_SECONDS="3600") as site:
        site.up()
        site.run("experiment", "create", "draft")
        site.sql("UPDATE tagging_site SET survey_open = TRUE")
        yield site


def chips(page, movie=31):
    return page.locator(f"[id^=tag-{movie}-]")


def tab_to(page, target):
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail("The keyboard never reached it.")


def test_a_keyboard_can_search_thumb_and_tag_and_focus_stays_put(demo, open_page):
    page = open_page(demo, "member")
    tab_to(page, page.get_by_label("Search movies and tags"))
    page.keyboard.type("the godfather\n")
    page.wait_for_url("**/movies/?q=*")
    before, thumb = chips(page).all_inner_texts(), chips(page).last.get_by_role("button", name="Thumb up")
    tab_to(page, thumb)
    for pressed in ("true", "false"):
        page.keyboard.press("Space")
        expect(thumb).to_have_attribute("aria-pressed", pressed)
        expect(thumb).to_be_focused()
    assert chips(page).all_inner_texts() == before

    page.goto("/movies/31/#add")
    tab_to(page, page.get_by_label("Add your own tags"))
    page.keyboard.type("cannoli, twist e")
    expect(page.get_by_role("option").first).to_have_text("twist ending")
    for key in ("ArrowDown", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".own .chip")).to_have_text(["cannoli", "twist ending"])


def test_a_keyboard_can_take_the_survey(demo, open_page):
    page = open_page(demo, "member")
    page.goto("/survey/")
    tab_to(page, page.get_by_role("radio", name="Not sure").first)
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("movie 2 of 5")).to_be_visible()


def test_a_double_click_sets_a_thumb_once_and_a_failed_save_shows(demo, open_page):
    page = open_page(demo, "member")
    page.goto("/movies/1/")
    up, down = (chips(page, 1).first.get_by_role("button", name=name) for name in ("Thumb up", "Thumb down"))
    up.dblclick(delay=50)
    expect(up).to_have_attribute("aria-pressed", "true")
    page.context.set_offline(True)
    down.click()
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    expect(down).to_have_attribute("aria-pressed", "false")
    mine = (
        "SELECT value FROM tagging_thumb JOIN tagging_member m ON m.id = member_id WHERE user_id IS NOT NULL"
    )
    assert demo.sql(f"{mine} AND movie_id = 1") == [(1,)]


def test_without_javascript_a_thumb_is_saved_and_returns_to_its_movie(demo, open_page):
    page = open_page(demo, "member", java_script_enabled=False)
    page.goto("/movies/?page=2")
    movie = page.locator(".movie").nth(12)
    place = movie.get_attribute("id")
    movie.get_by_role("button", name="Thumb up").first.click()
    page.wait_for_url(f"{demo.url}/movies/?page=2#{place}")
    expect(page.locator(f"#{place} .up[aria-pressed=true]")).to_be_in_viewport()


def test_a_visitor_finds_the_panel_on_the_home_page_and_it_stays_open_after_them(demo, open_page):
    page = open_page(demo, None)
    page.goto("/")
    page.get_by_role("link", name="panel study").click()
    expect(page.get_by_text("It takes about 3 minutes")).to_be_visible()
    page.get_by_role("button", name="agree to take part").click()
    for _ in range(3):
        page.get_by_role("button", name="Yes, show its tags").click()
        page.get_by_role("radiogroup").last.wait_for()
        page.wait_for_load_state()
        for line in page.get_by_role("radiogroup").all():
            line.locator("label.up" if "“Yes”" in line.inner_text() else "label.down").click()
        page.locator(".go-on button").click()
    expect(page.get_by_text("Your completion code")).to_be_visible()
    report = demo.json("experiment", "report", "try-it", "--look")
    assert (report["state"], report["raters"], report["simulated"]) == ("running", 33, True)
    assert all(contrast["low"] < contrast["high"] for contrast in report["contrasts"])


@pytest.mark.parametrize("username", PAGES)
def test_every_page_says_it_is_a_demo_passes_axe_and_fits_a_phone(demo, open_page, username):
    page, faults = open_page(demo, username), []
    page.on("pageerror", lambda error: faults.append((page.url, str(error))))
    page.on(
        "request",
        lambda sent: sent.url.startswith((demo.url, "data:")) or faults.append((page.url, sent.url)),
    )
    page.on("console", lambda said: "Content Security" in said.text and faults.append((page.url, said.text)))
    for address in PAGES[username].split():
        page.set_viewport_size({"width": 1280, "height": 900})
        page.emulate_media(color_scheme="light")
        status = page.goto(address).status
        assert (page.url, status) == (demo.url + address, REFUSED.get((username, address), 200))
        if "api" in address:
            page.locator(".opblock").first.wait_for()
        expect(page.get_by_text("This is a demo.")).to_be_visible()
        found = serious_faults(page) + page.evaluate(BROKEN_IMAGES)
        page.set_viewport_size({"width": 360, "height": 740})
        page.emulate_media(color_scheme="dark")
        found += serious_faults(
            page, runOnly=["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
        )
        found += page.evaluate(BROKEN_IMAGES)
        found += ["wider than a phone"] * (page.evaluate("document.documentElement.scrollWidth") > 360)
        faults += [(address, fault) for fault in found]
    assert faults == []


def test_ctrl_c_stops_every_process_and_a_second_start_keeps_the_data(demo):
    assert f"Port {demo.port} is already in use" in demo.run("up", "--port", demo.port, status=1)
    assert "Links need one address" in demo.run("up", "--host", "0.0.0.0", status=1)
    count, passwords = "SELECT count(*) FROM tagging_thumb", demo.passwords()
    thumbs, up = demo.sql(count), demo.ups[-1]
    children = {pid for pid, parent in running().items() if parent == up.pid}
    children |= {pid for pid, parent in running().items() if parent in children}
    assert len(children) >= 3
    up.send_signal(signal.SIGINT)
    assert up.wait() == 0
    demo.wait_until(lambda: children.isdisjoint(running()))
    demo.up()
    assert (demo.sql(count), demo.passwords()) == (thumbs, passwords)
