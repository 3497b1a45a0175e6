"""Before the launch: drafting, planning and previewing."""

from itertools import zip_longest

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from experiments.dashboard.common import actor, frame, get_experiment
from experiments.dashboard.downloadable import render_downloadable
from experiments.dashboard.forms import DraftForm, PanelForm, PreviewForm
from experiments.lifecycle import services as lifecycle
from experiments.lifecycle.lookups import MovieMatch, most_tagged_movies
from experiments.models import Arm, Experiment
from experiments.presentation import records
from experiments.presentation.draft import review_draft
from experiments.presentation.table import Column, Table
from experiments.studies.selectors import dates_at_launch
from tagging.common.access import researchers_only
from tagging.common.edit_forms import posts_under_site_lock
from tagging.errors import RefusedError
from tagging.models import Movie
from tagging.serving.tag_lists import TAGS_ON_A_MOVIE_PAGE, rank_tags


@researchers_only
def new(request: HttpRequest) -> HttpResponse:
    is_panel = request.GET.get("design") == Experiment.Design.PANEL
    form = (PanelForm if is_panel else DraftForm)(request.POST or None)
    if request.POST and form.is_valid():
        try:
            return redirect(lifecycle.draft_experiment(**form.design(), actor=actor(request)))
        except RefusedError as error:
            form.add_error(None, str(error))
    return render(
        request, "experiments/new.html", {"section": "experiments", "form": form, "is_panel": is_panel}
    )


@researchers_only
@posts_under_site_lock
def edit(request: HttpRequest, slug: str) -> HttpResponse:
    experiment = get_experiment(slug)
    if experiment.launched_at:
        messages.error(request, "A launched experiment can't be edited.")
        return redirect(experiment)
    form = (PanelForm if experiment.is_panel else DraftForm)(request.POST or None, experiment=experiment)
    if request.POST and form.is_valid():
        try:
            # Edit a fresh instance, because a refused edit leaves its instance partly changed.
            lifecycle.edit_draft(experiment=get_experiment(slug), **form.design(), actor=actor(request))
            return redirect(experiment)
        except RefusedError as error:
            form.add_error(None, str(error))
    return render(
        request,
        "experiments/edit.html",
        {**frame(experiment, "edit"), "form": form, "is_panel": experiment.is_panel},
    )


def draft_page(request: HttpRequest, experiment: Experiment) -> HttpResponse:
    review = review_draft(experiment, request.GET.dict())
    context = {**frame(experiment), "review": review}
    tables = [*review.tables, records.audit_table(experiment)]
    return render_downloadable(
        request, "experiments/draft.html", context, tables=tables, prefix=experiment.slug
    )


@researchers_only
@require_safe
def confirm(request: HttpRequest, slug: str, action: str) -> HttpResponse:
    """The page that asks before a draft is launched or deleted."""
    experiment = get_experiment(slug)
    if experiment.launched_at:
        return redirect(experiment)
    start, end = dates_at_launch(experiment)
    return render(request, f"experiments/{action}.html", {**frame(experiment), "start": start, "end": end})


@researchers_only
def preview(request: HttpRequest, slug: str) -> HttpResponse:
    experiment = get_experiment(slug)
    form = PreviewForm({"q": f"id {request.GET['movie']}"} if request.GET.get("movie") else request.GET)
    match = (form.cleaned_data["q"] or _most_tagged()) if form.is_valid() else None
    arms = list(experiment.arms.all())
    lists = [_shown_names(match.movie, arm) if match else [] for arm in arms]
    rows = [
        [position, *names]
        for position, names in enumerate(zip_longest(*(names or [] for names in lists)), start=1)
    ]
    table = Table("preview", "Preview", [Column("Position"), *(Column(arm.name) for arm in arms)], rows)
    context = {"form": form, "match": match, "lists": list(zip(arms, lists, strict=True))}
    return render_downloadable(
        request,
        "experiments/preview.html",
        frame(experiment, "preview") | context,
        tables=[table],
        prefix=slug,
    )


def _most_tagged() -> MovieMatch | None:
    movies = most_tagged_movies()
    return MovieMatch(movies[0], movies[1:]) if movies else None


def _shown_names(movie: Movie, arm: Arm) -> list[str] | None:
    """The tags that the arm would show a visitor, or None if its ranker is missing."""
    rankers = {movie.pk: arm.ranker}
    [shown] = rank_tags(movies=[movie], viewer=None, limit=TAGS_ON_A_MOVIE_PAGE, rankers=rankers)
    return [tag.name for tag in shown.tags] if shown.ranker == arm.ranker else None
