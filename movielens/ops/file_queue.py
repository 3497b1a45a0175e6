"""Celery's broker on a site without Redis: a folder with a file for each message.

Kombu's filesystem transport writes in place and trusts what it reads, so a full disk or a power cut can
leave a file that kills every worker. Here a file's name holds its checksum, and a file that doesn't match
is dropped. That loses nothing, because a message only wakes a worker.
"""

import logging
import time
import uuid
import zlib
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.exceptions import OperationalError
from kombu.transport import virtual
from kombu.utils.json import dumps, loads

logger = logging.getLogger(__name__)


class Channel(virtual.Channel):
    @property
    def folder(self) -> Path:
        client: Any = self.connection.client
        return Path(client.transport_options["folder"])

    def _put(self, queue: str, message: dict[str, Any], **kwargs: Any) -> None:
        content = dumps(message).encode()
        path = self.folder / f"{time.time_ns()}_{uuid.uuid4().hex}_{_checksum(content)}.{queue}.msg"
        draft = path.with_suffix(".msg-unfinished")
        try:
            self.folder.mkdir(exist_ok=True)
            draft.write_bytes(content)
            draft.rename(path)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            raise OperationalError(f"Can't write to {self.folder}: {error.strerror}.") from error

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in self._files(queue):
            content = _read_if_intact(path)
            try:
                path.unlink()  # only the worker whose unlink succeeds gets the message
            except OSError:
                continue
            if content:
                return loads(content)
            logger.warning("Dropped %s, which is damaged or from another release", path)
        raise Empty

    def _size(self, queue: str) -> int:
        return sum(bool(_read_if_intact(path)) for path in self._files(queue))

    def _purge(self, queue: str) -> int:
        files = self._files(queue)
        for path in files:
            path.unlink(missing_ok=True)
        return len(files)

    def _files(self, queue: str) -> list[Path]:
        return sorted(self.folder.glob(f"*.{queue}.msg"))


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "filesystem"
    # As in kombu's transport, a process declares an exchange once for all its connections.
    global_state = virtual.BrokerState()

    def __init__(self, client: Any, **kwargs: Any) -> None:
        super().__init__(client, **kwargs)
        self.state = self.global_state


def _read_if_intact(path: Path) -> bytes | None:
    with suppress(OSError):
        if path.is_file() and f"_{_checksum(content := path.read_bytes())}." in path.name:
            return content
    return None


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"
