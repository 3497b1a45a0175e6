"""Moderators' forms, as their pages give them, sent twice or after something changed."""

from html.parser import HTMLParser

import pytest

from movielens.moderation.services import rename
from tagging.models import ModerationAct
from tagging.moderation.selectors import open_reports
from tagging.moderation.services import report_tag
from tagging.serving.refresh import refresh_features
from tagging.tags.selectors import find_tag
from tests.factories import make_member, make_movie
from tests.tagging.moderation.test_moderation import merge


class Buttons(HTMLParser):
    """For each button of a page's POST forms: the address, and what it sends."""

    def __init__(self, client, address):
        super().__init__()
        self.address, self.form, self.sends = address, {}, {}
        self.feed(client.get(address).text)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self.form, self.fields = attrs, {}
        elif tag == "input" and "name" in attrs:
            self.fields[attrs["name"]] = attrs.get("value", "")
        elif tag == "button" and self.form.get("method") == "post":
            kind = attrs.get("value", "merge")
            typed = {"rename": {"name": "gloom"}, "repeat": {"other": "heist"}}.get(kind, {})
            self.sends[kind] = self.form.get("action", self.address), self.fields | typed | {"kind": kind}


@pytest.fixture
def movie(client, db):
    client.force_login(make_member(group="Moderators").user)
    movie = make_movie(tags=dict.fromkeys(["noir", "neo noir", "heist", "twist"], 3))
    report_tag(member=make_member(), movie=movie, tag=find_tag("noir"), reason="spam")
    refresh_features()
    return movie


FORMS = [
    *(("/moderation/", kind) for kind in ("spoiler", "hide-on-movie", "hide-everywhere", "dismiss")),
    *(
        ("/moderation/tags/{}/", kind)
        for kind in ("rename", "hide-everywhere", "spoiler", "filing", "repeat")
    ),
    ("/moderation/repeats/", "not-repeat"),
    ("/moderation/tags/{}/merge/?into=heist", "merge"),
]


def form(client, page, kind):
    return Buttons(client, page.format(find_tag("noir").pk)).sends[kind]


def change(how, name):
    return merge(name, "twist") if how == "merged" else rename(tag=find_tag(name), name="new", actor=None)


@pytest.mark.parametrize(("page", "kind"), FORMS)
def test_a_form_that_is_sent_twice_acts_once(client, movie, page, kind):
    sent = form(client, page, kind)
    assert [client.post(*sent).status_code for _ in range(2)] == [302, 302]
    assert ModerationAct.objects.get().kind == kind


@pytest.mark.parametrize("how", ["merged", "renamed"])
@pytest.mark.parametrize(
    ("page", "kind", "changed"),
    [*((*each, "noir") for each in FORMS), (*FORMS[-2], "neo noir"), (*FORMS[-1], "heist")],
)
def test_a_form_is_refused_if_its_tag_has_become_another(client, movie, page, kind, changed, how):
    sent = form(client, page, kind)
    act = change(how, changed)
    assert f"“{changed}” has " in client.post(*sent, follow=True).text
    assert ModerationAct.objects.get() == act


def test_a_dismissal_spares_the_reports_that_came_after_its_page(client, movie):
    sent = form(client, "/moderation/", "dismiss")
    report_tag(member=make_member(), movie=movie, tag=find_tag("noir"), reason="offensive")
    client.post(*sent), client.post(*sent)
    assert [(row["spam"], row["offensive"]) for row in open_reports()] == [(0, 1)]


@pytest.mark.parametrize("has_originals", [True, False])
def test_undoing_a_merge_says_what_happened(client, movie, has_originals):
    action = merge("neo noir", "noir")
    ModerationAct.objects.update(record_version=int(has_originals))
    page = client.post(f"/moderation/log/{action.pk}/undo/", follow=True).text
    assert ("Undone." in page) == has_originals
    assert ("thumbs and ratings stay" in page) != has_originals
