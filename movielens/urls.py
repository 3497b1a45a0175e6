from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView, TemplateView

from movielens.views import browse, member, tagging

urlpatterns = [
    path("", browse.home, name="home"),
    path("movies/", browse.search, name="search"),
    path("movies/<int:movie_id>/", browse.movie_page, name="movie"),
    path("movies/<int:movie_id>/tags/", tagging.change_tags, name="change-tags"),
    path("movies/<int:movie_id>/tags/complete/", tagging.complete, name="complete-for-movie"),
    path("tags/complete/", tagging.complete, name="complete"),
    path("tags/<int:tag_id>/", browse.tag_page, name="tag"),
    path("me/", member.me, name="me"),
    path("me/studies/", member.choose_studies, name="choose-studies"),
    path("about/", TemplateView.as_view(template_name="movielens/about.html"), name="about"),
    path("robots.txt", TemplateView.as_view(template_name="movielens/robots.txt", content_type="text/plain")),
    path("favicon.ico", RedirectView.as_view(url="/static/taglens/icon.svg")),
    path("dashboard/", include("experiments.urls")),
    path("accounts/", include("allauth.urls")),
    path("admin/", admin.site.urls),
]
