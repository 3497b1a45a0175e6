"""The Replication page, which shows the stored result and requests a new one."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from experiments.dashboard.downloadable import render_downloadable
from experiments.replication.document import FILE_NAME, document, document_context
from experiments.replication.services import JOB, latest_replication, request_replication
from experiments.replication.studies import launched_studies
from experiments.tasks import replicate
from movielens.common.refusals import refusal_as_message
from movielens.dashboard.runs import run_status
from tagging.common import jobs
from tagging.common.access import researchers_only
from tagging.common.downloads import as_download


@researchers_only
def replication(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        with refusal_as_message(request):
            request_replication(study=request.POST.get("study", ""))
            jobs.wake_worker(replicate)
        return redirect("dashboard:replication")

    result = None
    with refusal_as_message(request):
        result = latest_replication()
    if result and "download" in request.GET:
        return as_download(HttpResponse(document(result)), FILE_NAME)
    page = document_context(result) if result else {"tables": [], "figures": []}
    return render_downloadable(
        request,
        "replication/page.html",
        {"section": "replication", "studies": launched_studies(), **run_status(JOB), **page},
        tables=page["tables"],
        figures=page["figures"],
        prefix="replication",
    )
