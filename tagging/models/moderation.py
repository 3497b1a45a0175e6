from django.conf import settings
from django.db import models

from tagging.models.catalogue import Movie
from tagging.models.events import Member
from tagging.models.tags import Tag, tag_before_merges


class ModerationAct(models.Model):
    """An entry in the moderators' log. It is kept after it is undone."""

    class Kind(models.TextChoices):
        SPOILER = "spoiler", "Marked as a spoiler"
        HIDE_ON_MOVIE = "hide-on-movie", "Hidden"
        HIDE_EVERYWHERE = "hide-everywhere", "Hidden everywhere"
        DISMISS = "dismiss", "Dismissed"
        RENAME = "rename", "Renamed"
        MERGE = "merge", "Merged"
        FILING = "filing", "Marked as a filing label"
        NOT_FILING = "not-filing", "Marked as no filing label"
        REPEAT = "repeat", "Marked as repeats"
        NOT_REPEAT = "not-repeat", "Marked as different"

    kind = models.CharField(max_length=20, choices=Kind)
    tag = models.ForeignKey(Tag, models.PROTECT, related_name="+")
    other = models.ForeignKey(
        Tag, models.PROTECT, null=True, related_name="+", help_text="In an act on two tags."
    )
    # For a merge, and for a correction that a merge made, this is the tag that was merged away.
    merged_from = tag_before_merges()
    record_version = models.PositiveSmallIntegerField(
        default=0, db_default=0, help_text="Of what a merge stored for its undoing; 0 if it stored nothing."
    )
    movie = models.ForeignKey(Movie, models.PROTECT, null=True, related_name="+")
    name = models.TextField(help_text="The tag's name before the act.")
    new_name = models.TextField(blank=True)
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField()
    undone_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    undone_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.name}"


class MergedEvent(models.Model):
    """A member's event as it was before a merge moved or dropped it. It is erased along with the event."""

    VERSION = 1

    member = models.ForeignKey(Member, models.CASCADE, db_index=False, related_name="+")
    kind = models.CharField(max_length=20, help_text="The name of its model.")
    movie = models.ForeignKey(Movie, models.CASCADE, db_index=False, related_name="+")
    tag = models.ForeignKey(Tag, models.PROTECT, related_name="+", help_text="The one that it was made on.")
    columns = models.JSONField(help_text="Its other columns. A migration that changes one changes it here.")
    left_out_with = models.ForeignKey(
        Tag,
        models.PROTECT,
        null=True,
        db_index=False,
        related_name="+",
        help_text="The filing label whose merge took it off the site, if one did.",
    )

    class Meta:
        indexes = [models.Index(fields=["member", "movie", "kind"], name="merged_of_member")]

    def __str__(self) -> str:
        return f"merged event {self.pk}"


class TagReport(models.Model):
    """A report is kept after it is settled. A member can have several, so the queue counts members."""

    class Reason(models.TextChoices):
        SPOILER = "spoiler", "It gives the story away"
        OFFENSIVE = "offensive", "It is offensive"
        SPAM = "spam", "It is spam"

    member = models.ForeignKey(Member, models.PROTECT, related_name="reports")
    movie = models.ForeignKey(Movie, models.PROTECT, db_index=False, related_name="+")
    tag = models.ForeignKey(Tag, models.PROTECT, related_name="+")
    merged_from = tag_before_merges()
    reason = models.CharField(max_length=10, choices=Reason)
    created_at = models.DateTimeField()
    settled_by = models.ForeignKey(ModerationAct, models.PROTECT, null=True, related_name="reports")

    def __str__(self) -> str:
        return f"report {self.pk}"


class Push(models.Model):
    """One member's part in a tag's surge. The refresh reports these, as `tagging.tags.surges` describes."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    tag = models.ForeignKey(Tag, models.CASCADE, related_name="+")
    created_at = models.DateTimeField()
    settled_by = models.ForeignKey(ModerationAct, models.PROTECT, null=True, related_name="+")

    class Meta:
        verbose_name_plural = "pushes"

    def __str__(self) -> str:
        return f"push {self.pk}"
