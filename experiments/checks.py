from typing import Any

from django.core import checks
from django.db import DatabaseError

from experiments.studies.missing import missing_for_studies
from tagging.ranking.plugins import PLUGINS
from tagging.serving.rankers import Missing


def check_rankers(**kwargs: Any) -> list[checks.Warning]:
    try:
        missing = missing_for_studies()
    except DatabaseError:
        # `migrate` runs the checks too, before there are tables.
        missing = [Missing(*entry) for entry in PLUGINS.left_out.items()]
    return [
        checks.Warning(
            f"{each.name} is missing. {each.cause}",
            hint="Install or mend its package and restart the site, or choose another ranker. "
            "Meanwhile members get the default. See docs/choose-a-ranker.md.",
            id="taglens.W001",
        )
        for each in missing
    ]
