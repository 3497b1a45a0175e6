"""The site's labels, in sets that each have one origin and answer one question."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from django.db.models import Count

from experiments.models import Experiment
from experiments.simulation.labels import shipped_labels
from tagging.models import Member, MovieTag, Site, SurveySheet, Thumb
from tagging.ranking import Rating
from tagging.ranking.value_labels import LABELLER
from tagging.serving.records import read_ratings
from tagging.transfer.importing.files import GENOME_SOURCE

Origin = Literal["survey", "panel", "import", "thumbs", "genome", "model"]
# The closest to the paper's survey comes first.
PREFERRED: tuple[Origin, ...] = ("survey", "panel", "import", "thumbs", "genome", "model")

_STARS = "Whether a tag is worth showing, from 1 to 5 stars, as in the paper."
_SIMULATED = "Simulated members, whose tastes are made up."
_ONLY_SHOWN = (
    "They cover only tags that some ranker showed. A rarely applied tag is among those mostly because a "
    "ranker liked it, so simple rankers such as num-item-apps look worse than on the paper’s random sample."
)


@dataclass(frozen=True)
class LabelSet:
    origin: Origin
    name: str
    given_by: str
    asked: str
    count: int
    caution: str = ""
    simulated: bool = False
    ratings: list[Rating] | None = None  # None for a panel's answers and thumbs, which are the site's thumbs

    @property
    def kind(self) -> str:
        """What the evaluation calls these labels."""
        return self.origin if self.ratings is None else "survey"


def label_sets(site: Site) -> list[LabelSet]:
    """The best first: people's labels, then simulated ones, and last a model's."""
    sets = [_rated(source, ratings, site) for source, ratings in _ratings_by_source().items()]
    sets += [*_panels(), *_thumbs(site), *_shipped(site)]
    return sorted(sets, key=lambda s: (s.origin == "model", s.simulated, PREFERRED.index(s.origin), -s.count))


def _ratings_by_source() -> dict[str, list[Rating]]:
    """The site's own survey has the source ""."""
    imported = Member.objects.filter(ratings__isnull=False).exclude(source="").distinct()
    sources: dict[object, str] = dict(imported.values_list("pk", "source"))
    asked_here = set(SurveySheet.objects.values_list("member", "movie"))
    found = defaultdict(list)
    for rating in read_ratings():
        found["" if rating[:2] in asked_here else sources.get(rating.user, "")].append(rating)
    return found


def _rated(source: str, ratings: list[Rating], site: Site) -> LabelSet:
    count = len(ratings)
    if not source:
        return LabelSet(
            "survey", "This site’s survey", "People: its members.", _STARS, count, ratings=ratings
        )
    if _is_simulated(source, site):
        return LabelSet("survey", "A simulated survey", _SIMULATED, _STARS, count, "", True, ratings)
    if source == GENOME_SOURCE:
        return LabelSet(
            "genome",
            "The Tag Genome’s ratings of relevance",
            "People: MovieLens members (Vig, Sen and Riedl 2012).",
            "Whether a tag is relevant to the movie, from 1 to 5. The paper asked if it is worth showing.",
            count,
            "They answer another question than the paper’s, about a curated list of tags. Nearly all are "
            "rated relevant, which leaves rankers little room to differ.",
            ratings=ratings,
        )
    return LabelSet(
        "import",
        f"Ratings of unknown origin, imported as “{source}”",
        "Unknown. A file does not say whether people, a model or a simulation gave them.",
        "Unknown. It may be whether a tag is worth showing or, as in the Tag Genome, only if it is relevant.",
        count,
        "They bear on the paper only if people were asked whether a tag is worth showing.",
        ratings=ratings,
    )


def _shipped(site: Site) -> Iterator[LabelSet]:
    """They are never stored, so that no export or training takes them for members' ratings."""
    shown = list(MovieTag.objects.visible().values_list("movie", "tag__key"))
    if site.kind != Site.Kind.DEMO and (labels := shipped_labels(shown)):
        yield LabelSet(
            "model",
            "Model-written labels that ship with TagLens",
            "A language model, and no person. It saw no counts, and was asked to be about as strict as the "
            "paper’s members.",
            _STARS,
            len(labels),
            "They are a model’s opinions of real tags, and no evidence of what people think. They cover only "
            f"some tags of {len({movie for movie, _, _ in labels}):,} {site.items}.",
            ratings=[Rating(LABELLER, *label) for label in labels],
        )


def _panels() -> Iterator[LabelSet]:
    if answers := Thumb.objects.filter(member__source=Member.PANEL_SOURCE).count():
        panels = Experiment.objects.filter(design=Experiment.Design.PANEL, launched_at__isnull=False)
        closed = [panel for panel in panels.order_by("pk") if panel.is_over]
        simulated = any(panel.simulated for panel in closed)
        slugs = ", ".join(f"“{panel.slug}”" for panel in closed)
        yield LabelSet(
            "panel",
            "Simulated panels’ answers" if simulated else "Panels’ answers",
            f"{'Simulated participants' if simulated else 'People: the participants'} of {slugs}.",
            "Whether a tag is worth showing, yes or no.",
            answers,
            _ONLY_SHOWN,
            simulated,
        )


def _thumbs(site: Site) -> Iterator[LabelSet]:
    thumbs = Thumb.objects.exclude(member__source=Member.PANEL_SOURCE).order_by("member__source")
    if counts := dict(thumbs.values_list("member__source").annotate(Count("pk"))):
        simulated = any(_is_simulated(source, site) for source in counts)
        yield LabelSet(
            "thumbs",
            "Simulated thumbs" if simulated else "Thumbs",
            " ".join(f"{_givers(source, site)} ({count:,})." for source, count in counts.items()),
            "Nothing. Thumbs are given unasked, and are taken to say if a tag is worth showing.",
            sum(counts.values()),
            _ONLY_SHOWN,
            simulated,
        )


def _givers(source: str, site: Site) -> str:
    if _is_simulated(source, site):
        return "Simulated members"
    return f"Unknown: imported or sent as “{source}”" if source else "People: this site’s members"


def _is_simulated(source: str, site: Site) -> bool:
    # The demo refuses imports, so each of its sources is its own simulation.
    return source.startswith("simulated:") or (site.kind == Site.Kind.DEMO and bool(source))
