"""Rate limits and the limit on a request's size. Counts are in the database, so all processes share them."""

from collections.abc import Callable
from ipaddress import IPv6Address, IPv6Network
from math import ceil

from django.conf import settings
from django.db.models import F
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from rest_framework.throttling import BaseThrottle

from movielens.common.error_pages import api_error
from tagging.datasets import images
from tagging.errors import RefusedError
from tagging.models import RateCount
from tagging.site.selectors import current_site


class TooOftenError(RefusedError):
    def __init__(self, action: str, seconds: int) -> None:
        limit, contact = settings.TAGLENS_LIMITS[action], current_site().contact
        staff = f"the site’s staff ({contact})" if contact else "the site’s staff"
        super().__init__(
            f"The limit is {limit}. Try again in {ceil(seconds / 60)} min, "
            f"or ask {staff} to raise {limit.variable}."
        )
        self.seconds = seconds


def count_against_limit(action: str, client: int | str, cost: int = 1) -> None:
    """Count an action, or raise TooOftenError without counting it.

    `client` is a member's id, an address or a name. A period starts with the first action that it counts.
    """
    limit, key = settings.TAGLENS_LIMITS[action], _key(action, client)
    if cost > limit.most or not _add_within(limit.most, key=key, seconds=limit.seconds, cost=cost):
        count = _current(key)
        raise TooOftenError(action, count.until - _now() if count else limit.seconds)


def check_limit(action: str, client: int | str) -> None:
    """Refuse a client who has reached the limit, and count nothing."""
    count = _current(_key(action, client))
    if count and count.used >= settings.TAGLENS_LIMITS[action].most:
        raise TooOftenError(action, count.until - _now())


def forget_count(action: str, client: int | str) -> None:
    RateCount.objects.filter(key=_key(action, client)).delete()


def forget_past_counts() -> None:
    RateCount.objects.filter(until__lte=_now()).delete()


def client_of(request: HttpRequest) -> int | str:
    return request.user.pk or address_of(request)


def address_of(request: HttpRequest) -> str:
    """The client's network address. In IPv6 that is its /64, since one machine may use all of that."""
    address = BaseThrottle().get_ident(request) or ""  # type: ignore[arg-type]
    try:
        ipv6 = IPv6Address(address)
    except ValueError:
        return address
    return str(ipv6.ipv4_mapped or IPv6Network((int(ipv6), 64), strict=False))


def _add_within(most: int, *, key: str, seconds: int, cost: int) -> bool:
    """Add the cost if it fits, and return whether it did. The UPDATE checks that, so there is no race."""
    counts, now = RateCount.objects.filter(key=key), _now()
    with_room = counts.filter(until__gt=now, used__lte=most - cost)
    if with_room.update(used=F("used") + cost):
        return True
    # Either the limit is reached, or a new period must start.
    counts.filter(until__lte=now).delete()
    RateCount.objects.bulk_create([RateCount(key=key, until=now + seconds, used=0)], ignore_conflicts=True)
    return bool(with_room.update(used=F("used") + cost))


def _current(key: str) -> RateCount | None:
    return RateCount.objects.filter(key=key, until__gt=_now()).first()


def _key(action: str, client: int | str) -> str:
    return f"{action}:{client if isinstance(client, int) else salted_hmac('rate limit', client).hexdigest()}"


def _now() -> int:
    return int(timezone.now().timestamp())


def scores_too_large() -> str:
    return (
        f"A file of scores may hold {settings.TAGLENS_MAX_SCORES_BYTES // 10**6} MB here, once unzipped. "
        "Add a larger one with the command: taglens add_ranker NAME FILE"
    )


def refuse_large_bodies(
    respond: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Django's own limit ignores uploaded files, and its error page gives no reason."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length, limit = request.headers.get("Content-Length", ""), settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if not length.isdecimal():
            return respond(request)
        message = f"A request holds at most {limit:,} bytes."
        if request.path == reverse("dashboard:rankers"):
            limit, message = limit + settings.TAGLENS_MAX_SCORES_BYTES, scores_too_large()
        elif request.path.startswith(reverse("admin:tagging_movie_changelist")):
            limit, message = limit + images.MAX_BYTES, f"An image may hold {images.MAX_BYTES // 10**6} MB."
        if len(length) < 20 and int(length) <= limit:
            return respond(request)
        if request.path.startswith("/api/"):
            return JsonResponse(api_error("too_large", message), status=413)
        return HttpResponse(message, status=413, content_type="text/plain")

    return middleware
