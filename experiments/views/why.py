"""Why this tag? For staff. Looking logs no exposure and no search, so it never touches a study."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from experiments.evaluation.tables import score, signed
from experiments.figures import Figure
from experiments.figures.contributions import draw_contributions
from experiments.tables import Column, Marked, Table
from experiments.views.sheets import render_sheet
from tagging.access import researchers_only
from tagging.models import Member
from tagging.ranking import RANKERS
from tagging.selectors.explanations import Comparison, compare_rankers, find_member, find_movies
from tagging.selectors.movies import MAX_QUERY_LENGTH, search_movies
from tagging.selectors.site import current_site, live_models

OTHER_MATCHES = 8
TOP = 3
TAGS_DRAWN = 10
TEMPLATE = "dashboard/ranking/why.html"
_LEARNED_FIRST = list(reversed(RANKERS))
_MEANINGS = {name: ranker.description for name, ranker in RANKERS.items()} | {
    "coherence": "Prefers tags that keep company with this movie's other tags elsewhere.",
    "apps-per-user": "Prefers tags that are not one member's filing labels.",
    "echo": "Prefers tags from members whose tags others repeat.",
    "approval": "Prefers tags that many members have thumbed up, on any movie.",
    "few-users": "Marks down tags that under five members use.",
    "movie-thumbs": "Follows everyone's thumbs on this movie.",
}


class WhyForm(forms.Form):
    movie = forms.CharField(
        required=False, max_length=MAX_QUERY_LENGTH, widget=forms.TextInput({"placeholder": "Title or id"})
    )
    member = forms.CharField(
        label="As seen by",
        required=False,
        max_length=MAX_QUERY_LENGTH,
        widget=forms.TextInput({"placeholder": "Username or member id"}),
    )
    ranker = forms.ChoiceField(required=False, choices=[(name, name) for name in RANKERS])

    def clean_member(self) -> Member | None:
        typed = self.cleaned_data["member"]
        if typed and not (member := find_member(typed)):
            raise forms.ValidationError(f"No member has the username or id “{typed}”.")
        return member if typed else None


@researchers_only
@require_safe
def why(request: HttpRequest) -> HttpResponse:
    ranker = request.GET.get("ranker") or current_site().default_ranker
    form = WhyForm({**request.GET.dict(), "ranker": ranker})
    context: dict[str, Any] = {"section": "why", "form": form}
    if not form.is_valid():
        return render_sheet(request, TEMPLATE, context)
    if not form.cleaned_data["movie"]:
        return render_sheet(request, TEMPLATE, context | {"others": search_movies()[:OTHER_MATCHES]})
    if not (movies := find_movies(form.cleaned_data["movie"], OTHER_MATCHES + 1)):
        form.add_error("movie", "No movie has that title or id.")
        return render_sheet(request, TEMPLATE, context)

    movie, member = movies[0], form.cleaned_data["member"]
    found = compare_rankers(movie=movie, viewer=member, ranker=ranker)
    context |= {
        "movie": movie,
        "others": movies[1:],
        "viewer": (member.user or member) if member else "a visitor",
        "ranker": RANKERS[ranker],
        "model": live_models().get(ranker),
        "top": found.tags[:TOP],
    }
    if not found.tags:
        return render_sheet(request, TEMPLATE, context)
    context["meanings"] = {term: _MEANINGS[term] for term in found.tags[0].terms if term in _MEANINGS}
    tables, figures = [_top_three(found), _places(found)], [_contributions(found, ranker)]
    return render_sheet(request, TEMPLATE, context, tables=tables, figures=figures, prefix=f"why-{movie.pk}")


def _contributions(found: Comparison, ranker: str) -> Figure:
    table, best = _terms(found, ranker), found.tags[:TAGS_DRAWN]
    return Figure(
        name=table.name,
        title=table.title,
        draw=lambda axes, style: draw_contributions(axes, style, best),
        table=table,
        note="The best tags. Bars to the right of zero lift a tag, and bars to the left hold it back.",
        height=1.7 + 0.29 * len(best),
    )


def _terms(found: Comparison, ranker: str) -> Table:
    return Table(
        name="contributions",
        title=f"What each feature adds under {ranker}",
        columns=[
            Column("Tag"),
            Column("Score", score),
            *(Column(name, signed) for name in found.tags[0].terms),
        ],
        rows=[[tag.name, tag.score, *tag.terms.values()] for tag in found.tags],
        note="Best first. A row’s terms add up to its score, apart from a constant.",
    )


def _top_three(found: Comparison) -> Table:
    def row(ranker: str) -> list[str | None]:
        tags = sorted(found.tags, key=lambda tag: tag.places[ranker])[:TOP]
        names = [] if ranker in found.indifferent else [tag.name for tag in tags]
        return [ranker, *names, *[None] * (TOP - len(names))]

    return Table(
        name="side_by_side",
        title="Every ranker’s top three",
        columns=[
            Column("Ranker"),
            Column("First", missing="scores all tags alike"),
            *(Column(heading, missing="") for heading in ("Second", "Third")),
        ],
        rows=[row(name) for name in sorted(_LEARNED_FIRST, key=found.indifferent.__contains__)],
    )


def _places(found: Comparison) -> Table:
    rankers = [name for name in _LEARNED_FIRST if name not in found.indifferent]
    return Table(
        name="places",
        title="Each tag’s place under every ranker",
        columns=[Column("Tag"), *(Column(name, str) for name in rankers)],
        rows=[[tag.name, *(_place(tag.places[name]) for name in rankers)] for tag in found.tags],
        note="The marked places are the three that a search result shows. "
        "Rankers that score all of this movie’s tags alike are left out.",
    )


def _place(place: int) -> int | Marked:
    return Marked(str(place), badge="ok") if place <= TOP else place
