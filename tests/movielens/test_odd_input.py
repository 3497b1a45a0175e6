"""Every route, with values that a database or an encoder would choke on."""

import json
from urllib.parse import urlencode

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver

from tests.movielens.test_access import address, routes

HUGE = 10**30
FIELDS = [
    "q",
    "tag",
    "genre",
    "movie",
    "into",
    "name",
    "tags",
    "act",
    "kind",
    "reason",
    "value",
    "origin",
    "text",
    "title",
    "password",
    "next",
    "yours",
    "ratings",
    "opted_out",
    "finish",
    "login",
    "username",
    "email",
]
OURS = [route for route in routes(get_resolver().url_patterns) if not route.startswith("dashboard/")]
ACCOUNTS = ["accounts/login/", "accounts/signup/", "accounts/password/reset/", "accounts/email/"]


@pytest.fixture
def failures(busy_site):
    """Sends each (method, address, body, content type), and gives those that the server failed on."""
    busy_site.owner.user.is_staff = busy_site.owner.user.is_superuser = True
    busy_site.owner.user.save()
    client = Client(raise_request_exception=False)
    client.force_login(busy_site.owner.user)

    def fails(request):
        with transaction.atomic():
            status = client.generic(*request).status_code
            transaction.set_rollback(True)
        return status >= 500

    return lambda requests: [(request[0], request[1][:60]) for request in requests if fails(request)]


def test_an_id_too_large_for_the_database_is_no_server_error(busy_site, failures):
    addresses = [
        address(route, busy_site.ids | {name: HUGE}) + "?q=a"
        for route in OURS
        for name in busy_site.ids
        if name in route
    ]
    addresses.append(f"/api/v1/tags/?q=a&movie={HUGE}")
    assert failures((method, each) for each in addresses for method in ("GET", "POST", "DELETE")) == []


@pytest.mark.parametrize("odd", ["a\0b", "\ud83d", HUGE], ids=["NUL", "half an emoji", "huge"])
@pytest.mark.slow
def test_an_odd_value_in_any_field_is_no_server_error(busy_site, failures, odd):
    values = dict.fromkeys(FIELDS, odd)
    form, requests = urlencode(values, errors="surrogatepass"), []
    for route in OURS + ACCOUNTS:
        place = address(route, busy_site.ids)
        if not route.startswith("api/"):
            requests += [
                ("GET", f"{place}?{form}"),
                ("POST", place, form, "application/x-www-form-urlencoded"),
            ]
            continue
        # The API stops at an unknown field, so each goes by itself.
        for field in ({name: odd} for name in (*FIELDS, str(odd))):
            requests.append(("GET", f"{place}?{urlencode(field, errors='surrogatepass')}"))
            requests += [(verb, place, json.dumps(field), "application/json") for verb in ("POST", "PUT")]
    assert failures(requests) == []
