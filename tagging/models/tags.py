"""Tags, and the counters that pages rank them by. Every counter can be rebuilt from the events."""

from typing import Self

from django.db import models

from tagging.models.catalogue import Movie
from tagging.text.tags import MAX_TAG_LENGTH


def counter() -> models.PositiveIntegerField[int, int]:
    return models.PositiveIntegerField(default=0, db_default=0, editable=False)


class TagQuerySet(models.QuerySet["Tag"]):
    def visible(self) -> Self:
        """Tags that show on at least one movie. Only these have a page and can be searched for."""
        shown = MovieTag.objects.filter(tag=models.OuterRef("pk"), num_apps__gt=0, hidden=False)
        return self.filter(models.Exists(shown), hidden=False)

    def applied(self) -> Self:
        """Tags that someone has applied, even if they are hidden. Moderators can read these."""
        return self.filter(num_apps__gt=0)


class MovieTagQuerySet(models.QuerySet["MovieTag"]):
    def visible(self) -> Self:
        """Applied by someone and not hidden. Every ranker chooses among these."""
        return self.filter(num_apps__gt=0, hidden=False, tag__hidden=False)


class Tag(models.Model):
    class NamedBy(models.TextChoices):
        MEMBER = "member"
        IMPORT = "import"
        MODERATOR = "moderator"

    key = models.TextField(unique=True, editable=False)
    name = models.CharField(max_length=MAX_TAG_LENGTH)
    named_by = models.CharField(max_length=10, choices=NamedBy, default=NamedBy.MEMBER)
    hidden = models.BooleanField(default=False, db_default=False)
    # A merged tag keeps its row, without events, so that its name and address lead to the surviving tag.
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="aliases")
    # The tag that it was merged into, if that one was merged later too. Undoing the later merge restores it.
    first_merged_into = models.ForeignKey("self", models.PROTECT, null=True, editable=False, related_name="+")

    num_apps = counter()
    num_users = counter()
    num_items = counter()
    num_searches = counter()
    num_search_users = counter()
    ups = counter()
    thumbs = counter()
    num_raters = counter()
    user_avg_sum = models.FloatField(default=0, db_default=0, editable=False)

    # These depend on the whole site, so the refresh fills them.
    avg_fraction = models.FloatField(null=True, editable=False)
    reputation = models.FloatField(null=True, editable=False)
    apps_per_user = models.FloatField(null=True, editable=False)
    favour = models.FloatField(default=0, db_default=0, editable=False)
    # The rule that found it to be a filing label, if any, and the verdict after moderators' corrections.
    filing_rule = models.CharField(max_length=10, default="", db_default="", editable=False)
    filing = models.BooleanField(default=False, db_default=False, editable=False)

    objects = TagQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["-num_users", "key"], name="tag_most_used")]

    def __str__(self) -> str:
        return self.name


def tag_before_merges() -> "models.ForeignKey[Tag | None, Tag | None]":
    """A field for rows that merges move. It keeps the row's original tag, so that an undo can return it."""
    return models.ForeignKey(Tag, models.PROTECT, null=True, db_index=False, editable=False, related_name="+")


class MovieTag(models.Model):
    """A tag on a movie. It is a candidate for display while someone has it applied."""

    movie = models.ForeignKey(Movie, models.PROTECT, db_index=False, related_name="pairs")
    tag = models.ForeignKey(Tag, models.PROTECT, db_index=False, related_name="pairs")
    hidden = models.BooleanField(default=False, db_default=False)
    spoiler = models.BooleanField(default=False, db_default=False)

    num_apps = counter()
    ups = counter()
    thumbs = counter()

    # These depend on the whole site, so the refresh fills them.
    coherence = models.FloatField(null=True, editable=False)
    echo = models.FloatField(null=True, editable=False)
    # The mean weight of its applications, and of its thumbs. Newer ones than the refresh get the same.
    app_weight = models.FloatField(default=1, db_default=1, editable=False)
    up_weight = models.FloatField(default=1, db_default=1, editable=False)
    down_weight = models.FloatField(default=1, db_default=1, editable=False)
    # The keys of its near-duplicates on this movie, one on each line, after moderators' corrections.
    repeats = models.TextField(default="", db_default="", editable=False)

    # `tagging.tags.fit` has the formula, and says when it changes.
    fit = models.FloatField(default=0, db_default=0, editable=False)

    objects = MovieTagQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["movie", "tag"], name="one_pair")]
        indexes = [
            models.Index(fields=["tag", "-fit", "movie"], name="best_movies"),
            models.Index(fields=["movie", "-fit", "tag"], name="best_tags"),
            # These two cover their queries. Otherwise SQLite might choose one of the larger indexes above.
            models.Index(
                fields=["movie", "tag", "hidden", "spoiler"],
                condition=models.Q(hidden=True) | models.Q(spoiler=True),
                name="pair_flagged",
            ),
            models.Index(
                fields=["tag", "spoiler", "hidden", "num_apps"],
                condition=models.Q(spoiler=True),
                name="pair_spoiler",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.tag} on {self.movie}"


class Repeat(models.Model):
    """Two near-duplicate tags, as the last refresh found them. `tag` has the lower id."""

    tag = models.ForeignKey(Tag, models.CASCADE, db_index=False, related_name="+")
    other = models.ForeignKey(Tag, models.CASCADE, related_name="+")
    rule = models.CharField(max_length=10)
    movies = models.PositiveIntegerField(help_text="That have both.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tag", "other"], name="one_repeat")]

    def __str__(self) -> str:
        return f"{self.tag} and {self.other}"


class Shortlist(models.Model):
    """A much-tagged movie's best tags by one ranker, as a visitor saw them at the last refresh.

    Deleting one is harmless: every tag of the movie is then scored.
    """

    movie = models.ForeignKey(Movie, models.CASCADE, db_index=False, related_name="+")
    ranker = models.CharField(max_length=50)
    version = models.PositiveIntegerField(help_text="Of the ranker's model; 0 if it has none.")
    pair_ids = models.TextField(help_text="Ids of movie tags, between spaces.")
    floor_score = models.FloatField(help_text="Of the best tag left out.")
    floor_noise = models.FloatField(help_text="Its tie-break.")
    # The newest events when it was built. Pages also score the tags that have newer ones.
    last_application_id = models.BigIntegerField(default=0)
    last_thumb_id = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["movie", "ranker"], name="one_shortlist")]

    def __str__(self) -> str:
        return f"{self.ranker} on movie {self.movie_id}"
