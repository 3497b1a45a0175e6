from django.urls import include, path

from movielens.dashboard import host, overview, replication, runs, site, suggestions, survey, why
from movielens.dashboard.evaluation.views import evaluation
from movielens.dashboard.rankers.views import ranker, rankers

app_name = "dashboard"
urlpatterns = [
    path("", overview.overview, name="overview"),
    path("rankers/", rankers, name="rankers"),
    path("rankers/<slug:name>/", ranker, name="ranker"),
    path("survey/", survey.survey, name="survey"),
    path("evaluation/", evaluation, name="evaluation"),
    path("evaluation/<int:run_id>/", evaluation, name="evaluation"),
    path("replication/", replication.replication, name="replication"),
    path("suggestions/", suggestions.suggestions, name="suggestions"),
    path("suggestions/fetch/", suggestions.fetch, name="fetch-synopses"),
    path("suggestions/fetch/stop/", suggestions.stop_fetching, name="stop-fetching"),
    path("why/", why.why, name="why"),
    path("site/", site.site, name="site"),
    path("site/sign-up/", site.sign_up, name="sign-up"),
    path("site/sign-up/links/", site.make_link, name="make-link"),
    path("site/sign-up/links/revoke/", site.revoke_link, name="revoke-link"),
    path("site/host/", host.host_keys, name="host"),
    path("site/host/<int:key_id>/revoke/", host.revoke, name="revoke-key"),
    path("runs/<int:run_id>/progress/", runs.progress, name="progress"),
    path("runs/<int:run_id>/cancel/", runs.cancel, name="cancel"),
    path("", include("experiments.dashboard.urls")),
]
