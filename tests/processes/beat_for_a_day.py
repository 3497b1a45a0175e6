"""Celery beat on the site's own schedule, with a day passing just after it starts."""

import time

import time_machine
from celery.signals import beat_init

from movielens.celery import app


@beat_init.connect
def let_a_day_pass(**_):
    time_machine.travel(time.time() + 24 * 3_600).start()


app.start(["beat"])
