from collections import Counter
from typing import Any

from django.db import migrations
from django.db.models import Count
from django.utils import timezone

MIN_PEOPLE = 20
UNCHECKED = "It was never checked on held-out movies."
NARROW = "Under 20 people gave the site's thumbs and ratings, or one gave most of them."


def withdraw_narrow_models(apps: Any, schema_editor: Any) -> None:
    """Go back to the starter from a model that went live unchecked, or on a few people's labels."""
    versions = apps.get_model("tagging", "TrainedModel").objects
    automatic = list(versions.filter(live=True, trained=True, accepted=True, pinned=False))
    labels: Counter[int] = Counter()
    for name in ("Thumb", "SurveyRating") if automatic else ():
        labels.update(
            dict(apps.get_model("tagging", name).objects.values_list("member").annotate(Count("pk")))
        )
    is_narrow = len(labels) < MIN_PEOPLE or 2 * max(labels.values()) > labels.total()
    cause = NARROW if is_narrow else UNCHECKED
    for model in automatic:
        if not is_narrow and model.validation is not None:
            continue
        of_ranker = versions.filter(ranker=model.ranker)
        # So that a rollback does not land on an earlier night's model of the same labels.
        of_ranker.filter(trained=True).update(live_order=0)
        verdict = f"{model.verdict} An upgrade withdrew it. {cause}"
        versions.filter(pk=model.pk).update(live=False, accepted=False, verdict=verdict)
        if starter := of_ranker.filter(trained=False, score_file=None).order_by("version").last():
            versions.filter(pk=starter.pk).update(live=True, live_order=model.live_order + 1)
        apps.get_model("tagging", "AuditEntry").objects.create(
            subject=f"ranker:{model.ranker}",
            action=f"Withdrew {model.ranker} v{model.version}",
            reason=cause,
            created_at=timezone.now(),
        )


class Migration(migrations.Migration):
    dependencies = [("tagging", "0022_within_reach")]

    operations = [migrations.RunPython(withdraw_narrow_models, migrations.RunPython.noop)]
