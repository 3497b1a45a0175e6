"""A finding about a study, before its launch or while it runs."""

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    WAITING = "waiting"
    WARNING = "warning"
    ALARM = "alarm"


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    message: str
