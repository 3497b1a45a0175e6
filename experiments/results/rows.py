"""A study's thumbs and exposures under pseudonyms: from the logs until it is frozen, then from the copy."""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from experiments.models import Experiment, Exposure, FrozenExposures, Judgement
from experiments.results.thumb_log import ThumbLog, is_excluded
from experiments.studies.selectors import pseudonym
from tagging.common.db import fetch, one_of
from tagging.errors import RefusedError
from tagging.tags.selectors import merged_tags

FORMAT = 1
BATCH = 2_000

Row = dict[str, Any]  # keyed by the columns of export/codebook.py


class ExposureRow(NamedTuple):
    """Frozen exposures are stored as lists in this order."""

    member: str
    movie: int
    arm: str
    page: str
    model_version: int | None
    density: int
    shown_at: str
    excluded: int
    tags: list[str]


def logged_thumbs(experiment: Experiment, log: ThumbLog) -> Iterator[Row]:
    """Every thumb that counts with exclusions applied, or without, oldest first, as FrozenThumb's fields."""
    arms = [arm.name for arm in experiment.arms.all()]
    headline = np.isin(log.id, log.after_exclusions().last_states().id)
    unfiltered = np.isin(log.id, log.last_states().id)
    name = _tag_namer(experiment, np.unique(log.member).tolist(), np.unique(log.tag).tolist())
    alias = cache(partial(pseudonym, experiment))
    for row in np.flatnonzero(headline | unfiltered):
        yield {
            "member": alias(int(log.member[row])),
            "movie": int(log.movie[row]),
            "tag": name(log.member[row], log.movie[row], log.tag[row]),
            "arm": arms[log.arm[row]],
            "up": bool(log.value[row] > 0),
            "density": int(log.density[row]),
            "page": log.page[row].decode(),
            "position": int(log.position[row]),
            "set_at": datetime.fromtimestamp(log.time[row], UTC),
            "with_exclusions": bool(headline[row]),
            "without_exclusions": bool(unfiltered[row]),
        }


def in_verdict(thumb: Mapping[str, Any]) -> bool:
    """Whether a logged or frozen thumb is in the headline result."""
    return bool(thumb["with_exclusions"]) and thumb["page"] != Exposure.Page.COUNTS


def exposure_rows(experiment: Experiment) -> Iterator[ExposureRow]:
    if experiment.finished_at:
        runs = FrozenExposures.objects.filter(experiment=experiment).order_by("through")
        for pk in list(runs.values_list("pk", flat=True)):
            stored = loads(zlib.decompress(runs.get(pk=pk).packed))
            yield from map(ExposureRow._make, stored["rows"])
        return
    after = 0
    while batch := logged_exposures(experiment, after):
        yield from batch.values()
        after = max(batch)


def logged_exposures(experiment: Experiment, after: int) -> dict[int, ExposureRow]:
    """The next batch of exposures after that id, keyed by id."""
    later = experiment.exposures.filter(pk__gt=after).order_by("pk")
    batch = later.annotate(excluded=is_excluded(experiment, "shown_at"))[:BATCH]
    columns = ("arm__name", "page", "model__version", "density")
    rows = list(batch.values_list("pk", "member", "movie", "shown_at", "excluded", "tag_ids", *columns))
    name = _tag_namer(experiment, {row[1] for row in rows}, {tag for row in rows for tag in row[5]})
    alias = cache(partial(pseudonym, experiment))
    return {
        pk: ExposureRow._make(
            [alias(member), movie, *plain, stamp(at), int(excluded), [name(member, movie, t) for t in tags]]
        )
        for pk, member, movie, at, excluded, tags, *plain in rows
    }


def pack(rows: Iterable[ExposureRow]) -> bytes:
    return zlib.compress(json.dumps({"format": FORMAT, "rows": list(rows)}).encode())


def loads(text: str | bytes) -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(text)
    if stored.get("format") != FORMAT:
        raise RefusedError(
            f"This result is stored in format {stored.get('format')}, and this release reads "
            f"format {FORMAT}. Upgrade TagLens."
        )
    return stored


def stamp(instant: datetime) -> str:
    return instant.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def _tag_namer(
    experiment: Experiment, members: Iterable[int], tag_ids: Iterable[int]
) -> Callable[[int, int, int], str]:
    """Names a (member, movie, tag): in a panel as it was shown, and otherwise as it is today."""
    merged = {} if experiment.is_panel else merged_tags()
    final = {tag: merged.get(tag, tag) for tag in tag_ids}
    # With thousands of ids to a batch, the ORM would take a third of an export's time.
    today = dict(fetch(f"SELECT id, name FROM tagging_tag WHERE id {one_of(set(final.values()))}"))
    shown = {}
    if experiment.is_panel:
        columns = ("task__participant__member", "task__pool_movie__movie", "tag", "name")
        asked = Judgement.objects.filter(task__participant__member__in=members).values_list(*columns)
        shown = {(member, movie, tag): name for member, movie, tag, name in asked}
    # Someone who withdraws while this is read has no judgements left.
    return lambda member, movie, tag: shown.get((member, movie, tag)) or today[final[tag]]
