"""Suspending a member, and taking a member's events off the site."""

from django.conf import settings
from django.db import models

from tagging.models.catalogue import Movie
from tagging.models.events import Member
from tagging.models.tags import Tag


class Suspension(models.Model):
    member = models.ForeignKey(Member, models.PROTECT, related_name="suspensions")
    reason = models.TextField(blank=True, help_text="The member reads it. It goes when their login does.")
    closed_login = models.BooleanField(help_text="Whether it deactivated a login, which an undo then opens.")
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField()
    undone_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    undone_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["member"], condition=models.Q(undone_at=None), name="one_suspension"
            )
        ]

    def __str__(self) -> str:
        return f"suspension {self.pk}"


class WithdrawnEvent(models.Model):
    """A suspended member's event. It is moved here so that no other query has to filter it out."""

    member = models.ForeignKey(Member, models.PROTECT, db_index=False, related_name="withdrawn_events")
    kind = models.CharField(max_length=20, help_text="The name of its model.")
    movie = models.ForeignKey(Movie, models.PROTECT, null=True, db_index=False, related_name="+")
    tag = models.ForeignKey(
        Tag, models.PROTECT, null=True, db_index=False, related_name="+", help_text="An undo follows merges."
    )
    columns = models.JSONField(help_text="Its other columns. A migration that changes one changes it here.")

    class Meta:
        indexes = [models.Index(fields=["member", "kind", "id"], name="withdrawn_of_member")]

    def __str__(self) -> str:
        return f"withdrawn event {self.pk}"


class Sweep(models.Model):
    """A request to erase, withdraw or bring back a member's events. It is deleted when the work is done.

    Events that it does not erase are withdrawn if the member is suspended, and otherwise brought back.
    """

    class Erases(models.IntegerChoices):
        NOTHING = 0
        PRIVATE = 1, "What no other member sees"
        EVERYTHING = 2

    member = models.OneToOneField(Member, models.PROTECT, primary_key=True, related_name="+")
    erases = models.PositiveSmallIntegerField(choices=Erases, default=Erases.NOTHING)

    def __str__(self) -> str:
        return f"sweep of member {self.pk}"
