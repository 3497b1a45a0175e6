"""The retries and limits that the clients for Wikimedia and TMDB share."""

import json
import re
from collections.abc import Callable
from time import monotonic
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError
from urllib3.util import Retry

from tagging.errors import RefusedError

# In seconds. The last stops an answer that trickles in, which no read timeout would.
CONNECT_TIMEOUT, READ_TIMEOUT, ANSWER_TIMEOUT = 10, 30.0, 60.0
MAX_BYTES = 20_000_000

Json = dict[str, Any]
Wait = Callable[[float], None]


class ServiceError(RefusedError):
    pass


class Client:
    # A 429 is retried too if it has a Retry-After. A missing network or a bad certificate fails at once.
    retry = Retry(3, connect=0, other=0, backoff_factor=10, status_forcelist=(500, 502, 503, 504))

    def __init__(self, wait: Wait) -> None:
        """`wait` is called before each request with the seconds to sleep. It may raise to stop the client."""
        self._wait, self._pause = wait, 0.0
        self._session = requests.Session()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=self.retry))

    def close(self) -> None:
        self._session.close()

    def _request(
        self, service: str, url: str, *, allow: tuple[int, ...] = (), **options: Any
    ) -> tuple[requests.Response, bytes]:
        """Return the response and its body. An error status that is not in `allow` raises ServiceError."""
        self._wait(self._pause)
        timeout = (CONNECT_TIMEOUT, READ_TIMEOUT)
        try:
            with self._session.get(url, timeout=timeout, stream=True, **options) as response:
                if response.status_code not in allow:
                    response.raise_for_status()
                body, deadline = bytearray(), monotonic() + ANSWER_TIMEOUT
                while chunk := response.raw.read1(2**16, decode_content=True):
                    body += chunk
                    if len(body) > MAX_BYTES or monotonic() > deadline:
                        raise ServiceError(f"{service}'s answer is too long or too slow.")
        except (requests.RequestException, HTTPError) as error:
            # requests wraps urllib3's MaxRetryError, whose `reason` is the part that helps.
            reason = getattr(error.args[0], "reason", error) if error.args else error
            # An error may quote the whole query string, which can run to thousands of characters.
            cause = re.sub(r"\?\S+", "", str(reason)).rstrip(".")
            raise ServiceError(f"The request to {service} failed: {cause}.") from error
        return response, bytes(body)


def parse_json(service: str, body: bytes) -> Json:
    try:
        answer: Json = json.loads(body)
    except ValueError as error:
        raise ServiceError(f"{service}'s answer is cut short, or is some other page.") from error
    return answer
