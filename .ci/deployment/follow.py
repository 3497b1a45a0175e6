"""Follows docs/deploy.md and checks the site on the way. .ci/deployed gives it a server to do that on."""

import logging
import os
import re
import string
import tempfile
from pathlib import Path
from urllib.parse import quote

from server import HOME, SETTINGS, SITE, URL, VISITOR, Browser, follow, run, sql, unfollowed, wait_until

from tests.mail import serving_mail

PASSWORD = f"{string.punctuation} %41"
SENDER = '"Tags, 100% #1 for $5" <taglens@example.org>'
AS_TAGLENS = "setpriv --reuid=taglens --regid=taglens --clear-groups"


def set_up(mail):
    del os.environ["PYTHONPATH"]  # the site runs on what the page installs
    mail.password = PASSWORD
    os.environ["TYPED"] = "\n".join(
        [
            f"EMAIL_URL='smtp+tls://taglens:{quote(PASSWORD, safe='')}@127.0.0.1:{mail.port}'",
            f"TAGLENS_FROM_EMAIL='{SENDER}'",
            "TAGLENS_ADMINS='admin@example.org'",
            "TAGLENS_JOB_SECONDS='5'",
        ]
    )
    for name, value in {"USERNAME": "admin", "EMAIL": "admin@example.org", "PASSWORD": PASSWORD}.items():
        os.environ[f"DJANGO_SUPERUSER_{name}"] = value
    run(f"cat {mail.environment['SSL_CERT_FILE']} >> /etc/ssl/certs/ca-certificates.crt")

    follow("1. Install")
    follow("2. Make the user and the database")
    follow("3. Give the settings")
    write_movies(HOME / "ml-latest")
    assert "no issues" in follow("4. Make the first admin and load movies")
    follow("5. Start the services")
    follow("6. Get a certificate and open the site")


def write_movies(folder):
    """Made-up rows. A folder of an edition's name takes the place of its download."""
    folder.mkdir()
    movies = (f"{movie},Café {movie} (1999),Drama\n" for movie in range(1, 21))
    tags = (f"{row % 7},{row % 20 + 1},tag {row % 11},1500000000\n" for row in range(200))
    (folder / "movies.csv").write_text("movieId,title,genres\n" + "".join(movies))
    (folder / "tags.csv").write_text("userId,movieId,tag,timestamp\n" + "".join(tags))
    run(f"chown -R taglens: {folder}")


def check_units():
    units = list(Path("/etc/systemd/system/multi-user.target.wants").glob("taglens-*"))
    assert len(units) == 3
    [timer] = Path("/etc/systemd/system/timers.target.wants").glob("taglens-*")
    assert run(f"systemd-analyze verify --man=no {timer.resolve()}") == ""
    for unit in [*units, timer.resolve().with_suffix(".service")]:
        # It only warns of a misspelt option.
        assert run(f"systemd-analyze verify --man=no {unit.resolve()}") == ""
        # Unprotected, a unit scores over 90. So this also shows that it gets the shared file.
        run(f"systemd-analyze security --offline=yes --threshold=25 {unit.resolve()}")


def check_health():
    def health():
        return Browser().get(f"{URL}/healthz?strict")

    wait_until(lambda: health().status_code == 200, lambda: health().text)
    assert health().json()["status"] == "ok"


def check_nginx():
    browser = Browser()
    moved = browser.get(f"http://{SITE}/movies/?q=a", allow_redirects=False)
    assert (moved.status_code, moved.headers["Location"]) == (301, f"{URL}/movies/?q=a")
    run(f"certbot renew --webroot-path /var/www/html --domain {SITE}")

    page = browser.get(f"{URL}/accounts/login/")
    assert page.headers["Strict-Transport-Security"] == "max-age=31536000"
    assert "Secure" in page.headers["Set-Cookie"]
    files = re.findall(r'"(/static/[^"]+)"', page.text)
    assert any(file.endswith(".css") for file in files)
    for file in [*files, "/static/admin/css/base.css"]:
        assert browser.get(URL + file).status_code == 200, file

    def refused_by_nginx(size):
        return "<center>nginx</center>" in browser.post(f"{URL}/dashboard/rankers/", b"0" * size).text

    assert not refused_by_nginx(21_000_000)
    assert refused_by_nginx(23_000_000)


def sign_in():
    browser = Browser()
    browser.headers["X-Forwarded-For"] = "192.0.2.1"  # a visitor's own claim is not believed
    browser.get(f"{URL}/accounts/login/")
    assert "Sign out" in browser.submit("/accounts/login/", login="admin", password=PASSWORD).text
    assert browser.get(f"{URL}/dashboard/").status_code == 200
    return browser


def check_address():
    code = f"from movielens.common.limits import _key; print(_key('sign-ins', '{VISITOR}'))"
    key = run(f'taglens shell --no-imports -c "{code}"')
    assert sql("SELECT key FROM tagging_ratecount WHERE key LIKE 'sign-ins:%'") == key


def check_thumb(browser, movie):
    act = re.search(r'value="(up:\d+)"', browser.get(f"{URL}/movies/{movie}/").text)[1]
    assert 'aria-pressed="true"' in browser.submit(f"/movies/{movie}/tags/", act=act).text
    assert sql(f"SELECT count(*) FROM tagging_thumb WHERE movie_id = {movie}") == "1"


def check_mail(browser, mail):
    """First from a command, and then from the web server: each reads the settings in its own way."""
    browser.submit("/accounts/email/", action_add="", email="admin@example.org")
    browser.submit(mail.links("admin@example.org", "/confirm-email/")[0].removeprefix(URL))
    browser.submit("/accounts/password/reset/", email="admin@example.org")
    assert mail.links("admin@example.org", f"{URL}/accounts/password/reset/key/")
    assert any("Test mail" in message["Subject"] for message in mail.messages)
    assert {message["From"] for message in mail.messages} == {SENDER}


def check_timer(mail):
    """Runs the timer's service by hand, since the substitute for systemctl has no clock."""
    run("systemctl stop taglens-worker")
    sql("UPDATE movielens_note SET at = '2020-01-01' WHERE key = 'heard:worker'")
    run("systemctl start taglens-mail-problems taglens-worker")
    assert "Background jobs have stopped" in mail.subjects()


def check_home():
    refusal = run(f"TAGLENS_HOME={HOME} /opt/taglens/bin/taglens migrate", status=1)
    assert refusal.endswith("Run this as taglens, or set TAGLENS_HOME to another folder.")
    assert run(f"find {HOME} -ignore_readdir_race ! -user taglens") == ""

    elsewhere = "cd /; export TAGLENS_HOME=/var/lib/other;"
    run(f"{elsewhere} /opt/taglens/bin/taglens check")
    refusal = run(f"{elsewhere} {AS_TAGLENS} /opt/taglens/bin/gunicorn --preload movielens.wsgi", status=1)
    assert "can't use /var/lib/other" in refusal
    assert "\n" not in refusal, refusal
    run(refusal.partition("as root: ")[2])
    run(f"{elsewhere} {AS_TAGLENS} /opt/taglens/bin/taglens check")


def check_wrapper():
    assert "Unset TAGLENS_HOME" in run("TAGLENS_HOME=copy taglens migrate", status=1)
    assert "as root" in run("runuser -u nobody taglens migrate", status=1)
    settings = SETTINGS.read_text()
    for line in ("A=pa$word", "A=b # why", "A=Tags <a@b>", 'A="$b"', "A='it's'", "export A=b", "A = b"):
        SETTINGS.write_text(f"{line}\n{settings}")
        refusal = run("taglens --version", status=1)
        assert refusal == f"Write line 1 of {SETTINGS} as NAME='value', with the quotes."
    SETTINGS.write_text(settings)


def check_pgbouncer():
    """A restore runs every migration."""
    run("systemctl stop taglens-worker taglens-beat")
    run("taglens backup site.zip && taglens restore site.zip --overwrite && taglens check_counters")
    run("taglens train")
    run("taglens shell < .ci/deployment/pooled.py")
    sql("DELETE FROM tagging_jobrun")  # so that tonight's jobs are due again
    run("systemctl start taglens-worker taglens-beat")
    check_health()
    assert sql("SELECT job, message FROM tagging_jobrun WHERE state = 'failed'") == ""
    assert sql("SELECT count(*) FROM pg_stat_activity WHERE usename = 'taglens' AND client_port = -1") == "0"


def check_page_while_down(browser):
    run("systemctl stop taglens-web")
    for answer in (browser.get(f"{URL}/movies/"), browser.submit("/movies/1/tags/", act="up:1")):
        assert (answer.status_code, answer.headers["Retry-After"]) == (503, "30")
        assert "back soon" in answer.text
    for path in ("/join/a/?pid=SECRET", "/join/a/task/SECRET/", "/accounts/signup/SECRET/"):
        browser.get(f"http://{SITE}{path}", headers={"Referer": URL + path})
    logs = run("cat /var/log/nginx/*.log")
    assert "/join/a/..." in logs and "SECRET" not in logs
    run("systemctl start taglens-web")


def main(mail):
    set_up(mail)
    check_units()
    check_health()
    check_nginx()
    browser = sign_in()
    check_address()
    check_thumb(browser, 1)
    check_mail(browser, mail)
    check_timer(mail)
    check_home()
    check_wrapper()
    check_page_while_down(browser)

    follow("PgBouncer")
    check_pgbouncer()
    check_thumb(browser, 2)

    assert re.search(r"^TagLens \d", follow("Upgrade"), re.MULTILINE)
    check_health()
    check_thumb(browser, 3)
    assert not unfollowed, unfollowed
    print("The deployed site works.")


logging.getLogger("mail.log").setLevel(logging.ERROR)  # aiosmtpd warns of itself at each login
with tempfile.TemporaryDirectory(dir="/run") as folder, serving_mail(Path(folder)) as mail:
    try:
        main(mail)
    except Exception:
        print(run("tail -n 40 /run/units/*.log /var/log/nginx/error.log || true"))
        raise
