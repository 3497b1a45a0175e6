"""The site's name, contact address and privacy text."""

import re

import pytest
from django.contrib.auth.models import Permission
from django.db import OperationalError, connection
from django.test import Client, RequestFactory
from django.test.utils import CaptureQueriesContext

from experiments.models import Experiment
from movielens.common.error_pages import server_error
from tagging.catalogue.fetching import usual_contact
from tagging.common.access import RESEARCHERS
from tagging.common.site import update_site
from tagging.models import AuditEntry, Site
from tagging.site.mail import sender
from tagging.site.selectors import current_site
from tagging.survey.invitations import invite_members, send_invitations
from tagging.text import privacy
from tests.experiments import panels
from tests.factories import confirmed_user, make_member, make_movie

pytestmark = pytest.mark.django_db

PAGE = "/dashboard/site/"
CONTACT = "films@example.org"


def sent(page, **typed):
    """The page's form as a browser would send it."""
    return {field.name: (field.value() or "").replace("\n", "\r\n") for field in page.context["form"]} | typed


def save(owner, **typed):
    return owner.post(PAGE, sent(owner.get(PAGE), **typed))


def acts():
    return list(AuditEntry.objects.order_by("pk").values_list("action", flat=True))


def test_each_change_is_stored_and_audited_and_an_untouched_text_stays_the_model(owner):
    assert save(owner, name="  Film\r\n Club ", contact=CONTACT).url == PAGE
    site = current_site()
    assert (site.name, site.contact, site.privacy) == ("Film Club", CONTACT, "")
    save(owner)
    save(owner, privacy="Ours.\r\n\r\nAll ours.", contact="")
    assert current_site().privacy == "Ours.\n\nAll ours."
    save(owner, privacy="")
    assert (current_site().privacy, current_site().privacy_text) == ("", privacy.MODEL_TEXT)
    assert acts() == [
        "Changed the name to “Film Club”",
        f"Changed the contact address to “{CONTACT}”",
        "Changed the contact address to none",
        "Changed the privacy text",
        "Changed the privacy text back to the one that came with TagLens",
    ]
    assert set(AuditEntry.objects.values_list("actor__username", flat=True)) == {"olga"}


@pytest.mark.parametrize(
    "typed",
    [
        *({"name": name} for name in ("", "x" * 61, "\u200b", "a\x1bb", "a\u202eb", "=?utf-8?q?x?=", "a\0")),
        *({"contact": contact} for contact in ("nobody", f"{CONTACT}\nBcc: b@example.org")),
        {"privacy": "x" * 20_001},
    ],
)
def test_bad_input_saves_nothing_and_keeps_what_was_typed(owner, typed):
    page = save(owner, **{"privacy": "My own words."} | typed)
    assert list(page.context["form"].errors) == list(typed) and acts() == []
    assert typed.get("privacy", "My own words.") in page.text


def test_a_stale_tab_keeps_what_another_changed_and_must_ask_twice_to_replace_it(owner):
    stale = owner.get(PAGE)
    save(owner, name="First", privacy="Theirs.")
    assert owner.post(PAGE, sent(stale, contact=CONTACT)).url == PAGE
    refused = owner.post(PAGE, sent(stale, name="Second"))
    assert "someone has changed “Name”" in refused.text and current_site().name == "First"
    assert owner.post(PAGE, sent(refused)).url == PAGE
    site = current_site()
    assert (site.name, site.contact, site.privacy) == ("Second", CONTACT, "Theirs.")


def test_the_audit_trail_has_no_column_for_reasons(owner):
    save(owner, name="Film Club")
    table = owner.get(PAGE).context["tables"]["audit"]
    assert table.rows[0][1:] == ["Changed the name to “Film Club”", "olga"] and len(table.columns) == 3


def test_a_researcher_needs_the_permission_and_then_is_pointed_to_the_page(client):
    user = make_member(group=RESEARCHERS).user
    client.force_login(user)
    assert client.get(PAGE).status_code == 403 and PAGE not in client.get("/dashboard/").text
    user.user_permissions.add(Permission.objects.get(codename="change_site"))
    assert client.get("/dashboard/").context["next_step"].url == PAGE
    save(client, contact=CONTACT)
    assert client.get("/dashboard/").context["steps"][0].done


@pytest.mark.slow
def test_members_meet_the_sites_name_as_text_and_never_the_softwares(owner):
    panels.tagged_movies()
    panel, movie = panels.launched_panel(), make_movie(tags={"noir": 2})
    update_site(name="<b>Tom & Jerry", survey_open=True)
    public = f"""/ /about/ /privacy/ /compare/ /survey/ /accounts/login/ /accounts/signup/ /api/v1/docs/
        /nothing/ /movies/{movie.pk}/ /movies/{movie.pk}/why/ /join/{panel.slug}/""".split()
    pages = [*map(Client().get, public), *map(owner.get, ["/survey/", "/me/settings/", "/admin/"])]
    for text in [*(page.text for page in pages), server_error(RequestFactory().get("/")).text]:
        assert "&lt;b&gt;Tom &amp; Jerry" in re.search("<title>.*</title>", text)[0]
        assert "TagLens" not in text and "<b>" not in text


@pytest.mark.parametrize(
    "address",
    [
        "/privacy/",
        *(
            f"/accounts/{page}/"
            for page in ("password/reset", "password/reset/done", "confirm-email", "inactive")
        ),
    ],
)
def test_a_page_that_says_to_ask_gives_the_address_or_says_that_there_is_none(client, address):
    assert "have not given a contact address" in client.get(address).text
    update_site(contact="a?b=c&d@example.org")
    assert 'staff at <a href="mailto:a%3Fb%3Dc%26d@example.org">a?b=c&amp;d@' in client.get(address).text


def test_a_privacy_text_that_is_too_long_is_refused_and_kept_whole(owner):
    page = save(owner, privacy="x" * 20_000 + " The end.").text
    box = re.findall(r"<textarea.*</textarea>", page, re.DOTALL)[0]
    assert "at most 20000 characters" in page and "The end." in box and "maxlength" not in box


@pytest.mark.slow
def test_a_panel_that_names_nobody_to_ask_gives_the_sites_address_when_it_turns_someone_away(client):
    update_site(contact=CONTACT)
    panels.tagged_movies()
    panel = panels.launched_panel()
    for _ in range(2):
        panels.take_part(panel)
    assert CONTACT not in client.get(f"/join/{panel.slug}/").text
    Experiment.objects.update(contact="")
    assert f"mailto:{CONTACT}" in client.get(f"/join/{panel.slug}/").text


def test_the_privacy_text_has_headings_and_links_and_no_other_markup(client):
    assert "backups keep a deleted account" in client.get("/privacy/").text
    assert all('href="/privacy/"' in client.get(page).text for page in ("/about/", "/accounts/signup/"))
    update_site(privacy="# <i>Us</i>\n<script>x</script> {{ user }}\n\nSee https://example.org/law")
    page = client.get("/privacy/").text
    assert "<h2>&lt;i&gt;Us&lt;/i&gt;</h2><p>&lt;script&gt;x&lt;/script&gt; {{ user }}</p>" in page
    assert '<a href="https://example.org/law"' in page


@pytest.mark.parametrize("address", ["/privacy/", "/accounts/login/", "/accounts/signup/"])
def test_a_page_reads_the_site_once_and_nothing_else(client, address):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(address).status_code == 200
    (query,) = queries
    assert 'FROM "tagging_site"' in query["sql"]


def test_the_about_page_also_asks_whether_tmdb_is_owed_its_notice(client):
    with CaptureQueriesContext(connection) as queries:
        client.get("/about/")
    site, posters = queries
    assert 'FROM "tagging_site"' in site["sql"] and 'FROM "tagging_poster"' in posters["sql"]


def test_error_pages_keep_the_name_while_the_database_is_down():
    def fail(*query):
        raise OperationalError("down")

    client = Client(raise_request_exception=False)
    update_site(name="Film Club")
    client.get("/about/")
    with connection.execute_wrapper(fail):
        missing, broken = client.get("/nothing/"), client.get("/privacy/")
    assert missing.status_code == 404 and broken.status_code >= 500
    assert all(" · Film Club</title>" in page.text for page in (missing, broken))


@pytest.mark.parametrize("name", ['Tom, "Jerry" <x@evil.example> \\', "Ciné, клуб “" + "é" * 48])
def test_mail_bears_the_name_as_text(client, mail_server, name):
    update_site(name=name, contact=CONTACT, survey_open=True)
    confirmed_user("ada", "ada@example.org", "secret")
    client.post("/accounts/password/reset/", {"email": "ada@example.org"})
    client.post("/accounts/password/reset/", {"email": "nobody@example.org"})
    invite_members(actor=None)
    send_invitations()
    assert len(mail_server.messages) == 3
    for message in mail_server.messages:
        [address], body = message["From"].addresses, message.get_content()
        # Python's parser, unlike the standard, keeps a space where a long name was folded.
        assert address.display_name.replace(" ", "") == name.replace(" ", "")
        assert address.addr_spec == "taglens@localhost"
        assert message["Subject"].strip().startswith(f"[{name}] ")
        assert name in body and CONTACT in body and "TagLens" not in body


@pytest.mark.parametrize("given", ["The Lab <lab@example.org>", "lab@example.org"])
def test_a_sender_that_was_named_otherwise_is_left_alone(settings, given):
    settings.DEFAULT_FROM_EMAIL = given
    assert sender(Site(name="Film Club")) == given


def test_the_contact_is_offered_for_a_panel_and_serves_wikimedia_unless_the_variable_is_set(owner, settings):
    update_site(contact=CONTACT)
    assert owner.get("/dashboard/new-experiment/?design=panel").context["form"]["contact"].value() == CONTACT
    assert owner.get("/dashboard/suggestions/").context["synopses_form"]["contact"].value() == CONTACT
    settings.TAGLENS_CONTACT = "https://example.org/bot"
    assert usual_contact() == "https://example.org/bot"
