from playwright.sync_api import expect

from experiments.stats.assignment import assign
from tests.factories import PAPER_ARMS
from tests.live import LiveSite
from tests.needs import shared_data

GODFATHER = 858


def test_a_new_members_thumb_reaches_the_right_arm_on_the_dashboard(open_page, tmp_path):
    data, survey = shared_data("ml-latest-part"), shared_data("tag-genome-survey")
    with LiveSite(tmp_path, TAGLENS_JOB_SECONDS="3600") as site:
        site.up("--data", data)
        assert site.sql("SELECT count(*) FROM tagging_application") == [(60_367,)]
        site.wait_until(lambda: site.health()["status"] == "ok")
        site.run("import_data", survey, "--source", "survey")
        trained = {
            model["ranker"] for model in site.json("train")["models"] if model["trained"] and model["live"]
        }
        assert trained >= {"all-implicit", "all-implicit-explicit"}
        site.run("experiment", "create", "paper", "--salt", "pepper")
        site.run("experiment", "launch", "paper")

        page = open_page(site)
        page.goto("/")
        page.get_by_label("Search movies and tags").fill("the godfather")
        page.keyboard.press("Enter")
        page.wait_for_url("**/movies/?q=*")
        page.get_by_role("link", name="Sign up").click()
        page.get_by_label("Username").fill("newcomer")
        for field in page.locator("[type=password]").all():
            field.fill("a lantern in the rain")
        page.get_by_role("button", name="Sign up").click()

        first = page.locator(".movie").first
        expect(first.get_by_role("heading")).to_have_text("The Godfather 1972")
        expect(first.locator(".chip")).to_have_count(3)
        thumb = first.get_by_role("button", name="Thumb up").first
        thumb.click()
        expect(thumb).to_have_attribute("aria-pressed", "true")
        first.get_by_role("link", name="Add a tag").click()
        page.get_by_label("Add your own tags").fill("oranges as omens")
        page.get_by_role("button", name="Add", exact=True).click()
        expect(page.locator(".own .chip")).to_have_text(["oranges as omens"])

        ((member,),) = site.sql("SELECT member_id FROM tagging_thumb")
        arm = PAPER_ARMS[assign(salt="pepper", member_id=member, movie_id=GODFATHER, weights=[1, 1, 1])]
        staff = open_page(site, "admin")
        staff.goto("/dashboard/experiments/paper/")
        column = staff.locator("#arms thead th").all_text_contents().index("Thumbs")
        rows = [row.locator("td, th").all_text_contents() for row in staff.locator("#arms tbody tr").all()]
        assert {row[0]: int(row[column]) for row in rows} == {name: int(name == arm) for name in PAPER_ARMS}
