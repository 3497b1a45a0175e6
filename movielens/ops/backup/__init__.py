"""The whole site as one file, which any later release restores on either database."""

from movielens.ops.backup.restoring import restore
from movielens.ops.backup.saving import back_up

__all__ = ["back_up", "restore"]
