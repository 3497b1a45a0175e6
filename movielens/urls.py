from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView, TemplateView

from movielens.accounts import views as accounts
from movielens.moderation import member_views
from movielens.moderation import views as moderation
from movielens.ops.monitoring import health
from movielens.pages import autocomplete, browse, info, panel, posters, study, survey, tagging
from tagging.catalogue.selectors import fetched_posters

handler400 = "movielens.common.error_pages.bad_request"
handler500 = "movielens.common.error_pages.server_error"

account_patterns: list[URLPattern | URLResolver] = [
    # This hides allauth's view at the same address.
    path("confirm-email/<str:key>/", accounts.confirm_email, name="account_confirm_email"),
    path("signup/<slug:key>/", accounts.sign_up_by_link, name="sign-up-link"),
    path("unsubscribe/<str:token>/", accounts.unsubscribe, name="unsubscribe"),
    path("", include("allauth.urls")),
]

urlpatterns = [
    path("", browse.home, name="home"),
    path("movies/", browse.search, name="search"),
    path("movies/<int:movie_id>/", browse.movie_page, name="movie"),
    path("movies/<int:movie_id>/tags/", tagging.change_tags, name="change-tags"),
    path("movies/<int:movie_id>/tags/complete/", autocomplete.tags, name="complete-for-movie"),
    path("movies/complete/", autocomplete.titles_and_tags, name="complete-search"),
    path("posters/<int:movie_id>/<slug:name>.webp", posters.poster, name="poster"),
    path("tags/complete/", autocomplete.tags, name="complete"),
    path("tags/<int:tag_id>/", browse.tag_page, name="tag"),
    path("movies/<int:movie_id>/why/", info.why, name="why"),
    path("compare/", info.compare, name="compare"),
    path("movies/<int:movie_id>/compare/", info.compare, name="compare"),
    path("survey/", survey.survey, name="survey"),
    path("survey/<int:movie_id>/", survey.answer, name="survey-answer"),
    path("study/", study.study, name="study"),
    path("me/", accounts.me, name="me"),
    path("me/settings/", accounts.settings_page, name="settings"),
    path("me/studies/", accounts.choose_studies, name="choose-studies"),
    path("me/invitations/", accounts.choose_invitations, name="choose-invitations"),
    path("me/token/", accounts.change_token, name="token"),
    path("me/data.csv", accounts.download, name="download-my-data"),
    path("me/delete/", accounts.leave, name="delete-account"),
    path("movies/<int:movie_id>/report/", tagging.report, name="report"),
    path("moderation/", moderation.queue, name="moderation"),
    path("moderation/log/", moderation.log, name="moderation-log"),
    path("moderation/log/<int:act_id>/undo/", moderation.undo_act, name="moderation-undo"),
    path("moderation/tags/", moderation.tags, name="moderation-tags"),
    path("moderation/tags/<int:tag_id>/", moderation.tag_page, name="moderation-tag"),
    path("moderation/tags/<int:tag_id>/act/", moderation.act, name="moderation-act"),
    path("moderation/tags/<int:tag_id>/correct/", moderation.correct, name="moderation-correct"),
    path("moderation/repeats/", moderation.repeats, name="moderation-repeats"),
    path("moderation/filing-labels/", moderation.filing_labels, name="moderation-filing"),
    path("moderation/tags/<int:tag_id>/merge/", moderation.merge_page, name="moderation-merge"),
    path("moderation/tags/<int:tag_id>/authors/", member_views.authors, name="moderation-authors"),
    path(
        "moderation/tags/<int:tag_id>/authors/<int:movie_id>/",
        member_views.authors,
        name="moderation-authors",
    ),
    path("moderation/members/", member_views.members, name="moderation-members"),
    path("moderation/members/<int:member_id>/", member_views.member_page, name="moderation-member"),
    path("moderation/suspensions/<int:suspension_id>/undo/", member_views.undo, name="moderation-unsuspend"),
    path("join/<slug:slug>/", panel.join, name="join"),
    path("join/<slug:slug>/declined/", panel.declined, name="panel-declined"),
    path("join/<slug:slug>/task/<slug:key>/", panel.task, name="panel-task"),
    path("join/<slug:slug>/task/<slug:key>/withdraw/", panel.withdraw, name="panel-withdraw"),
    path("dashboard/experiments/<slug:slug>/walk-through/", panel.walk_through, name="panel-walk-through"),
    path("api/v1/", include("movielens.api.urls")),
    path(
        "about/",
        TemplateView.as_view(
            template_name="pages/about.html", extra_context={"has_tmdb_posters": fetched_posters().exists}
        ),
        name="about",
    ),
    path("privacy/", info.privacy, name="privacy"),
    path("healthz", health.healthz),
    path("robots.txt", TemplateView.as_view(template_name="pages/robots.txt", content_type="text/plain")),
    path("favicon.ico", RedirectView.as_view(url="/static/taglens/icon.svg")),
    path("dashboard/", include("movielens.dashboard.urls")),
    path("accounts/", include(account_patterns)),
    path("admin/", admin.site.urls),
]
