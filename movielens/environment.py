"""Reads numbers, rate limits and URLs for the settings.

django-environ does the parsing of URLs. Its errors don't name the variable and may quote a password.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import environ
from django.core.exceptions import ImproperlyConfigured
from kombu.utils.url import parse_url

Parsed = TypeVar("Parsed")

PERIOD_SECONDS = {
    "a minute": 60,
    "in three minutes": 180,
    "in five minutes": 300,
    "in ten minutes": 600,
    "an hour": 3_600,
}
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
    # In this URL alone, django-environ takes a # for a part of the password.
    _check_shape("DATABASE_URL", url.replace("#", "%23"), "postgres://USER:PASSWORD@HOST:5432/NAME")
    return dict(_parse("DATABASE_URL", url, environ.Env.db_url_config))


def mail_config(url: str) -> dict[str, Any]:
    _check_shape("EMAIL_URL", url, "smtp+tls://USER:PASSWORD@HOST:587")
    return dict(_parse("EMAIL_URL", url, environ.Env.email_url_config))


def broker_url(url: str) -> str:
    """Validate it now. Celery would fail only when it connects, and quote part of the password."""
    if re.search(r";[^:]*@", url):
        raise _unreadable("CELERY_BROKER_URL", "a ; stands before the @")
    for alternative in filter(None, url.split(";")):
        _check_shape("CELERY_BROKER_URL", alternative, "redis://:PASSWORD@HOST:6379/0")
        _parse("CELERY_BROKER_URL", alternative, parse_url)
    return url


def _check_shape(variable: str, url: str, example: str) -> None:
    if not re.match(r"\s*[A-Za-z][A-Za-z0-9+.-]*:/", url):
        raise ImproperlyConfigured(f"{variable} does not begin with a scheme. Write it as {example}.")
    if _CUT_PASSWORD.search(url):
        raise _unreadable(variable, "a /, ? or # stands before the @")


def _parse(variable: str, url: str, parser: Callable[[str], Parsed]) -> Parsed:
    try:
        return parser(url)
    except ValueError:
        cause = "its host or port is not valid, or its password has a character such as [ or ]"
    # Not in the except block, since the parser's error would show in the traceback and quote the password.
    raise _unreadable(variable, cause)


def _unreadable(variable: str, cause: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"{variable} can't be read: {cause}. In a user name or password, percent-encode "
        "all but letters and digits, such as / as %2F and # as %23."
    )
