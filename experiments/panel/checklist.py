"""What recruiting adds to the launch checklist, for a panel or an opt-in study."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse

from experiments.models import Experiment, Panel, PoolMovie
from experiments.panel.pool import too_small
from experiments.studies.checks import Check, Status


def panel_checks(experiment: Experiment, pool: Sequence[PoolMovie]) -> list[Check]:
    return [
        Check("Pool", *_pool(experiment.panel, pool)),
        Check("Contact", *_contact(experiment)),
        Check("Link", *_link(experiment.panel)),
    ]


def opt_in_checks(experiment: Experiment) -> list[Check]:
    invitation = (
        f"Members are invited above the movies, and consent at {settings.TAGLENS_URL}{reverse('study')}. "
        "A plan from the site’s traffic assumes that all of them do."
    )
    return [Check("Opt-in", Status.OK, invitation), Check("Contact", *_contact(experiment))]


def _pool(panel: Panel, pool: Sequence[PoolMovie]) -> tuple[Status, str]:
    if len(pool) < panel.movies:
        return Status.ALARM, too_small(panel, pool)
    densities = [each.density for each in pool]
    found = f"{len(pool):,} movies, with {min(densities):,} to {max(densities):,} applications."
    if len(pool) < 2 * panel.movies:
        return Status.WARNING, f"{found} Someone who passes on many will run out, and finish with fewer."
    if panel.checks and not all(each.check_ids for each in pool):
        return (
            Status.WARNING,
            f"{found} For some, no tag was found that plainly doesn’t fit, so they hold no check.",
        )
    return Status.OK, found


def _contact(experiment: Experiment) -> tuple[Status, str]:
    if not experiment.contact:
        return Status.WARNING, "The consent page names nobody to ask. An ethics board will want a contact."
    return Status.OK, experiment.contact


def _link(panel: Panel) -> tuple[Status, str]:
    if urlsplit(settings.TAGLENS_URL).hostname in ("127.0.0.1", "localhost", "::1"):
        return Status.WARNING, (
            f"{panel.public_url} opens only on this machine. Set TAGLENS_URL to the address by which "
            "participants reach it."
        )
    return Status.OK, panel.public_url
