"""A panel's next wave, in which the rankers can use the earlier answers as thumbs."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.db import transaction

from experiments import results
from experiments.lifecycle import services as lifecycle
from experiments.models import Experiment
from experiments.panel.choices import PanelChoices
from tagging.errors import RefusedError
from tagging.serving.refresh import refresh_features

# In the debrief of a wave that 0.2.0 launched. It is untrue of the next wave's checks.
_OLD_CHECKS = " A few came from unrelated movies, as attention checks."


def start_next_wave(
    *,
    experiment: Experiment,
    launch: bool = True,
    completion_code: str = "",
    return_url: str = "",
    actor: User | None = None,
) -> Experiment:
    """Copy a closed panel, and launch the copy unless it is to be edited first.

    The code and the return link are not copied, since they belong to the recruiter's earlier study.
    """
    if not experiment.is_panel or not experiment.is_over:
        raise RefusedError("Only a panel that has closed can have a next wave.")
    if launch and experiment.panel.has_recruiter and not (return_url or completion_code):
        raise RefusedError(
            "The next wave needs the code or return link of the recruiter’s new study. Give it with "
            "--completion-code or --return-url, or draft the wave and enter it there."
        )
    choices = replace(
        PanelChoices.of(experiment.panel),
        completion_code=completion_code,
        return_url=return_url,
        debrief=experiment.panel.debrief.replace(_OLD_CHECKS, ""),
        guests=experiment.panel.admits_guests if experiment.panel.has_recruiter else experiment.panel.guests,
    )
    results.count_result(experiment)  # counting turns its answers into thumbs
    refresh_features()  # so that reputation has seen them
    with transaction.atomic():
        wave = _draft(experiment, choices, actor)
        if launch:
            lifecycle.launch(experiment=wave, actor=actor)
    return wave


def _draft(experiment: Experiment, choices: PanelChoices, actor: User | None) -> Experiment:
    panel, earlier = experiment.panel, experiment.panel.waves_so_far
    first, number = earlier[0], len(earlier) + 1
    if existing := panel.next_waves.first():
        raise RefusedError(f"“{experiment.slug}” has its next wave already: “{existing.experiment.slug}”.")
    wave = lifecycle.draft_experiment(
        slug=f"{first.experiment.slug[:40]}-wave-{number}",
        name=f"{first.experiment.name[:180]}, wave {number}",
        rankers=[arm.ranker for arm in experiment.arms.all()],
        planned_raters=experiment.planned_raters,
        information=experiment.information,
        contact=experiment.contact,
        panel=choices,
        simulated=experiment.simulated,
        actor=actor,
    )
    wave.panel.previous_wave = panel
    wave.panel.save(update_fields=["previous_wave"])
    return wave
