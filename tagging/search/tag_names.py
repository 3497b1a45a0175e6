"""Finding tags by what someone typed of their name, or of a name that they once had."""

from collections.abc import Iterable

from django.db.models import BigIntegerField, Case, Exists, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce
from rapidfuzz import fuzz

from tagging.common.db import join_by_id
from tagging.models import MovieTag, Tag, TagKey
from tagging.search.keys import Span, starting_with, whole_name
from tagging.search.lookup import any_of, owners, starts_near
from tagging.text.spelling import tag_words
from tagging.text.tags import tag_key

COMPLETIONS = 8
CONSIDERED = 100  # the most used tags of each span
NEAR_TAGS = 3
NEAR_ENOUGH = 75  # of 100


def complete_tag(typed: str, movie_id: int | None = None) -> list[Tag]:
    """None that is hidden or a spoiler on the movie."""
    tags = Tag.objects.visible()
    if movie_id:
        withheld = MovieTag.objects.filter(Q(hidden=True) | Q(spoiler=True), movie=movie_id)
        tags = tags.exclude(pk__in=withheld.values("tag"))
    return completions(typed, tags, COMPLETIONS)


def unspoiling_tags() -> QuerySet[Tag]:
    """Those that show unfolded on some movie, and so may be offered to someone who asked for no tag."""
    return Tag.objects.filter(Exists(MovieTag.objects.visible().filter(tag=OuterRef("pk"), spoiler=False)))


def completions(typed: str, among: QuerySet[Tag], limit: int) -> list[Tag]:
    return tags_starting(typed, among, limit) or near_tags(typed, among)[:limit]


def tags_starting(typed: str, among: QuerySet[Tag], limit: int) -> list[Tag]:
    """The exact tag, and then those with a word that starts so, of more members first."""
    if not (words := tag_words(key := tag_key(typed))):
        return []
    names = _names([whole_name(words), starting_with(words)])
    fit: dict[int, int] = {}
    for pk, name in names:
        fit[pk] = max(fit.get(pk, 0), 3 if name == key else _fit(words, tag_words(name)))
    found = among.filter(pk__in=fit).values_list("pk", "name", "num_users", "key")
    best = sorted(found, key=lambda tag: (-fit[tag[0]], -tag[2], tag[3]))[:limit]
    return [Tag(pk=pk, name=name) for pk, name, *_ in best]


def meant_tag(typed: str) -> Tag | None:
    """The tag of that name, or else the most used with the same letters: `time travel` for `timetravel`."""
    if not (words := tag_words(key := tag_key(typed))):
        return None
    names = _names([whole_name(words)])
    named = [pk for pk, name in names if name == key]
    alike = [pk for pk, name in names if _has_the_letters(words, tag_words(name))]
    if named and (tag := Tag.objects.visible().filter(pk__in=named).first()):
        return tag
    return unspoiling_tags().filter(pk__in=alike).order_by("-num_users", "pk").first() if alike else None


def near_tags(typed: str, among: QuerySet[Tag]) -> list[Tag]:
    """Much-used tags whose name reads much like the text."""
    if len(letters := "".join(words := tag_words(tag_key(typed)))) < 4:
        return []
    likeness: dict[int, float] = {}
    for pk, name in _names(starting_with([start]) for start in starts_near(words)):
        if alike := fuzz.ratio(letters, "".join(tag_words(name)), score_cutoff=NEAR_ENOUGH):
            likeness[pk] = max(alike, likeness.get(pk, 0))
    tags = among.filter(pk__in=likeness).only("name", "num_users")
    return sorted(tags, key=lambda tag: (-likeness[tag.pk] - tag.num_users.bit_length(), tag.pk))[:NEAR_TAGS]


def tags_containing(text: str) -> QuerySet[Tag]:
    """For moderators: hidden ones too, and by any part of a name. The exact tag comes first."""
    key = tag_key(text)
    letters, _ = starting_with(tag_words(key))
    named = Tag.objects.filter(
        Q(key__contains=key) | Q(pk__in=TagKey.objects.filter(text__contains=letters).values("owner"))
    )
    leads_to = Coalesce("merged_into", "pk", output_field=BigIntegerField())
    exactness = Case(
        When(pk__in=Tag.objects.filter(key=key).values(to=leads_to), then=0),
        When(
            pk__in=Tag.objects.filter(search_keys__text=whole_name([letters])[0]).values(to=leads_to), then=1
        ),
        default=2,
    )
    return (
        Tag.objects.applied().filter(pk__in=named.values(to=leads_to)).order_by(exactness, "-num_apps", "key")
    )


def _fit(typed: list[str], name: list[str]) -> int:
    """2 for the same letters, 1 for the start of a word, and 0 for any other match, such as across words."""
    if _has_the_letters(typed, name):
        return 2
    # A letter or two are most likely the start of the whole name.
    words = name if len("".join(typed)) > 2 else name[: len(typed)]
    return int(f" {' '.join(typed)}" in f" {' '.join(words)}")


def _has_the_letters(typed: list[str], name: list[str]) -> bool:
    return "".join(typed) == "".join(name)


def _names(spans: Iterable[Span]) -> list[tuple[int, str]]:
    """Each name that has a key in a span: the id of the tag that it leads to today, and the name's key."""
    found = any_of(owners(TagKey, span, CONSIDERED) for span in spans)
    tag = join_by_id("tagging_tag", "tag", "owner_id")
    return found.inside(f"SELECT COALESCE(merged_into_id, id), key FROM ({{}}) AS each_found {tag}").rows()
