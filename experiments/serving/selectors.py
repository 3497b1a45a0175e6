"""Reads that reveal which ranker chose a tag. None logs an exposure, or unblinds a study to members."""

from collections.abc import Sequence
from dataclasses import dataclass

from experiments.models import Arm, Experiment
from experiments.studies.live import live_study, study_shown_to
from tagging.errors import RefusedError
from tagging.models import Member, Movie, Site
from tagging.ranking.evaluation.run import BASELINE
from tagging.serving.explanations import TagReasons, tag_reasons
from tagging.serving.tag_lists import TAGS_IN_A_RESULT, TAGS_ON_A_MOVIE_PAGE, ShownTag, rank_tags
from tagging.site.selectors import current_site


@dataclass(frozen=True)
class SideBySide:
    movie: Movie
    most_applied: list[ShownTag]
    ours: list[ShownTag]


def is_comparison_open() -> bool:
    """A real site closes the comparison page during a study, since it shows which ranker chose what."""
    if current_site().kind != Site.Kind.REAL:
        return True
    under_way = (Experiment.State.RUNNING, Experiment.State.PAUSED)
    return not any(experiment.state in under_way for experiment in Experiment.objects.unfrozen())


def compare_tags(movies: Sequence[Movie]) -> list[SideBySide]:
    """The most applied tags beside the default ranker's, as a visitor would see them."""
    baseline = {movie.pk: BASELINE for movie in movies}
    most_applied = rank_tags(movies=movies, viewer=None, limit=TAGS_IN_A_RESULT, rankers=baseline)
    ours = rank_tags(movies=movies, viewer=None, limit=TAGS_IN_A_RESULT)
    return [SideBySide(a.movie, a.tags, b.tags) for a, b in zip(most_applied, ours, strict=True)]


def reasons_for_member(*, movie: Movie, viewer: Member | None) -> list[TagReasons]:
    if live_study():
        raise RefusedError(
            "A study is comparing ways of picking tags, and knowing the reasons could sway it. "
            "They will be back when it ends."
        )
    return tag_reasons(movie=movie, viewer=viewer, limit=TAGS_ON_A_MOVIE_PAGE)


@dataclass(frozen=True)
class Seen:
    ranker: str
    arm: Arm | None = None  # None outside a study
    missing_ranker: str | None = None  # set when `ranker` is the fallback


def ranker_seen(*, movie: Movie, viewer: Member | None) -> Seen:
    """The ranker that chooses this movie's tags for the viewer at present."""
    study = study_shown_to(viewer) if viewer else None
    arm = study.arm_of(viewer.pk, movie.pk) if study and viewer else None
    wanted = arm.ranker if arm else current_site().default_ranker
    [shown] = rank_tags(movies=[movie], viewer=viewer, limit=TAGS_ON_A_MOVIE_PAGE, rankers={movie.pk: wanted})
    ranker = shown.ranker or wanted
    return Seen(ranker, arm, None if ranker == wanted else wanted)


def why_outside_study(viewer: Member | None) -> str:
    """The reason that someone has no arm in a study that is running."""
    if viewer is None:
        return "visitors take no part"
    if viewer.user and viewer.user.is_staff:
        return "staff take no part"
    return "they opted out" if viewer.opted_out else "they have not consented"
