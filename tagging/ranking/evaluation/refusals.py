"""Whether a survey can support an evaluation, and what to do if it cannot."""

from tagging.ranking.evaluation.folds import Folds
from tagging.ranking.evaluation.intervals import MIN_MEMBERS
from tagging.ranking.learning.fitting import MIN_LABELS

MIN_GROUPS = 30
_COLLECT = "collect more ratings with the survey, or import some"


class NotEnoughLabelsError(ValueError):
    """The ratings cannot support a comparison. The message gives the problem, and then advice."""

    def __init__(self, problem: str, advice: str = "", *, pooling_helps: bool = False) -> None:
        super().__init__(f"{problem} {advice}".strip())
        self.problem = problem
        self.pooling_helps = pooling_helps  # the same call with group="movie" would give a result


def check_enough(folds: Folds, min_tags: int) -> None:
    """Raise NotEnoughLabelsError if there are too few ratings, groups or members."""
    if len(folds.labels) < MIN_LABELS:
        raise NotEnoughLabelsError(
            f"An evaluation needs {MIN_LABELS} survey ratings of tags that someone applied to the movie, "
            f"and there were {len(folds.labels)}.",
            f"Please {_COLLECT}.",
        )
    if not (problem := _problem(folds, min_tags)):
        return
    options = []
    pooled = Folds(folds.labels, folds.priors, "movie", min_tags)
    if pooling_helps := not _problem(pooled, min_tags):
        caveat = ", but intervals that hold only for these raters" if pooled.members < MIN_MEMBERS else ""
        options.append(f"pool raters with --group movie, which gives {pooled.groups} groups{caveat}")
    if not _problem(Folds(folds.labels, folds.priors, "movie" if folds.pooled else "member-movie", 1), 1):
        options.append("lower --min-tags")
    advice = f"You can {'; or '.join([*options, _COLLECT])}."
    raise NotEnoughLabelsError(problem, advice, pooling_helps=pooling_helps)


def _problem(folds: Folds, min_tags: int) -> str | None:
    if folds.groups < MIN_GROUPS:
        return (
            f"An evaluation needs {MIN_GROUPS} {'movie' if folds.pooled else 'member-movie'} groups of "
            f"{min_tags} or more rated tags, and there were {folds.groups}."
        )
    if not folds.pooled and folds.members < MIN_MEMBERS:
        return (
            f"An evaluation needs groups from {MIN_MEMBERS} members, since members differ, "
            f"and these came from {folds.members}."
        )
    return None
