"""The site's recent traffic, from which a browsing study is planned."""

from datetime import timedelta

import numpy as np
from django.db.models import QuerySet

from experiments import stats
from experiments.models import Participant
from tagging import clock
from tagging.models import Member, Site, Thumb
from tagging.site.selectors import current_site


def recent_traffic(days: int) -> stats.Traffic | None:
    """Summarise the recent thumbs of members who could take part. A new site has a shorter window."""
    now = clock.now()
    start = now - timedelta(days=days)
    thumbs = Thumb.objects.filter(set_at__range=(start, now), member__in=_browsing_members())
    rows = thumbs.values_list("member", "movie", "value")
    member, movie, value = np.array(list(rows), dtype=int).reshape(-1, 3).T
    if len(member) and not Thumb.objects.filter(set_at__lt=start).exists():
        start = thumbs.earliest("set_at").set_at or start
    span = max(1.0, (now - start) / timedelta(days=1))
    return stats.recent_traffic(member=member, movie=movie, up=value > 0, days=span)


def possible_raters() -> int:
    """Count the members who could take part. On a real site without a host, that requires a login."""
    site, members = current_site(), _browsing_members()
    return (
        members.exclude(user=None) if site.kind == Site.Kind.REAL and not site.has_host else members
    ).count()


def _browsing_members() -> QuerySet[Member]:
    """Panel participants are left out: their answers become thumbs, but they never browse."""
    participants = Participant.objects.exclude(member=None).values("member")
    return Member.objects.filter(opted_out=False).exclude(user__is_staff=True).exclude(pk__in=participants)
