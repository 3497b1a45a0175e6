import requests

from tests.live import kill
from tests.processes.clients import at_once, call, load, signed_in, stored_thumbs
from tests.processes.community import TOKENS


def wait_for_more(site, acknowledged):
    enough = len(acknowledged) + 24
    site.wait_until(lambda: len(acknowledged) >= enough)


def test_every_acknowledged_thumb_outlives_a_web_server_killed_under_load(make_site):
    site = make_site()
    web = site.web()
    with load(site) as acknowledged:
        wait_for_more(site, acknowledged)
        kill(web)
    assert stored_thumbs(site) >= set(acknowledged)
    site.run("check_counters")


def test_races_between_web_processes_count_once_and_share_one_rate_limit(make_site):
    site = make_site(TAGLENS_THUMBS_PER_HOUR="12")
    site.web()
    added = at_once(lambda token: call(site, token, "POST", "movies/1/tags/", name="Amélie"), TOKENS)
    (tag,) = {response.json()["id"] for response in added}
    assert site.sql(f"SELECT count(*) FROM tagging_application WHERE tag_id = {tag}") == [(len(TOKENS),)]

    shown = next(each["id"] for each in call(site, TOKENS[0], "GET", "movies/2/").json()["tags"])
    clicks = at_once(
        lambda _: call(site, TOKENS[0], "PUT", f"movies/2/tags/{shown}/thumb/", value="up"), range(16)
    )
    assert sorted(click.status_code for click in clicks) == [200] * 12 + [429] * 4
    assert stored_thumbs(site) == {(TOKENS[0], 2, shown)}
    assert site.json("experiment", "report", "study")["thumbs"] == 1
    site.run("check_counters")


def test_the_site_carries_on_by_itself_after_its_database_crashes(postgres, make_site):
    site = make_site(postgres=postgres.url)
    site.web(), site.worker(), site.beat()
    site.wait_until(lambda: site.health()["status"] == "ok")
    with load(site) as acknowledged:
        wait_for_more(site, acknowledged)
        postgres.crash()
        down = requests.get(f"{site.url}/healthz")
        postgres.start()
        wait_for_more(site, acknowledged)
    assert (down.status_code, down.json()["database"]) == (503, "down")
    assert stored_thumbs(site) >= set(acknowledged)
    signed_in(site, "researcher")("/dashboard/rankers/", act="train")
    site.wait_until(lambda: site.runs("train") == ["done", "done"])
    site.run("check_counters")
