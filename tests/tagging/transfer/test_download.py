import socket
import ssl
from hashlib import md5
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO
from threading import Thread
from zipfile import ZipFile

import pytest
import trustme
from django.core.management import CommandError

from tagging.datasets import download
from tagging.transfer.importing import import_data

pytestmark = pytest.mark.django_db


def edition():
    data = BytesIO()
    with ZipFile(data, "w") as archive:
        archive.writestr("ml-10M100K/movies.dat", "1::Up (2009)::Comedy\n")
        archive.writestr("ml-10M100K/tags.dat", "5::1::balloons::1200000000\n")
    return data.getvalue()


ZIP = edition()
ZIP_MD5 = md5(ZIP).hexdigest()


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
    """A fake GroupLens server, which every test here uses."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setitem(download.MD5, "ml-10m", ZIP_MD5)
    with HTTPServer(("127.0.0.1", 0), Answer) as server:
        server.answer, server.asked = (200, ZIP, 0), []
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
        ((404, b"", 0), "404 Client Error"),
        ((200, b"<h1>Sign in", 0), "not a zip"),
        ((200, b"PK", 99), "Connection broken"),
    ],
)
def test_a_failed_download_says_why_and_can_be_tried_again(server, run_import, answer, cause):
    good, server.answer = server.answer, answer
    with pytest.raises(CommandError, match=cause):
        run_import("ml-10m")
    server.answer = good
    assert run_import("ml-10m")["movies"] == 1


def test_without_a_network_it_says_how_to_fetch_by_hand(settings, run_import):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings.TAGLENS_DOWNLOAD_URL = url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(
            CommandError,
            match=f"(?s)Connection refused.*Fetch {url}/ml-latest.zip .* taglens import_data PATH",
        ):
            run_import("ml-latest")


def test_a_folder_of_that_name_is_read_instead(server, run_import, tmp_path, monkeypatch):
    ZipFile(BytesIO(ZIP)).extractall(tmp_path / "ml-10m")
    monkeypatch.chdir(tmp_path)
    assert (run_import("ml-10m")["movies"], server.asked) == (1, [])


@pytest.mark.parametrize(
    ("name", "published"),
    [("ml-25m", "6b51fb2759a8657d3bfcbfc42b592ada"), ("ml-32m", "d472be332d4daa821edc399621853b57")],
)
def test_a_fixed_edition_is_kept_only_if_it_has_the_published_md5(run_import, tmp_path, name, published):
    with pytest.raises(CommandError, match=f"(?s)its MD5 is {ZIP_MD5}.*should be {published}"):
        run_import(name)
    assert list((tmp_path / "downloads").iterdir()) == []


def test_an_edition_that_is_replaced_in_place_has_no_md5(server, run_import):
    assert (run_import("ml-latest")["movies"], server.asked) == (1, ["/sets/ml-latest.zip"])


@pytest.fixture
def use_tls(server, settings, tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "authority.pem"))
    settings.TAGLENS_DOWNLOAD_URL = settings.TAGLENS_DOWNLOAD_URL.replace("http:", "https:")

    def use_tls(trusted=True):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        (authority if trusted else trustme.CA()).issue_cert("127.0.0.1").configure_cert(context)
        accept = server.get_request

        def accept_securely():
            connection, address = accept()
            return context.wrap_socket(connection, server_side=True), address

        server.get_request = accept_securely

    return use_tls


def test_an_edition_comes_over_tls(use_tls, run_import):
    use_tls()
    assert run_import("ml-10m")["movies"] == 1


def test_an_untrusted_certificate_is_named_and_nothing_is_fetched(server, use_tls, run_import):
    use_tls(trusted=False)
    with pytest.raises(CommandError, match=f"(?s)certificate verify failed.*Its MD5 should be {ZIP_MD5}"):
        run_import("ml-10m")
    assert server.asked == []


def test_a_silent_server_is_named(settings, run_import, monkeypatch):
    monkeypatch.setattr(download, "_TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.TAGLENS_DOWNLOAD_URL = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(CommandError, match="timed out"):
            run_import("ml-latest")
