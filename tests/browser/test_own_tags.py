"""Adding, removing and thumbing tags while each save takes half a second, on a desktop and on a phone."""

import pytest
from playwright.sync_api import expect

from tests.browser.axe import serious_faults
from tests.live import LiveSite

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 900}},
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True},
}
FILL = """
from unittest.mock import patch
from tagging.tags.services import apply_tags
from tests.movielens import suggested
from tests.processes.community import fill, make_member
from tagging.models import Movie, Synopsis
fill()
suggested.tag_elsewhere()
Synopsis.objects.bulk_create(Synopsis(movie_id=pk, text=suggested.ZOMBIES) for pk in (1, 2))
with patch.object(suggested.Suggester, "train", return_value=suggested.trained_once()):
    suggested.jobs.run_nightly(suggested.suggesting.JOB, suggested.suggesting.train_suggester)
for name in ("desktop", "phone"):
    names = [f"{name} {number}" for number in range(6)]
    apply_tags(member=make_member(name), movie=Movie.objects.get(pk=3), names=names)
"""
# Where everything that can be pressed is on the page, in the order in which it came.
PLACES = """(within) => {
    window.seen ??= [...document.querySelectorAll(`${within} :is(a, button, input, summary)`)]
        .filter((each) => each.checkVisibility());
    return seen.map((each) => each.getBoundingClientRect())
        .map((box) => [box.x + scrollX, box.y + scrollY, box.width, box.height].map(Math.round));
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("own")) as site:
        site.run("shell", f"--command={FILL}")
        site.passwords = lambda: {name: name for name in SCREENS}
        site.web("tests.browser.slow")
        yield site


@pytest.fixture(params=SCREENS)
def screen(request):
    return request.param


@pytest.fixture
def visit(site, open_page, screen):
    def visit(address, **options):
        page = open_page(site, screen, **SCREENS[screen], **options)
        page.goto(address)
        page.context.add_cookies([{"name": "latency", "value": "0.5", "url": site.url}])
        return page

    return visit


def press_and_nothing_moves(page, button, within="main"):
    before = page.evaluate(PLACES, within)
    button.click()
    assert page.evaluate(PLACES, within) == before
    expect(page.locator("[aria-busy], #progress:not(:empty)")).to_have_count(0)
    assert page.evaluate(PLACES, within) == before
    expect(page.get_by_role("alert")).to_have_count(0)


def named(page, name):
    return page.get_by_role("button", name=name)


def own(page):
    return page.locator(".own .chip a")


def test_nothing_moves_as_tags_are_adopted_typed_accepted_and_turned_down(visit, screen):
    movie = list(SCREENS).index(screen) + 1
    page = visit(f"/movies/{movie}/")
    page.get_by_label("Add your own tags").fill(", ".join(f"a longer tag {number}" for number in range(9)))
    page.get_by_label("Add your own tags").blur()
    for button in (
        named(page, "Add to your tags").first,
        page.get_by_role("button", name="Add", exact=True),
        named(page, "Add the suggested tag: Vera Lind"),
        named(page, "Turn down the suggestion: zombies"),
        named(page, "Undo turning down: zombies"),
        named(page, "Turn down the suggestion: zombies"),
        named(page, "Remove your tag: Vera Lind"),
        named(page, "Add the suggested tag: Vera Lind"),
    ):
        press_and_nothing_moves(page, button, f"#movie-{movie}")
    expect(named(page, "Remove your tag")).to_have_count(11)
    shown = own(page).all_inner_texts()
    page.reload()
    assert own(page).all_inner_texts() == shown
    expect(named(page, "Undo turning down")).to_have_count(1)


def test_another_row_of_your_tags_moves_nothing_below_them(visit, screen):
    page = visit("/movies/11/")
    name = "wide " * (12 if screen == "desktop" else 3)
    page.get_by_label("Add your own tags").fill(f"{name}one, {name}two")
    page.get_by_label("Add your own tags").blur()
    press_and_nothing_moves(page, page.get_by_role("button", name="Add", exact=True), "body")
    assert len({tag.bounding_box()["y"] for tag in own(page).all()}) == 2


def test_what_is_below_your_tags_stays_under_the_pointer_as_they_grow(visit):
    page = visit("/movies/4/")
    page.get_by_label("Add your own tags").fill(", ".join(f"a longer tag {number}" for number in range(9)))
    link = page.locator("footer a").first
    link.hover()
    before = link.bounding_box()
    page.evaluate("document.getElementById('new-tags').form.requestSubmit()")
    expect(own(page)).to_have_count(9)
    assert link.bounding_box() == pytest.approx(before, abs=1)


def test_nothing_moves_in_a_list_of_movies_as_tags_are_adopted(visit):
    page = visit("/movies/")
    for button in named(page.locator("#movie-5"), "Add to your tags").all():
        press_and_nothing_moves(page, button)
        expect(button).to_have_attribute("aria-pressed", "true")


@pytest.mark.parametrize("address", ["/movies/3/", "/me/?all"])
def test_a_removed_tag_keeps_its_place_and_can_be_put_back(visit, screen, address):
    page = visit(address)
    before = sorted(own(page).all_inner_texts())
    for number in range(2):
        press_and_nothing_moves(page, named(page, f"Remove your tag: {screen} {number}"))
    assert serious_faults(page) == []
    other_tab = page.context.new_page()
    other_tab.goto(address)
    expect(own(other_tab)).to_have_count(len(before) - 2)
    for number in range(2):
        press_and_nothing_moves(page, named(page, f"Undo removing: {screen} {number}"))
    page.reload()
    assert sorted(own(page).all_inner_texts()) == before


def test_a_failure_stays_until_it_is_sent_again_or_dismissed(visit):
    page = visit("/movies/6/")
    ups, alert = named(page, "Thumb up"), page.get_by_role("alert")
    before = page.evaluate(PLACES, "main")
    page.context.set_offline(True)
    ups.nth(0).click()
    expect(alert).to_contain_text("Not saved")
    said = alert.inner_text()
    page.context.set_offline(False)
    ups.nth(1).click()
    expect(ups.nth(1)).to_have_attribute("aria-pressed", "true")
    expect(alert).to_have_text(said)
    assert (page.evaluate(PLACES, "main"), serious_faults(page)) == (before, [])
    named(page, "Try again").click()
    expect(ups.nth(0)).to_have_attribute("aria-pressed", "true")
    expect(alert).to_have_count(0)

    page.context.set_offline(True)
    ups.nth(2).click()
    named(page, "Dismiss").click()
    expect(page.locator("#failure:visible, .chip.failed")).to_have_count(0)
    expect(ups.nth(2)).to_have_attribute("aria-pressed", "false")


def test_without_javascript_the_page_returns_at_the_tag_says_what_happened_and_can_undo(visit):
    page = visit("/movies/7/", java_script_enabled=False)
    page.get_by_label("Add your own tags").fill("cannoli")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Added “cannoli” to your tags")).to_be_in_viewport()
    expect(own(page)).to_be_in_viewport()
    named(page, "Remove your tag: cannoli").click()
    expect(page.get_by_text("Removed “cannoli” from your tags")).to_be_in_viewport()
    expect(own(page)).to_have_count(0)
    named(page, "Undo").click()
    expect(page.get_by_text("Added “cannoli” to your tags")).to_be_in_viewport()
    expect(own(page)).to_be_in_viewport()
