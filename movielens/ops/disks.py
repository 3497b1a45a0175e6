"""When a disk counts as full: a little early, so that the admins can still be told and can still act."""

import os
import shutil
from pathlib import Path

MIN_FREE_BYTES = 500 * 10**6
MIN_FREE_SHARE = 0.05


def min_free(disk_bytes: int) -> int:
    return min(MIN_FREE_BYTES, round(MIN_FREE_SHARE * disk_bytes))


def is_full(folder: Path) -> bool:
    """A folder that does not exist yet will be on its parent's disk."""
    disk = shutil.disk_usage(next(filter(os.path.exists, [folder, *folder.parents])))
    return disk.free < min_free(disk.total)
