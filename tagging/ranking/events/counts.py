"""Counts a community's events, for the fields of Evidence."""

from copy import copy
from typing import Any

import numpy as np

from tagging.ranking.events import sitewide
from tagging.ranking.events.combinations import Combinations, at, total
from tagging.ranking.events.records import UNKNOWN, Codes, EventColumns, Flags, Ints
from tagging.ranking.evidence import Evidence, Floats
from tagging.ranking.formulas import mean_user_avg, smoothed
from tagging.ranking.priors import Priors


class Counts:
    def __init__(
        self, codes: Codes, apps: EventColumns, thumbs: EventColumns, searches: EventColumns, priors: Priors
    ) -> None:
        tags, items = len(codes.tags), len(codes.items)
        self.applied, self._priors = Combinations(apps.item, apps.tag), priors
        self._user_tags = user_tags = Combinations(apps.user, apps.tag)
        by_members = searches[searches.user != codes.users.get(None, UNKNOWN)]
        self.movie_apps = total(apps.item, items)
        self.per_tag: dict[str, Floats] = {
            "tag_apps": total(apps.tag, tags),
            "tag_users": total(user_tags.right, tags),
            "tag_items": total(self.applied.right, tags),
            "tag_searches": total(searches.tag, tags),
            "tag_search_users": total(Combinations(by_members.user, by_members.tag).right, tags),
        }
        self.avg_fraction = sitewide.avg_fraction(user_tags, Combinations(apps.user, apps.item), tags, priors)
        self.apps_per_user = sitewide.apps_per_user(user_tags, tags)
        votes = self.applied.sum(sitewide.vote_weights(user_tags.count[user_tags.of_event]))
        self.app_weight = np.round(votes / self.applied.count, 3)
        self.coherence = sitewide.coherence(self.applied, votes)
        self.echo = sitewide.echo(apps.user, self.applied)
        self._count_thumbs(thumbs.last_of_each(thumbs.user, thumbs.item, thumbs.tag))

    def with_only_thumbs(self, rows: Flags) -> "Counts":
        other = copy(self)
        other._count_thumbs(self.thumbs[rows])
        return other

    def _count_thumbs(self, thumbs: EventColumns) -> None:
        self.thumbs, tags = thumbs, len(self.per_tag["tag_apps"])
        self.thumbed = Combinations(thumbs.item, thumbs.tag)
        self.rated = Combinations(thumbs.user, thumbs.tag)
        self.item_ups, self.user_ups = self.thumbed.sum(thumbs.up), self.rated.sum(thumbs.up)
        self._own = Combinations(self.thumbed.of_event, thumbs.user)
        self._own_rating = 2 * self._own.sum(thumbs.up) - 1
        user_avg = smoothed(self.user_ups, self.rated.count, self._priors.user_tag)
        self.per_tag = self.per_tag | {
            "tag_ups": total(thumbs.tag, tags, thumbs.up),
            "tag_thumbs": total(thumbs.tag, tags),
            "tag_raters": total(self.rated.right, tags),
            "user_avg_sum": total(self.rated.right, tags, user_avg),
        }
        liking = mean_user_avg(self.per_tag["user_avg_sum"], self.per_tag["tag_raters"], self._priors)
        self.reputation = sitewide.reputation(self._user_tags, liking)

    def user_rating(self, item: Ints, tag: Ints, viewer: Ints) -> Floats:
        return at(self._own_rating, self._own.find(self.thumbed.find(item, tag), viewer))

    def evidence(self, item: Ints, tag: Ints, viewer: Ints, **uncounted: Any) -> Evidence:
        """The counts for these codes, joined to the fields that are not counts."""
        applied, thumbed = self.applied.find(item, tag), self.thumbed.find(item, tag)
        rated = self.rated.find(viewer, tag)
        per_tag: dict[str, Any] = {name: at(counts, tag) for name, counts in self.per_tag.items()}
        return Evidence(
            **uncounted,
            **per_tag,
            movie_apps=at(self.movie_apps, item),
            item_apps=at(self.applied.count, applied),
            item_ups=at(self.item_ups, thumbed),
            item_thumbs=at(self.thumbed.count, thumbed),
            user_ups=at(self.user_ups, rated),
            user_thumbs=at(self.rated.count, rated),
            user_rating=self.user_rating(item, tag, viewer),
            avg_fraction=at(self.avg_fraction, tag, np.nan),
            reputation=at(self.reputation, tag, np.nan),
            apps_per_user=at(self.apps_per_user, tag, np.nan),
            app_weight=at(self.app_weight, applied, 1),
            coherence=at(self.coherence, applied, np.nan),
            echo=at(self.echo, applied, np.nan),
        )
