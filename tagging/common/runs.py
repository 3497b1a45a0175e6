"""Reading the record of job runs."""

from django.db.models import QuerySet

from tagging.models import JobRun, SurveyRating, Synopsis, Thumb

MORE_DATA_NOW = "It had too little data then. The site has more now, so run it again."
_INPUTS: dict[str, list[type[SurveyRating | Thumb | Synopsis]]] = {
    "train": [SurveyRating, Thumb],
    "evaluate": [SurveyRating],
    "suggest": [Synopsis],
}


def runs_of(job: str) -> QuerySet[JobRun]:
    return JobRun.objects.filter(job=job).defer("result").order_by("-pk")


def count_inputs(job: str) -> int:
    """How many ratings, thumbs or synopses the job can learn from. Only movies with tags count."""
    return sum(model.objects.filter(movie__num_apps__gt=0).count() for model in _INPUTS.get(job, ()))


def lack_today(run: JobRun, lack: str) -> str:
    """The run's complaint of too little data, or advice to run it again if the site has more by now."""
    return MORE_DATA_NOW if lack and count_inputs(run.job) > (run.inputs or 0) else lack
