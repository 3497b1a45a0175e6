"""The launch checklist. Only an alarm blocks a launch."""

from collections.abc import Sequence
from itertools import combinations
from operator import ne
from statistics import fmean
from urllib.parse import urlsplit

from django.conf import settings

from experiments.models import Arm, Experiment, Panel, PoolMovie
from experiments.panel.pool import too_small
from experiments.studies.checks import Check, Status, ships_trained, why_missing
from experiments.studies.selectors import check_dates_are_free, dates_at_launch
from tagging.errors import RefusedError
from tagging.models import Movie, TrainedModel
from tagging.ranking.learning.training import opposed_weights
from tagging.search.selectors import best_known_movies
from tagging.serving.rankers import learned_rankers, site_rankers, usable_model
from tagging.serving.tag_lists import TAGS_IN_A_RESULT, rank_tags
from tagging.site.selectors import live_models
from tagging.tags.community import totals

FEW_RATED = 0.1
SELDOM_DIFFERENT = 0.2
MOVIES_COMPARED = 100


def launch_checklist(experiment: Experiment, pool: Sequence[PoolMovie] = ()) -> list[Check]:
    arms, live = list(experiment.arms.all()), live_models()
    rankers = list(dict.fromkeys(arm.ranker for arm in arms))
    models = {name: live.get(name) for name in rankers if name in learned_rankers()}
    checks = [
        Check("Dates", *_dates(experiment)),
        Check("Models", *_models(rankers, models)),
        Check("Signs of weights", *_signs(models)),
        Check("Tags with thumbs", *_thumbs(rankers)),
        Check("Different tags", *_differences(arms, pool)),
    ]
    if experiment.is_panel:
        panel = experiment.panel
        checks += [Check("Pool", *_pool(panel, pool)), Check("Link", *_link(panel))]
        if panel.previous_wave and panel.previous_wave.has_recruiter and not panel.has_recruiter:
            advice = "The last wave had a recruiter. Enter the link or code of the recruiter’s new study."
            checks.append(Check("Return link", Status.WARNING, advice))
    if experiment.opt_in:
        checks.append(Check("Opt-in", Status.OK, "The plan assumes that every invited member consents."))
    if experiment.is_panel or experiment.opt_in:
        checks.append(Check("Contact", *_contact(experiment)))
    return checks


def _opposed(model: TrainedModel | None) -> list[str]:
    """The features whose trained weight has the opposite sign to the paper's. Starter weights are ignored."""
    usable = usable_model(model) if model and model.trained else None
    return opposed_weights(usable) if usable else []


def _dates(experiment: Experiment) -> tuple[Status, str]:
    try:
        check_dates_are_free(experiment)
    except RefusedError as error:
        return Status.ALARM, str(error)
    start, end = dates_at_launch(experiment)
    until_full = ", or until it is full" * experiment.is_panel
    return Status.OK, f"It would run from {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC{until_full}."


def _models(rankers: Sequence[str], models: dict[str, TrainedModel | None]) -> tuple[Status, str]:
    if cause := why_missing(rankers):
        return Status.ALARM, cause
    if untrained := [n for n, model in models.items() if not (ships_trained(n) or (model and model.trained))]:
        return Status.WARNING, (
            f"Untrained: {', '.join(untrained)}. The study would test starter weights, as is usual on a new "
            "site. The answers of a first panel or a survey train a ranker."
        )
    return Status.OK, "Every learned ranker is trained." if models else "No arm uses a learned model."


def _signs(models: dict[str, TrainedModel | None]) -> tuple[Status, str]:
    found = [f"{', '.join(_opposed(model))} in {name}" for name, model in models.items() if _opposed(model)]
    if found:
        return Status.WARNING, f"These weights oppose the paper's: {'; '.join(found)}."
    return Status.OK, "No trained weight opposes the paper's."


def _thumbs(rankers: Sequence[str]) -> tuple[Status, str]:
    site, known = totals(), site_rankers()
    share = site.share_rated or 0
    found = f"{share:.1%} of tags have a thumb ({site.rated_tags:,} of {site.tags:,})."
    needing = ", ".join(n for n in rankers if n in known and known[n].uses_thumbs and not ships_trained(n))
    if not needing:
        return Status.OK, "No arm needs thumbs."
    if share < FEW_RATED:
        return Status.WARNING, f"{found} Collect more for {needing}, from members or a first panel."
    return Status.OK, found


def _differences(arms: Sequence[Arm], pool: Sequence[PoolMovie]) -> tuple[Status, str]:
    """How often the two most similar rankers would show different tags in a search result."""
    if len(rankers := list(dict.fromkeys(arm.ranker for arm in arms))) == 1:
        return Status.OK, "This is an A/A test: its arms always show the same tags."
    if pool:
        tops = {arm.ranker: [set(each.lists[arm.position]) for each in pool] for arm in arms}
        which = f"the pool’s {len(pool):,} movies"
    elif movies := list(best_known_movies()[:MOVIES_COMPARED]):
        tops = {ranker: _top_tags(movies, ranker) for ranker in rankers}
        which = f"the {len(movies):,} movies that most members have tagged"
    else:
        return Status.WARNING, "No movie has tags yet, so there is nothing to rank."
    share, a, b = min((fmean(map(ne, tops[a], tops[b])), a, b) for a, b in combinations(rankers, 2))
    found = f"The closest arms, {a} and {b}, show different tags for {share:.0%} of {which}."
    if share < SELDOM_DIFFERENT:
        return Status.WARNING, f"{found} Arms that show the same tags can hardly be told apart."
    return Status.OK, found


def _top_tags(movies: Sequence[Movie], ranker: str) -> list[set[int]]:
    rankers = {movie.pk: ranker for movie in movies}
    lists = rank_tags(movies=movies, viewer=None, limit=TAGS_IN_A_RESULT, rankers=rankers)
    return [{tag.id for tag in shown.tags} for shown in lists]


def _pool(panel: Panel, pool: Sequence[PoolMovie]) -> tuple[Status, str]:
    if len(pool) < panel.movies:
        return Status.ALARM, too_small(panel, pool)
    densities = [each.density for each in pool]
    found = f"{len(pool):,} movies, with {min(densities):,} to {max(densities):,} applications."
    if len(pool) < 2 * panel.movies:
        return Status.WARNING, f"{found} Someone who skips many will run out, and finish with fewer."
    return Status.OK, found


def _contact(experiment: Experiment) -> tuple[Status, str]:
    if not experiment.contact:
        return Status.WARNING, "The consent page names nobody to ask. An ethics board will want a contact."
    return Status.OK, experiment.contact


def _link(panel: Panel) -> tuple[Status, str]:
    if urlsplit(settings.TAGLENS_URL).hostname in ("127.0.0.1", "localhost", "::1"):
        return Status.WARNING, (
            f"{panel.public_url} opens only on this machine. Start the site with --host, or set TAGLENS_URL "
            "to the address by which participants reach it."
        )
    return Status.OK, panel.public_url
