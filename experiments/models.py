from django.db import models

from experiments.stats.assignment import ASSIGNMENT_VERSION
from tagging.models import Member, Movie, Tag, TrainedModel


class Experiment(models.Model):
    """Whether it runs follows from its dates, so it starts and stops without a worker."""

    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=200)
    salt = models.CharField(max_length=64)
    assignment_version = models.PositiveSmallIntegerField(default=ASSIGNMENT_VERSION)
    starts_at = models.DateTimeField()
    ends_at = models.DateTimeField()
    planned_raters = models.PositiveIntegerField(default=600, help_text="Tunes the running interval.")
    simulated = models.BooleanField(default=False)
    launched_at = models.DateTimeField(null=True, blank=True)
    stopped_at = models.DateTimeField(null=True, blank=True, help_text="Set by an early stop.")
    finished_at = models.DateTimeField(null=True, blank=True, help_text="When its result was frozen.")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(starts_at__lt=models.F("ends_at")), name="starts_before_end"
            )
        ]

    def __str__(self) -> str:
        return self.name


class Arm(models.Model):
    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="arms")
    position = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=60)
    ranker = models.CharField(max_length=50)
    weight = models.PositiveIntegerField(default=1)

    class Meta:
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["experiment", "position"], name="one_arm_per_position"),
            models.UniqueConstraint(fields=["experiment", "name"], name="one_arm_per_name"),
        ]

    def __str__(self) -> str:
        return self.name


class Pause(models.Model):
    """While paused, members see the site's default ranker and nothing new counts."""

    experiment = models.ForeignKey(Experiment, models.PROTECT, related_name="pauses")
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"pause of {self.experiment}"


class Exposure(models.Model):
    """A ranked list that a member was shown."""

    class Page(models.TextChoices):
        SEARCH = "search"
        MOVIE = "movie"
        TAG = "tag"
        API_SEARCH = "api-search", "API search"
        API_MOVIE = "api-movie", "API movie"

    experiment = models.ForeignKey(Experiment, models.PROTECT, db_index=False, related_name="exposures")
    arm = models.ForeignKey(Arm, models.PROTECT, db_index=False, related_name="+")
    member = models.ForeignKey(Member, models.PROTECT, db_index=False, related_name="+")
    movie = models.ForeignKey(Movie, models.PROTECT, db_index=False, related_name="+")
    page = models.CharField(max_length=10, choices=Page)
    tag_ids = models.JSONField(help_text="In the order shown.")
    model = models.ForeignKey(TrainedModel, models.PROTECT, null=True, db_index=False, related_name="+")
    density = models.PositiveIntegerField(help_text="The movie's applications at that moment.")
    shown_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["experiment", "member", "movie"], name="exposure_pair")]

    def __str__(self) -> str:
        return f"exposure {self.pk}"


class Outcome(models.Model):
    """A thumb state credited to an arm. The log only grows; the last state of each tag counts."""

    experiment = models.ForeignKey(Experiment, models.PROTECT, related_name="outcomes")
    arm = models.ForeignKey(Arm, models.PROTECT, db_index=False, related_name="+")
    exposure = models.ForeignKey(Exposure, models.PROTECT, db_index=False, related_name="+")
    member = models.ForeignKey(Member, models.PROTECT, db_index=False, related_name="+")
    movie = models.ForeignKey(Movie, models.PROTECT, db_index=False, related_name="+")
    tag = models.ForeignKey(Tag, models.PROTECT, db_index=False, related_name="+")
    value = models.SmallIntegerField(choices=[(1, "up"), (-1, "down"), (0, "none that counts")])
    page = models.CharField(max_length=10, choices=Exposure.Page)
    position = models.PositiveSmallIntegerField(help_text="1 is first.")
    density = models.PositiveIntegerField(help_text="The movie's applications at the pair's first exposure.")
    set_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"outcome {self.pk}"
