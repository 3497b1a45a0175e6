"""Tags, and the counters that pages rank them by. Every counter can be rebuilt from the events."""

from django.db import models

from tagging.models.catalogue import Movie
from tagging.text import MAX_TAG_LENGTH


def counter() -> models.PositiveIntegerField[int, int]:
    return models.PositiveIntegerField(default=0, db_default=0, editable=False)


class Tag(models.Model):
    class NamedBy(models.TextChoices):
        MEMBER = "member"
        IMPORT = "import"
        MODERATOR = "moderator"

    key = models.TextField(unique=True, editable=False)
    name = models.CharField(max_length=MAX_TAG_LENGTH)
    named_by = models.CharField(max_length=10, choices=NamedBy, default=NamedBy.MEMBER)
    hidden = models.BooleanField(default=False, db_default=False)
    # A merged tag keeps its row, without events, so that its name and address lead on.
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="aliases")

    num_apps = counter()
    num_users = counter()
    num_items = counter()
    num_searches = counter()
    num_search_users = counter()
    ups = counter()
    thumbs = counter()
    num_raters = counter()
    user_avg_sum = models.FloatField(default=0, db_default=0, editable=False)

    # These span the site; the refresh job fills them.
    avg_fraction = models.FloatField(null=True, editable=False)
    reputation = models.FloatField(null=True, editable=False)

    def __str__(self) -> str:
        return self.name


class MovieTag(models.Model):
    """A tag on a movie. It is a candidate for display while someone has it applied."""

    movie = models.ForeignKey(Movie, models.PROTECT, db_index=False, related_name="pairs")
    tag = models.ForeignKey(Tag, models.PROTECT, related_name="pairs")
    hidden = models.BooleanField(default=False, db_default=False)
    spoiler = models.BooleanField(default=False, db_default=False)

    num_apps = counter()
    ups = counter()
    thumbs = counter()

    # These span the site; the refresh job fills them.
    coherence = models.FloatField(null=True, editable=False)
    echo = models.FloatField(null=True, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["movie", "tag"], name="one_pair")]

    def __str__(self) -> str:
        return f"{self.tag} on {self.movie}"
