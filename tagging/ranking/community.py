"""A tagging site held in memory. It computes the evidence that rankers score, without a database."""

from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tagging.ranking import score, ties
from tagging.ranking.choosing.findings import NO_CORRECTIONS, Corrections, Findings
from tagging.ranking.events.counts import Counts
from tagging.ranking.events.reading import read_records, seconds
from tagging.ranking.events.records import (
    UNKNOWN,
    Application,
    Codes,
    EventColumns,
    Flags,
    Ints,
    Records,
    Search,
    Thumb,
    keys_of,
)
from tagging.ranking.evidence import Evidence, Floats, objects, text_columns
from tagging.ranking.model import LinearModel
from tagging.ranking.priors import PAPER, Priors
from tagging.ranking.rankers import DEFAULT_RANKER, Ranker, get_ranker, starter_model
from tagging.ranking.thumb_effects import ThumbEffects


class SiteWide(NamedTuple):
    tags: dict[str, tuple[float, float]]  # key: (avg_fraction, reputation)
    pairs: dict[tuple[Hashable, str], tuple[float, float]]  # (item, key): (coherence, echo)


class RankedTag(NamedTuple):
    tag: str
    value: float


class Community:
    """A user's repeated application counts once, and their latest thumb on an (item, tag) stands.

    Each kind of event is a list of tuples or dicts, or a DataFrame whose columns are read by name.
    """

    def __init__(
        self,
        applications: Records,
        thumbs: Records = (),
        searches: Records = (),
        priors: Priors = PAPER,
        *,
        corrections: Corrections = NO_CORRECTIONS,
        about_films: bool = True,
    ) -> None:
        self.codes = codes = Codes()
        self.priors, self.corrections, self.about_films = priors, corrections, about_films
        applied = codes.encode(
            (u, m, t, True, time) for u, m, t, time in read_records(Application, applications)
        )
        applied = applied.first_of_each(applied.user, applied.item, applied.tag)
        thumbed = codes.encode(read_records(Thumb, thumbs))
        searched = codes.encode((u, None, t, True, time) for u, t, time in read_records(Search, searches))
        self.load(applied, thumbed, searched)

    def load(self, applications: EventColumns, thumbs: EventColumns, searches: EventColumns) -> None:
        """Give a new community events that `self.codes` has coded. No application may be repeated."""
        self.applications, self.thumbs, self.searches = applications, thumbs, searches
        self.items, self.keys = list(self.codes.items), list(self.codes.tags)
        self._item_hashes, self._tag_hashes = ties.hashes(self.items), ties.hashes(self.keys)
        self._item_ids, self._text = objects(self.items), text_columns(self.keys)
        self._starters: dict[str, LinearModel] = {}

    def rank(
        self,
        item: Hashable,
        ranker: Ranker | str = DEFAULT_RANKER,
        viewer: Hashable | None = None,
        model: LinearModel | None = None,
    ) -> list[RankedTag]:
        """The item's tags, best first, without any that the ranker passes over.

        A learned ranker that is given no model uses its starter model.
        """
        applied, code = self.counts.applied, self.codes.items.get(item, UNKNOWN)
        first, last = np.searchsorted(applied.left, [code, code + 1])
        tags = applied.right[first:last]
        viewers = self.codes.user_codes([viewer] * len(tags))
        evidence = self.coded_evidence(applied.left[first:last], tags, viewers)
        ranker = get_ranker(ranker)
        best_first, values = self._ranked(ranker, model, evidence)
        shown = ranker.choose(evidence, best_first.tolist()).shown
        return [RankedTag(self.codes.names[tags[row]], float(values[row])) for row in shown]

    def top_tags(
        self, ranker: Ranker | str, limit: int = 5, model: LinearModel | None = None
    ) -> list[RankedTag]:
        """The site's best tags as a visitor sees them, each judged on the item where it does best."""
        ranker, evidence, tags = get_ranker(ranker), self.candidates(), self.counts.applied.right
        best_first, values = self._ranked(ranker, model, evidence)
        best_first = best_first[ranker.may_show(evidence)[best_first]]
        firsts = np.sort(np.unique(tags[best_first], return_index=True)[1])[:limit]
        return [RankedTag(self.codes.names[tags[row]], float(values[row])) for row in best_first[firsts]]

    def evidence(
        self, items: Sequence[Hashable], tags: Sequence[str], viewers: Sequence[Hashable] | None = None
    ) -> Evidence:
        """One candidate for each position. Items, tags and viewers never seen have no counts."""
        viewers = [None] * len(items) if viewers is None else viewers
        if not len(items) == len(tags) == len(viewers):
            raise ValueError("Give one item, one tag and one viewer for each candidate.")
        codes, keys = self.codes, keys_of(tags)
        item, tag = codes.item_codes(items), codes.tag_codes(keys)
        return self.counts.evidence(
            item,
            tag,
            codes.user_codes(viewers),
            **self.findings.columns(item, tag),
            **self.effects.columns(item, tag),
            noise=ties.noise(items, keys),
            movie_id=objects(items),
            **text_columns(keys),
        )

    def candidates(self, items: Iterable[Hashable] | None = None) -> Evidence:
        """Every applied (item, tag), or those of some items, as a visitor sees it."""
        item, tag = self.counts.applied.left, self.counts.applied.right
        if items is not None:
            wanted = np.isin(item, self.codes.item_codes(items))
            item, tag = item[wanted], tag[wanted]
        return self.coded_evidence(item, tag, np.full(len(item), UNKNOWN))

    def starter(self, ranker: Ranker | str) -> LinearModel:
        name = get_ranker(ranker).name
        if name not in self._starters:
            self._starters[name] = starter_model(
                ranker, self.candidates(), self.priors, about_films=self.about_films
            )
        return self._starters[name]

    def site_wide(self) -> SiteWide:
        """The features that depend on the whole site, for every applied tag."""
        counts, keys = self.counts, self.keys
        fractions, reputations = counts.avg_fraction.tolist(), counts.reputation.tolist()
        items = map(self.items.__getitem__, counts.applied.left)
        pairs = zip(items, map(keys.__getitem__, counts.applied.right), strict=True)
        values = zip(counts.coherence.tolist(), counts.echo.tolist(), strict=True)
        return SiteWide(
            tags={keys[t]: (fractions[t], reputations[t]) for t in np.unique(counts.applied.right)},
            pairs=dict(zip(pairs, values, strict=True)),
        )

    def before(self, time: float | date | np.datetime64 | str) -> "Community":
        """The community as it stood just before that instant."""
        kinds, instant = (self.applications, self.thumbs, self.searches), seconds(time)
        if instant is None:
            raise ValueError(f"{time!r} is not a time.")
        return self.with_events(*(events[events.time < instant] for events in kinds))

    def shared(self) -> "Community":
        """As on a site where an item holds a tag once: only each first application is kept."""
        apps = self.applications
        return self.with_events(apps.first_of_each(apps.item, apps.tag), self.thumbs, self.searches)

    @cached_property
    def counts(self) -> Counts:
        return Counts(self.codes, self.applications, self.thumbs, self.searches, self.priors)

    @cached_property
    def findings(self) -> Findings:
        return Findings(
            self.keys, self.applications, self.counts, self.corrections, about_films=self.about_films
        )

    @cached_property
    def effects(self) -> ThumbEffects:
        return ThumbEffects(self.counts, self._expected, len(self.keys))

    @cached_property
    def _expected(self) -> Floats:
        """Each thumbed tag's chance of an up. By the shipped prior, so that effects hold for every model."""
        thumbed = self.counts.thumbed
        evidence = self._counted(thumbed.left, thumbed.right, np.full(len(thumbed), UNKNOWN))
        shipped = starter_model(DEFAULT_RANKER, evidence, self.priors, about_films=self.about_films)
        return score.probability(score.prior(shipped, evidence, self.priors))

    def noise(self, item: Ints, tag: Ints) -> Floats:
        return ties.mix(self._item_hashes[item], self._tag_hashes[tag])

    def coded_evidence(self, item: Ints, tag: Ints, viewer: Ints) -> Evidence:
        return self._counted(
            item, tag, viewer, **self.findings.columns(item, tag), **self.effects.columns(item, tag)
        )

    def _counted(self, item: Ints, tag: Ints, viewer: Ints, **more: Any) -> Evidence:
        text = {name: column[tag] for name, column in self._text.items()}
        return self.counts.evidence(
            item, tag, viewer, noise=self.noise(item, tag), movie_id=self._item_ids[item], **text, **more
        )

    def _ranked(self, ranker: Ranker, model: LinearModel | None, evidence: Evidence) -> tuple[Ints, Floats]:
        """The rows best first, and each row's value."""
        if ranker.learned and model is None:
            model = self.starter(ranker)
        best_first = ties.order(ranker.score(evidence, self.priors, model), evidence.noise)
        return best_first, ranker.value(evidence, self.priors, model)

    def with_only_thumbs(self, rows: Flags) -> "Community":
        """With these rows of `counts.thumbs`. What depends on applications alone is not computed again."""
        counts = self.counts.with_only_thumbs(rows)
        other = self.with_events(self.applications, counts.thumbs, self.searches)
        expected = self._expected[self.counts.thumbed.find(counts.thumbed.left, counts.thumbed.right)]
        vars(other).update(counts=counts, findings=self.findings, _expected=expected)
        return other

    def with_events(
        self, applications: EventColumns, thumbs: EventColumns, searches: EventColumns
    ) -> "Community":
        other = copy(self)
        for derived in ("counts", "findings", "effects", "_expected"):
            vars(other).pop(derived, None)
        other.applications, other.thumbs, other.searches, other._starters = applications, thumbs, searches, {}
        return other
