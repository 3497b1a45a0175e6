"""What a member does while earlier actions are still on their way, or after their session has run out."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.live import LiveSite

FILL = """
from tests.processes.community import fill, make_member
fill()
make_member("ann"), make_member("moderator", group="Moderators")
"""
ANN = "(SELECT m.id FROM tagging_member m JOIN auth_user u ON u.id = user_id WHERE username = 'ann')"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("slow")) as site:
        site.run("shell", f"--command={FILL}")
        site.passwords = lambda: {name: name for name in ("ann", "moderator", "researcher")}
        site.web("tests.browser.slow")
        yield site


@pytest.fixture
def slow_page(site, open_page):
    def slow_page(address, seconds, username="ann", **options):
        page = open_page(site, username, **options)
        page.goto(address)
        page.context.add_cookies([{"name": "latency", "value": str(seconds), "url": site.url}])
        return page

    return slow_page


@contextmanager
def answers_held(site):
    """For steps that must all come before the first answer, however slow the machine is."""
    (site.home / "hold").touch()
    try:
        yield
    finally:
        (site.home / "hold").unlink()


def thumbs(site, movie):
    rows = site.sql(f"SELECT value FROM tagging_thumb WHERE member_id = {ANN} AND movie_id = {movie}")
    return sorted(value for (value,) in rows)


def ups(page):
    return page.get_by_role("button", name="Thumb up")


def wait_until_saved(page):
    expect(page.locator("[aria-busy]")).to_have_count(0)


def sign_in(page, username):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(username)
    page.keyboard.press("Enter")


def test_two_tags_typed_at_once_stay_two(slow_page):
    page = slow_page("/movies/1/", 0.4)
    page.get_by_label("Add your own tags").focus()
    page.keyboard.type("wedding\nbaby\nhalf typed")
    expect(page.locator(".own .chip")).to_have_text(["wedding", "baby"])
    expect(page.get_by_label("Add your own tags")).to_have_value("half typed")


def test_a_tag_that_could_not_be_saved_returns_to_the_box_apart_from_the_next(site, slow_page):
    page = slow_page("/movies/2/", 0.4)
    box, too_long = page.get_by_label("Add your own tags"), "x" * 300
    box.fill(too_long)
    with answers_held(site):
        page.keyboard.type("\nbaby")
    expect(page.get_by_role("alert")).to_contain_text("at most 255")
    expect(box).to_have_value(f"{too_long}, baby")


def test_a_link_waits_for_quick_thumbs_so_the_next_page_has_them_all(site, slow_page):
    page = slow_page("/movies/3/", 1)
    for button in ups(page).all()[:4]:
        button.click()
    page.get_by_role("link", name="ann").click()
    page.wait_for_url("**/me/")
    expect(page.locator("#movie-3 .up[aria-pressed=true]")).to_have_count(4)


def test_quick_thumbs_outlive_a_page_that_is_left_another_way(site, slow_page):
    page = slow_page("/movies/4/", 1)
    for button in ups(page).all()[:4]:
        button.click()
    page.goto("/about/")
    site.wait_until(lambda: thumbs(site, 4) == [1, 1, 1, 1])


def test_the_browser_asks_before_leaving_until_a_failure_is_dismissed(slow_page):
    page, asked = slow_page("/movies/5/", 0), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.context.set_offline(True)
    ups(page).first.click()
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    page.context.set_offline(False)
    with page.expect_event("dialog"):
        page.get_by_role("link", name="ann").click(no_wait_after=True)
    page.get_by_role("button", name="Dismiss").click()
    page.get_by_role("link", name="ann").click()
    page.wait_for_url("**/me/")
    assert asked == ["beforeunload"]


def test_a_link_is_not_followed_past_a_failure(site, slow_page):
    page = slow_page("/movies/5/", 0.6)
    page.get_by_label("Add your own tags").fill("x" * 300)
    with answers_held(site):
        page.keyboard.press("Enter")
        page.get_by_role("link", name="ann").click()
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    assert page.url.endswith("/movies/5/")


@pytest.mark.parametrize(
    ("movie", "clicks", "stored"),
    [(6, "up up", []), (7, "up up up", [1]), (8, "up down", [-1]), (9, "down up up", [])],
)
def test_each_click_on_a_saving_thumb_acts_on_what_the_last_one_asked(site, slow_page, movie, clicks, stored):
    page = slow_page(f"/movies/{movie}/", 0.6)
    chip = page.locator(".chip").first
    for way in clicks.split():
        chip.get_by_role("button", name=f"Thumb {way}").click()
    wait_until_saved(page)
    assert thumbs(site, movie) == stored
    expect(chip.locator("[aria-pressed=true]")).to_have_count(len(stored))


def test_thumbs_given_after_the_session_ran_out_are_saved_at_the_sign_in(site, slow_page):
    page = slow_page("/movies/10/", 0.6)
    page.context.clear_cookies(name="sessionid")
    with answers_held(site):
        for button in ups(page).all()[:2]:
            button.click()
    sign_in(page, "ann")
    page.wait_for_url("**/movies/10/#movie-10")
    expect(page.get_by_text("Your thumb up on").last).to_be_in_viewport()
    assert thumbs(site, 10) == [1, 1]


def test_a_visitors_thumb_outlasts_other_pages_and_is_saved_at_the_sign_up(site, slow_page):
    page = slow_page("/movies/10/", 0.5, None)
    ups(page).first.click()
    page.wait_for_url("**/accounts/login/**")
    page.context.new_page().goto("/movies/")
    page.goto("/movies/2/")
    page.get_by_role("link", name="Sign up", exact=True).click()
    page.get_by_label("Username").fill("newcomer")
    for field in page.get_by_label("Password").all():
        field.fill("a long passphrase")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Your thumb up on")).to_be_in_viewport()
    page.goto("/me/")
    expect(page.locator("#movie-10 .up[aria-pressed=true]")).to_have_count(1)


def test_a_second_click_while_a_form_is_on_its_way_reports_the_one_success(site, slow_page):
    page = slow_page("/dashboard/new-experiment/", 0.6, "researcher")
    page.get_by_label("Name").fill("Twice")
    save = page.get_by_role("button", name="Save the draft")
    save.scroll_into_view_if_needed()
    box = save.bounding_box()
    with answers_held(site):
        for _ in range(2):
            page.mouse.click(box["x"] + 5, box["y"] + 5, delay=100)
    # Not `wait_for_url`, which fails when the second click cuts the first navigation short.
    expect(page).to_have_url(f"{site.url}/dashboard/experiments/twice/")
    assert site.sql("SELECT count(*) FROM tagging_auditentry WHERE subject = 'experiment:twice'") == [(1,)]


def test_a_page_goes_on_working_after_a_sign_in_from_another_tab(site, slow_page):
    movie = slow_page("/movies/11/", 0)
    other = movie.context.new_page()
    movie.context.clear_cookies(name="sessionid")
    other.goto("/accounts/login/")
    sign_in(other, "ann")
    other.wait_for_url(site.url + "/")
    ups(movie).first.click()
    expect(ups(movie).first).to_have_attribute("aria-pressed", "true")
