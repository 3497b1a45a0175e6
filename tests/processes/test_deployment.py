import re

import requests

from tests.live import LiveSite
from tests.needs import ROOT


def test_the_shipped_settings_pass_the_deployment_check_and_work_behind_a_tls_proxy(make_site):
    shipped = re.findall(r"^(TAGLENS_\w+)='(.*)'", (ROOT / "deploy/environment").read_text(), re.MULTILINE)
    site = make_site(**{name: value for name, value in shipped if name != "TAGLENS_HOME"})
    assert "no issues" in site.run("check", "--deploy", "--fail-level=WARNING")
    site.web()

    def get(route, scheme):
        headers = {"Host": "tags.example.org", "X-Forwarded-Proto": scheme, "X-Forwarded-For": "192.0.2.1"}
        return requests.get(site.url + route, headers=headers, allow_redirects=False)

    assert get("/movies/", "http").headers["Location"] == "https://tags.example.org/movies/"
    page = get("/accounts/login/", "https")
    assert page.status_code == 200
    assert "Secure" in page.headers["Set-Cookie"]
    assert page.headers["Strict-Transport-Security"] == "max-age=31536000"
    assert get("/static/taglens/base.css", "https").status_code == 200


def test_an_address_without_its_scheme_is_refused(tmp_path):
    site = LiveSite(tmp_path, TAGLENS_URL="tags.example.org")
    assert "Write TAGLENS_URL as https://" in site.run("check", status=1)


def test_the_web_server_refuses_a_url_without_showing_its_password(tmp_path):
    site = LiveSite(tmp_path, EMAIL_URL="smtp+tls://taglens:Xyzzy[Plugh@127.0.0.1:587")
    assert site.start("gunicorn", "movielens.wsgi", "--preload", "--check-config").wait() == 1
    assert "EMAIL_URL can't be read" in site.log.read_text()
    assert not re.search("Xyzzy|Plugh", site.log.read_text())
