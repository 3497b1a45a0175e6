"""Background runs, as the pages that start them show them."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from experiments.dashboard.common import actor
from movielens.common.refusals import refusal_as_message
from movielens.ops.jobs import PAGES, UNDER_WAY, JobStatus
from tagging.common import jobs
from tagging.common.access import form_of, researchers_only
from tagging.models import JobRun

OVERVIEW = "dashboard:overview"


def run_status(job: str) -> dict[str, JobRun | None]:
    """For dashboard/progress.html: the run under way, or else the last one if it ended badly."""
    jobs.reap_killed_runs()
    status = JobStatus(job)
    return {"active": status.active, "failed": None if status.active else status.failed}


@researchers_only
@require_safe
@never_cache
def progress(request: HttpRequest, run_id: int) -> JsonResponse:
    jobs.reap_killed_runs()
    run = get_object_or_404(JobRun.objects.defer("result"), pk=run_id)
    return JsonResponse(
        {
            "queued": run.state == JobRun.State.QUEUED,
            "ended": run.state not in UNDER_WAY,
            "progress": run.progress,
            "message": run.message,
        }
    )


@researchers_only
@form_of(OVERVIEW)
def cancel(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(JobRun.objects.defer("result"), pk=run_id)
    with refusal_as_message(request):
        jobs.cancel_run(run=run, actor=actor(request))
        messages.success(request, "The request is cancelled.")
    return redirect(OVERVIEW if request.POST.get("section") == "overview" else PAGES.get(run.job, OVERVIEW))
