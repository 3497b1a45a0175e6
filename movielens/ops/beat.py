"""Celery's clock, for jobs that find their work in the database: a tick that is missed is made up."""

import logging
from typing import Any

from celery import beat
from kombu.exceptions import OperationalError

MOST_WAITING = 30
# Well below the most, or each place that comes free would go to the same task.
FEW_WAITING = 10

logger = logging.getLogger(__name__)


class Scheduler(beat.Scheduler):
    """Keeps no file, which could be damaged, and sends nothing while no worker takes what it sent.

    A broker holds even an expired message until a worker comes to discard it.
    """

    is_held = False

    def apply_async(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return None if self._should_hold() else super().apply_async(*args, **kwargs)
        except (OperationalError, beat.SchedulingError) as error:
            # In place of Celery's three tracebacks, which may go to the disk that is full.
            logger.error("A tick was not sent. %s", error)
            return None

    def _should_hold(self) -> bool:
        waiting, was_held = self._waiting(), self.is_held
        self.is_held = waiting >= (FEW_WAITING if was_held else MOST_WAITING)
        if self.is_held and not was_held:
            logger.warning("%d messages wait for a worker. No more are sent until it takes them.", waiting)
        return self.is_held

    def _waiting(self) -> int:
        with self.app.connection_for_write() as connection:
            queue: Any = self.app.amqp.default_queue.bind(connection.default_channel)
            return int(queue.queue_declare().message_count)
