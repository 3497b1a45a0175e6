"""What is derived from the logs: the daily log, the stored report and the frozen rows."""

from django.db import models

from experiments.models.design import Arm, Experiment
from experiments.models.logs import Exposure


class DailyPrecision(models.Model):
    """An arm's result as it stood at the end of a day, over all movies or within one density bin."""

    experiment = models.ForeignKey(Experiment, models.PROTECT, db_index=False, related_name="daily_log")
    revision = models.PositiveIntegerField(help_text="A change of exclusions logs every day anew.")
    day = models.DateField()
    through = models.DateTimeField(help_text="Before the day's end only while that day is under way.")
    arm = models.ForeignKey(Arm, models.PROTECT, db_index=False, related_name="+")
    bin = models.PositiveSmallIntegerField(help_text="1 is the sparsest; 0 stands for all movies.")
    density_low = models.PositiveIntegerField(null=True)
    density_high = models.PositiveIntegerField(null=True)
    ups = models.PositiveIntegerField()
    thumbs = models.PositiveIntegerField()
    raters = models.PositiveIntegerField()
    precision = models.FloatField(null=True)
    low = models.FloatField(null=True, help_text="Of the always-valid interval.")
    high = models.FloatField(null=True)

    class Meta:
        verbose_name_plural = "daily precision"
        constraints = [
            models.UniqueConstraint(
                fields=["experiment", "revision", "day", "bin", "arm"], name="one_row_per_day"
            )
        ]

    def __str__(self) -> str:
        return f"{self.arm} on {self.day}"


class StoredReport(models.Model):
    """A study's latest report. Each count replaces it, until the study ends and its result is frozen."""

    experiment = models.OneToOneField(Experiment, models.PROTECT, primary_key=True, related_name="+")
    # Not a JSONField: PostgreSQL would reorder the arms.
    text = models.TextField(help_text="JSON, with its format version.")
    raters = models.JSONField(
        default=list, help_text="The busiest raters' ids, thumbs and ups, until frozen."
    )

    def __str__(self) -> str:
        return f"report of {self.experiment}"


class FrozenThumb(models.Model):
    """A counted thumb of a finished study. It has no foreign key that a merge or removal could change."""

    experiment = models.ForeignKey(Experiment, models.PROTECT, related_name="frozen_thumbs")
    member = models.CharField(max_length=20, help_text="A pseudonym that holds for this study only.")
    movie = models.BigIntegerField()
    tag = models.TextField()
    arm = models.CharField(max_length=60)
    up = models.BooleanField()
    density = models.PositiveIntegerField()
    page = models.CharField(max_length=10, choices=Exposure.Page)
    position = models.PositiveSmallIntegerField()
    set_at = models.DateTimeField()
    with_exclusions = models.BooleanField(help_text="Whether it counts in the headline result.")
    without_exclusions = models.BooleanField(help_text="Whether it counts when nothing is excluded.")

    def __str__(self) -> str:
        return f"frozen thumb {self.pk}"


class FrozenExposures(models.Model):
    """A batch of a finished study's exposures, compressed because there can be millions."""

    experiment = models.ForeignKey(Experiment, models.PROTECT, db_index=False, related_name="+")
    through = models.BigIntegerField(help_text="The id of the last exposure in it.")
    packed = models.BinaryField(help_text="zlib-compressed JSON, with its format version.")

    class Meta:
        verbose_name_plural = "frozen exposures"
        constraints = [models.UniqueConstraint(fields=["experiment", "through"], name="one_frozen_run")]

    def __str__(self) -> str:
        return f"exposures of {self.experiment} through {self.through}"
