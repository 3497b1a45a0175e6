"""The overview's problems and first steps, and cancelling a job."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone
from django.utils.formats import date_format

from experiments.lifecycle import services as lifecycle
from movielens.ops.monitoring import heartbeat
from movielens.tasks import NIGHTLY
from tagging import clock
from tagging.common import jobs
from tagging.common.access import RESEARCHERS
from tagging.common.site import update_site
from tagging.datasets.records import ThumbRecord
from tagging.models import AuditEntry, JobRun, Synopsis, TrainedModel
from tagging.suggestions import suggesting
from tagging.tasks import evaluate_rankers, train_models, update_suggestions
from tagging.training import evaluation
from tagging.training import services as training
from tagging.transfer.importing import store_records
from tests.experiments.panels import draft_panel, tagged_movies, take_part
from tests.factories import make_member, make_movie, make_running_experiment
from tests.labelled import make_labelled_site
from tests.watching import raising, run_nightly_jobs

pytestmark = pytest.mark.django_db
PAGE = "/dashboard/"


@pytest.fixture
def staff(client):
    client.force_login(make_member("rae", RESEARCHERS).user)
    heartbeat.record()
    return client


def seen(staff):
    """The titles of the problems, and the state of each job."""
    context = staff.get(PAGE).context
    states = {row[0].removesuffix(", nightly"): row[1] for row in context["tables"]["jobs"].texts}
    return [each.title for each in context["problems"]], states


@pytest.mark.parametrize(
    ("hours", "health", "problems", "state"),
    [
        (None, "never", ["Nightly jobs have not run yet"], "Never run"),
        (25.9, "ok", [], "Done"),
        (26.1, "overdue", ["Nightly jobs are overdue"], "Overdue"),
    ],
)
def test_the_overview_and_healthz_agree_on_what_is_overdue(staff, hours, health, problems, state):
    if hours:
        run_nightly_jobs(hours)
    titles, states = seen(staff)
    assert (staff.get("/healthz").json()["nightly"], titles, states["Training"]) == (health, problems, state)
    assert ("<code>taglens up</code>" in staff.get(PAGE).text) == bool(problems)


def test_a_run_by_hand_does_not_hide_a_schedule_that_has_stopped(staff):
    run_nightly_jobs(240)
    jobs.run_job("train", lambda run: None)
    assert seen(staff)[1]["Training"] == "Overdue"


@pytest.mark.parametrize(
    ("error", "title", "cause"),
    [
        (OSError("no such file"), "Training: the job failed", "no such file"),
        (SystemExit(-241), "Training: the job was killed", "Its worker stopped before it finished."),
    ],
)
def test_a_job_that_ends_badly_is_a_problem_in_plain_words_until_it_succeeds(staff, error, title, cause):
    run_nightly_jobs(48)
    run_nightly_jobs(train=raising(error))
    assert seen(staff)[0] == ["Nightly jobs are overdue", title]
    for page in (PAGE, "/dashboard/rankers/"):
        text = staff.get(page).text
        assert cause in text and "SystemExit" not in text
    run_nightly_jobs()
    assert seen(staff)[0] == []


def test_an_old_failure_does_not_hide_that_the_worker_is_gone(staff):
    run_nightly_jobs(264)
    run_nightly_jobs(240, **dict.fromkeys(NIGHTLY, raising(OSError())))
    assert seen(staff)[0][0] == "Nightly jobs are overdue"


def test_an_upgrade_rewords_the_killed_runs_that_are_stored(staff):
    run_nightly_jobs(train=raising(SystemExit()))
    JobRun.objects.filter(state="killed").update(message="SystemExit(-241)")
    import_module("tagging.migrations.0009_cancelled_runs").reword_killed_runs(apps, None)
    assert "SystemExit" not in staff.get(PAGE).text


def test_training_that_learned_nothing_is_not_done(staff):
    movie = make_movie(tags={"noir": 1})
    train_models()
    update_suggestions()
    run_nightly_jobs()
    titles, states = seen(staff)
    assert titles == ["Training learned nothing"] and "0 of the 200 labels" in staff.get(PAGE).text
    assert states["Training"] == states["Tag suggestions"] == "Learned nothing"
    Synopsis.objects.create(movie=movie, text="A lantern.")
    make_labelled_site()
    training.train_now(options=training.Options())
    jobs.run_job(suggesting.JOB, suggesting.train_suggester)
    titles, states = seen(staff)
    assert (titles, states["Training"]) == ([], "Done")
    assert states["Tag suggestions"] == "Learned nothing"


def test_a_run_with_too_little_data_is_dated_and_the_advice_follows_todays_counts(staff):
    def pages():
        return "".join(staff.get(PAGE + page).text for page in ("", "evaluation/", "suggestions/"))

    movie = make_movie(id=1_000, tags={"noir": 1})
    evaluation.request_evaluation(options=evaluation.Options())
    for task in (train_models, update_suggestions, evaluate_rankers, run_nightly_jobs):
        task()
    assert pages().count("there were 0") == 4 and "it had 0 of the 200" in pages()
    assert f"The run of {date_format(timezone.now(), 'j F')}" in pages()
    store_records(thumbs=[ThumbRecord("ann", movie.pk, "noir", True, timezone.now())])
    assert seen(staff)[0] == ["Training learned nothing"]
    make_labelled_site()
    assert not any(said in pages() for said in ("there are 0", "import ratings", "import some", "load some"))
    assert "train again" in pages()


def test_the_overview_gives_the_last_backups_age(staff):
    assert "No nightly backup has been made yet." in staff.get(PAGE).text
    run_nightly_jobs(5, backup=lambda run: {"file": "taglens-1.zip", "bytes": 2_048})
    jobs.run_job("backup", lambda run: None)
    assert "<strong>5\xa0hours ago</strong>: taglens-1.zip, 2.0\xa0KB." in staff.get(PAGE).text


def test_too_few_ratings_to_evaluate_is_not_a_problem(staff):
    run_nightly_jobs()
    evaluation.request_evaluation(options=evaluation.Options())
    evaluate_rankers()
    titles, states = seen(staff)
    assert (titles, states["Evaluation"]) == ([], "Failed")


def test_a_missing_default_and_a_study_that_paused_itself_lead_the_page(staff):
    update_site(default_ranker="gone")
    study = make_running_experiment(["gone", "random"])
    lifecycle.pause_if_an_arm_is_missing()
    assert seen(staff)[0][:2] == ["“study” paused itself", "The default ranker, gone, is missing"]
    assert "<strong>concise</strong>, in place of gone" in staff.get(PAGE).text
    study.arms.update(ranker="random")
    assert "Its rankers are back" in staff.get(PAGE).text


@pytest.mark.slow
def test_a_new_sites_steps_are_ticked_in_turn_and_then_go(staff):
    def ticked():
        return [step.done for step in staff.get(PAGE).context["steps"]]

    assert ticked() == [False] * 5 and "taglens import_data" in staff.get(PAGE).text
    tagged_movies()
    assert ticked() == [True] + [False] * 4 and "new-experiment/?design=panel" in staff.get(PAGE).text
    panel = draft_panel()
    assert ticked() == [True] * 2 + [False] * 3
    lifecycle.launch(experiment=panel)
    training.train_now(options=training.Options())
    assert ticked() == [True] * 3 + [False] * 2
    for _ in range(2):
        take_part(panel)
    assert ticked() == [True] * 4 + [False]
    TrainedModel.objects.update(trained=True)
    assert ticked() == []


def test_a_queued_job_can_be_cancelled_and_then_never_runs(staff):
    run_nightly_jobs()
    with clock.at(clock.now() - timedelta(hours=1)):
        run = jobs.queue_job("train")
    cancel = f"/dashboard/runs/{run.pk}/cancel/"
    assert "waiting for a worker since" in staff.get(PAGE).text
    assert cancel in staff.get(PAGE).text and cancel in staff.get("/dashboard/rankers/").text
    assert staff.get(cancel).url == PAGE and jobs.is_queued("train")
    assert staff.post(cancel, {"section": "overview"}).url == PAGE
    again = staff.post(cancel, follow=True)
    assert again.redirect_chain == [("/dashboard/rankers/", 302)] and not again.context["failed"]
    assert AuditEntry.objects.get(subject="job:train").actor.username == "rae"
    assert jobs.run_queued("train", raising(OSError())) is None
    assert seen(staff)[0] == [] and jobs.queue_job("train").state == "queued"


def test_a_job_that_has_begun_is_not_cancelled(staff):
    run = jobs.queue_job("evaluate")
    answer = jobs.run_queued(
        "evaluate", lambda _: staff.post(f"/dashboard/runs/{run.pk}/cancel/").status_code
    )
    assert (answer.result, JobRun.objects.get().state) == (302, "done")
    assert "already taken it up" in staff.get(PAGE).text
