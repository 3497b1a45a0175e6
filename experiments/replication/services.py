"""Runs a replication as a job, and reads the last one."""

import json
from collections.abc import Callable
from typing import Any

from experiments import results
from experiments.models import Experiment
from experiments.replication import needs, paper, studies
from experiments.replication.claims import CANT_TELL, Claim, Need, question, summary, verdict
from experiments.replication.labels import LabelSet, label_sets
from experiments.replication.offline import Scored, offline_claims, score
from experiments.replication.studies import Study
from experiments.studies.selectors import find_experiment
from tagging import clock
from tagging.common import jobs
from tagging.common.reading_once import cached_reads
from tagging.errors import RefusedError
from tagging.models import Application, JobRun, Site, TagSearch, Thumb
from tagging.ranking import NotEnoughLabelsError
from tagging.ranking.priors import check_format
from tagging.site.selectors import current_site

JOB = "replicate"
FORMAT = 1
# A report's other keys name people by pseudonym, and a copy would outlive their erasure.
_NAMING_PEOPLE = ("audit", "exclusions", "split_raters", "health")

Replication = dict[str, Any]
Progress = Callable[[float, str], None]


def replicate(
    *, study: str = "", shuffles: int | None = None, progress: Progress = lambda done, step: None
) -> Replication:
    """Replicate at once, and store the result for the dashboard."""
    _chosen_study(study)  # so that a wrong name is not recorded as a failed job
    return _read(jobs.run_job(JOB, lambda run: _stored(_replicate(study, shuffles, progress))))


def request_replication(*, study: str) -> JobRun:
    _chosen_study(study)
    return jobs.queue_job(JOB, {"study": study})


def replicate_as_job(run: JobRun) -> dict[str, Any]:
    def progress(done: float, step: str) -> None:
        jobs.report_progress(run, done, step)

    return _stored(_replicate(run.options["study"], None, progress))


def latest_replication() -> Replication | None:
    run = jobs.runs_of(JOB).filter(state=JobRun.State.DONE).first()
    return _read(run) if run else None


def _stored(replication: Replication) -> dict[str, Any]:
    # As text, since PostgreSQL would reorder a study's arms.
    return {"format": FORMAT, "text": json.dumps(replication, allow_nan=False)}


def _read(run: JobRun) -> Replication:
    stored: Any = run.result
    try:
        check_format(stored, FORMAT, "replications")
    except ValueError as error:
        raise RefusedError(str(error)) from error
    return dict(json.loads(stored["text"]))


def _chosen_study(slug: str) -> Experiment | None:
    if not slug:
        return next(iter(studies.launched_studies()), None)
    if not (study := find_experiment(slug)).launched_at:
        raise RefusedError(f"“{slug}” is a draft, so it has no result. Launch it first.")
    return study


def _replicate(slug: str, shuffles: int | None, progress: Progress) -> Replication:
    progress(0, "Counting the studies")
    results.update_reports()  # a closed panel's answers become thumbs when it is counted
    site, chosen = current_site(), _chosen_study(slug)
    study = studies.read_study(chosen) if chosen else None
    with_counts = [
        each for each in [chosen, *studies.launched_studies()] if each and each.is_panel and each.panel.counts
    ]
    counted = studies.read_study(with_counts[0]) if with_counts else None
    labels, main = _score_labels(label_sets(site), shuffles, progress)
    for_a_study = [*needs.tags(site), needs.panel()]
    density = _from_study("RQ4", studies.density_claims(study), study, for_a_study)
    scores = main.evaluation["rankers"] if main else {}
    return {
        "format": FORMAT,
        "made_at": results.stamp(clock.now()),
        "simulated": site.kind != Site.Kind.REAL,
        "site": {
            "applications": Application.objects.count(),
            "thumbs": Thumb.objects.count(),
            "searches": TagSearch.objects.count(),
        },
        "rankers": {
            name: {"ours": scores.get(name, {}).get("item_top_n"), "paper": paper.ITEM_TOP_3.get(name)}
            for name in paper.PAPER_RANKERS
        },
        "questions": [*_from_labels(main, labels, site), density],
        "live_study": _from_study("Live study", studies.live_claims(study), study, for_a_study),
        "false_start": _from_study(
            "False start", [studies.false_start_claim(counted)], counted, [*needs.tags(site), needs.counts()]
        ),
        "labels": labels,
        "evaluation": main and main.evaluation,
        "study": _report(study),
        "counts_study": _report(counted),
    }


def _score_labels(
    sets: list[LabelSet], shuffles: int | None, progress: Progress
) -> tuple[list[dict[str, Any]], Scored | None]:
    """Evaluate on each set apart. The first that is large enough gives the answers."""
    described: list[dict[str, Any]] = []
    main = None
    with cached_reads():
        for place, labels in enumerate(sets):

            def report(done: float, step: str, place: int = place) -> None:
                progress((place + done) / len(sets), step)

            about = {key: value for key, value in vars(labels).items() if key != "ratings"}
            try:
                scored = score(labels, details=not main, shuffles=1 if main else shuffles, progress=report)
            except NotEnoughLabelsError as error:
                about |= {"main": False, "problem": error.problem, "answers": {}}
            else:
                answers = {name: summary(claims) for name, claims in offline_claims(scored).items()}
                about |= {
                    "main": not main,
                    "problem": "",
                    "answers": answers,
                    "ratings": scored.evaluation["ratings"],
                    "valuable_share": scored.evaluation["valuable_share"],
                }
                main = main or scored
            described.append(about)
    return described, main


def _from_labels(main: Scored | None, labels: list[dict[str, Any]], site: Site) -> list[dict[str, Any]]:
    questions = []
    for name, claims in offline_claims(main).items():
        lacking = []
        if verdict(claims) == CANT_TELL and name == "RQ3":
            lacking.append(needs.panel())
        elif verdict(claims) == CANT_TELL or (main and main.labels.origin in ("genome", "model")):
            lacking.append(needs.ratings(site))
        if name == "RQ2" and main and "num-searches" not in main.measured:
            lacking.append(needs.SEARCHES)
        evidence = main.labels.name if main else ""
        if name == "RQ3" and main and site.kind != Site.Kind.REAL and not main.labels.simulated:
            evidence += ", with simulated thumbs"
        answer = question(name, claims, evidence=evidence, needs=[*needs.tags(site), *lacking])
        # A panel's labels can't settle RQ2, and a survey's seldom have the thumbs for RQ3. Another set may.
        for other in labels if answer["verdict"] == CANT_TELL else []:
            if (found := other["answers"].get(name)) and found["verdict"] != CANT_TELL:
                answer["ours"] += f"\nOn other labels, the verdict is “{found['verdict']}”: {other['name']}."
                answer["ours"] += f"\n{found['ours']}"
        questions.append(answer)
    return questions


def _from_study(name: str, claims: list[Claim], study: Study | None, lacking: list[Need]) -> dict[str, Any]:
    evidence = ""
    if study:
        report = study.report
        design = "panel" if "panel" in report else "browsing study"
        evidence = f"The {'simulated ' * report['simulated']}{design} “{report['slug']}”"
        if report["state"] in (Experiment.State.RUNNING, Experiment.State.PAUSED):
            evidence += ", which is still running"
            has_arms = name == "False start" or paper.PRECISION.keys() <= set(study.rankers.values())
            lacking = [needs.waiting_for(report["slug"])] if has_arms else lacking
    return question(name, claims, evidence=evidence, needs=lacking if verdict(claims) == CANT_TELL else [])


def _report(study: Study | None) -> dict[str, Any] | None:
    if not study or study.report.get("hidden"):
        return None
    kept = {key: value for key, value in study.report.items() if key not in _NAMING_PEOPLE}
    return kept | {"thumbs_at_start": study.thumbs_at_start}
