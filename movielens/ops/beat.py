"""Beat's scheduler. Jobs find their work in the database, so it is safe to skip a tick."""

import logging
from typing import Any

from celery import beat
from kombu.exceptions import OperationalError

MAX_WAITING = 30
# Well below the maximum, or the same task would take every place that comes free.
RESUME_BELOW = 10

logger = logging.getLogger(__name__)


class Scheduler(beat.Scheduler):
    """It has no state file that could be damaged, and it pauses while the queue is long.

    A broker keeps even expired messages until a worker discards them, so without a worker they would pile up.
    """

    is_paused = False

    def apply_async(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return None if self._should_pause() else super().apply_async(*args, **kwargs)
        except (OperationalError, beat.SchedulingError) as error:
            # Celery would log three tracebacks, perhaps to the disk that is full.
            logger.error("A tick was not sent. %s", error)
            return None

    def _should_pause(self) -> bool:
        waiting, was_paused = self._waiting(), self.is_paused
        self.is_paused = waiting >= (RESUME_BELOW if was_paused else MAX_WAITING)
        if self.is_paused and not was_paused:
            logger.warning("%d messages wait for a worker. No more are sent until it takes them.", waiting)
        return self.is_paused

    def _waiting(self) -> int:
        with self.app.connection_for_write() as connection:
            queue: Any = self.app.amqp.default_queue.bind(connection.default_channel)
            return int(queue.queue_declare().message_count)
