"""Labels: people's ratings and thumbs, each with the evidence that a ranker may use to predict it.

Thumbs are features as well as labels. So the people who thumbed are dealt into folds, and the labels of
each fold are predicted from the thumbs of the others.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from tagging.ranking import ties
from tagging.ranking.community import Community
from tagging.ranking.events.combinations import Combinations, at, total
from tagging.ranking.events.reading import read_records
from tagging.ranking.events.records import UNKNOWN, Codes, EventColumns, Flags, Ints, Rating, Records
from tagging.ranking.evidence import Evidence, Floats, joined

VALUABLE_STARS = 3
NOT_SURE = -1
KINDS = ("survey", "panel", "thumbs")
SURVEY, PANEL, THUMBS = range(len(KINDS))
RATER_FOLDS = 5
# Fewer answers than this could equal another person's by chance.
_MIN_COPIED = 5


@dataclass(frozen=True)
class Answers:
    valuable: Flags
    user: Ints
    item: Ints
    tag: Ints
    kind: Ints  # an index of KINDS
    stars: Floats  # NaN for a thumb
    rater_fold: Ints  # from 1 to RATER_FOLDS, or 0 for a person with no thumbs

    def __len__(self) -> int:
        return len(self.valuable)

    def __getitem__(self, rows: Ints | Flags) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def is_thumb(self) -> Flags:
        return np.asarray(self.kind != SURVEY)

    @property
    def contest(self) -> Ints:
        """Only labels with the same number are compared: those of one movie and one fold of raters.

        Across folds, each of two labels would be in the other's features. Thumbs are harsher than stars, so
        they stay apart too.
        """
        return (2 * self.item + self.is_thumb) * (RATER_FOLDS + 1) + self.rater_fold


@dataclass(frozen=True)
class Labels(Answers):
    evidence: Evidence


def gather_answers(community: Community, ratings: Records, panel: Iterable[Hashable] = ()) -> Answers:
    """Each person's last rating, or else their thumb, for each tag that someone applied to the movie.

    A thumb on the member's own application is left out. `panel` names those whose thumbs a panel asked for.
    """
    rated, stars = _ratings(community, ratings)
    thumbs = community.counts.thumbs
    thumbs = thumbs[~_among(thumbs, community.applications) & ~_among(thumbs, rated)]
    thumbs = thumbs[community.counts.applied.find(thumbs.item, thumbs.tag) != UNKNOWN]
    in_panel = np.isin(thumbs.user, community.codes.user_codes(panel))
    user = np.r_[rated.user, thumbs.user]
    return Answers(
        valuable=np.r_[rated.up, thumbs.up],
        user=user,
        item=np.r_[rated.item, thumbs.item],
        tag=np.r_[rated.tag, thumbs.tag],
        kind=np.r_[np.full(len(rated), SURVEY), np.where(in_panel, PANEL, THUMBS)],
        stars=np.r_[stars, np.full(len(thumbs), np.nan)],
        rater_fold=RaterFolds(community).of(user),
    )


def with_evidence(community: Community, answers: Answers) -> Labels:
    """The answers, sorted by fold of raters, with the evidence for each."""
    answers, folds, parts = answers[np.argsort(answers.rater_fold, kind="stable")], RaterFolds(community), []
    for fold in np.unique(answers.rater_fold).tolist() or [0]:
        own = answers[answers.rater_fold == fold]
        parts.append(folds.without(fold).coded_evidence(own.item, own.tag, own.user))
    # A person's thumbs on the tag for other movies are fair evidence. The one for this movie is the answer.
    counts = community.counts
    rated, here = (
        counts.rated.find(answers.user, answers.tag),
        counts.user_rating(answers.item, answers.tag, answers.user),
    )
    evidence = replace(
        joined(parts),
        user_ups=at(counts.user_ups, rated) - (here > 0),
        user_thumbs=at(counts.rated.count, rated) - (here != 0),
    )
    return Labels(**vars(answers), evidence=evidence)


class RaterFolds:
    """Deals the people who thumbed into folds, by what they thumbed, so that their ids make no difference."""

    def __init__(self, community: Community) -> None:
        self._community, thumbs = community, community.counts.thumbs
        noise = community.noise(thumbs.item, thumbs.tag) * (1 + thumbs.up)
        given, fingerprint = total(thumbs.user, 0), ties.rounded(total(thumbs.user, 0, noise) % 1)
        # The busiest are dealt first, so that the folds have about as many thumbs each.
        dealt = np.argsort(np.lexsort((fingerprint, -given)))
        self._fold = np.append(np.where(given > 0, dealt % RATER_FOLDS + 1, 0), 0)

    def of(self, user: Ints) -> Ints:
        return self._fold[np.minimum(user, len(self._fold) - 1)]

    def without(self, fold: int) -> Community:
        """The community without the thumbs of that fold."""
        site = self._community
        return site.with_only_thumbs(self.of(site.counts.thumbs.user) != fold) if fold else site


def _ratings(community: Community, ratings: Records) -> tuple[EventColumns, Floats]:
    """The ratings of applied tags in the community's codes, and their stars."""
    own, codes = Codes(), community.codes
    given = [rating for rating in read_records(Rating, ratings) if rating.stars != NOT_SURE]
    # A rating has no time, so its position in the input serves as one.
    rated = own.encode(
        (user, item, tag, _is_valuable(stars), place) for place, (user, item, tag, stars) in enumerate(given)
    )
    # One code for a person's ratings and thumbs. Those who only rated get codes after the community's.
    known = codes.user_codes(own.users)
    rated = replace(
        rated,
        user=np.where(known == UNKNOWN, len(codes.users) + np.arange(len(known)), known)[rated.user],
        item=codes.item_codes(own.items)[rated.item],
        tag=codes.tag_codes(own.tags)[rated.tag],
    )
    rated = rated[community.counts.applied.find(rated.item, rated.tag) != UNKNOWN]
    rated = rated.last_of_each(rated.user, rated.item, rated.tag)
    rated = replace(rated, user=_true_authors(rated, community))
    rated = rated.last_of_each(rated.user, rated.item, rated.tag)
    return rated, np.array([given[int(place)].stars for place in rated.time], dtype=np.float64)


def _true_authors(rated: EventColumns, community: Community) -> Ints:
    """Each rating's person. Exported thumbs that are imported as ratings come back under other ids.

    So a rater with no thumbs is taken to be the member whose thumbs repeat most of their ratings, and
    contradict none.
    """
    from scipy.sparse import coo_array

    thumbs, thumbed = community.counts.thumbs, community.counts.thumbed
    place, size = thumbed.find(rated.item, rated.tag), total(rated.user, 0)
    rows = (place != UNKNOWN) & ~np.isin(rated.user, thumbs.user)
    if not rows.any():
        return rated.user
    shape = (len(size), len(thumbed))
    answers = coo_array((np.where(rated.up, 1, -1)[rows], (rated.user[rows], place[rows])), shape).tocsr()
    others = coo_array((np.where(thumbs.up, 1, -1), (thumbed.of_event, thumbs.user))).tocsr()
    shared = abs(answers) @ abs(others)
    # The number of answers in common, less a penalty for each contradiction that no match makes up for.
    matches = shared - (shared - answers @ others) * len(rated)
    is_copy = matches.max(axis=1).toarray().ravel() >= np.maximum(size / 2, _MIN_COPIED)
    return np.where(is_copy, matches.argmax(axis=1), np.arange(len(size)))[rated.user]


def _among(events: EventColumns, others: EventColumns) -> Flags:
    pairs = Combinations(others.item, others.tag)
    return (
        Combinations(pairs.of_event, others.user).find(pairs.find(events.item, events.tag), events.user) >= 0
    )


def _is_valuable(stars: float) -> bool:
    if not 1 <= stars <= 5:
        raise ValueError(f"A rating is 1 to 5 stars, or {NOT_SURE} for 'not sure'; {stars!r} is neither.")
    return bool(stars >= VALUABLE_STARS)
