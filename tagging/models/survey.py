"""What the survey asked of each member. Their answers are SurveyRating rows."""

from django.db import models

from tagging.models.catalogue import Movie
from tagging.models.events import Member


class SurveySheet(models.Model):
    """One movie that a member is asked about. Its sample of tags is stored, so that they can resume."""

    class State(models.TextChoices):
        OPEN = "open"
        RATED = "rated"
        SKIPPED = "skipped"

    member = models.ForeignKey(Member, models.PROTECT, db_index=False, related_name="sheets")
    movie = models.ForeignKey(Movie, models.PROTECT, related_name="+")
    tag_ids = models.JSONField(help_text="In the order shown.")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    drawn_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["member", "movie"], name="one_sheet_per_movie"),
            models.UniqueConstraint(
                fields=["member"], condition=models.Q(state="open"), name="one_open_sheet"
            ),
        ]

    def __str__(self) -> str:
        return f"survey sheet {self.pk}"


class SurveyInvitation(models.Model):
    """It stores no email address, so that a deleted account leaves none behind."""

    class State(models.TextChoices):
        WAITING = "waiting"
        UNCONFIRMED = "unconfirmed"  # it may have gone out, so it is never sent again
        SENT = "sent"
        REFUSED = "refused"  # it did not go out, so the next round of invitations retries it

    member = models.OneToOneField(Member, models.PROTECT, related_name="invitation")
    state = models.CharField(max_length=12, choices=State, default=State.WAITING)
    problem = models.TextField(blank=True)
    tried_at = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"invitation {self.pk}"
