"""Which ranker chooses a movie's tags for someone now. Asking logs nothing."""

from dataclasses import dataclass

from experiments.models import Arm
from experiments.studies.live import study_shown_to
from tagging.models import Member, Movie
from tagging.serving.tag_lists import TAGS_ON_A_MOVIE_PAGE, rank_tags
from tagging.site.selectors import current_site


@dataclass(frozen=True)
class Seen:
    ranker: str
    arm: Arm | None = None  # None outside a study
    stands_in_for: str | None = None  # a ranker that is missing


def ranker_seen(*, movie: Movie, viewer: Member | None) -> Seen:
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
