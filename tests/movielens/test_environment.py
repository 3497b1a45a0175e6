import string
import traceback
from urllib.parse import quote

import pytest
from django.core.exceptions import ImproperlyConfigured
from kombu import Connection

from movielens.environment import broker_url, database_config, mail_config

READERS = {
    "DATABASE_URL": lambda word: database_config(f"postgres://u:{word}@db.example.org/taglens")["PASSWORD"],
    "EMAIL_URL": lambda word: mail_config(f"smtp+tls://u:{word}@mail.example.org:587")["EMAIL_HOST_PASSWORD"],
    "CELERY_BROKER_URL": lambda word: Connection(broker_url(f"redis://:{word}@example.org:6379/0")).password,
}
each_url = pytest.mark.parametrize("variable", READERS)


@each_url
def test_any_password_arrives_whole_when_it_is_percent_encoded(variable):
    password = f"{string.punctuation} %41é"
    assert READERS[variable](quote(password, safe="")) == password


@each_url
@pytest.mark.parametrize("start", ["Xyzzy", "8675", "", "a@Xyzzy"])
def test_an_unencoded_password_arrives_whole_or_is_refused_without_being_shown(variable, start):
    for mark in string.punctuation + " ℀":
        password = f"{start}{mark}Plugh"
        try:
            assert READERS[variable](password) == password
        except ImproperlyConfigured as error:
            assert f"{variable} can't be read" in str(error)
            shown = "".join(traceback.format_exception(error, limit=0))
            assert not any(part in shown for part in ("Xyzzy", "8675", "Plugh"))


@pytest.mark.parametrize("read", [database_config, mail_config, broker_url])
@pytest.mark.parametrize(
    "url",
    [
        "//u:secret@host/0",
        "'redis://u:secret@host/0'",
        "redis://u:secret/@host/0",
        "redis://u:secret@h:port/0",
    ],
)
def test_a_malformed_url_is_refused_with_its_right_form(read, url):
    with pytest.raises(ImproperlyConfigured, match="://USER:PASSWORD@HOST:PORT") as refused:
        read(url)
    assert "secret" not in str(refused.value)


@pytest.mark.parametrize(
    ("url", "part", "value"),
    [
        ("postgres:///taglens", "NAME", "taglens"),
        ("postgres://u:a#b@host/taglens", "PASSWORD", "a#b"),
        ("postgres://u@one:5432,two:5433/taglens", "HOST", "one,two"),
        ("postgres://host/taglens?user=a@b", "OPTIONS", {"user": "a@b"}),
        ("sqlite:////srv/a@b/db.sqlite3", "NAME", "/srv/a@b/db.sqlite3"),
    ],
)
def test_less_usual_database_urls_are_read(url, part, value):
    assert database_config(url)[part] == value


@pytest.mark.parametrize("url", ["redis://:a@one:6379/0;redis://:a@two:6379/0", "redis+socket:///run/redis"])
def test_less_usual_broker_urls_are_kept(url):
    assert broker_url(url) == url
