from django.urls import path

from experiments.dashboard import actions, drafts, panels, results

urlpatterns = [
    path("experiments/", results.experiment_list, name="experiments"),
    path("new-experiment/", drafts.new, name="new"),
    path("experiments/<slug:slug>/", results.experiment_page, name="experiment"),
    path("experiments/<slug:slug>/edit/", drafts.edit, name="edit"),
    path("experiments/<slug:slug>/launch/", drafts.confirm, {"action": "launch"}, name="launch"),
    path("experiments/<slug:slug>/delete/", drafts.confirm, {"action": "delete"}, name="delete"),
    path("experiments/<slug:slug>/participants/", panels.participants, name="participants"),
    path("experiments/<slug:slug>/preregistration/", panels.preregistration, name="preregistration"),
    path("experiments/<slug:slug>/preview/", drafts.preview, name="preview"),
    path("experiments/<slug:slug>/manage/", actions.manage, name="manage"),
    path("experiments/<slug:slug>/manage/<str:name>/", actions.action, name="action"),
    path("experiments/<slug:slug>/export/", results.export, name="export"),
]
