"""The staff page "Why this tag?". It logs no exposure and no search, so it never affects a study."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from django import forms
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator
from django.views.decorators.http import require_safe

from experiments.dashboard.downloadable import render_downloadable
from experiments.dashboard.forms import MovieField
from experiments.lifecycle.lookups import MEMBER_HELP, find_member, most_tagged_movies, name_of
from experiments.presentation.figure import SERIES, Figure, Style
from experiments.presentation.table import Column, Table, score, signed
from experiments.serving.selectors import ranker_seen, why_outside_study
from experiments.studies.live import live_study
from movielens.common.refusals import refusal_as_form_error
from tagging.common.access import researchers_only
from tagging.models import Member, MovieTag
from tagging.ranking.choosing.choice import FIRST_TAGS
from tagging.ranking.score import OWN_THUMB
from tagging.search.selectors import MAX_QUERY_LENGTH
from tagging.serving.explanations import Comparison, ExplainedTag, compare_rankers
from tagging.serving.rankers import MissingRankerError, site_rankers
from tagging.site.selectors import live_models, worded

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TEMPLATE = "dashboard/why.html"
TAGS_DRAWN = 10


class WhyForm(forms.Form):
    movie = MovieField()
    member = forms.CharField(
        label="As seen by",
        required=False,
        max_length=MAX_QUERY_LENGTH,
        help_text=MEMBER_HELP,
        widget=forms.TextInput({"placeholder": "A visitor"}),
    )
    ranker = forms.ChoiceField(
        required=False, choices=lambda: [("", "The one they get"), *((name, name) for name in site_rankers())]
    )

    def clean_member(self) -> Member | None:
        with refusal_as_form_error():
            return find_member(typed) if (typed := self.cleaned_data["member"]) else None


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
    if not MovieTag.objects.visible().filter(movie=movie).exists():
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
        "meanings": found.meanings,
        "top": found.shown,
    }
    tables, figures = [top_three(found), passed_over(found, ranker)], [contributions(found, ranker)]
    return render_downloadable(
        request, TEMPLATE, context, tables=tables, figures=figures, prefix=f"why-{movie.pk}"
    )


def contributions(found: Comparison, ranker: str) -> Figure:
    best, terms = found.tags[:TAGS_DRAWN], [Column(name, signed) for name in found.meanings]
    table = Table(
        name="contributions",
        title=f"What each feature adds under {ranker}",
        columns=[Column("Tag"), Column("Score", score), *terms],
        rows=[[tag.name, tag.score, *tag.terms.values()] for tag in found.tags],
        note="In the order shown. A row’s terms add up to its score, apart from a constant.",
    )
    return Figure(
        name=table.name,
        title=table.title,
        draw=partial(_draw_contributions, best),
        table=table,
        note="The best tags. Bars to the right of zero lift a tag, and bars to the left hold it back.",
        height=1.7 + 0.29 * len(best),
    )


def passed_over(found: Comparison, ranker: str) -> Table:
    return Table(
        name="passed_over",
        title=f"What {ranker} passed over",
        columns=[Column("Tag"), Column("Why")],
        rows=[[tag.name, worded(tag.passed_over)] for tag in found.tags if tag.passed_over],
        note="Moderators can correct what it takes for near-duplicates and filing labels.",
    )


def top_three(found: Comparison) -> Table:
    def row(ranker: str, names: list[str] | None) -> list[str | None]:
        cells = [] if names is None else names or ["shows no tag"]
        return [ranker, *cells, *[None] * (FIRST_TAGS - len(cells))]

    # Learned rankers come first, and those that score all tags alike last.
    rankers = sorted(found.first_tags.items(), key=lambda entry: entry[1] is not None)[::-1]
    return Table(
        name="side_by_side",
        title="Every ranker’s top three",
        columns=[
            Column("Ranker"),
            Column("First", missing="scores all tags alike"),
            *(Column(heading, missing="") for heading in ("Second", "Third")),
        ],
        rows=[row(*entry) for entry in rankers],
    )


def _draw_contributions(tags: list[ExplainedTag], axes: "Axes", style: Style) -> None:
    """Stacked bars, from zero outwards. Terms that print as zero for all these tags are left out."""
    terms = {name: np.array([tag.terms[name] for tag in tags]) for name in tags[0].terms}
    # The viewer's own thumb can dwarf the other terms, so it is then named beside its tag.
    own = (
        terms.pop("user-rating") if OWN_THUMB in np.abs(terms.get("user-rating", [])) else np.zeros(len(tags))
    )
    drawn = {name: term for name, term in terms.items() if term.round(3).any()}
    rows, gained, lost = np.arange(len(tags)), np.zeros(len(tags)), np.zeros(len(tags))
    for name, term in drawn.items():
        series = list(terms).index(name)  # so that a term keeps its colour from movie to movie
        start = np.where(term >= 0, gained, lost)
        # An installed ranker may have more terms than the palette has colours.
        hatch = "////" if series >= len(SERIES) else None
        axes.barh(
            rows, term, 0.66, start, label=name, color=style.colour(series), ec=style.surface, hatch=hatch
        )
        gained, lost = gained + np.maximum(term, 0), lost + np.minimum(term, 0)
    width = 16 if style.narrow else 32
    marks = [{1: " (thumbed up)", -1: " (thumbed down)"}.get(sign, "") for sign in np.sign(own).tolist()]
    labels = [Truncator(tag.name).chars(width) + mark for tag, mark in zip(tags, marks, strict=True)]
    axes.set_yticks(rows, labels, color=style.ink)
    axes.set_ylim(len(tags) - 0.4, -0.6)
    axes.axvline(0, color=style.muted, lw=0.9)
    axes.set_xlabel("Added to the score")
    axes.locator_params(axis="x", nbins=3 if style.narrow else 8)
    axes.grid(False, axis="y")
    if drawn:
        axes.figure.legend(loc="outside lower center", ncols=2 if style.narrow else 5, fontsize=8.5)
