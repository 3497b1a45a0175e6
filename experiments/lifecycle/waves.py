"""A panel's next wave, in which the rankers can use the earlier answers as thumbs."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.db import transaction

from experiments import results
from experiments.lifecycle import services as lifecycle
from experiments.models import Experiment
from experiments.panel.choices import PanelChoices, random_code
from tagging.errors import RefusedError
from tagging.serving.refresh import refresh_features


def start_next_wave(*, experiment: Experiment, launch: bool = True, actor: User | None = None) -> Experiment:
    """Copy a closed panel under a new slug and code, and launch the copy unless it is to be edited first."""
    if not experiment.is_panel or not experiment.is_over:
        raise RefusedError("Only a panel that has closed can have a next wave.")
    results.count_result(experiment)  # counting turns its answers into thumbs
    refresh_features()  # so that reputation has seen them
    with transaction.atomic():
        wave = _draft(experiment, actor)
        if launch:
            lifecycle.launch(experiment=wave, actor=actor)
    return wave


def _draft(experiment: Experiment, actor: User | None) -> Experiment:
    panel, earlier = experiment.panel, experiment.panel.waves_so_far
    first, number = earlier[0], len(earlier) + 1
    if existing := panel.next_waves.first():
        raise RefusedError(f"“{experiment.slug}” has its next wave already: “{existing.experiment.slug}”.")
    # A return link usually holds the recruiter's code, so a new code beside it would only mislead.
    code = panel.completion_code if panel.return_url else random_code()
    wave = lifecycle.draft_experiment(
        slug=f"{first.experiment.slug[:40]}-wave-{number}",
        name=f"{first.experiment.name[:180]}, wave {number}",
        rankers=[arm.ranker for arm in experiment.arms.all()],
        planned_raters=experiment.planned_raters,
        information=experiment.information,
        contact=experiment.contact,
        panel=replace(PanelChoices.of(panel), completion_code=code),
        simulated=experiment.simulated,
        actor=actor,
    )
    wave.panel.previous_wave = panel
    wave.panel.save(update_fields=["previous_wave"])
    return wave
