"""What happened during and after a study, for its methods. All of it is read from the logs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from django.db.models import Count, Q
from django.template.defaultfilters import pluralize
from django.utils.text import get_text_list

from experiments.models import Experiment
from experiments.presentation.result_words import needs_both
from experiments.presentation.table import minute
from experiments.results.report import Report
from experiments.studies.checks import ships_trained
from experiments.studies.selectors import LOOKED
from tagging.models import ModerationAct
from tagging.serving.rankers import site_rankers

Kind = ModerationAct.Kind
MOST_LISTED = 5
SHIPPED_MODEL = "the model that ships with TagLens, which learned mainly from model-written labels of films"
# Entries of the log that begin so are left out: they are routine, or change only the site's default ranker.
ROUTINE = ("Drafted", "Changed the draft", "Launched", "Closed", "Finalised", "Froze", "Made ")
MODERATION: dict[str, str] = {
    Kind.MERGE: "made {n} merge{s} of tags",
    Kind.RENAME: "renamed {n} tag{s}",
    Kind.HIDE_EVERYWHERE: "hid {n} tag{s} everywhere",
    Kind.HIDE_ON_MOVIE: "hid {n} tag{s} on a single {item}",
    Kind.SPOILER: "marked {n} tag{s} as spoiling the plot",
}


def course(experiment: Experiment, report: Report, *, item: str) -> list[str]:
    """Paragraphs: how it ended, how the tags shown changed, and a list of what was done to the study."""
    if report["as_of"] < report["starts_at"]:
        return []
    shown = [*_moderation(experiment, report, item), *_rankers(experiment, report)]
    paragraphs = [" ".join(_schedule(experiment, report)), " ".join(shown)]
    if logged := list(_logged(experiment, report)):
        paragraphs += ["Its log records the following, with times in UTC.", *logged]
    return paragraphs


def members_and_arms(experiment: Experiment) -> dict[str, int]:
    """How many members were shown any list, and how many of them met every arm."""
    met = experiment.exposures.values("member").annotate(arms=Count("arm", distinct=True))
    people = Counter(met.values_list("arms", flat=True))
    return {"any": people.total(), "every": people[experiment.arms.count()]}


def untrained(arm: str, ranker: str, when: str = "") -> str:
    had = SHIPPED_MODEL if ships_trained(ranker) else "its starter weights"
    return f"The ranker of {arm} was untrained on this site{when}, and had {had}."


def _schedule(experiment: Experiment, report: Report) -> Iterator[str]:
    if any(entry["action"] == LOOKED for entry in report["audit"]):
        yield f"We looked at the differences on {minute(report['looked_at'])} UTC, while it ran."
    elif report.get("looked_at") or not needs_both(report):
        # A browsing study, or a panel that began before 0.3.0.
        yield "Its result was on view to us while it ran."
        if needs_both(report):
            yield "TagLens was upgraded meanwhile, so the analysis is stricter than was preregistered."
    else:
        yield "We could see its result only from its close."
    closed = f"{minute(experiment.closes_at)} UTC"
    if experiment.stopped_at:
        yield f"We stopped it early, on {closed}."
    elif experiment.filled_at:
        yield f"It closed on {closed}, when the planned {experiment.planned_raters:,} had finished."
    elif experiment.is_over:
        yield f"It ran to its end date, {closed}{', and did not fill' * experiment.is_panel}."


def _moderation(experiment: Experiment, report: Report, item: str) -> Iterator[str]:
    # A panel's lists are fixed at the launch, which may come before its start.
    start = experiment.launched_at if experiment.is_panel else experiment.starts_at
    assert start
    period = (start, experiment.closes_at)
    logged = ModerationAct.objects.filter(Q(created_at__range=period) | Q(undone_at__range=period))
    acts = list(logged.filter(kind__in=MODERATION).order_by("pk"))
    if not (acts := list(_on_pool(experiment, acts)) if experiment.is_panel else acts):
        return
    made = [act for act in acts if act.created_at >= start]
    said = {
        kind: _counted(MODERATION[kind], number, item=item)
        for kind, number in Counter(act.kind for act in made).items()
    }
    if Kind.MERGE in said:
        # Only merged tags are named, since a hidden one may be abusive.
        merges = (
            f"{_quoted(act.name)} into {_quoted(act.new_name)}" for act in made if act.kind == Kind.MERGE
        )
        said[Kind.MERGE] += f" ({_listed(merges)})"
    if undone := sum(bool(act.undone_at and act.undone_at <= experiment.closes_at) for act in acts):
        said["undone"] = _counted("undid {n} act{s} of moderation", undone)
    where = "Among the arms’ tags, before the close," if experiment.is_panel else "While it ran,"
    yield f"{where} moderators {get_text_list([*said.values()], 'and')}."
    if experiment.is_panel:
        yield "Each such act applied at once to the tags that participants were asked about."
    if Kind.MERGE in said:
        # Panels that were frozen before 0.3.0 have no `hidden`, and followed merges.
        as_seen = experiment.is_panel and "hidden" in report
        yield "Each answer counts for the tag that was seen." if as_seen else "Merged tags count as one."


def _on_pool(experiment: Experiment, acts: Iterable[ModerationAct]) -> Iterator[ModerationAct]:
    """The acts on a tag that an arm chose for the panel, or on the tag that it was merged into."""
    movies_of: dict[int, set[int]] = defaultdict(set)
    for movie, lists in experiment.panel.pool.values_list("movie", "lists"):
        for tag in set().union(*lists):
            movies_of[tag].add(movie)
    for act in acts:
        movies = movies_of[act.merged_from_id or act.tag_id]
        if act.movie_id in movies or (movies and act.movie_id is None):
            movies_of[act.tag_id] |= movies
            yield act


def _rankers(experiment: Experiment, report: Report) -> Iterator[str]:
    """A panel's rankers can't change, since its lists are fixed."""
    if experiment.is_panel:
        return
    served = list(
        experiment.exposures.values_list("arm__name", "model__version", "model__trained").distinct()
    )
    learned = {name for name, ranker in site_rankers().items() if ranker.learned}
    for name, arm in report["arms"].items():
        trained = [bool(is_trained) for of, _, is_trained in served if of == name]
        if len(trained) > 1:
            yield f"The ranker of {name} changed: members saw {len(trained)} versions of its model."
        if arm["ranker"] in learned and not all(trained):
            yield untrained(name, arm["ranker"], " for part of the time" if any(trained) else " throughout")


def _logged(experiment: Experiment, report: Report) -> Iterator[str]:
    """A list item for each act on the study or its rankers since the launch."""
    rankers = ("*", "priors", *(arm["ranker"] for arm in report["arms"].values()))
    subjects = {experiment.subject, *(f"ranker:{name}" for name in rankers)}
    for entry in report["audit"]:
        if entry["subject"] in subjects and not entry["action"].startswith(ROUTINE):
            reason = f" ({_quoted(entry['reason'].rstrip('.'))})" if entry["reason"] else ""
            yield f"- {minute(entry['at'])}: {_escaped(entry['action'])}{reason}."


def _counted(text: str, number: int, **words: str) -> str:
    return text.format(n=f"{number:,}", s=pluralize(number), **words)


def _listed(texts: Iterable[str]) -> str:
    listed = list(texts)
    more = [f"and {len(listed) - MOST_LISTED:,} more"] * (len(listed) > MOST_LISTED)
    return "; ".join(listed[:MOST_LISTED] + more)


def _quoted(text: str) -> str:
    return f"“{_escaped(text)}”"


def _escaped(text: str) -> str:
    """Someone's text on one line, in which Markdown finds no HTML, link or emphasis."""
    return re.sub(r"[\\<*`]|(?<=\])\(", r"\\\g<0>", " ".join(text.split()))
