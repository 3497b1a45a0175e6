"""The Evaluation page."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from experiments.dashboard.downloadable import render_downloadable
from experiments.evaluation.figures import evaluation_figures
from experiments.evaluation.summary import KIND_NAMES, answer, basis
from experiments.evaluation.tables import evaluation_tables, summary_table
from movielens.common.refusals import refusal_as_message
from movielens.dashboard.runs import run_status
from tagging.common import jobs
from tagging.common.access import researchers_only
from tagging.common.jobs import runs_of
from tagging.models import JobRun, SurveyRating, Thumb
from tagging.ranking.evaluation.results import FORMAT
from tagging.ranking.priors import check_format
from tagging.site.selectors import worded
from tagging.tasks import evaluate_rankers
from tagging.training.evaluation import JOB, MAX_SHUFFLES, Options, request_evaluation

EARLIER_RUNS = 10


class EvaluationForm(forms.Form):
    kinds = forms.MultipleChoiceField(
        label="Labels",
        choices=[(kind, name.capitalize()) for kind, name in KIND_NAMES.items()],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one kind of label."},
    )
    group = forms.ChoiceField(
        label="Groups",
        choices=lambda: [
            ("member-movie", worded("Each member and movie")),
            ("movie", worded("Each movie, raters pooled")),
        ],
    )
    min_tags = forms.IntegerField(label="Rated tags a group needs", min_value=1, max_value=1_000)
    seed = forms.IntegerField(min_value=0, max_value=2**32)
    shuffles = forms.IntegerField(
        min_value=1,
        max_value=MAX_SHUFFLES,
        required=False,
        widget=forms.NumberInput({"placeholder": "Automatic"}),
    )
    shared = forms.BooleanField(label="Count only the first application of a tag to a movie", required=False)


@researchers_only
def evaluation(request: HttpRequest, run_id: int | None = None) -> HttpResponse:
    last = runs_of(JOB).first()
    form = EvaluationForm(request.POST or None, initial=vars(Options()) | (last.options if last else {}))
    if form.is_valid():
        with refusal_as_message(request):
            request_evaluation(options=Options(**form.cleaned_data))
            jobs.wake_worker(evaluate_rankers)
        return redirect("dashboard:evaluation")

    done = runs_of(JOB).filter(state=JobRun.State.DONE)
    run = get_object_or_404(done, pk=run_id) if run_id is not None else done.first()
    context: dict[str, Any] = {
        "section": "evaluation",
        "form": form,
        "has_labels": SurveyRating.objects.exists() or Thumb.objects.exists(),
        "runs": done[:EARLIER_RUNS],
        **run_status(JOB),
    }
    template = "dashboard/evaluation.html"
    if not run or not run.result:
        return render_downloadable(request, template, context)
    try:
        check_format(run.result, FORMAT, "evaluations")
    except ValueError as error:
        messages.error(request, str(error))
        return render_downloadable(request, template, context)
    return render_downloadable(
        request,
        template,
        context | {"run": run, "answer": answer(run.result), "basis": basis(run.result)},
        tables=[summary_table(run.result), *evaluation_tables(run.result)],
        figures=evaluation_figures(run.result),
        prefix=f"evaluation-{run.pk}",
    )
