"""An experiment's page, and its export."""

from datetime import datetime
from tempfile import TemporaryFile

from django.http import FileResponse, Http404, HttpRequest, HttpResponse

from experiments import results
from experiments.dashboard.common import frame, get_experiment
from experiments.dashboard.downloadable import render_downloadable
from experiments.dashboard.drafts import draft_page
from experiments.dashboard.drawn import as_drawn, outdated
from experiments.export import zip_study
from experiments.models import Experiment
from experiments.presentation import records
from experiments.presentation.result import result_page
from experiments.results.report import Report
from experiments.studies.selectors import audit_trail
from tagging.common.access import researchers_only
from tagging.site.selectors import current_site


@researchers_only
def experiment_page(request: HttpRequest, slug: str) -> HttpResponse:
    experiment = get_experiment(slug)
    if not experiment.launched_at:
        return draft_page(request, experiment)
    if not (drawn := as_drawn(request, f"result:{experiment.pk}", lambda: _read(experiment))):
        return outdated(request)
    report, last_act = drawn.value
    page, arm = result_page(report), report["verdict"]["winner"]
    winner = report["arms"][arm]["ranker"] if arm and experiment.is_over else None
    context = {
        **frame(experiment),
        **page.context,
        "counted_at": not experiment.is_over
        and results.is_large(experiment)
        and datetime.fromisoformat(report["as_of"]),
        "winner": winner,
        "can_promote": winner and winner != current_site().default_ranker and not results.alarms(report),
        "query": drawn.query,
    }
    return render_downloadable(
        request,
        "experiments/study.html",
        context,
        tables=[*page.tables, records.audit_table(experiment, last_act)],
        figures=page.figures,
        prefix=slug,
        simulated=experiment.simulated,
    )


@researchers_only
def export(request: HttpRequest, slug: str) -> FileResponse:
    experiment = get_experiment(slug)
    if not experiment.launched_at:
        raise Http404("A draft has nothing to export.")
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    zip_study(experiment=experiment, file=file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{slug}{'-simulated' * experiment.simulated}.zip")


def _read(experiment: Experiment) -> tuple[Report, int]:
    """The report, and the id of the last act in the audit trail, which goes on after the report is frozen."""
    report = results.read_report(experiment)
    return report, max(audit_trail(experiment).values_list("pk", flat=True), default=0)
