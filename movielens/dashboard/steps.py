"""The overview's checklist, which leads from a new site to its first study result."""

from dataclasses import dataclass

from django.urls import reverse

from experiments.models import Experiment
from tagging.models import Site
from tagging.site.selectors import acts_on_site, current_site, live_models
from tagging.tags.community import Totals


@dataclass(frozen=True)
class Step:
    title: str
    done: bool
    how: str
    command: str = ""
    link: str = ""
    url: str = ""


def first_steps(totals: Totals, *, for_owner: bool = False) -> list[Step]:
    """The steps in order, or an empty list once all are done."""
    is_real = current_site().kind == Site.Kind.REAL
    studies = [each for each in Experiment.objects.order_by("-pk") if not (is_real and each.simulated)]
    launched = [study for study in studies if study.launched_at]
    steps = [
        *([_owners_step()] if for_owner and is_real else []),
        Step(
            "Load movies and tags",
            totals.applications > 0,
            "Rankers choose among the tags that people have applied. Import MovieLens’s, or your own files:",
            command="taglens import_data ml-latest-small",
        ),
        Step(
            "Draft a study",
            bool(studies),
            "A panel needs no community and no thumbs: people whom you recruit judge each ranker’s tags.",
            link="Draft a panel",
            url=f"{reverse('dashboard:new')}?design=panel",
        ),
        Step(
            "Launch it",
            bool(launched),
            "Read its checklist and plan, and launch it. That fixes its design.",
            link="Open the draft",
            url=studies[0].get_absolute_url() if studies else "",
        ),
        Step(
            "Collect answers, and read the result",
            any(study.is_over and study.credited_thumbs.exists() for study in launched),
            "Members’ thumbs count until the study’s end date."
            if launched and not launched[0].is_panel
            else "Send the panel’s link to your participants. It closes when enough of them have finished.",
            link="Open the study",
            url=launched[0].get_absolute_url() if launched else "",
        ),
        Step(
            "Train the rankers",
            any(model.trained and not model.score_file_id for model in live_models().values()),
            "Training needs survey ratings or thumbs from 20 people. "
            "A panel’s answers become thumbs when it closes.",
            link="Train now, or wait for tonight",
            url=reverse("dashboard:rankers"),
        ),
    ]
    return [] if all(step.done for step in steps) else steps


def _owners_step() -> Step:
    return Step(
        "Make the site yours",
        acts_on_site().exists(),
        "Give it a name and a contact address, read its privacy text, and choose who can sign up.",
        link="Open the Site page",
        url=reverse("dashboard:site"),
    )
