"""Members' reasons for a movie's tags. Pages and the API ask here, so that no study is unblinded."""

from experiments.studies.live import live_study
from tagging.errors import RefusedError
from tagging.models import Member, Movie
from tagging.serving.explanations import TagReasons, tag_reasons
from tagging.serving.tag_lists import TAGS_ON_A_MOVIE_PAGE


def reasons_for_member(*, movie: Movie, viewer: Member | None) -> list[TagReasons]:
    if live_study():
        raise RefusedError(
            "A study is comparing ways of picking tags, and knowing the reasons could sway it. "
            "They will be back when it ends."
        )
    return tag_reasons(movie=movie, viewer=viewer, limit=TAGS_ON_A_MOVIE_PAGE)
