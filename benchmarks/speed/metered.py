"""The site as a WSGI application that reports each request's CPU time in a header.

The time includes that of PostgreSQL, which must run on this machine. It imports nothing of TagLens, so it
can serve any checkout.
"""

import time
from pathlib import Path

from django.core.wsgi import get_wsgi_application
from django.db import connection

site = get_wsgi_application()


def cpu_nanoseconds():
    """By process. The database's is a new one if Django has reconnected."""
    used = {"server": time.process_time_ns()}
    if connection.vendor == "postgresql" and connection.connection:
        pid = connection.connection.get_backend_pid()
        used[pid] = int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])
    return used


def application(environ, start_response):
    before = cpu_nanoseconds()

    def start_with_header(status, headers):
        spent = sum(used - before.get(process, 0) for process, used in cpu_nanoseconds().items())
        return start_response(status, [*headers, ("X-CPU-Milliseconds", str(spent / 1e6))])

    return site(environ, start_with_header)
