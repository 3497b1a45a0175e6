from django.urls import path

from experiments.views import (
    acts,
    drafts,
    evaluation,
    overview,
    rankers,
    results,
    runs,
    suggestions,
    survey,
    why,
)

app_name = "dashboard"
urlpatterns = [
    path("", overview.overview, name="overview"),
    path("experiments/", overview.experiment_list, name="experiments"),
    path("new-experiment/", drafts.new, name="new"),
    path("experiments/<slug:slug>/", results.experiment_page, name="experiment"),
    path("experiments/<slug:slug>/edit/", drafts.edit, name="edit"),
    path("experiments/<slug:slug>/preview/", drafts.preview, name="preview"),
    path("experiments/<slug:slug>/manage/", acts.manage, name="manage"),
    path("experiments/<slug:slug>/manage/<str:name>/", acts.act, name="act"),
    path("experiments/<slug:slug>/export/", results.export, name="export"),
    path("rankers/", rankers.rankers, name="rankers"),
    path("rankers/<slug:name>/", rankers.ranker, name="ranker"),
    path("survey/", survey.survey, name="survey"),
    path("evaluation/", evaluation.evaluation, name="evaluation"),
    path("evaluation/<int:run_id>/", evaluation.evaluation, name="evaluation"),
    path("suggestions/", suggestions.suggestions, name="suggestions"),
    path("why/", why.why, name="why"),
    path("runs/<int:run_id>/progress/", runs.progress, name="progress"),
]
