"""Simulated members, who read the site's pages and press its buttons over HTTP."""

import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random
from threading import Event
from typing import Any, NamedTuple

import requests

from benchmarks.three_months.catalogue import MOVIES, aptness
from benchmarks.three_months.ledger import DOWN, NONE, UP, Ledger, Place
from benchmarks.three_months.site import Site
from tests.live import PATIENCE

AT_ONCE = 3
MIN_VISITS_IN_A_ROW = 2
THUMBS_A_VISIT = 3
SECONDS_BEFORE_A_RETRY = 0.5
SECONDS_BETWEEN_FURTHER_VISITS = 2
ACTIONS = {UP: "up", DOWN: "down", NONE: "clear"}

_RANKED_LIST = re.compile(r'<ul class="chips" aria-label="Tags of .*?</ul>', re.DOTALL)
_CHIP = re.compile(r'id="tag-(\d+)-(\d+)".*?aria-label="Thumb up: (.*?)"', re.DOTALL)


class Chip(NamedTuple):
    movie: int
    tag_id: int
    tag: str


class SignedOutError(Exception):
    pass


class Member:
    def __init__(self, site: Site, ledger: Ledger, username: str, member_id: int):
        self.site, self.ledger, self.username, self.id = site, ledger, username, member_id
        self.chance, self.browser = Random(username), requests.Session()
        self.favourites = self.chance.sample(MOVIES, 8)
        self.thumbs: dict[Chip, int] = {}
        self.pages = self.sign_ins = self.failed_requests = 0

    def visit(self) -> None:
        searches = self.chance.random() < 0.3
        path = "/movies/" if searches else f"/movies/{self.chance.choice(self.favourites)}/"
        page = self._retry(lambda: self._read(path))
        self.pages += 1
        chips = [
            Chip(int(movie), int(tag_id), tag)
            for movie, tag_id, tag in _CHIP.findall("".join(_RANKED_LIST.findall(page)))
        ]
        pressed = self.chance.sample(chips, THUMBS_A_VISIT)
        if self.chance.random() < 0.1:
            self._adopt(pressed[0])
        for chip in pressed:
            self._thumb(chip, UP if self.chance.random() < aptness(chip.movie, chip.tag) else DOWN)
        if self.chance.random() < 0.3:
            self._thumb(pressed[-1], self.chance.choice([UP, DOWN]))

    def _thumb(self, chip: Chip, button: int) -> None:
        """Pressing the thumb that is already set takes it back."""
        value = NONE if self.thumbs.get(chip) == button else button
        self._retry(lambda: self._press(ACTIONS[value], chip))
        self.thumbs[chip] = value
        self.ledger.note_thumb(Place(self.id, chip.movie, chip.tag), value, self.site.clock.now())

    def _adopt(self, chip: Chip) -> None:
        self._retry(lambda: self._press("adopt", chip))
        self.ledger.note_adoption(Place(self.id, chip.movie, chip.tag))

    def _retry(self, request: Callable[[], str]) -> str:
        """Try until it is answered, signing in when the session has run out. A refusal ends the rehearsal."""
        is_signed_in = True
        while not self.site.closing.is_set():
            try:
                if not is_signed_in:
                    self._sign_in()
                    is_signed_in = True
                return request()
            except SignedOutError:
                is_signed_in = False
            except requests.RequestException as error:
                if error.response is not None and error.response.status_code < 500:
                    raise
                self.failed_requests += 1
                time.sleep(SECONDS_BEFORE_A_RETRY)
        raise RuntimeError(f"{self.username} never got an answer.")

    def _read(self, path: str) -> str:
        page = self._send("GET", path).text
        if "Sign out" not in page:
            raise SignedOutError
        return page

    def _press(self, act: str, chip: Chip) -> str:
        response = self._send(
            "POST",
            f"/movies/{chip.movie}/tags/",
            data={"act": f"{act}:{chip.tag_id}"},
            headers={"X-CSRFToken": self.browser.cookies["csrftoken"], "X-Requested-With": "fetch"},
        )
        if response.is_redirect:
            raise SignedOutError
        return response.text

    def _sign_in(self) -> None:
        self.browser.cookies.clear()
        self._send("GET", "/accounts/login/")
        form = {"login": self.username, "password": self.username}
        self._send(
            "POST", "/accounts/login/", data=form | {"csrfmiddlewaretoken": self.browser.cookies["csrftoken"]}
        )
        self.sign_ins += 1

    def _send(self, method: str, path: str, **options: Any) -> requests.Response:
        url = self.site.url + path
        response = self.browser.request(method, url, allow_redirects=False, timeout=PATIENCE, **options)
        if response.status_code == 401:
            raise SignedOutError
        response.raise_for_status()
        return response


class Crowd:
    def __init__(self, site: Site, ledger: Ledger):
        self.site, self.ledger = site, ledger
        self.members = [Member(site, ledger, *login) for login in site.logins()]

    @property
    def failed_requests(self) -> int:
        return sum(member.failed_requests for member in self.members)

    @contextmanager
    def browsing(self, *, throughout: bool = False) -> Iterator[None]:
        """Members make a few visits, or keep visiting `throughout` the block. The block waits for them."""
        is_over = Event()

        def take_turns(members: list[Member]) -> None:
            chance = Random(f"{members[0].username} {self.site.clock.now():%F %H}")
            for _ in range(MIN_VISITS_IN_A_ROW):
                chance.choice(members).visit()
            while throughout and not is_over.wait(SECONDS_BETWEEN_FURTHER_VISITS):
                chance.choice(members).visit()

        with ThreadPoolExecutor(AT_ONCE) as pool:
            turns = [pool.submit(take_turns, self.members[first::AT_ONCE]) for first in range(AT_ONCE)]
            try:
                yield
                is_over.set()
                self.site.wait_until(lambda: all(turn.done() for turn in turns))
            except BaseException:
                is_over.set()
                self.site.closing.set()
                raise
            finally:
                for turn in turns:
                    if turn.done():
                        turn.result()
