"""The value labels that TagLens ships: a model's answers, from 1 to 5, to "is this tag worth showing?".

The tags are MovieLens's and Last.fm's, and can't be shipped, so each label holds a digest of its tag.
"""

import csv
from collections.abc import Hashable
from hashlib import sha256
from importlib.resources import files
from typing import Literal, NamedTuple

from tagging.ranking.events.reading import read_records
from tagging.ranking.events.records import Rating, Records
from tagging.text.tags import tag_key

LABELLER = "model"


class ItemTag(NamedTuple):
    item: Hashable
    tag: str


def value_labels(applied: Records, data: Literal["movielens", "lastfm"] = "movielens") -> list[Rating]:
    """The labels of these (item, tag), as the ratings of one rater. Items go by the data set's own ids."""
    rows = csv.DictReader((files("tagging.ranking") / f"labels/{data}.csv").read_text().splitlines())
    stars = {(row["item"], row["digest"]): int(row["stars"]) for row in rows}
    items = {item for item, _ in stars}
    pairs = read_records(ItemTag, applied)
    candidates = dict.fromkeys((item, tag_key(tag)) for item, tag in pairs if str(item) in items)
    found = ((item, key, stars.get((str(item), digest(key)))) for item, key in candidates)
    return [Rating(LABELLER, item, key, rating) for item, key, rating in found if rating]


def digest(key: str) -> str:
    return sha256(key.encode()).hexdigest()[:10]
