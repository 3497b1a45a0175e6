import pytest
from django.core.exceptions import ImproperlyConfigured

from movielens.common.limits import TooOftenError, address_of, count_against_limit, forget_past_counts
from movielens.environment import whole_number
from movielens.settings import TAGLENS_LIMITS
from tagging.common.site import update_site
from tagging.models import RateCount
from tests.needs import ROOT

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def five_tags_an_hour(set_limit, time_machine):
    time_machine.move_to("2026-03-01 10:00Z", tick=False)
    set_limit("tags", 5)


def fits(cost, client=1):
    try:
        count_against_limit("tags", client, cost)
    except TooOftenError:
        return False
    return True


def test_actions_fit_up_to_the_limit_and_a_refused_one_costs_nothing():
    assert [fits(cost) for cost in (6, 3, 3, 2, 1)] == [False, True, False, True, False]


def test_each_client_and_each_hour_has_its_own_count(time_machine):
    assert [fits(5), fits(5, client="192.0.2.1"), fits(1)] == [True, True, False]
    time_machine.shift(3_600)
    assert [fits(5), fits(1)] == [True, False]


def test_counting_within_a_period_is_one_query(django_assert_num_queries):
    count_against_limit("tags", 1)
    with django_assert_num_queries(1):
        count_against_limit("tags", 1)


def test_later_actions_do_not_prolong_a_period_and_only_past_counts_are_forgotten(time_machine):
    fits(1)
    time_machine.shift(3_000)
    assert [fits(4), fits(1, client=2)] == [True, True]
    with pytest.raises(TooOftenError, match=r"5 tags an hour per member.* 10 min.*TAGLENS_TAGS_PER_HOUR"):
        count_against_limit("tags", 1)
    time_machine.shift(600)
    forget_past_counts()
    assert RateCount.objects.get().key == "tags:2"


def test_a_refusal_says_whom_to_ask_in_the_api_too(client, set_limit):
    set_limit("API requests", 0)
    assert "ask the site’s staff to raise" in client.get("/api/v1/movies/").json()["error"]["message"]
    update_site(contact="films@example.org")
    assert "staff (films@example.org) to" in client.get("/api/v1/movies/").json()["error"]["message"]


def test_an_ipv6_network_is_one_address(rf):
    given = ["2001:db8::1", "2001:db8::ffff:2", "2001:db8:0:1::1", "::ffff:192.0.2.1", "192.0.2.1"]
    found = [address_of(rf.get("/", REMOTE_ADDR=address)) for address in given]
    assert found == ["2001:db8::/64", "2001:db8::/64", "2001:db8:0:1::/64", "192.0.2.1", "192.0.2.1"]


@pytest.mark.parametrize(("typed", "number"), [("", 7), (" 60\r", 60), ("20,000", 20_000), ("1_000", 1_000)])
def test_a_variable_is_read_as_people_type_it(monkeypatch, typed, number):
    monkeypatch.setenv("TAGLENS_SIGN_UPS", typed)
    assert whole_number("TAGLENS_SIGN_UPS", 7) == number


@pytest.mark.parametrize("typed", ["many", "60/m", "-1", "0", "1.5", "1,5", "9" * 5_000], ids=lambda t: t[:5])
def test_a_bad_variable_is_named_with_what_it_takes(monkeypatch, typed):
    monkeypatch.setenv("TAGLENS_SIGN_UPS", typed)
    with pytest.raises(ImproperlyConfigured, match="Write TAGLENS_SIGN_UPS as a whole number of 1 or more"):
        whole_number("TAGLENS_SIGN_UPS", 7, least=1)


def test_the_manual_gives_every_limit_with_its_default_and_variable():
    manual = (ROOT / "docs/configure.md").read_text()
    for limit in TAGLENS_LIMITS.values():
        assert f"| `{limit.variable}` | {limit}" in manual


def test_only_the_admins_form_of_a_movie_takes_a_body_as_large_as_a_poster(admin_client):
    def status(address, size):
        return admin_client.post(address, b"x" * size, "application/octet-stream").status_code

    assert [status("/admin/tagging/movie/add/", size) for size in (5_000_000, 22_000_000)] == [200, 413]
    assert status("/admin/tagging/genre/add/", 5_000_000) == 413
