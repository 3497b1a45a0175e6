"""Forms that are sent while signed out, and addresses that take only a form."""

from datetime import timedelta

import pytest
from django.test import Client
from django.urls import get_resolver

from experiments.models import CreditedThumb, Exposure, Pause
from experiments.serving.services import show_tags
from tagging.models import Application, Tag, Thumb
from tests.factories import make_member, make_movie, make_running_experiment
from tests.movielens.test_access import address, routes

pytestmark = pytest.mark.django_db


def sign_in(client, turned_away, member):
    name = member.user.username
    return client.post(turned_away["Location"], {"login": name, "password": name}, follow=True)


def thumb(client, movie, owner="", **more):
    fields = {"act": f"up:{Tag.objects.get().pk}", "owner": owner}
    return client.post(f"/movies/{movie.pk}/tags/", fields, **more)


@pytest.mark.parametrize(
    ("page", "form"),
    [
        ("/me/settings/", "/me/studies/"),
        ("/me/settings/", "/me/token/"),
        ("/moderation/tags/{tag_id}/", "/moderation/tags/{tag_id}/act/"),
        ("/moderation/log/", "/moderation/log/{act_id}/undo/"),
        ("/dashboard/experiments/study/manage/", "/dashboard/experiments/study/manage/pause/"),
        ("/dashboard/rankers/", "/dashboard/rankers/"),
        ("/accounts/password/change/", "/accounts/password/change/"),
    ],
)
def test_a_signed_out_form_is_not_done_says_so_and_leads_back_to_its_page(client, busy_site, page, form):
    staff = make_member(group="Moderators" if "moderation" in page else "Researchers")
    page, form = page.format(**busy_site.ids), form.format(**busy_site.ids)
    turned_away = client.post(form, {"reason": "x"})
    assert "You are signed out, so that was not done" in client.get(turned_away.url).text
    back = sign_in(client, turned_away, staff)
    assert (back.status_code, back.request["PATH_INFO"], Pause.objects.count()) == (200, page, 0)


@pytest.mark.slow
def test_every_address_can_be_opened_in_a_browser(admin_client, busy_site):
    for route in routes(get_resolver().url_patterns):
        if not route.startswith("api/"):
            assert admin_client.get(address(route, busy_site.ids)).status_code != 405, route


def test_a_visitors_thumb_is_stored_at_sign_up_and_counts_for_no_arm(client):
    make_running_experiment()
    movie = make_movie(tags={"noir": 1})
    thumb(client, movie)
    signup = client.get(thumb(client, movie).url).context["signup_url"]
    for page in ("/about/", "/movies/", movie.get_absolute_url()):
        client.get(page)
    details = {"username": "newcomer", "password1": "a long passphrase", "password2": "a long passphrase"}
    page = client.post(signup, details, follow=True)
    assert page.text.count("Your thumb up on “noir” for The Lantern (1999) is saved.") == 1
    assert Thumb.objects.get().member.user.username == "newcomer" and not CreditedThumb.objects.exists()


@pytest.mark.parametrize(("was_signed_in", "outcomes"), [(True, 1), (False, 0)])
def test_a_late_thumb_counts_only_if_its_page_was_the_members(client, was_signed_in, outcomes):
    make_running_experiment()
    movie, member = make_movie(tags={"noir": 1}), make_member()
    show_tags(movies=[movie], viewer=member, page=Exposure.Page.MOVIE)
    sign_in(client, thumb(client, movie, member.user.pk if was_signed_in else ""), member)
    assert (Thumb.objects.count(), CreditedThumb.objects.count()) == (1, outcomes)


def test_the_pages_script_is_told_where_to_sign_in_and_typed_tags_are_kept(client):
    movie, member = make_movie(), make_member()
    fields = {"tags": "noir, rain", "owner": member.user.pk}
    turned_away = client.post(f"/movies/{movie.pk}/tags/", fields, headers={"X-Requested-With": "fetch"})
    assert turned_away.status_code == 401
    sign_in(client, turned_away, member)
    assert Application.objects.filter(member=member).count() == 2


@pytest.mark.parametrize("cause", ["another member’s page", "over an hour ago"])
def test_a_thumb_that_may_be_someone_elses_is_not_saved_and_the_page_says_why(client, cause, time_machine):
    movie = make_movie(tags={"noir": 1})
    time_machine.move_to("2027-01-01 12:00:00+00:00")
    turned_away = thumb(client, movie, make_member().user.pk if "member" in cause else "")
    time_machine.shift(timedelta(minutes=61 if "hour" in cause else 1))
    page = sign_in(client, turned_away, make_member()).text
    assert ("was not saved" in page, cause in page, Thumb.objects.count()) == (True, True, 0)


def test_a_late_thumb_on_a_tag_that_has_gone_says_so(client):
    movie = make_movie(tags={"noir": 1})
    turned_away = thumb(client, movie)
    Tag.objects.update(hidden=True)
    page = sign_in(client, turned_away, make_member())
    assert "was not saved. This movie does not have that tag" in page.text and "noir" not in page.text


def test_a_refusal_after_the_page_was_left_shows_on_the_next_one(client, member):
    movie = make_movie()
    client.post(
        f"/movies/{movie.pk}/tags/", {"tags": " ", "leaving": 1}, headers={"X-Requested-With": "fetch"}
    )
    assert "A change to the tags of The Lantern (1999) was not saved." in client.get("/about/").text


def test_a_visitors_thumbs_are_all_saved_up_to_a_limit_past_which_they_are_told(client, monkeypatch):
    monkeypatch.setattr("movielens.pages.tag_actions.MAX_PENDING", 2)
    movie = make_movie(tags={"noir": 1, "rain": 1, "fog": 1})
    for tag, said in zip(Tag.objects.all(), ["will be saved", "will be saved", "was not saved"], strict=True):
        turned_away = client.post(f"/movies/{movie.pk}/tags/", {"act": f"up:{tag.pk}"})
        assert said in client.get(turned_away.url).text
    assert sign_in(client, turned_away, make_member()).text.count("is saved") == Thumb.objects.count() == 2


def test_a_page_of_one_member_does_not_thumb_as_the_next(client, member):
    thumb(client, make_movie(tags={"noir": 1}), owner=make_member().user.pk)
    assert not Thumb.objects.exists()


def test_a_form_with_a_stale_token_is_refused_with_advice():
    client, member = Client(enforce_csrf_checks=True), make_member()
    client.force_login(member.user)
    page = client.post("/me/studies/", {"studies": "out"})
    member.refresh_from_db()
    assert (page.status_code, member.opted_out) == (403, False) and "reload the page" in page.text
