from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from tagging.models import Movie, Poster

# A new image gets a new name. `private` keeps it out of shared caches, which outlive a removal.
CACHE_CONTROL = f"private, max-age={30 * 24 * 3_600}, immutable"


@require_safe
def poster(request: HttpRequest, movie_id: int, name: str) -> HttpResponse:
    """This needs no login, even on a closed site: only a page that shows the poster reveals its name."""
    found = get_object_or_404(Poster, movie__in=Movie.objects.filter(pk=movie_id, image=name))
    return HttpResponse(found.webp, content_type="image/webp", headers={"Cache-Control": CACHE_CONTROL})
