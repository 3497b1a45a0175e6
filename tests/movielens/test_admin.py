import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.urls import reverse

from experiments.models import Exposure
from experiments.serving.services import set_thumb, show_tags
from movielens.accounts.services import replace_token
from movielens.admin import UNLISTED
from tagging.catalogue.services import OWN_IDS
from tagging.models import Genre, Movie, Synopsis, Tag
from tests.factories import make_member, make_movie, make_running_experiment
from tests.forms import form_with

MODELS = [
    model
    for app in ("tagging", "experiments")
    for model in apps.get_app_config(app).get_models()
    if not issubclass(model, UNLISTED)
]


def address(model, page, *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}", args=args)


@pytest.mark.slow
def test_the_admin_shows_every_record_and_changes_only_the_catalogue(admin_client):
    make_running_experiment()
    member, movie = make_member(), make_movie(tags={"noir": 1})
    show_tags(movies=[movie], viewer=member, page=Exposure.Page.MOVIE)
    set_thumb(member=member, movie=movie, tag=Tag.objects.get(), value=1)
    for model in MODELS:
        assert admin_client.get(address(model, "changelist")).status_code == 200
        if model not in (Movie, Synopsis, Genre):
            assert admin_client.post(address(model, "add")).status_code == 403
            for row in model.objects.all()[:1]:
                assert admin_client.get(address(model, "change", row.pk)).status_code == 200
                assert admin_client.post(address(model, "change", row.pk)).status_code == 403
                assert admin_client.post(address(model, "delete", row.pk), {"post": "yes"}).status_code == 403


def test_editing_a_title_updates_search_and_no_counter(admin_client):
    movie = make_movie(tags={"noir": 2})
    inline = {"synopsis-TOTAL_FORMS": 0, "synopsis-INITIAL_FORMS": 0}
    admin_client.post(
        address(Movie, "change", movie.pk), {"listed_title": "Torch, A (2001)", "num_apps": 9, **inline}
    )
    movie.refresh_from_db()
    assert (str(movie), movie.num_apps) == ("A Torch (2001)", 2)
    assert "| torch |" in movie.search_text


def add_movie(admin_client, title, **fields):
    inline = {"synopsis-TOTAL_FORMS": 1, "synopsis-INITIAL_FORMS": 0}
    return admin_client.post(address(Movie, "add"), {"listed_title": title, **inline, **fields})


@pytest.mark.parametrize("typed", [{}, {"id": -1}, {"id": 1}])
def test_an_added_movie_gets_an_id_that_no_movielens_file_uses(admin_client, typed):
    make_movie("Heat (1995)", id=1)
    add_movie(admin_client, "Torch (2001)", **typed, **{"synopsis-0-text": "A lamp is lit."})
    heat, added = Movie.objects.order_by("pk")
    assert (heat.title, added.title, added.pk in OWN_IDS) == ("Heat", "Torch", True)
    assert (heat.added_in_admin, added.added_in_admin) == (False, True)
    assert "A lamp is lit." in admin_client.get(added.get_absolute_url()).text
    inline = {"synopsis-TOTAL_FORMS": 0, "synopsis-INITIAL_FORMS": 0}
    admin_client.post(address(Movie, "change", added.pk), {"id": 2, "listed_title": "Lamp (2001)", **inline})
    assert dict(Movie.objects.values_list("pk", "title")) == {1: "Heat", added.pk: "Lamp"}


def test_an_added_movie_takes_neither_a_present_movies_id_nor_a_deleted_ones(admin_client, monkeypatch):
    add_movie(admin_client, "Torch (2001)")
    deleted = Movie.objects.get().pk
    admin_client.post(address(Movie, "delete", deleted), {"post": "yes"})
    add_movie(admin_client, "Lamp (2002)")
    taken = Movie.objects.get().pk
    assert taken != deleted
    draws = iter([taken, taken + 1])
    monkeypatch.setattr("tagging.catalogue.services.choice", lambda _: next(draws))
    add_movie(admin_client, "Candle (2003)")
    assert dict(Movie.objects.values_list("title", "pk")) == {"Lamp": taken, "Candle": taken + 1}


def test_a_double_click_adds_one_movie(admin_client):
    add_movie(admin_client, "Torch (2001)")
    assert "has been added already" in add_movie(admin_client, "Torch (2001)").text
    assert Movie.objects.count() == 1


@pytest.mark.parametrize("group", ["Researchers", "Moderators"])
def test_staff_can_write_a_synopsis_but_not_read_the_logs(client, db, group):
    movie = make_movie()
    client.force_login(make_member(group=group).user)
    page = f"{address(Synopsis, 'add')}?movie={movie.pk}"
    saved = client.post(page, form_with("seen", client.get(page)) | {"text": "A lamp is lit."})
    assert saved.url == movie.get_absolute_url()
    assert Synopsis.objects.get(movie=movie).text == "A lamp is lit."
    assert client.get(address(Exposure, "changelist")).status_code == 403


def test_deleting_a_login_does_not_show_its_token(admin_client):
    user = make_member().user
    key = replace_token(user=user)
    one = admin_client.get(address(User, "delete", user.pk))
    many = admin_client.post(
        address(User, "changelist"), {"action": "delete_selected", "_selected_action": user.pk}
    )
    for page in (one.text, many.text):
        assert user.username in page
        assert key not in page


@pytest.mark.parametrize(
    ("title", "ids"),
    [("Fire (1995)", {"imdb_id": 113277}), ("Fire (1995)", {"tmdb_id": 949}), ("heat (1995)", {})],
)
def test_a_second_copy_of_a_film_is_refused(admin_client, title, ids):
    make_movie("Heat (1995)", id=6)
    Movie.objects.update(imdb_id=113277, tmdb_id=949)
    assert "movie 6." in add_movie(admin_client, title, **ids).text and Movie.objects.count() == 1
    assert add_movie(admin_client, "Heat (1995)", imdb_id=7).status_code == 302


def test_a_movie_cannot_take_anothers_id_but_may_keep_one_that_a_file_gave_both(admin_client):
    heat, fire = make_movie("Heat (1995)"), make_movie("Fire (1996)")
    Movie.objects.update(tmdb_id=949)
    Movie.objects.filter(pk=heat.pk).update(imdb_id=7)
    page = address(Movie, "change", fire.pk)
    fields = form_with("seen", admin_client.get(page))
    assert "has this id already" in admin_client.post(page, fields | {"imdb_id": 7}).text
    assert admin_client.post(page, fields | {"imdb_id": 8}).status_code == 302


def test_no_login_gets_anothers_name_in_other_letters(admin_client):
    make_member("bob")
    page = address(User, "change", make_member("dave").user_id)
    fields = form_with("seen", admin_client.get(page))
    assert "Another account has this name" in admin_client.post(page, fields | {"username": "Bob"}).text
    assert admin_client.post(page, fields | {"username": "Dave"}).status_code == 302
    with pytest.raises(CommandError, match="already taken"):
        call_command("createsuperuser", username="Bob", email="b@example.org", interactive=False)


@pytest.mark.parametrize("box", ["is_active", "is_staff", "is_superuser"])
def test_the_only_administrator_keeps_their_status(admin_client, admin_user, box):
    other = User.objects.create_user("cannot-enter-the-admin", is_superuser=True)
    page = address(User, "change", admin_user.pk)
    fields = form_with("seen", admin_client.get(page))
    del fields[box]
    assert "only administrator" in admin_client.post(page, fields).text
    User.objects.filter(pk=other.pk).update(is_staff=True)
    assert admin_client.post(page, fields).status_code == 302
    assert not User.objects.values_list(box, flat=True).get(pk=admin_user.pk)


def test_administrators_cannot_delete_themselves_here(admin_client, admin_user):
    User.objects.create_superuser("second")
    assert admin_client.post(address(User, "delete", admin_user.pk), {"post": "yes"}).status_code == 403
