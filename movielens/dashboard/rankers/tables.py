"""The tables of the Rankers pages."""

from experiments.presentation.records import audit_entries_table
from experiments.presentation.table import Column, Marked, Table, minute, score
from tagging.common.jobs import runs_of
from tagging.models import JobRun, TrainedModel
from tagging.ranking import PAPER, Priors
from tagging.serving.rankers import site_rankers
from tagging.serving.score_files import FileRanker
from tagging.serving.tag_lists import TagList
from tagging.training import services as training
from tagging.training.selectors import ranker_history, versions_of

RECENT_RUNS, RECENT_ACTIONS, EXAMPLES = 7, 50, 5
_SMOOTHS = {
    "tag": "global-avg",
    "item_tag": "global-app-avg",
    "user_tag": "user-avg",
    "user": "a member’s thumbs",
    "tag_share": "tag-share",
    "avg_fraction": "avg-fraction-items-tagged",
}


def runs() -> Table:
    recent = runs_of(training.JOB).defer(None)[:RECENT_RUNS]
    return Table(
        name="runs",
        title="Training runs",
        columns=[Column("Started (UTC)"), Column("Run"), Column("State"), Column("Outcome")],
        rows=[
            [minute(run.started_at), _kind(run), Marked(run.state, badge=run.state), _outcome(run)]
            for run in recent
        ],
        empty="No training has run yet.",
    )


def priors(used: Priors) -> Table:
    pairs = [(label, getattr(used, name), getattr(PAPER, name)) for name, label in _SMOOTHS.items()]
    return Table(
        name="priors",
        title="Priors",
        columns=[
            Column("For"),
            *(Column(heading, score) for heading in ("a", "b", "Paper’s a", "Paper’s b")),
        ],
        rows=[[label, ours.a, ours.b, paper.a, paper.b] for label, ours, paper in pairs],
    )


def history(ranker: str | None = None) -> Table:
    return audit_entries_table("acts", "What staff did", ranker_history(ranker)[:RECENT_ACTIONS])


def changes(changed: list[tuple[TagList, TagList]]) -> Table:
    rows = [
        [str(lists[0].movie), *(" · ".join(tag.name for tag in each.tags) for each in lists)]
        for lists in changed[:EXAMPLES]
    ]
    return Table(
        "changes", "For example", [Column(heading) for heading in ("Movie", "Before", "After")], rows
    )


def versions(ranker: str) -> Table:
    if isinstance(found := site_rankers()[ranker], FileRanker):
        headings = ["version", "added", "live", "pinned", "digest", "coverage"]
        stored = ["version", "created_at", "live", "pinned", "score_file__digest", "verdict"]
        added = [list(row) for row in versions_of(ranker).values_list(*stored)]
        return Table("versions", "Versions", [Column(heading) for heading in headings], added)
    features = found.features
    facts = ["version", "cutoff", "thumb_cutoff", "trained", "accepted", "live", "pinned"]
    facts += ["survey_labels", "thumb_labels", "validation", "verdict"]
    rows = []
    for *values, payload in versions_of(ranker).values_list(*facts, "payload"):
        weights = dict(zip(payload.get("features", ()), payload.get("weights", ()), strict=True))
        rows.append([*values, *map(weights.get, features)])
    return Table("versions", "Versions", [Column(heading) for heading in (*facts, *features)], rows)


def _kind(run: JobRun) -> str:
    options = training.Options(**run.options)
    if options.priors:
        return "With refitted priors" if options.priors == "refit" else "With the paper’s priors"
    return "With forward selection" if options.select_features else "Nightly" if run.night else "On request"


def _outcome(run: JobRun) -> str:
    if run.state != JobRun.State.DONE:
        return run.message
    versions = TrainedModel.objects.filter(pk__in=run.result or []).order_by("pk")
    by_outcome: dict[str, list[str]] = {}
    for version in versions.defer("payload"):
        outcome = "Untrained" if not version.trained else "Accepted" if version.accepted else "Refused"
        by_outcome.setdefault(outcome, []).append(str(version))
    return (
        " ".join(f"{outcome}: {', '.join(names)}." for outcome, names in by_outcome.items())
        or "No new version."
    )
