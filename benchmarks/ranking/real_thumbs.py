"""What real people's answers add, when they are given as thumbs.

python -m benchmarks.ranking.real_thumbs DATA [--edition ml-latest-small]

The Tag Genome's raters are halved at random. One half's answers become thumbs, and the other half judges the
lists. Then the halves swap. No rater judges their own thumbs, and nothing is retrained.
"""

import numpy as np

from benchmarks.harness import print_table
from benchmarks.ranking.data import Data, parser
from benchmarks.ranking.judging import held_out_models, measure
from tagging.ranking import LinearModel, Rating, Thumb
from tagging.ranking.learning.labels import NOT_SURE, VALUABLE_STARS
from tagging.text.tags import tag_key

HALVINGS = 10


def as_thumbs(ratings: list[Rating]) -> list[Thumb]:
    return [Thumb(user, item, tag, stars >= VALUABLE_STARS) for user, item, tag, stars in ratings]


def halvings(data: Data, name: str, models: list[LinearModel] | None) -> np.ndarray:
    """A row for each halving: item-top-3 without the thumbs, and with them."""
    applied = {(each.item, tag_key(each.tag)) for each in data.applications}
    answers = [r for r in data.truth if r.stars != NOT_SURE and (r.item, tag_key(r.tag)) in applied]
    raters, rows = sorted({answer.user for answer in answers}), []
    for seed in range(HALVINGS):
        first = set(np.random.default_rng(seed).permutation(raters)[::2].tolist())
        halves = [[each for each in answers if (each.user in first) == side] for side in (True, False)]
        both_ways = [
            [
                measure(community, judges, name, models).values[0]
                for community in (data.community, data.with_events(thumbs=as_thumbs(givers)))
            ]
            for givers, judges in (halves, halves[::-1])
        ]
        rows.append(np.mean(both_ways, axis=0))
    return np.array(rows)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--edition", default="ml-latest-part", help="whose applications are ranked")
    arguments = options.parse_args()
    models, data = (
        held_out_models(Data(arguments.data, "ml-latest-part")),
        Data(arguments.data, arguments.edition),
    )
    rows = []
    for name in ("concise", "extended"):
        without, with_thumbs = halvings(data, name, models).T
        gain = with_thumbs - without
        gains = f"{gain.mean():+.4f} ({gain.min():+.3f} to {gain.max():+.3f})"
        rows.append([name, f"{without.mean():.3f}", f"{with_thumbs.mean():.3f}", gains])
    print_table(["Ranker", "Without thumbs", "With", "Mean gain (least to most)"], rows)


if __name__ == "__main__":
    main()
