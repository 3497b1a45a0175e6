"""Making a ranker from a file of scores that were computed elsewhere."""

import hashlib
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
from django.contrib.auth.models import User

from tagging import clock
from tagging.catalogue.selectors import id_column
from tagging.common.batching import batched
from tagging.common.db import insert_many, large_cache
from tagging.common.site import audit, lock_site
from tagging.datasets.errors import excerpt
from tagging.datasets.files import DataFile
from tagging.datasets.scores import Scores, read_scores
from tagging.errors import RefusedError
from tagging.models import MovieTag, ScoreFile, TrainedModel
from tagging.ranking.rankers import check_new_name
from tagging.serving.rankers import site_rankers
from tagging.serving.score_files import FORMAT, FileRanker, earlier_keys
from tagging.site.selectors import worded
from tagging.training.confirming import refusing_chance
from tagging.training.selectors import versions_of
from tagging.training.versions import store_versions

BATCH = 5_000


@dataclass(frozen=True)
class AddedRanker:
    ranker: str
    version: int
    live: bool  # not while another version is pinned
    scores: int  # in the file, each for a tag on a movie
    unused: int  # of those, how many are for no tag that the site shows now
    site_tags: int  # a tag counts once for each movie that shows it
    covered: int  # of those, how many have a score
    summary: str
    notes: list[str]

    def report(self) -> list[str]:
        """What was stored and how much of the site it covers, in sentences."""
        lines = [f"Stored version {self.version} of {self.ranker}. {self.summary}"]
        if self.covered < self.site_tags:
            lines.append("Tags without a score come last.")
        if self.unused:
            lines.append(
                f"{self.unused:,} of the {self.scores:,} scores are for a tag that its {worded('movie')} "
                "does not show now. They are kept, and count once it does."
            )
        return lines


def add_ranker(
    *,
    name: str,
    file: DataFile,
    actor: User | None,
    encoding: str | None = None,
    confirmed: bool = False,
    newest_version_id: int | None = None,
    reason: str = "",
) -> AddedRanker:
    """Store the file as the ranker's next version. Call it outside a transaction, as it writes in batches.

    `newest_version_id` is the site's newest version when the page was rendered, to detect a stale form.
    """
    check_name(name)
    scores, notes = read_scores(file, encoding)
    site_tags, covered, used = _coverage(scores)
    if not covered:
        movie, key = next(iter(scores))
        where = f" on movie {movie}" if (column := id_column()) == "movieId" else ""
        raise RefusedError(
            f"{file.name} scores none of the site's {site_tags:,} tags on {worded('movies')}. Its first "
            f"score is for {excerpt(key)}{where}. Check that its {column}s are the site's."
        )
    stored, share = _store(scores), f"{covered / site_tags:.1%}"
    version = TrainedModel(
        ranker=name,
        score_file=stored,
        payload={"format": FORMAT, "digest": stored.digest},
        trained=False,
        cutoff=clock.now(),
        accepted=True,
        verdict=f"It covers {covered:,} of the site's {site_tags:,} tags on movies ({share}).",
    )
    with refusing_chance(name, confirmed=confirmed):
        lock_site()
        earlier = versions_of(name)
        newest = earlier.first()
        if newest and newest.score_file == stored and (newest.live or earlier.filter(pinned=True).exists()):
            version = newest  # the same file, sent twice
        elif newest and newest_version_id is not None and newest.pk > newest_version_id:
            raise RefusedError(
                f"{newest} was added after you opened this page. To replace it, choose the file again."
            )
        else:
            store_versions([version])
            action = f"Added {version} from {excerpt(PurePath(file.name).name)}"
            audit(actor=actor, subject=f"ranker:{name}", action=action, reason=reason)
    return AddedRanker(
        ranker=name,
        version=version.version,
        live=version.live,
        scores=len(scores),
        unused=len(scores) - used,
        site_tags=site_tags,
        covered=covered,
        summary=version.verdict,
        notes=notes,
    )


def check_name(name: str) -> None:
    if isinstance(site_rankers().get(name), FileRanker):
        return
    try:
        check_new_name(name)
    except ValueError as error:
        raise RefusedError(f"{excerpt(name)} can't name a file of scores. {error}") from error
    if versions_of(name).filter(score_file=None).exists():
        raise RefusedError(
            f"The name {name} is taken: the site keeps the versions of a learned ranker under it."
        )


def _coverage(scores: Scores) -> tuple[int, int, int]:
    """Count the visible movie tags, those of them with a score, and the scores that they use."""
    earlier = earlier_keys()
    shown = MovieTag.objects.visible().values_list("movie", "tag__key").iterator(20_000)
    matches = [sum((movie, each) in scores for each in (key, *earlier.get(key, ()))) for movie, key in shown]
    return len(matches), sum(map(bool, matches)), sum(matches)


def _store(scores: Scores) -> ScoreFile:
    """Identical files share their rows, so adding a file again also completes an interrupted upload."""
    ordered, digest = sorted(scores.items()), hashlib.sha256()
    for (movie, key), score in ordered:
        digest.update(f"{movie}\t{key}\t{score!r}\n".encode())
    stored = ScoreFile.objects.get_or_create(digest=digest.hexdigest())[0]
    if stored.versions.exists():
        return stored
    levels, level = np.unique([score for _, score in ordered], return_inverse=True)
    rows = (
        (stored.pk, movie, key, score, standing)
        for ((movie, key), score), standing in zip(ordered, ((level + 1) / len(levels)).tolist(), strict=True)
    )
    with large_cache():
        for batch in batched(rows, BATCH):
            insert_many("tagging_tagscore", ("file_id", "movie_id", "tag_key", "score", "standing"), batch)
    return stored
