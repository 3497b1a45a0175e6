"""The trained suggester, its suggestions, and which of them members were offered or turned down."""

from django.db import models

from tagging.models.catalogue import Movie
from tagging.models.events import Member
from tagging.models.tags import Tag


class TrainedSuggester(models.Model):
    """Its id is its version. Only the latest is kept, since one holds tens of megabytes on a large site."""

    created_at = models.DateTimeField()
    format = models.PositiveSmallIntegerField(help_text="A release reads only its own format.")
    documents = models.PositiveIntegerField(help_text="The tagged synopses that it learned from.")
    tags = models.PositiveIntegerField(help_text="The tags that it can suggest.")
    payload = models.BinaryField()

    def __str__(self) -> str:
        return f"suggester v{self.pk}"


class SynopsisReading(models.Model):
    """Which text a movie's suggestions were made from. They are withheld once the synopsis changes."""

    # No constraint: derived rows must not stop staff from deleting a movie. The job clears them.
    movie = models.OneToOneField(
        Movie, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="reading"
    )
    digest = models.CharField(max_length=32, help_text="MD5 of the text.")
    version = models.PositiveBigIntegerField(help_text="Of the suggester.")
    refusal = models.TextField(blank=True, help_text="Why the text could not be read.")

    def __str__(self) -> str:
        return f"reading of movie {self.pk}"


class StoredSuggestion(models.Model):
    reading = models.ForeignKey(
        SynopsisReading, models.DO_NOTHING, db_index=False, related_name="suggestions"
    )
    position = models.PositiveSmallIntegerField()
    tag = models.ForeignKey(Tag, models.CASCADE, related_name="+", help_text="Pages follow its merges.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reading", "position"], name="one_suggestion")]

    def __str__(self) -> str:
        return f"suggestion {self.pk}"


class SuggestionOffer(models.Model):
    """The first time that a member was shown a suggestion: the denominator of the acceptance rate.

    Like an exposure, it is a log entry, so it protects its movie from deletion.
    """

    member = models.ForeignKey(Member, models.PROTECT, db_index=False, related_name="offers")
    movie = models.ForeignKey(Movie, models.PROTECT, db_index=False, related_name="+")
    tag = models.ForeignKey(Tag, models.PROTECT, related_name="+")
    position = models.PositiveSmallIntegerField()
    offered_at = models.DateTimeField()
    accepted_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "movie", "tag"], name="one_offer")]

    def __str__(self) -> str:
        return f"offer {self.pk}"


class TurnDown(models.Model):
    """A member has said that a suggestion does not fit a movie. Undoing it deletes the row.

    This is separate from the offer, which is not logged for members who opted out of studies.
    """

    member = models.ForeignKey(Member, models.PROTECT, related_name="turn_downs")
    movie = models.ForeignKey(Movie, models.CASCADE, db_index=False, related_name="+")
    tag = models.ForeignKey(Tag, models.PROTECT, related_name="+")
    created_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["movie", "tag", "member"], name="one_turn_down")]

    def __str__(self) -> str:
        return f"turn-down {self.pk}"
