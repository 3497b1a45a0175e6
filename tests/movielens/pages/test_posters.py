"""Posters from files and from the admin: how they are read, shown and exported."""

import shutil
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from PIL import Image

from tagging import clock
from tagging.catalogue.posters import remove_posters, set_poster
from tagging.catalogue.selectors import posters_to_look_up
from tagging.datasets.images import ImageError, small_copy
from tagging.models import Movie, Poster, PosterLookup
from tagging.survey.services import set_survey_open
from tagging.transfer.exporting import export_data
from tagging.transfer.importing import import_data
from tests.experiments.panels import launched_panel, tagged_movies
from tests.factories import make_movie
from tests.forms import form_with
from tests.tmdb import picture

pytestmark = pytest.mark.django_db


def opened(webp):
    return Image.open(BytesIO(webp))


def widths():
    return {poster.movie.public_id: opened(poster.webp).width for poster in Poster.objects.all()}


def test_a_copy_is_small_and_upright_and_has_no_metadata():
    exif = Image.Exif()
    exif[0x0112] = 6
    copy = opened(small_copy(picture((3000, 2000), "JPEG", exif=exif)))
    assert (copy.size, dict(copy.getexif())) == ((400, 600), {})


@pytest.mark.parametrize(
    ("image", "pixel"),
    [
        (picture(format="JPEG", mode="CMYK", colour=(0, 255, 255, 0)), (255, 0, 0, 255)),
        (picture(mode="RGBA", colour=(255, 0, 0, 128)), (255, 0, 0, 128)),
        (picture(mode="I;16", colour=2**15), (128, 128, 128, 255)),
        (picture(format="GIF", save_all=True, append_images=[Image.new("RGB", (20, 30))]), (255, 0, 0, 255)),
    ],
    ids=["CMYK", "transparent", "16 bits", "animated"],
)
def test_a_copy_keeps_the_colours(image, pixel):
    assert opened(small_copy(image)).convert("RGBA").getpixel((5, 5)) == pytest.approx(pixel, abs=5)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (b"<svg/>", "not a JPEG"),
        (picture((200, 300))[:-100], "cut short"),
        (picture((8_000, 8_000), mode="1", colour=0), "50 million pixels"),
    ],
    ids=["svg", "cut", "bomb"],
)
def test_a_bad_image_is_refused_with_its_cause(image, cause):
    with pytest.raises(ImageError, match=cause):
        small_copy(image)


@pytest.mark.parametrize("packed", [False, True])
def test_an_import_takes_a_column_and_files_named_by_id(tmp_path, packed):
    (art := tmp_path / "data/art").mkdir(parents=True)
    for width, name in enumerate(
        ["Licence a\u0300 tuer.png", "b.PNG", "nobody.png", "../../private.png"], 11
    ):
        (art / name).write_bytes(picture((width, 30)))
    (art / "f.jpg").write_text("<html>")
    (art.parent / "items.csv").write_text(
        "itemId,title,image,credit\na,A,art\\Licence à tuer.png,By Ann\nb,B,,\nc,C,../private.png,\n"
        "d,D,https://example.org/d.png,\ne,E,art/gone.png,\nf,F,,\n"
    )
    path = shutil.make_archive(tmp_path / "data", "zip", art.parent) if packed else art.parent
    assert (import_data(paths=[path], dry_run=True).images, widths()) == (2, {})
    report = import_data(paths=[path])
    assert (report.movies, widths()) == (6, {"a": 11, "b": 12})
    assert Poster.objects.get(movie__item_id="a").credit == "By Ann"
    causes = ["outside this file's folder", "was not found", "not a JPEG"]
    assert all(cause in row.reason for cause, row in zip(causes, report.rejected_rows, strict=True))
    assert "no web address: 1" in report.notes[0] and "nobody.png" in report.notes[1]
    assert import_data(paths=[path]).images == 0


@pytest.mark.parametrize("named", ["data", "data.zip", "data/items.csv"])
def test_a_column_finds_the_files_that_windows_or_a_mac_would(tmp_path, named):
    (art := tmp_path / "data/Art").mkdir(parents=True)
    for width, name in enumerate(["Le\u0301on.JPG", "b.png", "B.png", "c.jfif"], 11):
        (art / name).write_bytes(picture((width, 30)))
    (art / "IMG_1.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    (art.parent / "items.csv").write_text(
        "itemId,title,image\n1,A,art/léon.jpg\n2,B,Art/b.png\n3,C,Art/B.png\n4,D,Art/c.jfif\n"
        "5,E,Art/IMG_1.HEIC\n"
    )
    shutil.make_archive(tmp_path / "data", "zip", art.parent)
    [refused] = import_data(paths=[tmp_path / named]).rejected_rows
    assert widths() == {"1": 11, "2": 12, "3": 13, "4": 14}
    assert "not a JPEG" in refused.reason


def test_the_admin_undoes_an_import_of_the_wrong_images(admin_client, tmp_path):
    for movie in (1, 2, 3):
        set_poster(make_movie(id=movie).pk, small_copy(picture((9, 30))), fetched_at=clock.now())
        Movie.objects.filter(pk=movie).update(tmdb_id=movie)
        PosterLookup.objects.create(movie_id=movie, film_id=movie, found=True, looked_up_at=clock.now())
    for name in ("1.png", "2.png"):
        (tmp_path / name).write_bytes(picture((11, 30)))
    import_data(paths=[tmp_path])
    (tmp_path / "1.png").write_bytes(picture((12, 30)))
    assert "none of your own posters: 1" in import_data(paths=[tmp_path / "1.png"]).notes[0]
    everything = {"action": "remove_own_posters", "select_across": 1, "_selected_action": 1, "index": 0}
    admin_client.post("/admin/tagging/movie/?image__isempty=0", everything)
    import_data(paths=[tmp_path / "1.png"])
    assert (widths(), [movie.pk for movie in posters_to_look_up()]) == ({"1": 12, "3": 9}, [2])


def test_among_files_named_by_title_a_number_is_no_id(tmp_path):
    make_movie(id=1917)
    for name in ("1917.png", "Alien.png", "Heat.png"):
        (tmp_path / name).write_bytes(picture())
    report = import_data(paths=[tmp_path])
    assert widths() == {} and "Images passed over: 3" in report.notes[0]


def test_an_import_follows_no_link_out_of_its_folder(tmp_path):
    (data := tmp_path / "data").mkdir()
    (tmp_path / "private.png").write_bytes(picture())
    (data / "a.png").symlink_to(tmp_path / "private.png")
    (data / "items.csv").write_text("itemId,title,image\na,A,a.png\n")
    assert (len(import_data(paths=[data]).rejected_rows), widths()) == (1, {})


def test_an_export_has_the_owners_images_and_an_import_replaces_only_fetched_ones(tmp_path):
    set_poster(make_movie(id=1).pk, small_copy(picture((11, 30))), credit="=Ann")
    set_poster(make_movie(id=2).pk, small_copy(picture((12, 30))), fetched_at=clock.now())
    export_data(folder=tmp_path)
    for name in ("1.png", "2.png"):
        (tmp_path / name).write_bytes(picture((13, 30)))
    import_data(paths=[tmp_path / "1.png", tmp_path / "2.png"])
    assert widths() == {"1": 11, "2": 13}
    remove_posters([1, 2])
    import_data(paths=[tmp_path / "images.csv"])
    assert (widths(), Poster.objects.get().credit) == ({"1": 11}, "=Ann")


def test_the_admin_uploads_replaces_and_removes_a_poster(admin_client, client):
    movie = make_movie(id=1)
    page = "/admin/tagging/movie/1/change/"

    def save(image=None, form=None, **fields):
        upload = {"new_poster": SimpleUploadedFile("a.png", image)} if image else {}
        form = form or form_with("listed_title", admin_client.get(page))
        response = admin_client.post(page, form | fields | upload)
        movie.refresh_from_db()
        return response

    stale = form_with("listed_title", admin_client.get(page))
    assert "not a JPEG" in save(b"text").text
    save(picture() + bytes(2_000_000), poster_credit="By Ann")
    save(form=stale)
    first = client.get("/api/v1/movies/1/").json()["image"]
    assert client.get(first).content == bytes(movie.poster.webp) and movie.poster.credit == "By Ann"
    assert all(first in client.get(url).text for url in ("/movies/", "/movies/1/"))
    assert "By Ann" in client.get("/movies/1/").text
    save(picture(colour="blue"))
    assert [client.get(url).status_code for url in (first, movie.image_url)] == [404, 200]
    save(remove_poster="on")
    assert (movie.image_url, widths()) == (None, {})
    save(picture())
    admin_client.post("/admin/tagging/movie/1/delete/", {"post": "yes"})
    assert not Movie.objects.exists()


def test_a_panel_and_the_survey_credit_the_poster_that_they_show(client, member):
    tagged_movies()
    for movie in Movie.objects.all():
        set_poster(movie.pk, small_copy(picture()), credit="By Ann")
    launched_panel()
    set_survey_open(is_open=True, actor=None)
    for page in (client.get("/survey/"), Client().post("/join/panel/?pid=bo", follow=True)):
        assert '<img class="poster"' in page.text and "Image: By Ann" in page.text


def test_a_closed_site_serves_a_poster_only_to_those_who_were_given_its_name(client, settings):
    settings.TAGLENS_PUBLIC_PAGES = False
    set_poster(make_movie(id=1).pk, small_copy(picture()))
    response = client.get(Movie.objects.get().image_url)
    assert response["Content-Type"] == "image/webp" and "immutable" in response["Cache-Control"]
    assert [client.get(url).status_code for url in ("/posters/1/a.webp", "/movies/1/")] == [404, 404]
