"""Finding tags by part of their name, or of a former name."""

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
CONSIDERED = 100  # how many tags are read from each span of keys
NEAR_TAGS = 3
MIN_SIMILARITY = 75  # out of 100


def complete_tag(typed: str, movie_id: int | None = None) -> list[Tag]:
    """Autocomplete a tag, leaving out those that are hidden or a spoiler on the movie."""
    tags = Tag.objects.visible()
    if movie_id:
        withheld = MovieTag.objects.filter(Q(hidden=True) | Q(spoiler=True), movie=movie_id)
        tags = tags.exclude(pk__in=withheld.values("tag"))
    return completions(typed, tags, COMPLETIONS)


def unspoiling_tags() -> QuerySet[Tag]:
    """Tags that show on some movie without being a spoiler there. These are safe to offer to anyone."""
    return Tag.objects.filter(Exists(MovieTag.objects.visible().filter(tag=OuterRef("pk"), spoiler=False)))


def completions(typed: str, among: QuerySet[Tag], limit: int) -> list[Tag]:
    return tags_starting(typed, among, limit) or near_tags(typed, among)[:limit]


def tags_starting(typed: str, among: QuerySet[Tag], limit: int) -> list[Tag]:
    """The tag with exactly that name, and then the most used tags with a word that starts with the text."""
    if not (words := tag_words(key := tag_key(typed))):
        return []
    names = _names([whole_name(words), starting_with(words)])
    rank: dict[int, int] = {}
    for pk, name in names:
        rank[pk] = max(rank.get(pk, 0), 3 if name == key else _rank(words, tag_words(name)))
    found = among.filter(pk__in=rank).values_list("pk", "name", "num_users", "key")
    best = sorted(found, key=lambda tag: (-rank[tag[0]], -tag[2], tag[3]))[:limit]
    return [Tag(pk=pk, name=name) for pk, name, *_ in best]


def meant_tag(typed: str) -> Tag | None:
    """The tag with that name, or else the most used one with the same letters but other spacing."""
    if not (words := tag_words(key := tag_key(typed))):
        return None
    names = _names([whole_name(words)])
    named = [pk for pk, name in names if name == key]
    alike = [pk for pk, name in names if _same_letters(words, tag_words(name))]
    if named and (tag := Tag.objects.visible().filter(pk__in=named).first()):
        return tag
    return unspoiling_tags().filter(pk__in=alike).order_by("-num_users", "pk").first() if alike else None


def near_tags(typed: str, among: QuerySet[Tag]) -> list[Tag]:
    """Popular tags with a similar spelling, for "Did you mean"."""
    if len(letters := "".join(words := tag_words(tag_key(typed)))) < 4:
        return []
    similarity: dict[int, float] = {}
    for pk, name in _names(starting_with([start]) for start in starts_near(words)):
        if alike := fuzz.ratio(letters, "".join(tag_words(name)), score_cutoff=MIN_SIMILARITY):
            similarity[pk] = max(alike, similarity.get(pk, 0))
    tags = among.filter(pk__in=similarity).only("name", "num_users")
    return sorted(tags, key=lambda tag: (-similarity[tag.pk] - tag.num_users.bit_length(), tag.pk))[
        :NEAR_TAGS
    ]


def tags_containing(text: str) -> QuerySet[Tag]:
    """The moderators' search, which matches any part of a name and includes hidden tags."""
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


def _rank(typed: list[str], name: list[str]) -> int:
    """2 for the same letters, 1 for the start of a word, and 0 for any other match, such as across words."""
    if _same_letters(typed, name):
        return 2
    # A letter or two are most likely the start of the whole name.
    words = name if len("".join(typed)) > 2 else name[: len(typed)]
    return int(f" {' '.join(typed)}" in f" {' '.join(words)}")


def _same_letters(typed: list[str], name: list[str]) -> bool:
    return "".join(typed) == "".join(name)


def _names(spans: Iterable[Span]) -> list[tuple[int, str]]:
    """Return (tag id, name) for each name with a key in the spans. A merged name gives the surviving id."""
    found = any_of(owners(TagKey, span, CONSIDERED) for span in spans)
    tag = join_by_id("tagging_tag", "tag", "owner_id")
    return found.inside(f"SELECT COALESCE(merged_into_id, id), key FROM ({{}}) AS each_found {tag}").rows()
