"""Races between processes on the suite's database, each stalled at a chosen statement."""

import multiprocessing
import re
import traceback
from contextlib import closing

from django.db import connection, transaction

from tagging.common.db import fetch
from tagging.errors import RefusedError
from tests.live import PATIENCE, wait_until

forking = multiprocessing.get_context("fork")
COMMIT = "the commit"


class Racer:
    """A process that does one act. It stalls `before` the commit or the `nth` statement to match."""

    def __init__(self, act, before, nth):
        self._before, self._to_match, self._outcome = before, nth, None
        self._backend = forking.Value("q", 0)
        self._stalled, self._released, self._in_transaction = (forking.Event() for _ in range(3))
        self._answers, answer = forking.Pipe(duplex=False)
        connection.close()  # or both processes would speak on one socket
        self.process = forking.Process(target=self._run, args=(act, answer))
        self.process.start()

    def finish(self):
        """Let it go on. Gives "done", or the message with which it was refused."""
        self.release()
        if not self._outcome:
            assert self._answers.poll(PATIENCE)
            self._outcome = self._answers.recv()
        assert not self._outcome.startswith("Traceback"), self._outcome
        return self._outcome

    def release(self):
        self._released.set()

    def holds_a_transaction(self):
        return self._in_transaction.is_set() and not self._released.is_set()

    def can_go_no_further(self, others):
        if self._answers.poll() or (self._stalled.is_set() and not self._released.is_set()):
            return True
        if connection.vendor == "sqlite":
            return any(other.holds_a_transaction() for other in others)
        return fetch("SELECT pg_blocking_pids(%s)", self._backend.value) != [([],)]

    def _run(self, act, answer):
        try:
            if connection.vendor == "postgresql":
                [(self._backend.value,)] = fetch("SELECT pg_backend_pid()")
            with closing(connection), connection.execute_wrapper(self._watch):
                if self._before == COMMIT:
                    with transaction.atomic():
                        act()
                        self._stall()
                else:
                    act()
            assert not self._before or self._stalled.is_set(), f"It never came to {self._before}"
            answer.send("done")
        except RefusedError as error:
            answer.send(str(error))
        except Exception:
            answer.send(traceback.format_exc())

    def _watch(self, execute, sql, *rest):
        if self._before and re.search(self._before, sql, re.DOTALL):
            self._to_match -= 1
            if not self._to_match:
                self._stall()
        return execute(sql, *rest)

    def _stall(self):
        if connection.in_atomic_block:
            self._in_transaction.set()
        self._stalled.set()
        self._released.wait()


class Race:
    def __init__(self):
        self.racers = []

    def start(self, act, before=None, nth=1):
        """Returns once the act has stalled, ended, or come to wait for another's lock."""
        self.racers.append(racer := Racer(act, before, nth))
        self.settle(racer)
        return racer

    def settle(self, racer):
        wait_until(lambda: racer.can_go_no_further(self.racers))

    def finish(self):
        """Let all go on, and give their outcomes in the order in which they started."""
        for racer in self.racers:
            racer.release()
        return [racer.finish() for racer in self.racers]
