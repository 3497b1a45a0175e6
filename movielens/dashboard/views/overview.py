from datetime import datetime

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from experiments.dashboard.downloadable import render_downloadable, wants_file
from experiments.dashboard.listing import open_ones_first, with_reports
from experiments.presentation.table import percent
from experiments.studies.missing import why_missing
from movielens.dashboard.growth import read_growth
from movielens.dashboard.presentation.overview import growth_figures, jobs_table, models_table
from movielens.dashboard.steps import first_steps
from movielens.ops.backup.nightly import last_backup, missing_file
from movielens.ops.jobs import job_statuses
from movielens.ops.monitoring.problems import find_problems
from tagging.common import jobs
from tagging.common.access import is_owner, researchers_only
from tagging.models import JobRun
from tagging.ranking.rankers import DEFAULT_RANKER
from tagging.site.selectors import current_site
from tagging.tags.community import totals

LATEST = 2


@researchers_only
def overview(request: HttpRequest) -> HttpResponse:
    now, is_page = totals(), not wants_file(request)
    growth = read_growth(now)
    jobs.reap_killed_runs()
    statuses, steps = job_statuses(), first_steps(now, for_owner=is_owner(request.user))
    site = current_site()
    context = {
        "section": "overview",
        "problems": is_page and find_problems(),
        "steps": steps,
        "next_step": next((step for step in steps if not step.done), None),
        "default_is_missing": why_missing([site.default_ranker]),
        "offers_switch": not site.default_chosen and site.default_ranker != DEFAULT_RANKER,
        "fallback": DEFAULT_RANKER,
        "queued": [each for each in statuses if each.active and each.active.state == JobRun.State.QUEUED],
        "totals": now,
        "share_rated": percent(now.share_rated or 0),
        "studies": with_reports(open_ones_first()[:LATEST]) if is_page else [],
        "counted_at": datetime.fromisoformat(growth["counted_at"]),
        "backup": last_backup(),
        "backup_is_missing": missing_file(),
        "makes_backups": settings.TAGLENS_BACKUPS_KEPT,
    }
    figures = growth_figures(growth["rows"])
    tables = [jobs_table(statuses), models_table()]
    return render_downloadable(request, "dashboard/overview.html", context, tables=tables, figures=figures)
