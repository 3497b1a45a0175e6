"""One thing that is wrong, with its cause and its cure."""

from dataclasses import dataclass
from datetime import datetime

from experiments.studies.checks import Status


@dataclass(frozen=True)
class Trouble:
    status: Status
    title: str
    cause: str
    cure: str
    link: str = ""
    url: str = ""
    # Follows the cause on the overview. It is never mailed, since it may quote anything.
    detail: str = ""
    # Troubles of one kind share one mail a day. One without a kind is not mailed.
    kind: str = ""
    # Of an event, which is mailed once for each time. A state that lasts gets reminders.
    happened_at: datetime | None = None
    # A restart would explain it, so it is mailed only if it outlasts the next tick.
    may_pass: bool = False

    @property
    def is_error(self) -> bool:
        return self.kind.startswith("error-")

    @property
    def cure_parts(self) -> list[str]:
        """Words and commands in turn."""
        return self.cure.split("`")
