"""Trouble with studies, and with the rankers that they and the site need."""

from collections.abc import Iterator

from django.urls import reverse
from django.utils.text import slugify

from experiments import results
from experiments.dashboard.listing import Reports
from experiments.models import Experiment
from experiments.presentation.table import minute
from experiments.studies.checks import Status
from experiments.studies.missing import missing_for_studies, why_arms_are_missing
from experiments.studies.selectors import own_pause
from movielens.dashboard.trouble.record import Trouble
from tagging.ranking.rankers import DEFAULT_RANKER
from tagging.site.selectors import current_site

MEND_RANKER = "Install or mend its package, and restart the site and its worker."


def running_studies() -> list[Experiment]:
    """Those whose reports `find_trouble` wants. A panel's checks raise no alarm."""
    studies = Experiment.objects.unfrozen().filter(design=Experiment.Design.BROWSING)
    return [study for study in studies if not study.is_over]


def study_alarms(reports: Reports) -> Iterator[Trouble]:
    for study, report in reports:
        for check in results.alarms(report) if report and not study.is_over else ():
            yield Trouble(
                Status.ALARM,
                f"“{study.name}” has a health alarm",
                f"Its check “{check['name']}” has failed.",
                "Find the cause while the study still runs. Its page has the details.",
                "Open the study",
                study.get_absolute_url(),
                detail=check["message"],
                kind=f"health-{study.pk}-{slugify(check['name'])}",
            )


def paused_studies() -> Iterator[Trouble]:
    for study in Experiment.objects.unfrozen():
        if pause := own_pause(study):
            is_missing = why_arms_are_missing(study)
            yield Trouble(
                Status.ALARM,
                f"“{study.name}” paused itself",
                f"It lacked a ranker on {minute(pause.created_at)} UTC. No new thumb counts meanwhile.",
                f"{MEND_RANKER} Then resume it." if is_missing else "Its rankers are back, so resume it.",
                "Manage the study",
                reverse("dashboard:manage", args=[study.slug]),
                detail=pause.reason,
                kind=f"paused-{study.pk}",
            )


def missing_rankers() -> Iterator[Trouble]:
    for each in missing_for_studies():
        if each.name == current_site().default_ranker:
            yield Trouble(
                Status.ALARM,
                f"The default ranker, {each.name}, is missing",
                f"Members get {DEFAULT_RANKER} in its place.",
                f"{MEND_RANKER} Or choose another default.",
                "Rankers",
                reverse("dashboard:rankers"),
                detail=each.cause,
                kind="default-ranker",
            )
        else:
            yield Trouble(Status.WARNING, f"{each.name} is missing", each.cause, MEND_RANKER)


def ended_studies() -> Iterator[Trouble]:
    """No trouble, but mailed like it. The result stays behind the sign-in."""
    for study in Experiment.objects.filter(launched_at__isnull=False):
        if study.is_over:
            yield Trouble(
                Status.OK,
                f"“{study.name}” has ended",
                f"It {'was stopped' if study.stopped_at else 'finished'} on {minute(study.closes_at)} UTC.",
                "Its page has the result and the export.",
                url=study.get_absolute_url(),
                kind=f"ended-{study.pk}",
                happened_at=study.closes_at,
            )
