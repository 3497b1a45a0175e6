"""A panel from its draft to its export, as a researcher and participants on phones would do it."""

import csv
import io
import json
import zipfile
from hashlib import sha256

import pytest
from playwright.sync_api import expect

from tests.browser.axe import serious_faults
from tests.browser.conftest import QUIET
from tests.experiments.recruiters import Prolific
from tests.live import LiveSite
from tests.needs import chromium

PHONE = {"viewport": {"width": 360, "height": 740}}
WORDS = ["heist", "wit", "sea", "courtroom drama", "coming of age story", "unreliable narrator"]


def write_data(folder):
    """On each movie the short tags are the most applied, so the two arms share none."""
    folder.mkdir()
    movies = [f"{n},Film {n} (199{n}),{'Horror' if n % 2 else 'Comedy'}" for n in range(1, 9)]
    (folder / "movies.csv").write_text("\n".join(["movieId,title,genres", *movies]))
    tags = [
        f"{member},{movie},{word},1500000000"
        for movie in range(1, 9)
        for place, word in enumerate(WORDS)
        for member in range(1, 8 - place + movie % 3)
    ]
    (folder / "tags.csv").write_text("\n".join(["userId,movieId,tag,timestamp", *tags]))
    return folder


@pytest.fixture
def site(tmp_path):
    with LiveSite(tmp_path / "site", host="127.0.0.2", TAGLENS_JOB_SECONDS="3600") as site:
        site.up("--data", write_data(tmp_path / "data"))
        yield site


def check_page(page):
    page.wait_for_load_state()  # a click returns before the next page has its styles
    assert serious_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def draft_and_launch(page):
    page.goto("/dashboard/experiments/")
    page.get_by_role("link", name="New panel").click()
    page.get_by_label("Name", exact=True).fill("Class")
    for arm, ranker in enumerate(["num-item-apps", "tag-length", ""], 1):
        page.get_by_label(f"Ranker of arm {arm}").select_option(ranker)
    for label, value in {"Participants": "2", "Movies each": "2", "Attention checks": "0"}.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_label("Completion code").fill("DONE42")
    page.get_by_role("button", name="Save the draft").click()
    expect(page.locator("#verdict")).to_contain_text("It can be launched")
    page.get_by_role("link", name="Launch…").click()
    page.get_by_role("button", name="Launch").dblclick()
    page.get_by_role("link", name="Participants", exact=True).click()
    return page.locator("code", has_text="?pid=").inner_text().removesuffix("?pid=[THEIR-ID]")


def join(page, link):
    page.goto(link)
    page.get_by_role("button", name="agree to take part").click()


def judge_by_keyboard(page):
    """Thumbs up for the long tags, with a reload on the way."""
    page.locator(".keys").wait_for()
    page.keyboard.press("y")
    page.locator("form[data-task] .keys").wait_for()
    for place, name in enumerate(page.locator(".question > span").all_inner_texts()):
        if place == 2:
            page.reload()
            expect(page.locator(".question :checked")).to_have_count(2)
        page.keyboard.press("1" if " " in name else "2")
    check_page(page)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def judge_by_touch(page):
    """Thumbs up for the long tags and for `wit`."""
    page.get_by_role("button", name="Yes, show its tags").click()
    page.locator("form[data-task]").wait_for()
    for name in WORDS:
        answer = "Yes" if " " in name or name == "wit" else "No"
        page.get_by_role("radiogroup", name=name).get_by_label(answer, exact=True).check()
    page.locator(".go-on button").click()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.path().read_bytes()


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_a_panel_goes_from_draft_to_export(site, open_page):
    researcher = open_page(site, "admin")
    link = draft_and_launch(researcher)
    assert link == f"{site.url}/join/class/"
    assert link in site.run("experiment", "list", "--json")  # a command knows the host and port of `up`

    ann = open_page(site, **PHONE)
    join(ann, f"{link}?PROLIFIC_PID=ann")
    check_page(ann)
    judge_by_keyboard(ann)
    ann.go_back()
    expect(ann.get_by_text("Movie 2 of 2")).to_be_visible()
    judge_by_keyboard(ann)
    expect(ann.locator("#code")).to_have_text("DONE42")

    bo = open_page(site, java_script_enabled=False, **PHONE)
    join(bo, f"{link}?pid=bo")
    bo.get_by_role("button", name="No, give me another").click()
    judge_by_touch(bo)
    judge_by_touch(bo)
    expect(bo.locator("#code")).to_have_text("DONE42")
    bo.goto(f"{link}?pid=late")
    expect(bo.get_by_role("heading")).to_have_text("This study is full")

    researcher.reload()
    check_page(researcher)
    assert [row["recruiter_id"] for row in rows(download(researcher, "The list to pay"))] == ["ann", "bo"]
    key = {row["recruiter_id"]: row["member"] for row in rows(download(researcher, "The key"))}
    researcher.get_by_role("link", name="Preregistration").click()
    assert sha256(download(researcher, "JSON")).hexdigest() == researcher.locator("#hash").inner_text()
    researcher.get_by_role("link", name="Result", exact=True).click()
    check_page(researcher)

    export = zipfile.ZipFile(io.BytesIO(download(researcher, "Export")))
    thumbs = rows(export.read(next(name for name in export.namelist() if name.endswith("thumbs.csv"))))
    assert len(thumbs) == 2 * 2 * len(WORDS)
    ups = [(row["member"], row["arm"]) for row in thumbs if row["up"] == "1"]
    assert [ups.count((key[who], "num-item-apps")) for who in ("ann", "bo")] == [0, 2]
    assert [ups.count((key[who], "tag-length")) for who in ("ann", "bo")] == [6, 6]


def test_a_prolific_recruit_with_a_french_keyboard_and_no_cookies_is_accepted(site, browser, tmp_path):
    prolific = Prolific(host=site.url)
    design = ["--design=panel", "--movies=1", f"--return-url={prolific.completion_url}"]
    site.run("experiment", "create", "paid", *design), site.run("experiment", "launch", "paid")
    pid, link = prolific.send(f"{site.url}/join/paid/?{prolific.PARAMETERS}")

    (profile := tmp_path / "profile/Default").mkdir(parents=True)
    (profile / "Preferences").write_text('{"profile": {"default_content_setting_values": {"cookies": 2}}}')
    launch = browser.browser_type.launch_persistent_context
    with launch(profile.parent, executable_path=chromium(), args=QUIET) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        join(page, link)
        page.get_by_role("button", name="Yes, show its tags").click()
        page.locator("form[data-task] .keys").wait_for()
        keyboard = context.new_cdp_session(page)
        for line in page.locator(".question [translate=no]").all_inner_texts():
            key = {"key": "é", "code": "Digit2"} if "“No”" in line else {"key": "&", "code": "Digit1"}
            keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", **key})
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Return and complete").click()
        assert prolific.accepts(pid, page.url) and (context.cookies(), errors) == ([], [])
    [listed] = json.loads(site.run("experiment", "participants", "paid", "--json"))
    assert (listed["recruiter_id"], listed["state"]) == (pid, "finished")
