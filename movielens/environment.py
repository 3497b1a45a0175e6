"""Reads numbers, rate limits and URLs for the settings.

django-environ does the parsing of URLs. Its errors don't name the variable and may quote a password.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured
from kombu.utils.url import parse_url

PERIOD_SECONDS = {
    "a minute": 60,
    "in three minutes": 180,
    "in five minutes": 300,
    "in ten minutes": 600,
    "an hour": 3_600,
}
_SCHEME = re.compile(r"\s*[A-Za-z][A-Za-z0-9+.-]*:/")
# An @ in the path, in an option's name or in the fragment: a /, ? or # has cut the password short.
_CUT_PASSWORD = re.compile(r"://[^/?#]+(/[^?]*|\?[^=]*|#.*)@")


@dataclass(frozen=True)
class Limit:
    variable: str
    most: int
    actions: str
    period: str
    per: str

    @property
    def seconds(self) -> int:
        return PERIOD_SECONDS[self.period]

    def __str__(self) -> str:
        actions = self.actions.removesuffix("s") if self.most == 1 else self.actions
        return f"{self.most:,} {actions} {self.period} per {self.per}"


def whole_number(variable: str, default: int, *, least: int = 0, most: int = 10**18) -> int:
    """The variable's value, or the default if it is unset or empty."""
    if not (typed := os.environ.get(variable, "").strip()):
        return default
    is_number = re.fullmatch(r"[0-9]{1,18}|[0-9]{1,3}([,_][0-9]{3}){1,5}", typed)
    if not is_number or not least <= (number := int(re.sub("[,_]", "", typed))) <= most:
        span = f"from {least} to {most}" if most < 10**18 else f"of {least} or more"
        raise ImproperlyConfigured(
            f"Write {variable} as a whole number {span}, such as {default}, not “{typed}”."
        )
    return number


def addresses(variable: str) -> list[str]:
    """A list of email addresses, separated by commas."""
    typed = [each.strip() for each in os.environ.get(variable, "").split(",") if each.strip()]
    if wrong := [each for each in typed if not re.fullmatch(r"[^\s@<>;]+@[^\s@<>;]+", each)]:
        raise ImproperlyConfigured(f"Write {variable} as ann@example.org,bo@example.org, not “{wrong[0]}”.")
    return list(dict.fromkeys(typed))


def limit(variable: str, default: int, actions: str, period: str, per: str, *, least: int = 0) -> Limit:
    return Limit(variable, whole_number(variable, default, least=least), actions, period, per)


def database_config(url: str) -> dict[str, Any]:
    # django-environ takes a # in this URL for a part of the password.
    return _parse("DATABASE_URL", url.replace("#", "%23"), environ.Env.db_url_config, "postgres")


def mail_config(url: str) -> dict[str, Any]:
    return _parse("EMAIL_URL", url, environ.Env.email_url_config, "smtp+tls")


def broker_url(url: str) -> str:
    """Validate it now. Celery would fail only when it connects, and quote part of the password."""
    for alternative in filter(None, url.split(";")):
        _parse("CELERY_BROKER_URL", alternative, parse_url, "redis")
    return url


def _parse(variable: str, url: str, parser: Callable[[str], Any], scheme: str) -> dict[str, Any]:
    if _SCHEME.match(url) and not _CUT_PASSWORD.search(url):
        with suppress(ValueError):  # a traceback with the parser's error would quote the password
            return dict(parser(url))
    raise ImproperlyConfigured(
        f"{variable} can't be read. Write it as {scheme}://USER:PASSWORD@HOST:PORT/..., without quotes. "
        "In the user name and password, percent-encode all but letters and digits, such as / as %2F."
    )
