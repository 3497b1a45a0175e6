"""What `concise` takes for repeats and filing labels: the rules' findings, and moderators' marks on them."""

from dataclasses import dataclass

from django.db.models import F, Q, QuerySet

from tagging.models import ModerationAct, Repeat, Tag
from tagging.ranking.choosing import filing
from tagging.ranking.choosing import near_duplicates as repeats
from tagging.ranking.choosing.findings import Corrections
from tagging.text.tags import tag_key

Kind = ModerationAct.Kind
FILING_ACTS, REPEAT_ACTS = (Kind.FILING, Kind.NOT_FILING), (Kind.REPEAT, Kind.NOT_REPEAT)
MARKED, UNMARKED = "A moderator marked it", "A moderator unmarked it"


@dataclass(frozen=True)
class Verdict:
    """On one tag as a filing label, or on two as repeats."""

    tag: Tag
    holds: bool
    cause: str
    movies: int | None  # that have the tag, or both. Not counted for two tags that a moderator has marked
    other: Tag | None = None


def standing_corrections() -> list[ModerationAct]:
    """Of several acts on one tag, or on the same two, the latest that is not undone stands."""
    acts = _standing((*FILING_ACTS, *REPEAT_ACTS)).select_related("tag", "other")
    # A merge by an earlier release may have made an act's two tags one.
    latest = {frozenset((act.tag_id, act.other_id)): act for act in acts if act.tag_id != act.other_id}
    return list(latest.values())


def read_corrections() -> Corrections:
    acts = standing_corrections()
    return Corrections(
        {act.tag.key: act.kind == Kind.FILING for act in acts if not act.other},
        {frozenset((act.tag.key, act.other.key)): act.kind == Kind.REPEAT for act in acts if act.other},
    )


def is_filing_label(tag: Tag) -> bool:
    """By the latest mark or, without one, by the rules."""
    act = _standing(FILING_ACTS).filter(tag=tag).last()
    return act.kind == Kind.FILING if act else bool(tag.filing_rule)


def are_repeats(tag: Tag, other: Tag) -> bool:
    """By the latest mark or, without one, by the rules."""
    both = Q(tag=tag, other=other) | Q(tag=other, other=tag)
    act = _standing(REPEAT_ACTS).filter(both).last()
    return act.kind == Kind.REPEAT if act else Repeat.objects.filter(both).exists()


def filing_verdicts(*, text: str = "", tag: Tag | None = None) -> list[Verdict]:
    """Of all tags, of those that hold the text, or of one. Those on most movies come first."""
    marks = dict(_standing(FILING_ACTS).values_list("tag", "kind"))
    tags = Tag.objects.applied().filter(~Q(filing_rule="") | Q(pk__in=marks), key__contains=tag_key(text))
    return [
        Verdict(
            each,
            marks.get(each.pk) != Kind.NOT_FILING,
            _cause(marks.get(each.pk)) or filing.RULES[each.filing_rule],
            each.num_items,
        )
        for each in (tags.filter(pk=tag.pk) if tag else tags).order_by("-num_items", "key")
    ]


class RepeatVerdicts:
    """Of all tags, of those that hold the text, or of one: moderators' first, then those on most movies.

    A site has many thousands, so only the slice that is asked for is read.
    """

    def __init__(self, *, text: str = "", tag: Tag | None = None) -> None:
        key = tag_key(text)
        wanted = Q(tag=tag) | Q(other=tag) if tag else Q(tag__key__contains=key) | Q(other__key__contains=key)
        wanted &= Q(tag__num_apps__gt=0, other__num_apps__gt=0)
        acts = _standing(REPEAT_ACTS).filter(wanted).exclude(tag=F("other")).select_related("tag", "other")
        latest = {frozenset((act.tag_id, act.other_id)): act for act in acts}
        self._marked = [
            Verdict(act.tag, act.kind == Kind.REPEAT, _cause(act.kind), None, act.other)
            for act in sorted(latest.values(), key=lambda act: -act.pk)
        ]
        found = Repeat.objects.filter(wanted)
        ids = {pk for both in latest for pk in both}
        near = found.filter(tag__in=ids, other__in=ids).values_list("pk", "tag", "other")
        overruled = [pk for pk, *both in near if frozenset(both) in latest]
        self._found = (
            found.exclude(pk__in=overruled).select_related("tag", "other").order_by("-movies", "tag", "other")
        )

    def __getitem__(self, rows: slice) -> list[Verdict]:
        start, stop = (max(end - len(self._marked), 0) for end in (rows.start, rows.stop))
        return self._marked[rows] + [
            Verdict(each.tag, True, repeats.RULES[each.rule], each.movies, each.other)
            for each in self._found[start:stop]
        ]


def _standing(kinds: tuple[str, ...]) -> QuerySet[ModerationAct]:
    """A mark on a tag that has been merged away says nothing of the tag that stayed."""
    unmerged = Q(tag__merged_into=None, other__merged_into=None)
    return ModerationAct.objects.filter(unmerged, kind__in=kinds, undone_at=None).order_by("pk")


def _cause(kind: str | None) -> str:
    return "" if kind is None else MARKED if kind in (Kind.FILING, Kind.REPEAT) else UNMARKED
