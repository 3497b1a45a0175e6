from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from experiments.serving.reasons import reasons_for_member
from tagging.errors import RefusedError
from tagging.models import Movie
from tagging.site.members import viewer_of


@require_safe
@never_cache
def why(request: HttpRequest, movie_id: int) -> HttpResponse:
    movie = get_object_or_404(Movie, pk=movie_id)
    context: dict[str, Any] = {"movie": movie}
    try:
        tags = reasons_for_member(movie=movie, viewer=viewer_of(request.user))
        context["tags"] = [tag for tag in tags if not tag.left_out]
        context["left_out"] = [tag for tag in tags if tag.left_out]
    except RefusedError as error:
        context["refusal"] = str(error)
    return render(request, "pages/why.html", context)
