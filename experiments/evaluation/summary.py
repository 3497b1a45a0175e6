"""An offline evaluation's answer, and what it rests on, in sentences."""

from math import isclose
from typing import Any

from experiments.presentation.table import percent, points
from tagging.ranking.evaluation.run import BASELINE

Result = dict[str, Any]

KIND_NAMES = {"survey": "survey ratings", "panel": "panel answers", "thumbs": "thumbs"}
_INTERVALS = {
    "members": "The intervals allow for differences between members, of whom there are {members:,}.",
    "movies and members": "The intervals allow for differences between movies, "
    "and between members, of whom there are {members:,}.",
    "movies": "The intervals allow for differences between movies, but the raters are too few "
    "({members:,}) to say what other members would think.",
    # For a stored result that names no kind.
    "groups": "The intervals resample groups as if no member had rated two movies, "
    "so they may be too narrow. Evaluate again for ones that allow for this.",
}


def best_first(result: Result, metric: str = "item_top_n") -> list[str]:
    """The rankers' names. The baseline wins ties, and rankers with no data come last."""
    rankers = result["rankers"]
    return sorted(rankers, key=lambda name: (-(rankers[name][metric] or 0), name != BASELINE, name))


def named(result: Result, ranker: str) -> str:
    """The ranker's name and, for a file of scores, the version that was evaluated."""
    version = result.get("versions", {}).get(ranker)
    return f"{ranker} v{version}" if version else ranker


def answer(result: Result) -> str:
    best = best_first(result)[0]
    score, gain = (result["rankers"][best][key] for key in ("item_top_n", "gain"))
    valuable = f"{percent(score)} of its top three tags were judged valuable"
    if best == BASELINE:
        return f"No ranker tested beats {BASELINE}: {valuable}."
    interval = f"95% interval {points(gain['low'])} to {points(gain['high'])}"
    lead = f"{100 * gain['value']:.1f} points more than for {BASELINE} ({interval})"
    doubt = "" if gain["low"] > 0 else " That lead could be chance."
    tied = [
        named(result, name)
        for name in best_first(result)[1:]
        if isclose(result["rankers"][name]["item_top_n"] or 0, score)
    ]
    shared = f", level with {' and '.join(tied)}" * bool(tied)
    return f"{named(result, best)} does best{shared}: {valuable}, {lead}.{doubt}"


def basis(result: Result) -> str:
    groups = "movies, raters pooled," if result["group"] == "movie" else "(member, movie) groups"
    untested = sum(ranker["status"] == "no data" for ranker in result["rankers"].values())
    labels = result.get("labels", {"survey": result["ratings"]})
    sentences = [
        f"Cross-validated on {result['groups']:,} {groups} with {result['min_tags']} or more rated tags.",
        f"The labels are {' and '.join(f'{n:,} {KIND_NAMES[kind]}' for kind, n in labels.items() if n)}.",
        f"Of these, {percent(result['valuable_share'])} are valuable: 3 stars or more, a Yes or a thumb up.",
        "Panels and thumbs cover only tags that some ranker showed, so they understate how much worse a "
        "ranker such as random would do." * (labels["survey"] < result["ratings"]),
        _INTERVALS[result.get("intervals", "groups")].format(members=result.get("members")),
        f"Shuffles of the folds: {result['shuffles']}, from seed {result['seed']}.",
        "Only the first application of a tag to a movie counted." * result["shared"],
        f"Not tested for lack of data: {untested} of {len(result['rankers'])} rankers." * bool(untested),
    ]
    return " ".join(filter(None, sentences))


def about_repeats(result: Result) -> str:
    if "repeats_movies" not in result:
        return ""
    return (
        f"Repeats is the share of the {result['repeats_movies']:,} most tagged movies on which two of the "
        "top three tags say the same. This measure is ours, not the paper’s, and it flatters concise, "
        "which finds near-duplicates by the same rules."
    )
