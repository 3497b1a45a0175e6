"""Why this tag? For staff. Looking logs no exposure and no search, so it never touches a study."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from experiments.dashboard.downloadable import render_downloadable
from experiments.lifecycle.naming import most_tagged_movies, name_of
from experiments.serving.seen import ranker_seen, why_outside_study
from experiments.studies.live import live_study
from movielens.dashboard.forms import WhyForm
from movielens.dashboard.presentation.why import contributions, first_tags, passed_over, places, top_three
from tagging.common.access import researchers_only
from tagging.serving.explanations import compare_rankers
from tagging.serving.rankers import MissingRankerError, site_rankers
from tagging.site.selectors import live_models
from tagging.tags.selectors import visible_pairs

TEMPLATE = "dashboard/why.html"


@researchers_only
@require_safe
def why(request: HttpRequest) -> HttpResponse:
    form = WhyForm(request.GET)
    context: dict[str, Any] = {"section": "why", "form": form}
    if not form.is_valid():
        return render_downloadable(request, TEMPLATE, context)
    if not (match := form.cleaned_data["movie"]):
        return render_downloadable(request, TEMPLATE, context | {"others": most_tagged_movies()})
    movie, member = match.movie, form.cleaned_data["member"]
    context |= {"match": match, "movie": movie, "others": match.others}
    if not visible_pairs().filter(movie=movie).exists():
        return render_downloadable(request, TEMPLATE, context)

    seen = ranker_seen(movie=movie, viewer=member)
    ranker = form.cleaned_data["ranker"] or seen.ranker
    try:
        found = compare_rankers(movie=movie, viewer=member, ranker=ranker)
    except MissingRankerError as error:
        form.add_error("ranker", str(error))
        return render_downloadable(request, TEMPLATE, context)
    context |= {
        "has_no_login": member and not member.user,
        "viewer": name_of(member) if member else "a visitor",
        "seen": seen,
        "why_outside": why_outside_study(member),
        "study": live_study(),
        "ranker": site_rankers()[ranker],
        "model": live_models().get(ranker),
        "found": found.tags,
        "top": first_tags(found, ranker),
    }
    if not found.tags:
        return render_downloadable(request, TEMPLATE, context)
    context["meanings"] = found.meanings
    tables, figures = (
        [top_three(found), places(found), passed_over(found, ranker)],
        [contributions(found, ranker)],
    )
    return render_downloadable(
        request, TEMPLATE, context, tables=tables, figures=figures, prefix=f"why-{movie.pk}"
    )
