"""Made-up data never passes for real: a site that holds any says so."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings

from tagging.datasets.manifest import Manifest
from tagging.errors import RefusedError
from tagging.models import Application, Movie, Site, SurveyRating, TagSearch, Thumb
from tagging.ranking.priors import Priors
from tagging.site.selectors import current_site

_OTHER_HOME = "Set TAGLENS_HOME to another folder, as in: TAGLENS_HOME=my-site taglens import_data ..."


def refuse_demo() -> None:
    if current_site().kind == Site.Kind.DEMO:
        raise RefusedError(
            f"The site in {settings.TAGLENS_HOME} is the demo, which takes no other data. {_OTHER_HOME}"
        )


def site_changes(manifests: Sequence[Manifest | None]) -> dict[str, Any]:
    """What a site takes over from an export: that it is simulated, and the priors behind its features."""
    site = current_site()
    changes: dict[str, Any] = {}
    made_up = {manifest is not None and manifest.site_kind != Site.Kind.REAL for manifest in manifests}
    if len(made_up) > 1:
        raise RefusedError("Some of these files are simulated data and some are not. They never mix.")
    no_events = not any(events.objects.exists() for events in (Application, Thumb, SurveyRating, TagSearch))
    if True in made_up and site.kind == Site.Kind.REAL:
        if not no_events or Movie.objects.exists():
            raise RefusedError(f"This export is simulated data, and the site holds real data. {_OTHER_HOME}")
        changes["kind"] = Site.Kind.SIMULATED
    priors = next((manifest.priors for manifest in manifests if manifest and manifest.priors), None)
    if priors and no_events and not site.priors:
        try:
            changes["priors"] = Priors.from_json(priors).to_json()
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise RefusedError(f"The priors in this export's manifest can't be read: {error}") from error
    return changes
