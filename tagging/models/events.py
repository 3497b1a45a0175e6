"""Members and what they did. An event's time is null only if it was imported without one."""

from django.conf import settings
from django.db import models

from tagging.models.catalogue import Movie
from tagging.models.tags import Tag, counter, tag_before_merges
from tagging.text.tags import MAX_TAG_LENGTH


class Member(models.Model):
    """This is separate from `User`, because imported taggers and deleted accounts have no login."""

    PANEL_SOURCE = "panel"  # the `source` of a panel's participants

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    source = models.CharField(max_length=100, blank=True, help_text="The space that external_id belongs to.")
    external_id = models.CharField(max_length=100, blank=True)
    joined_at = models.DateTimeField(null=True, blank=True)
    opted_out = models.BooleanField("opted out of studies", default=False, db_default=False)
    unsubscribed = models.BooleanField("unsubscribed from invitations", default=False, db_default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["source", "external_id"], condition=~models.Q(source=""), name="one_member_per_id"
            )
        ]

    def __str__(self) -> str:
        return f"member {self.pk}"


class Application(models.Model):
    class Origin(models.TextChoices):
        TYPED = "typed"
        ADOPTED = "adopted"
        SUGGESTED = "suggested"
        IMPORTED = "imported"

    member = models.ForeignKey(Member, models.PROTECT, db_index=False, related_name="applications")
    movie = models.ForeignKey(Movie, models.PROTECT, db_index=False, related_name="applications")
    tag = models.ForeignKey(Tag, models.PROTECT, db_index=False, related_name="applications")
    spelling = models.CharField(max_length=MAX_TAG_LENGTH)
    origin = models.CharField(max_length=10, choices=Origin)
    created_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "movie", "tag"], name="one_application")]
        indexes = [
            models.Index(fields=["tag", "movie"], name="application_pair"),
            models.Index(fields=["movie", "member"], name="application_movie"),
            models.Index(fields=["member", "id"], name="application_latest"),
        ]

    def __str__(self) -> str:
        return f"application {self.pk}"


class Thumb(models.Model):
    """A member's current opinion of a tag on a movie. Taking it back deletes the row."""

    UP, DOWN, NONE = 1, -1, 0

    member = models.ForeignKey(Member, models.PROTECT, db_index=False, related_name="thumbs")
    movie = models.ForeignKey(Movie, models.PROTECT, db_index=False, related_name="+")
    tag = models.ForeignKey(Tag, models.PROTECT, db_index=False, related_name="+")
    value = models.SmallIntegerField(choices=[(UP, "up"), (DOWN, "down")])
    set_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["member", "movie", "tag"], name="one_thumb"),
            models.CheckConstraint(condition=models.Q(value__in=[1, -1]), name="thumb_up_or_down"),
        ]
        indexes = [
            models.Index(fields=["tag", "movie"], name="thumb_pair"),
            models.Index(fields=["member", "id"], name="thumb_latest"),
        ]

    def __str__(self) -> str:
        return f"thumb {self.pk}"


class ThumbCount(models.Model):
    """Counts a member's thumbs on one tag, over all movies. There is no row if they have none."""

    member = models.ForeignKey(Member, models.CASCADE, db_index=False, related_name="thumb_counts")
    tag = models.ForeignKey(Tag, models.CASCADE, related_name="+")
    ups = counter()
    thumbs = counter()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "tag"], name="one_thumb_count")]

    def __str__(self) -> str:
        return f"thumb count {self.pk}"


class TagSearch(models.Model):
    member = models.ForeignKey(Member, models.PROTECT, null=True, related_name="searches")
    tag = models.ForeignKey(Tag, models.PROTECT, db_index=False, related_name="+")
    merged_from = tag_before_merges()
    created_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "tag searches"
        indexes = [
            models.Index(fields=["tag", "member"], name="search_tag"),
            models.Index(fields=["created_at"], name="search_time"),
        ]

    def __str__(self) -> str:
        return f"search {self.pk}"


class SurveyRating(models.Model):
    member = models.ForeignKey(Member, models.PROTECT, db_index=False, related_name="ratings")
    movie = models.ForeignKey(Movie, models.PROTECT, related_name="+")
    tag = models.ForeignKey(Tag, models.PROTECT, related_name="+")
    stars = models.PositiveSmallIntegerField()
    created_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["member", "movie", "tag"], name="one_rating"),
            models.CheckConstraint(condition=models.Q(stars__range=(1, 5)), name="one_to_five_stars"),
        ]

    def __str__(self) -> str:
        return f"rating {self.pk}"
