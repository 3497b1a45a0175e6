import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO
from threading import Thread
from zipfile import ZipFile

import pytest
from django.core.management import CommandError

from tagging.services.importing import import_data

pytestmark = pytest.mark.django_db


def edition():
    data = BytesIO()
    with ZipFile(data, "w") as archive:
        archive.writestr("ml-10M100K/movies.dat", "1::Up (2009)::Comedy\n")
        archive.writestr("ml-10M100K/tags.dat", "5::1::balloons::1200000000\n")
    return data.getvalue()


class Answer(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, body, missing = self.server.answer
        self.send_response(status)
        self.send_header("Content-Length", str(len(body) + missing))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(settings, tmp_path, monkeypatch):
    """Stands in for GroupLens in every test here."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Answer) as server:
        server.answer, server.asked = (200, edition(), 0), []
        settings.TAGLENS_HOME = tmp_path
        settings.TAGLENS_DOWNLOAD_URL = f"http://127.0.0.1:{server.server_port}/sets/"
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_an_edition_is_fetched_once_with_its_terms_and_a_progress_bar(server, capsys):
    assert import_data(paths=["ml-10m"], show_progress=True).applications == 1
    printed = capsys.readouterr()
    assert "ask GroupLens before any commercial" in printed.err
    assert "Downloading ml-10m" in printed.err
    assert printed.out == ""
    assert import_data(paths=["ml-10m"]).applications == 0
    assert server.asked == ["/sets/ml-10m.zip"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, b"", 0), "answered 404"),
        ((200, b"<h1>Sign in", 0), "not a zip"),
        ((200, b"PK", 99), "broke off"),
    ],
)
def test_a_failed_download_says_why_and_can_be_tried_again(server, run_import, answer, cause):
    good, server.answer = server.answer, answer
    with pytest.raises(CommandError, match=cause):
        run_import("ml-32m")
    server.answer = good
    assert run_import("ml-32m")["movies"] == 1


def test_without_a_network_it_says_how_to_fetch_by_hand(settings, run_import):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings.TAGLENS_DOWNLOAD_URL = url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(CommandError, match=f"Fetch {url}/ml-latest.zip .* taglens import_data PATH"):
            run_import("ml-latest")


def test_a_folder_of_that_name_is_read_instead(server, run_import, tmp_path, monkeypatch):
    ZipFile(BytesIO(edition())).extractall(tmp_path / "ml-10m")
    monkeypatch.chdir(tmp_path)
    assert (run_import("ml-10m")["movies"], server.asked) == (1, [])
