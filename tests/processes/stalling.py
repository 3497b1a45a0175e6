"""A worker that includes this stops in mid-training, with its models fitted and not yet stored."""

from threading import Event

from django.conf import settings

from tagging.training import services as training


def stall(versions):
    (settings.TAGLENS_HOME / "stalled").touch()
    Event().wait()


training.store_versions = stall
