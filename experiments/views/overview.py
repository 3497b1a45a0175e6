from django.http import HttpRequest, HttpResponse

from experiments.views.sheets import render_sheet
from tagging.access import researchers_only


@researchers_only
def overview(request: HttpRequest) -> HttpResponse:
    return render_sheet(request, "dashboard/base.html", {"section": "overview"})
