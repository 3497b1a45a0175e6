"""Records in the cache, for every process to see, which installed features failed on the site's tags."""

import logging

from django.core.cache import cache

from tagging.ranking.features import FEATURES, FormulaError
from tagging.ranking.plugins import PLUGINS

KEPT_SECONDS = 24 * 60 * 60

logger = logging.getLogger(__name__)


def note_failure(error: FormulaError) -> None:
    package = PLUGINS.packages[error.feature]
    failure = package, f"It failed in {package}. {error}"
    if cache.get(_key(error.feature)) != failure:
        logger.error("%s", error, exc_info=error)
        cache.set(_key(error.feature), failure, KEPT_SECONDS)


def recent_failures() -> dict[str, str]:
    """The cause, by feature. A failure is forgotten after a day, or once its package has another version."""
    installed = {_key(name): name for name in PLUGINS.packages if name in FEATURES}
    return {
        installed[key]: cause
        for key, (package, cause) in cache.get_many(installed).items()
        if package == PLUGINS.packages[installed[key]]
    }


def _key(feature: str) -> str:
    return f"failed-feature:{feature}"
