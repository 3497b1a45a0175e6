from operator import itemgetter
from typing import Any

from django.core.management.base import CommandParser

from tagging.common import jobs
from tagging.management.base import TableCommand
from tagging.models import Synopsis, TrainedModel
from tagging.site.selectors import site_priors
from tagging.suggestions import suggesting
from tagging.training import services as training

FIELDS = ("ranker", "version", "trained", "live", "survey_labels", "thumb_labels", "validation", "verdict")
SHOWN = ("ranker", "version", "live", "survey_labels", "thumb_labels", "verdict")


class Command(TableCommand):
    help = "Train the learned rankers and the tag suggester, as the nightly jobs do."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--select-features", action="store_true", help="keep only what greedy forward selection picks"
        )
        parser.add_argument(
            "--priors",
            choices=["refit", "paper"],
            help="first refit them to the site, or restore the paper's",
        )

    def run(self, **options: Any) -> Any:
        run = training.train_now(options=training.Options(options["select_features"], options["priors"]))
        models = TrainedModel.objects.filter(pk__in=run.result or []).order_by("pk")
        if synopses := Synopsis.objects.count():
            self.note(
                f"The rankers are done. The tag suggester is next, and has {synopses:,} synopses to read. "
                "That can take some minutes."
            )
        suggestions = jobs.run_job(suggesting.JOB, suggesting.train_suggester).result
        return {
            "models": list(models.values(*FIELDS)),
            "priors": site_priors().to_json(),
            "suggestions": suggestions,
        }

    def show(self, result: Any) -> None:
        rows = (model | {"live": "yes" if model["live"] else "no"} for model in result["models"])
        self.table([name.replace("_", " ").capitalize() for name in SHOWN], map(itemgetter(*SHOWN), rows))
        refusal, read = result["suggestions"]["refusal"], result["suggestions"]["read"]
        self.stdout.write(
            f"The tag suggester was not trained. {refusal}"
            if refusal
            else f"The tag suggester was trained, and read {read:,} synopses."
        )
