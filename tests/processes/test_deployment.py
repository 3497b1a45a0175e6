import re

import requests

from tests.live import LiveSite
from tests.needs import ROOT


def test_the_documented_settings_pass_the_deployment_check_and_work_behind_a_tls_proxy(make_site):
    documented = re.findall(r"^(TAGLENS_\w+)=(\S+)", (ROOT / "docs/deployment.md").read_text(), re.MULTILINE)
    site = make_site(**{name: value for name, value in documented if name != "TAGLENS_HOME"})
    assert "no issues" in site.run("check", "--deploy", "--fail-level=WARNING")
    site.web()

    def get(route, scheme):
        headers = {"Host": "tags.example.org", "X-Forwarded-Proto": scheme, "X-Forwarded-For": "192.0.2.1"}
        return requests.get(site.url + route, headers=headers, allow_redirects=False)

    assert get("/movies/", "http").headers["Location"] == "https://tags.example.org/movies/"
    page = get("/accounts/login/", "https")
    assert page.status_code == 200
    assert "Secure" in page.headers["Set-Cookie"]
    assert "max-age" in page.headers["Strict-Transport-Security"]
    assert get("/static/taglens/base.css", "https").status_code == 200


def test_an_address_without_its_scheme_is_refused(tmp_path):
    site = LiveSite(tmp_path, TAGLENS_URL="tags.example.org")
    assert "Write TAGLENS_URL as https://" in site.run("check", status=1)
