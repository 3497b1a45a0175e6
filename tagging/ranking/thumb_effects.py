"""What thumbs say beyond the prior, with each member's leniency taken out and their influence limited."""

from typing import Any

import numpy as np

from tagging.ranking import score
from tagging.ranking.events.combinations import at, mean, total
from tagging.ranking.events.counts import Counts
from tagging.ranking.events.records import EventColumns, Flags, Ints
from tagging.ranking.evidence import Floats

# A member's thumbs on one tag count in full on this many movies. More than that share the same weight.
FULL_THUMBS = 3
# A member's thumbs carry to other movies at half weight once they have thumbed this many tags.
HALF_WEIGHT_AT = 3
# Each of a tag's users counts as this much of a thumb that went as expected, which steadies a common tag.
USER_THUMBS = 0.5
# However rare a member's thumbs down are, one counts as no more than this.
MOST_WEIGHT = 5.0
# Smoothing, in thumbs. The site's rate of ups or downs is pulled to 1, and a member's to the site's.
_SITE_STRENGTH, _MEMBER_STRENGTH = 3.0, 10.0


class ThumbEffects:
    """`expected` is the prior's chance of a thumb up, for each of `counts.thumbed`."""

    def __init__(self, counts: Counts, expected: Floats, tags: int) -> None:
        self._thumbed, rated, thumbs = counts.thumbed, counts.rated, counts.thumbs
        up, place = thumbs.up, counts.thumbed.of_event
        chance, share = expected[place], 1 / rated.count[rated.of_event]
        weight = _weights(thumbs, chance, share)

        tags_thumbed = total(rated.left, 0)[thumbs.user]
        carried = weight * share * tags_thumbed / (tags_thumbed + HALF_WEIGHT_AT)
        surplus = total(thumbs.tag, tags, carried * (up - chance))
        counted = total(thumbs.tag, tags, carried) + USER_THUMBS * counts.per_tag["tag_users"]
        # Rounded, or each new thumb would make the refresh write every thumbed row again.
        self.favour = np.round(score.effect(surplus, counted, score.TAG_SD), 3)

        weight = weight * np.minimum(FULL_THUMBS * share, 1)
        self.up_weight, self.down_weight = (
            np.nan_to_num(mean(place[way], len(expected), weight[way]), nan=1).round(2) for way in (up, ~up)
        )

    def columns(self, item: Ints, tag: Ints) -> dict[str, Any]:
        """The fields of Evidence that follow from the effects."""
        place = self._thumbed.find(item, tag)
        return {
            "favour": at(self.favour, tag),
            "up_weight": at(self.up_weight, place, 1),
            "down_weight": at(self.down_weight, place, 1),
        }


def _weights(thumbs: EventColumns, chance: Floats, share: Floats) -> Floats:
    """If a member gives twice the thumbs up that the prior expects, each counts half. Likewise for downs.

    `share` makes a member's thumbs on one tag count once in all.
    """
    of_tag = share / total(thumbs.tag, 0, share)[thumbs.tag]  # each tag counts once for the site

    def rate(given: Flags, expected: Floats) -> Floats:
        """For each thumb, how many of this kind its member gave for each one expected."""
        site = (of_tag @ given + _SITE_STRENGTH) / (of_tag @ expected + _SITE_STRENGTH)
        seen = total(thumbs.user, 0, share * given) + _MEMBER_STRENGTH * site
        return np.asarray(seen / (total(thumbs.user, 0, share * expected) + _MEMBER_STRENGTH))[thumbs.user]

    ups, downs = rate(thumbs.up, chance), rate(~thumbs.up, 1 - chance)
    # Scaled so that a thumb up never counts as more than one, which could lift a poor tag a long way.
    return np.minimum(np.where(thumbs.up, 1, ups / downs) / np.maximum(ups, 1), MOST_WEIGHT)
