from typing import Any

from django.db import migrations


def name_evaluated_versions(apps: Any, schema_editor: Any) -> None:
    """An evaluation recorded the id of each file of scores. Add the version that held it then."""
    versions = apps.get_model("tagging", "TrainedModel").objects.order_by("version")
    for run in apps.get_model("tagging", "JobRun").objects.filter(job="evaluate", result__has_key="files"):
        run.result["versions"] = {
            name: found.version
            for name, file in run.result["files"].items()
            if name in run.result["rankers"]
            and (
                found := versions.filter(ranker=name, score_file=file, created_at__lte=run.started_at).last()
            )
        }
        run.save(update_fields=["result"])


class Migration(migrations.Migration):
    dependencies = [("tagging", "0023_withdraw_narrow_models")]

    operations = [migrations.RunPython(name_evaluated_versions, migrations.RunPython.noop)]
