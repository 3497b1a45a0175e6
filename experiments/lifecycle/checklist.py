"""The launch checklist. Only an alarm blocks a launch."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from django.conf import settings
from django.urls import reverse

from experiments.lifecycle.planning import Overlap
from experiments.models import Experiment, Panel, PoolMovie
from experiments.panel.pool import too_small
from experiments.studies.checks import Check, Status, why_missing
from experiments.studies.selectors import check_dates_are_free, dates_at_launch
from tagging.errors import RefusedError
from tagging.models import TrainedModel
from tagging.ranking.learning.training import opposed_weights
from tagging.serving.rankers import learned_rankers, site_rankers, usable_model
from tagging.site.selectors import live_models
from tagging.tags.community import totals

FEW_RATED = 0.1
SELDOM_DIFFERENT = 0.2


def launch_checklist(experiment: Experiment, overlaps: Sequence[Overlap]) -> list[Check]:
    rankers = list(dict.fromkeys(arm.ranker for arm in experiment.arms.all()))
    live = live_models()
    models = {name: live.get(name) for name in rankers if name in learned_rankers()}
    return [
        Check("Dates", *_dates(experiment)),
        Check("Models", *(_missing(rankers) or _trained(experiment, models))),
        Check("Signs of weights", *_signs(models)),
        Check("Tags with thumbs", *_thumbs(experiment, rankers)),
        Check("Different tags", *_differences(overlaps)),
    ]


def opposed(model: TrainedModel | None) -> list[str]:
    """The features whose trained weight has the opposite sign to the paper's. Starter weights are ignored."""
    usable = usable_model(model) if model and model.trained else None
    return opposed_weights(usable) if usable else []


def _dates(experiment: Experiment) -> tuple[Status, str]:
    try:
        check_dates_are_free(experiment)
    except RefusedError as error:
        return Status.ALARM, str(error)
    start, end = dates_at_launch(experiment)
    if experiment.is_panel:
        return (
            Status.OK,
            f"It would open on {start:%Y-%m-%d %H:%M} UTC, and close when full or on {end:%Y-%m-%d}.",
        )
    return Status.OK, f"It would run from {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC, on its own."


def _missing(rankers: Sequence[str]) -> tuple[Status, str] | None:
    return (Status.ALARM, cause) if (cause := why_missing(rankers)) else None


def _trained(experiment: Experiment, models: dict[str, TrainedModel | None]) -> tuple[Status, str]:
    if untrained := [name for name, model in models.items() if not (model and model.trained)]:
        how_long = (
            ", since a panel’s tags are fixed at its launch"
            if experiment.is_panel
            else " until there are enough survey ratings or thumbs to train on"
        )
        return (
            Status.WARNING,
            f"Untrained: {', '.join(untrained)}. The study would test starter weights{how_long}.",
        )
    return Status.OK, "Every learned ranker is trained." if models else "No arm uses a learned model."


def _signs(models: dict[str, TrainedModel | None]) -> tuple[Status, str]:
    found = [f"{', '.join(opposed(model))} in {name}" for name, model in models.items() if opposed(model)]
    if found:
        return Status.WARNING, f"These weights oppose the paper's: {'; '.join(found)}."
    return Status.OK, "No trained weight opposes the paper's."


def _thumbs(experiment: Experiment, rankers: Sequence[str]) -> tuple[Status, str]:
    site, known = totals(), site_rankers()
    share = site.share_rated or 0
    found = f"{share:.1%} of tags have a thumb ({site.rated_tags:,} of {site.tags:,})."
    using_thumbs = [name for name in rankers if name in known and known[name].uses_thumbs]
    if not using_thumbs or share >= FEW_RATED:
        return Status.OK, found
    if experiment.is_panel:
        return Status.WARNING, (
            f"{found} So this tests {', '.join(using_thumbs)} as on a new site. "
            "A second wave would have this one’s answers as thumbs."
        )
    return Status.WARNING, f"{found} Collect thumbs before launch for {', '.join(using_thumbs)}."


def _differences(overlaps: Sequence[Overlap]) -> tuple[Status, str]:
    if not overlaps:
        return Status.WARNING, "No movie has tags yet, so there is nothing to rank."
    if not (rivals := [overlap for overlap in overlaps if overlap.a.ranker != overlap.b.ranker]):
        return Status.OK, "This is an A/A test: its arms always show the same tags."
    closest = min(rivals, key=lambda overlap: max(overlap.most_tagged, overlap.sampled))
    found = (
        f"The closest arms, {closest.a} and {closest.b}, show different tags for "
        f"{closest.most_tagged:.0%} of the most tagged movies and {closest.sampled:.0%} of all tagged ones."
    )
    if max(closest.most_tagged, closest.sampled) < SELDOM_DIFFERENT:
        return Status.WARNING, f"{found} Arms that show the same tags can hardly be told apart."
    return Status.OK, found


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
