"""For `taglens shell`, behind PgBouncer: what could have depended on keeping one connection."""

import time
from concurrent.futures import ThreadPoolExecutor

from django.db import transaction

from tagging.common.db import fetch
from tagging.common.locks import share_study_lock, wait_for_members

for _ in range(3):
    assert fetch("SHOW TIME ZONE") == [("UTC",)]

STUDY_LOCK = "SELECT granted FROM pg_locks WHERE locktype = 'advisory' ORDER BY granted"
with ThreadPoolExecutor(1) as pool:
    with transaction.atomic():
        share_study_lock()
        closing = pool.submit(wait_for_members)
        while fetch(STUDY_LOCK) != [(False,), (True,)]:
            assert not closing.done(), "The study lock was taken while a member shared it."
            time.sleep(0.05)
    closing.result()
assert fetch(STUDY_LOCK) == []
