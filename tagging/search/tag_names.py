"""Finding tags by any spelling, or by part of their name or of a former name."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from django.db.models import BigIntegerField, Case, Exists, OuterRef, Q, QuerySet, When
from django.db.models.functions import Coalesce
from rapidfuzz import fuzz

from tagging.common.db import join_by_id
from tagging.models import ModerationAct, MovieTag, Tag, TagKey
from tagging.search.best_fits import TagOnMovie
from tagging.search.keys import Span, ending_with, spelling_keys, starting_with, whole_name
from tagging.search.lookup import any_of, owners, starts_near
from tagging.text.spelling import tag_words
from tagging.text.tags import tag_key

COMPLETIONS = 8
CONSIDERED = 100  # how many tags are read from each span of keys
NEAR_TAGS = 3
MIN_LETTERS = 4  # for "Did you mean"
MIN_SIMILARITY = 75  # out of 100
Keyed = TypeVar("Keyed", Tag, TagOnMovie)
_FIELDS = ("id", "key", "name", "num_users", "num_items")
_SPELLING = f"""{", ".join(_FIELDS)}, merged_into_id, NOT tag.hidden AND (
    SELECT 1 FROM tagging_movietag WHERE tag_id = tag.id AND num_apps > 0 AND NOT hidden LIMIT 1) = 1"""


def find_spellings(name: str) -> list[Tag]:
    """The visible spellings of a tag: the one with this name, if there is one, and then the most used."""
    key = tag_key(name)
    tags: dict[int, Tag] = {}
    sought, new = set[str](), spelling_keys(key)
    # A spelling's own spellings count too, so that the same tags are found from any of them.
    while new and len(tags) < CONSIDERED:
        sought |= new
        for *fields, merged_into, is_visible in _tags_in(((each, each) for each in new), _SPELLING):
            tag = Tag(**dict(zip(_FIELDS, fields, strict=True)))
            if merged_into and tag.key == key:
                return find_spellings(Tag.objects.get(pk=merged_into).key)
            if is_visible:
                tags[tag.pk] = tag
        new = {each for tag in tags.values() for each in spelling_keys(tag.key)} - sought
    found = sorted(tags.values(), key=lambda tag: (tag.key != key, -tag.num_users, tag.key))
    different = _marked_different(found[0]) if len(found) > 1 else ()
    return [tag for tag in found if tag.pk not in different]


def fuller_names(name: str, spellings: Sequence[Tag]) -> list[Tag]:
    """A much more used tag that adds a word or two before the name: `Stanley Kubrick` for `kubrick`."""
    if len("".join(words := tag_words(tag_key(name)))) < MIN_LETTERS:
        return []
    least = 2 * max(sum(tag.num_users for tag in spellings), 1)
    rows = _tags_in([ending_with(words)], "id, key, num_users")
    ids = {pk for pk, key, users in rows if users > least and len(key.split()) <= len(words) + 2}
    return list(unspoiling_tags().filter(pk__in=ids).order_by("-num_users", "key")[:1]) if ids else []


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
    best = sorted(found, key=lambda tag: (-rank[tag[0]], -tag[2], tag[3]))
    return one_spelling_each((Tag(pk=pk, name=name, key=key) for pk, name, _, key in best), limit)


def meant_tag(typed: str) -> Tag | None:
    """The tag that text in the title box may mean. A spoiler is only offered to those who type its name."""
    spellings = find_spellings(typed)
    for tag in fuller_names(typed, spellings) + spellings[:1]:
        if tag.key == tag_key(typed) or unspoiling_tags().filter(pk=tag.pk).exists():
            return tag
    return None


def near_tags(typed: str, among: QuerySet[Tag]) -> list[Tag]:
    """Popular tags with a similar spelling, for "Did you mean"."""
    if len(letters := "".join(words := tag_words(tag_key(typed)))) < MIN_LETTERS:
        return []
    similarity: dict[int, float] = {}
    for pk, name in _names(starting_with([start]) for start in starts_near(words)):
        if alike := fuzz.ratio(letters, "".join(tag_words(name)), score_cutoff=MIN_SIMILARITY):
            similarity[pk] = max(alike, similarity.get(pk, 0))
    tags = among.filter(pk__in=similarity).only("name", "key", "num_users")
    best = sorted(tags, key=lambda tag: (-similarity[tag.pk] - tag.num_users.bit_length(), tag.pk))
    return one_spelling_each(best, NEAR_TAGS)


def one_spelling_each(tags: Iterable[Keyed], limit: int) -> list[Keyed]:
    """The first tags, in only the first of their spellings."""
    kept: list[Keyed] = []
    seen: set[str] = set()
    for tag in tags:
        if seen.isdisjoint(keys := spelling_keys(tag.key)):
            kept.append(tag)
        if len(kept) == limit:
            break
        seen |= keys
    return kept


def tags_containing(text: str) -> QuerySet[Tag]:
    """The moderators' search, which matches any part of a name and includes hidden tags."""
    key = tag_key(text)
    letters, _ = starting_with(tag_words(key))
    keys = TagKey.objects.filter(text__contains=letters).exclude(text__startswith=" ")
    named = Tag.objects.filter(Q(key__contains=key) | Q(pk__in=keys.values("owner")))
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
    if "".join(typed) == "".join(name):
        return 2
    # A letter or two are most likely the start of the whole name.
    words = name if len("".join(typed)) > 2 else name[: len(typed)]
    return int(f" {' '.join(typed)}" in f" {' '.join(words)}")


def _marked_different(tag: Tag) -> set[int]:
    """The ids of the tags that a moderator's latest mark keeps apart from this one."""
    kinds = (ModerationAct.Kind.REPEAT, ModerationAct.Kind.NOT_REPEAT)
    marks = ModerationAct.objects.filter(Q(tag=tag) | Q(other=tag), kind__in=kinds, undone_at=None)
    latest = {
        other if one == tag.pk else one: kind
        for one, other, kind in marks.order_by("pk").values_list("tag", "other", "kind")
    }
    return {pk for pk, kind in latest.items() if kind == ModerationAct.Kind.NOT_REPEAT}


def _names(spans: Iterable[Span]) -> list[tuple[int, str]]:
    """Return (tag id, name) for each name with a key in the spans. A merged name gives the surviving id."""
    return _tags_in(spans, "COALESCE(merged_into_id, id), key")


def _tags_in(spans: Iterable[Span], columns: str) -> list[Any]:
    found = any_of(owners(TagKey, span, CONSIDERED) for span in spans)
    tag = join_by_id("tagging_tag", "tag", "owner_id")
    return found.inside(f"SELECT {columns} FROM ({{}}) AS each_found {tag}").rows()
