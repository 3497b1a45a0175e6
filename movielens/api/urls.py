from csp.decorators import csp_update
from django.urls import path, re_path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularJSONAPIView

from movielens.api import catalogue, errors, host, member, results, suggestions, survey, tagging

# Swagger UI sets styles from its script, and loads its icons from data URLs.
_for_swagger = csp_update({"style-src": ["'self'", "'unsafe-inline'"], "img-src": ["'self'", "data:"]})
_MOVIE_TAG = "movies/<int:movie_id>/tags/<int:tag_id>/"

urlpatterns = [
    path("movies/", catalogue.Movies.as_view()),
    path("movies/<int:movie_id>/", catalogue.OneMovie.as_view()),
    path("movies/<int:movie_id>/tags/", tagging.MovieTags.as_view()),
    path(_MOVIE_TAG, tagging.MovieTag.as_view()),
    path(_MOVIE_TAG + "thumb/", tagging.MovieTagThumb.as_view()),
    path(_MOVIE_TAG + "report/", tagging.MovieTagReport.as_view()),
    path("movies/<int:movie_id>/why/", catalogue.Why.as_view()),
    path("movies/<int:movie_id>/similar/", catalogue.SimilarMovies.as_view()),
    path("survey/", survey.Survey.as_view()),
    path("survey/next/", survey.NextMovie.as_view()),
    path("survey/<int:movie_id>/ratings/", survey.Ratings.as_view()),
    path("survey/<int:movie_id>/skip/", survey.Skip.as_view()),
    path("movies/<int:movie_id>/suggestions/", suggestions.MovieSuggestions.as_view()),
    path("movies/<int:movie_id>/suggestions/<int:tag_id>/accept/", suggestions.AcceptedSuggestion.as_view()),
    path("movies/<int:movie_id>/suggestions/<int:tag_id>/turn-down/", suggestions.TurnDown.as_view()),
    path("suggestions/", suggestions.TextSuggestions.as_view()),
    path("tags/", catalogue.Tags.as_view()),
    path("tags/<int:tag_id>/", catalogue.OneTag.as_view()),
    path("genres/", catalogue.Genres.as_view()),
    path("me/", member.Me.as_view()),
    path("me/tags/", member.MyTags.as_view()),
    path("me/thumbs/", member.MyThumbs.as_view()),
    path("me/picks/", member.MyPicks.as_view()),
    path("me/data/", member.MyData.as_view()),
    path("me/token/", member.MyToken.as_view()),
    path("me/delete/", member.Leaving.as_view()),
    path("experiments/", results.Experiments.as_view()),
    path("experiments/<slug:slug>/", results.Result.as_view()),
    path("host/items/", host.Items.as_view()),
    path("host/events/", host.Events.as_view()),
    path("host/rank/", host.Rank.as_view()),
    path("host/users/<path:user>/", host.HostUser.as_view()),
    path("schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("docs/", _for_swagger(TemplateView.as_view(template_name="pages/api_docs.html")), name="api-docs"),
    re_path("", errors.unknown_route),
]
