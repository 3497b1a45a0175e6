from typing import Any

from tagging.management.base import TableCommand
from tagging.models import TrainedModel
from tagging.services import jobs, training

FIELDS = ("ranker", "version", "trained", "live", "survey_labels", "thumb_labels", "validation", "verdict")


class Command(TableCommand):
    help = "Train the learned rankers, as the nightly job does."

    def run(self, **options: Any) -> Any:
        run = jobs.run_job(training.JOB, training.train_rankers)
        return {
            "models": list(
                TrainedModel.objects.filter(pk__in=run.result or []).order_by("pk").values(*FIELDS)
            )
        }

    def show(self, result: Any) -> None:
        self.table(
            ["Ranker", "Version", "Live", "Survey labels", "Thumb labels", "Verdict"],
            [
                (
                    m["ranker"],
                    m["version"],
                    "yes" if m["live"] else "no",
                    m["survey_labels"],
                    m["thumb_labels"],
                    m["verdict"],
                )
                for m in result["models"]
            ],
        )
