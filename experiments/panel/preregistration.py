"""A panel's design, written down at launch. Its hash, once published, shows that nothing changed since."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from hashlib import sha256
from typing import Any

from experiments.models import Arm, Panel, PoolMovie
from experiments.panel import texts
from experiments.panel.planning import measure_lists, minutes_each, smallest_counts_effect, smallest_gain
from experiments.stats.panel import STRONG_DISAGREEMENT
from tagging.errors import RefusedError
from tagging.models import TrainedModel
from tagging.serving.rankers import site_rankers
from tagging.site.selectors import worded

FORMAT = 1
ANALYSIS = (
    "Each answer counts for every arm that chose its tag; “can’t tell” and attention checks count for none. "
    "An arm’s precision is its ups over its answers. Every two arms are compared, with standard errors from "
    "the jackknife that leaves out one participant at a time, two-sided t tests at an alpha of 0.05, and "
    "Holm’s correction, however many participants finish. A difference is claimed only if it is found both "
    "in the headline and with everyone who answered. The differences are hidden until the close. If they "
    "are looked at earlier, that is logged, and always-valid intervals take the place of those tests."
)
COUNTS_ANALYSIS = (
    "The arms are compared on the movies without counts only. The lead of num-item-apps is its precision "
    "less the mean of the other arms’. The effect of counts is that lead on the movies with counts, less the "
    "lead on those without. It gets one two-sided test at an alpha of 0.05, apart from those of the arms, "
    "with the same jackknife and the same rules for a claim and for an early look."
)


def write_preregistration(panel: Panel, pool: Sequence[PoolMovie]) -> str:
    experiment, lists = panel.experiment, measure_lists(pool)
    models = TrainedModel.objects.defer("payload").in_bulk(filter(None, pool[0].model_ids))
    arms = [
        _arm(arm, models.get(pk)) for arm, pk in zip(experiment.arms.all(), pool[0].model_ids, strict=True)
    ]
    gain, if_strong = smallest_gain(panel, lists), smallest_gain(panel, lists, STRONG_DISAGREEMENT)
    content = {
        "format": FORMAT,
        "slug": experiment.slug,
        "name": experiment.name,
        "design": experiment.design,
        "simulated": experiment.simulated,
        "previous_wave": panel.previous_wave.experiment.slug if panel.previous_wave else None,
        "opens_at": experiment.starts_at.isoformat(timespec="seconds"),
        "deadline": experiment.ends_at.isoformat(timespec="seconds"),
        "arms": arms,
        "participants": experiment.planned_raters,
        "movies_each": panel.movies,
        "minutes_each": minutes_each(panel, lists),
        "smallest_gain_points": gain and round(100 * gain, 1),
        "smallest_gain_points_if_strong": if_strong and round(100 * if_strong, 1),
        "pool": {
            "movies": len(pool),
            "chosen_by": "the researcher" if panel.pool_ids else "the number of members who tagged them",
            "lists_sha256": digest(json.dumps([[each.movie_id, each.lists] for each in pool])),
            "tags_per_movie": {name: round(mean, 3) for name, mean in asdict(lists).items()},
        },
        "attention_checks": panel.checks,
        "exclusion_rule": worded(exclusion_rule(panel)),
        "analysis": ANALYSIS,
        "consent": {"version": experiment.consent_version, "text": experiment.information},
        "contact": experiment.contact,
        "debrief": full_debrief(panel),
    }
    if panel.counts:
        effect = smallest_counts_effect(panel, pool)
        content["counts"] = {
            "movies_each": panel.movies_with_counts,
            "counts_sha256": digest(json.dumps([[each.movie_id, each.counts] for each in pool])),
            "smallest_effect_points": effect and round(100 * effect, 1),
            "analysis": worded(COUNTS_ANALYSIS),
        }
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def read_preregistration(text: str) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(text)
    if content["format"] != FORMAT:
        raise RefusedError(f"This preregistration is of format {content['format']}. Upgrade TagLens.")
    return content


def digest(text: str) -> str:
    """What `sha256sum` gives for the text saved as UTF-8."""
    return sha256(text.encode()).hexdigest()


def full_debrief(panel: Panel) -> str:
    return f"{panel.debrief}\n\n{worded(texts.COUNTS_DEBRIEF)}" if panel.counts else panel.debrief


def exclusion_rule(panel: Panel) -> str:
    rule = "The headline result holds the participants who finished before the panel closed"
    if panel.failures_allowed >= panel.checks:
        return f"{rule}."
    most = f"at most {panel.failures_allowed}" if panel.failures_allowed else "none"
    checks = f"failed {most} of the {panel.checks} attention checks"
    return (
        f"{rule} and who {'passed the attention check' if panel.checks == 1 else checks}. A check is two "
        "lines among a movie’s tags, which say to choose Yes and to choose No. Any other answer fails it."
    )


def _arm(arm: Arm, model: TrainedModel | None) -> dict[str, Any]:
    ranker = site_rankers()[arm.ranker]
    return {
        "name": arm.name,
        "ranker": arm.ranker,
        "description": worded(ranker.description),
        "model_version": model and model.version,
        "untrained": ranker.learned and not (model and model.trained),
    }
