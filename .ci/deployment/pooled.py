"""For `taglens shell`, behind PgBouncer: what could have depended on keeping one connection."""

import time
from concurrent.futures import ThreadPoolExecutor

from django.db import transaction

from tagging.common.db import fetch
from tagging.common.locks import enter_gate, wait_for_members

for _ in range(3):
    assert fetch("SHOW TIME ZONE") == [("UTC",)]

GATE = "SELECT granted FROM pg_locks WHERE locktype = 'advisory' ORDER BY granted"
with ThreadPoolExecutor(1) as pool:
    with transaction.atomic():
        enter_gate()
        closing = pool.submit(wait_for_members)
        while fetch(GATE) != [(False,), (True,)]:
            assert not closing.done(), "The gate closed on a member who was inside."
            time.sleep(0.05)
    closing.result()
assert fetch(GATE) == []
