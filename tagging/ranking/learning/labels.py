"""Judgements of tags, each with the evidence that a ranker may use to predict it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import starmap

import numpy as np

from tagging.ranking.community import Community
from tagging.ranking.events.combinations import Combinations
from tagging.ranking.events.records import UNKNOWN, Codes, EventColumns, Flags, Ints, Rating, Records
from tagging.ranking.evidence import Evidence, Floats

VALUABLE_STARS = 3
NOT_SURE = -1


@dataclass(frozen=True)
class Labels:
    evidence: Evidence
    valuable: Flags
    user: Ints
    item: Ints
    tag: Ints
    is_thumb: Flags
    stars: Floats  # NaN for a thumb

    def __len__(self) -> int:
        return len(self.valuable)

    def __getitem__(self, rows: Ints | Flags) -> "Labels":
        return Labels(
            self.evidence.only(rows), *(getattr(self, field.name)[rows] for field in fields(self)[1:])
        )

    def __add__(self, other: "Labels") -> "Labels":
        def joined(left: object, right: object, names: Sequence[str]) -> list[np.ndarray]:
            return [np.concatenate([getattr(left, name), getattr(right, name)]) for name in names]

        evidence = Evidence(*joined(self.evidence, other.evidence, [f.name for f in fields(Evidence)]))
        return Labels(evidence, *joined(self, other, [field.name for field in fields(self)[1:]]))

    @property
    def contest(self) -> Ints:
        """Labels with the same number may be compared. Thumbs are harsher than stars, so they stay apart."""
        return 2 * self.item + self.is_thumb


def survey_labels(community: Community, ratings: Records) -> Labels:
    """Each rater's last answer about each tag that someone applied to the movie."""
    own, codes = Codes(), community.codes
    given = [rating for rating in starmap(Rating, ratings) if rating.stars != NOT_SURE]
    # A rating has no time, so its position in the input serves as one.
    answers = own.encode(
        (user, item, tag, _is_valuable(stars), place) for place, (user, item, tag, stars) in enumerate(given)
    )
    answers = answers.last_of_each(answers.user, answers.item, answers.tag)
    item, tag = codes.item_codes(own.items)[answers.item], codes.tag_codes(own.tags)[answers.tag]
    applied = community.counts.applied.find(item, tag) >= 0
    answers, item, tag = answers[applied], item[applied], tag[applied]
    viewer = codes.user_codes(own.users)[answers.user]
    # One code for a person's ratings and thumbs. Those who only rated get codes after the community's.
    user = np.where(viewer == UNKNOWN, len(codes.users) + answers.user, viewer)
    evidence = community.coded_evidence(item, tag, viewer)
    stars = np.array([given[int(place)].stars for place in answers.time], dtype=np.float64)
    return Labels(evidence, answers.up, user, item, tag, np.zeros(len(item), dtype=bool), stars)


def thumb_cutoff(community: Community) -> float | None:
    """The time that splits thumbs into an earlier half for features and a later half for labels."""
    times = np.sort(community.thumbs.time[np.isfinite(community.thumbs.time)])
    untimed = len(community.thumbs) - len(times)
    return float(times[max(len(times) - untimed, 0) // 2]) if len(times) else None


def thumb_labels(community: Community, cutoff: float) -> Labels:
    """Thumbs from the cut-off on, with the evidence as it stood before it."""
    thumbs = community.thumbs[community.thumbs.time >= cutoff]
    thumbs = thumbs.last_of_each(thumbs.user, thumbs.item, thumbs.tag)
    thumbs = thumbs[~_among(thumbs, community.applications)]
    evidence = community.before(cutoff).coded_evidence(thumbs.item, thumbs.tag, thumbs.user)
    is_thumb, no_stars = np.ones(len(thumbs), dtype=bool), np.full(len(thumbs), np.nan)
    labels = Labels(evidence, thumbs.up, thumbs.user, thumbs.item, thumbs.tag, is_thumb, no_stars)
    # A thumb that was also set before the cut-off would leak into its own features.
    return labels[(evidence.item_apps > 0) & (evidence.user_rating == 0)]


def _among(events: EventColumns, others: EventColumns) -> Flags:
    pairs = Combinations(others.item, others.tag)
    return (
        Combinations(pairs.of_event, others.user).find(pairs.find(events.item, events.tag), events.user) >= 0
    )


def _is_valuable(stars: float) -> bool:
    if not 1 <= stars <= 5:
        raise ValueError(f"A rating is 1 to 5 stars, or {NOT_SURE} for 'not sure'; {stars!r} is neither.")
    return bool(stars >= VALUABLE_STARS)
