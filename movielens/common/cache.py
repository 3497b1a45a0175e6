from typing import Any

from django.core.cache.backends import db

from tagging.common.patience import best_effort


class DatabaseCache(db.DatabaseCache):
    """No request fails for the cache's sake. Django's deletes what has expired even as it reads."""

    def _base_set(self, *args: Any, **kwargs: Any) -> bool:
        with best_effort():
            return bool(super()._base_set(*args, **kwargs))  # type: ignore[misc]
        return False

    def _base_delete_many(self, keys: list[str]) -> bool:
        with best_effort():
            return bool(super()._base_delete_many(keys))  # type: ignore[misc]
        return False
