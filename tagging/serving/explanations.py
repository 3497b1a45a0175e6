"""Explains the order of a movie's tags: in numbers for staff, and in words for members. It logs nothing."""

import math
from dataclasses import dataclass

from tagging.models import Member, Movie, MovieTag
from tagging.ranking.choosing.choice import FIRST_TAGS, Choice
from tagging.ranking.ties import order, rounded
from tagging.serving.candidates import Candidates, read_candidates
from tagging.serving.records import read_community
from tagging.serving.scoring import live_rankers

_PASSED_OVER = {
    "filing": "Left out: it looks like a member’s note to themselves, not a description of the movie.",
    "spelling": "Left out: it is another spelling of {}.",
    "repeat": "Passed over for the first places: it says much the same as {}.",
}


@dataclass(frozen=True)
class ExplainedTag:
    name: str
    score: float
    terms: dict[str, float]  # they add up to the score, apart from a constant
    passed_over: str | None = None  # the reason, if the ranker passed it over


@dataclass(frozen=True)
class Comparison:
    tags: list[ExplainedTag]
    shown: list[str]  # the names that the chosen ranker shows first
    # The names that each ranker shows first, or None if it scores every tag alike.
    first_tags: dict[str, list[str] | None]
    meanings: dict[str, str]  # of the terms


@dataclass(frozen=True)
class TagReasons:
    id: int
    name: str
    spoiler: bool
    reasons: list[str]
    left_out: bool = False


@dataclass(frozen=True)
class ScoredTag:
    tag: str
    score: float | None  # None if the ranker's file has none for it
    movie: int


def scored_tags(
    *, ranker: str, movie: Movie | None, limit: int | None, shared: bool = False
) -> list[ScoredTag]:
    """A movie's tags as a visitor sees them. Without a movie, each tag once, where it does best.

    With `shared`, only the first application of a tag to a movie counts.
    """
    found = read_candidates(
        MovieTag.objects.visible().filter(movie=movie) if movie else MovieTag.objects.visible()
    )
    evidence = found.evidence
    if shared:
        evidence = read_community().shared().evidence(found.movie_ids.tolist(), found.names)
    live = live_rankers()
    values = live.value(ranker, evidence)
    best: dict[int, ScoredTag] = {}
    best_first = order(live.score(ranker, evidence), evidence.noise)
    if movie:
        shown = live.rankers[ranker].choose(evidence, best_first.tolist(), limit).shown
    else:
        shown = best_first[live.rankers[ranker].may_show(evidence)[best_first]].tolist()
    for row in shown:
        if len(best) == limit:
            break
        score = None if math.isnan(values[row]) else float(values[row])
        best.setdefault(found.tag_ids[row], ScoredTag(found.names[row], score, int(found.movie_ids[row])))
    return list(best.values())


def compare_rankers(*, movie: Movie, viewer: Member | None, ranker: str) -> Comparison:
    """The movie's tags in the order of `ranker`, each with its terms, and every ranker's first tags.

    Another ranker that is missing is left out. If `ranker` is, this raises MissingRankerError.
    """
    found, live = read_candidates(MovieTag.objects.visible().filter(movie=movie), viewer), live_rankers()
    terms, scores = live.terms(ranker, found.evidence), live.scores(found.evidence)
    orders = {name: order(score, found.evidence.noise).tolist() for name, score in scores.items()}
    choices = {name: live.rankers[name].choose(found.evidence, rows) for name, rows in orders.items()}
    passed_over = _passed_over(choices[ranker], found, spoilers=True)
    tags = [
        ExplainedTag(
            name=found.names[row],
            score=float(scores[ranker][row]),
            terms={name: float(term[row]) for name, term in terms.items()},
            passed_over=passed_over.get(row),
        )
        for row in dict.fromkeys([*choices[ranker].shown, *orders[ranker]])
    ]
    first = {name: [found.names[row] for row in each.shown[:FIRST_TAGS]] for name, each in choices.items()}
    alike = [name for name, score in scores.items() if len(score) > 1 and len(set(rounded(score))) == 1]
    meanings = {name: live.rankers[ranker].term(name).description for name in terms}
    return Comparison(tags, first[ranker], {**first, **dict.fromkeys(alike)}, meanings)


def tag_reasons(*, movie: Movie, viewer: Member | None, limit: int) -> list[TagReasons]:
    """The tags that the site's default ranker shows, then any that it leaves out.

    Their sentences hold no count or score.
    """
    found, live = read_candidates(MovieTag.objects.visible().filter(movie=movie), viewer), live_rankers()

    def explained(ranker: str) -> list[TagReasons]:
        best_first = order(live.score(ranker, found.evidence), found.evidence.noise).tolist()
        choice = live.rankers[ranker].choose(found.evidence, best_first)
        passed_over, shown = _passed_over(choice, found, spoilers=False), choice.shown[:limit]
        reasons = {row: live.reasons(ranker, found.evidence, row) for row in shown if row not in passed_over}
        left_out = [row for row in passed_over if row not in choice.shown]
        return [
            TagReasons(
                id=found.tag_ids[row],
                name=found.names[row],
                spoiler=found.spoilers[row],
                reasons=reasons.get(row) or [passed_over[row]],
                left_out=row in left_out,
            )
            for row in [*shown, *left_out[:limit]]
        ]

    return live.with_fallback(lambda available: explained(available(live.default)))


def _passed_over(choice: Choice, found: Candidates, *, spoilers: bool) -> dict[int, str]:
    """A sentence for each row that was passed over. It names a spoiler only if `spoilers`."""

    def named(row: int | None) -> str:
        if row is None or (found.spoilers[row] and not spoilers):
            return "a spoiler"
        return f"“{found.names[row]}”"

    return {
        row: _PASSED_OVER[why.cause].format(named(why.repeats)) for row, why in choice.passed_over.items()
    }
