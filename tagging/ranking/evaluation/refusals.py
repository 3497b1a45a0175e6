"""Whether a survey can support an evaluation, and what to do if it cannot."""

from tagging.ranking.evaluation.folds import Folds
from tagging.ranking.evaluation.intervals import MIN_MEMBERS
from tagging.ranking.learning.fitting import MIN_LABELS

MIN_GROUPS = 30
_COLLECT = "collect more ratings with the survey, or import some"


class NotEnoughLabelsError(ValueError):
    """The ratings cannot support a comparison. The message says what to do."""

    def __init__(self, message: str, *, without_flags: str = "", pooling_helps: bool = False) -> None:
        super().__init__(message)
        self.without_flags = without_flags or message  # for a reader who is not at the command line
        self.pooling_helps = pooling_helps  # the same call with group="movie" would give a result


def check_enough(folds: Folds, min_tags: int) -> None:
    """Raise NotEnoughLabelsError if there are too few ratings, groups or members."""
    if len(folds.labels) < MIN_LABELS:
        raise NotEnoughLabelsError(
            f"An evaluation needs {MIN_LABELS} survey ratings of tags that someone applied to the movie, "
            f"and there are {len(folds.labels)}. Please {_COLLECT}."
        )
    lack = _lack(folds, min_tags)
    if lack is None:
        return
    pooled = Folds(folds.labels, folds.priors, "movie", min_tags)
    pooling_helps = _lack(pooled, min_tags) is None
    smaller = Folds(folds.labels, folds.priors, "movie" if folds.pooled else "member-movie", 1)
    lowering_helps = _lack(smaller, 1) is None

    def advice(pool: str, lower: str) -> str:
        cures = []
        if pooling_helps:
            caveat = ", but intervals that hold only for these raters" if pooled.members < MIN_MEMBERS else ""
            cures.append(f"{pool}, which gives {pooled.groups} groups{caveat}")
        if lowering_helps:
            cures.append(lower)
        return f"An evaluation needs {lack}. You can {'; or '.join([*cures, _COLLECT])}."

    raise NotEnoughLabelsError(
        advice("pool raters with --group movie", "lower --min-tags"),
        without_flags=advice("pool raters", "lower the rated tags a group needs"),
        pooling_helps=pooling_helps,
    )


def _lack(folds: Folds, min_tags: int) -> str | None:
    if folds.groups < MIN_GROUPS:
        kind = "movie" if folds.pooled else "member-movie"
        return f"{MIN_GROUPS} {kind} groups of {min_tags} or more rated tags, and there are {folds.groups}"
    if not folds.pooled and folds.members < MIN_MEMBERS:
        return f"groups from {MIN_MEMBERS} members, since members differ, and these come from {folds.members}"
    return None
