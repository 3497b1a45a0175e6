"""Reads which tags are near-duplicates or filing labels: what the rules found, and moderators' marks."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from tagging.models import ModerationAct, Repeat, Tag
from tagging.ranking.choosing import filing
from tagging.ranking.choosing import near_duplicates as repeats
from tagging.ranking.choosing.findings import Corrections
from tagging.text.tags import tag_key

Kind = ModerationAct.Kind
FILING_MARKS, NEAR_DUPLICATE_MARKS = (Kind.FILING, Kind.NOT_FILING), (Kind.REPEAT, Kind.NOT_REPEAT)
MARKED, UNMARKED = "A moderator marked it", "A moderator unmarked it"


@dataclass(frozen=True)
class Verdict:
    """Whether one tag is a filing label, or whether two are near-duplicates."""

    tag: Tag
    holds: bool
    cause: str
    movies: int | None  # that have the tag, or both. Not counted for two tags that a moderator has marked
    other: Tag | None = None


def standing_corrections() -> list[ModerationAct]:
    """For each tag, or each two tags, the latest mark that has not been undone."""
    return _latest(_standing((*FILING_MARKS, *NEAR_DUPLICATE_MARKS)))


def read_corrections() -> Corrections:
    actions = standing_corrections()
    return Corrections(
        {action.tag.key: action.kind == Kind.FILING for action in actions if not action.other},
        {
            frozenset((action.tag.key, action.other.key)): action.kind == Kind.REPEAT
            for action in actions
            if action.other
        },
    )


def is_filing_label(tag: Tag) -> bool:
    """The latest mark decides. Without one, the rules do."""
    action = _standing(FILING_MARKS).filter(tag=tag).last()
    return action.kind == Kind.FILING if action else bool(tag.filing_rule)


def are_near_duplicates(tag: Tag, other: Tag) -> bool:
    """The latest mark decides. Without one, the rules do."""
    both = _about(tag, other)
    action = _standing(NEAR_DUPLICATE_MARKS).filter(both).last()
    return action.kind == Kind.REPEAT if action else Repeat.objects.filter(both).exists()


def filing_verdicts(*, text: str = "", tag: Tag | None = None) -> list[Verdict]:
    """For all tags, for those that contain the text, or for one. Those on most movies come first."""
    marks = dict(_standing(FILING_MARKS).values_list("tag", "kind"))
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


class NearDuplicateVerdicts:
    """For all tags, for those that contain the text, or for one: moderators' first, then the commonest.

    A site has many thousands, so only the slice that is asked for is read.
    """

    def __init__(self, *, text: str = "", tag: Tag | None = None) -> None:
        key = tag_key(text)
        wanted = Q(tag=tag) | Q(other=tag) if tag else Q(tag__key__contains=key) | Q(other__key__contains=key)
        wanted &= Q(tag__num_apps__gt=0, other__num_apps__gt=0)
        marks = _standing(NEAR_DUPLICATE_MARKS)
        self._marked = [
            Verdict(action.tag, action.kind == Kind.REPEAT, _cause(action.kind), None, action.other)
            for action in sorted(_latest(marks.filter(wanted)), key=lambda action: -action.pk)
        ]
        overruled = Exists(marks.filter(_about(OuterRef("tag"), OuterRef("other"))))
        found = Repeat.objects.filter(wanted, ~overruled)
        self._found = found.select_related("tag", "other").order_by("-movies", "tag", "other")

    def __getitem__(self, rows: slice) -> list[Verdict]:
        start, stop = (max(end - len(self._marked), 0) for end in (rows.start, rows.stop))
        return self._marked[rows] + [
            Verdict(each.tag, True, repeats.RULES[each.rule], each.movies, each.other)
            for each in self._found[start:stop]
        ]


def _standing(kinds: tuple[str, ...]) -> QuerySet[ModerationAct]:
    """A mark on a tag that has been merged away does not apply to the surviving tag."""
    unmerged = Q(tag__merged_into=None, other__merged_into=None)
    return ModerationAct.objects.filter(unmerged, kind__in=kinds, undone_at=None).order_by("pk")


def _latest(marks: QuerySet[ModerationAct]) -> list[ModerationAct]:
    # A merge by an earlier release may have made the two tags of a mark one.
    valid = (mark for mark in marks.select_related("tag", "other") if mark.tag_id != mark.other_id)
    return list({frozenset((mark.tag_id, mark.other_id)): mark for mark in valid}.values())


def _about(tag: Tag | OuterRef, other: Tag | OuterRef) -> Q:
    return Q(tag=tag, other=other) | Q(tag=other, other=tag)


def _cause(kind: str | None) -> str:
    return "" if kind is None else MARKED if kind in (Kind.FILING, Kind.REPEAT) else UNMARKED
