"""A study's logs: the lists that members were shown, and the thumbs that they gave."""

from django.db import models

from experiments.models.design import Arm, Experiment
from tagging.models import Member, Movie, Tag, TrainedModel


class Exposure(models.Model):
    """A ranked list that a member was shown."""

    class Page(models.TextChoices):
        SEARCH = "search"
        MOVIE = "movie"
        TAG = "tag"
        API_SEARCH = "api-search", "API search"
        API_MOVIE = "api-movie", "API movie"
        PANEL = "panel"
        COUNTS = "counts", "Panel, with counts"
        HOST = "host", "Host site"

    # Experiment, arm and model have no constraint: checking one would lock those rows on every page view.
    experiment = models.ForeignKey(
        Experiment, models.PROTECT, db_constraint=False, db_index=False, related_name="exposures"
    )
    arm = models.ForeignKey(Arm, models.PROTECT, db_constraint=False, db_index=False, related_name="+")
    member = models.ForeignKey(Member, models.PROTECT, db_index=False, related_name="+")
    movie = models.ForeignKey(Movie, models.PROTECT, db_index=False, related_name="+")
    page = models.CharField(max_length=10, choices=Page)
    tag_ids = models.JSONField(help_text="In the order shown.")
    model = models.ForeignKey(
        TrainedModel, models.PROTECT, db_constraint=False, null=True, db_index=False, related_name="+"
    )
    density = models.PositiveIntegerField(help_text="The movie's applications at that moment.")
    shown_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["experiment", "member", "movie"], name="exposure_pair"),
            models.Index(fields=["experiment", "id"], name="exposure_order"),
        ]

    def __str__(self) -> str:
        return f"exposure {self.pk}"


class CreditedThumb(models.Model):
    """A thumb state credited to an arm. Rows are never updated; the last state of each tag counts."""

    experiment = models.ForeignKey(Experiment, models.PROTECT, related_name="credited_thumbs")
    arm = models.ForeignKey(Arm, models.PROTECT, db_index=False, related_name="+")
    # Indexed, or a withdrawal would scan this log for each exposure that it deletes.
    exposure = models.ForeignKey(Exposure, models.PROTECT, related_name="+")
    member = models.ForeignKey(Member, models.PROTECT, db_index=False, related_name="+")
    movie = models.ForeignKey(Movie, models.PROTECT, db_index=False, related_name="+")
    tag = models.ForeignKey(Tag, models.PROTECT, db_index=False, related_name="+")
    value = models.SmallIntegerField(choices=[(1, "up"), (-1, "down"), (0, "none that counts")])
    page = models.CharField(max_length=10, choices=Exposure.Page)
    position = models.PositiveSmallIntegerField(help_text="1 is first.")
    density = models.PositiveIntegerField(help_text="The movie's applications when the member first saw it.")
    set_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["member"], name="credited_to_member")]

    def __str__(self) -> str:
        return f"credited thumb {self.pk}"
