"""Every route, by every method, as every kind of person. A new route is tested by being added."""

import re

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from tagging.serving.activity import history
from tests.factories import PAPER_ARMS, make_member

MEMBERS = {"owner", "another member", "researcher", "moderator"}
EVERYONE = {"visitor", *MEMBERS}
METHODS = ("get", "post", "put", "delete")

# The first match decides. Whatever is not listed, every write included, is for members.
WHO_MAY = {
    r"\w+ (dashboard/site|api/v1/host)/.*": set(),
    r"\w+ (dashboard|api/v1/experiments)/.*": {"researcher"},
    r"\w+ moderation/.*": {"moderator"},
    r"\w+ join/.*": EVERYONE,
    r"get (|about/|privacy/|survey/|healthz|robots.txt|favicon.ico)": EVERYONE,
    r"get (api/v1/)?(movies|tags)/(<[^/]+>/)?": EVERYONE,
    r"get (.*/)?compare/|get api/v1/movies/<[^/]+>/(tags|similar)/": EVERYONE,
    r"get posters/.*|get .*/complete/|get .*/why/|get api/v1/(genres|schema|docs)/": EVERYONE,
    r".*": MEMBERS,
}


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        is_unknown_api_route = route == "api/v1/" and not isinstance(pattern, URLResolver)
        if route.startswith(("admin/", "accounts/")) or is_unknown_api_route:
            continue
        yield from routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def address(route, ids):
    slug = "draft" if route.endswith("/edit/") else "study"
    values = ids | {
        "key": "none",
        "user": "bo",
        "slug": slug,
        "name": "pause" if "/manage/" in route else "extended",
    }
    return "/" + re.sub(r"<\w+:(\w+)>", lambda match: str(values[match[1]]), route)


def is_turned_away(response):
    return response.status_code in (401, 403) or response.headers.get("Location", "").startswith(
        "/accounts/login/"
    )


def user_for(role, owner):
    groups = {"researcher": "Researchers", "moderator": "Moderators"}
    return (
        None
        if role == "visitor"
        else owner.user
        if role == "owner"
        else make_member(group=groups.get(role)).user
    )


@pytest.mark.slow
@pytest.mark.parametrize("role", sorted(EVERYONE))
def test_each_route_admits_only_those_it_is_for_and_keeps_a_members_things_theirs(role, busy_site):
    user, owned, wrong = user_for(role, busy_site.owner), list(history(busy_site.owner)), []
    secrets = [busy_site.token] if role != "owner" else []
    secrets += ["owner@example.org", "owner-of-it-all"] if role not in ("owner", "researcher") else []
    secrets += PAPER_ARMS if role != "researcher" else []
    client = Client()
    if user:
        client.force_login(user)
    for route in routes(get_resolver().url_patterns):
        for method in METHODS:
            with transaction.atomic():
                response = getattr(client, method)(address(route, busy_site.ids))
                harmed = role != "owner" and method != "get" and list(history(busy_site.owner)) != owned
                transaction.set_rollback(True)
            allowed = role in next(
                who for rule, who in WHO_MAY.items() if re.fullmatch(rule, f"{method} {route}")
            )
            is_public_page = any(
                who == EVERYONE and re.fullmatch(rule, f"get {route}") for rule, who in WHO_MAY.items()
            )
            # A public page may answer any method as it does a GET.
            judged = response.status_code != 405 and (allowed or "api/" in route or not is_public_page)
            leaked = [secret for secret in secrets if secret.encode() in response.getvalue()]
            if role == "moderator" and route.startswith("moderation/"):
                leaked = [secret for secret in leaked if secret != busy_site.owner.user.username]
            if (
                response.status_code >= 500
                or harmed
                or leaked
                or (judged and is_turned_away(response) == allowed)
            ):
                wrong.append((method, route, response.status_code, harmed, leaked))
    assert wrong == []


@pytest.mark.parametrize("role", sorted(EVERYONE))
def test_the_admin_shows_logins_and_logs_to_no_group(role, busy_site, client):
    if user := user_for(role, busy_site.owner):
        client.force_login(user)
    for route in ("auth/user", "experiments/exposure", "tagging/thumb", "authtoken/tokenproxy"):
        assert client.get(f"/admin/{route}/").status_code in (302, 403, 404)
