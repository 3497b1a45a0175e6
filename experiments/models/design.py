"""A study's design, its pauses and exclusions, and members' consent to it."""

from datetime import datetime, timedelta
from hashlib import sha256

from django.db import models
from django.urls import reverse

from experiments.stats.assignment import ASSIGNMENT_VERSION
from tagging import clock
from tagging.models import Member, Suspension

# Recruits withdraw, and are found to be bots, after they have submitted.
OPEN_AFTER_CLOSE = timedelta(weeks=2)


class ExperimentManager(models.Manager["Experiment"]):
    def unfrozen(self) -> models.QuerySet["Experiment"]:
        """Launched studies whose result is not frozen yet."""
        return self.filter(launched_at__isnull=False, finished_at=None)


class Experiment(models.Model):
    """A browsing study or a panel. Its state follows from its dates, so no worker starts or ends it."""

    class State(models.TextChoices):
        DRAFT = "draft"
        SCHEDULED = "scheduled"
        RUNNING = "running"
        PAUSED = "paused"
        STOPPED = "stopped", "Stopped early"
        FINISHED = "finished"

    class Design(models.TextChoices):
        BROWSING = "browsing", "Browsing study"
        PANEL = "panel"

    slug = models.SlugField(unique=True)
    design = models.CharField(max_length=10, choices=Design, default=Design.BROWSING)
    name = models.CharField(max_length=200)
    salt = models.CharField(max_length=64)
    assignment_version = models.PositiveSmallIntegerField(default=ASSIGNMENT_VERSION)
    starts_at = models.DateTimeField()
    ends_at = models.DateTimeField()
    planned_raters = models.PositiveIntegerField(default=600, help_text="Tunes the running interval.")
    opt_in = models.BooleanField(default=False, help_text="Whether members take part only once they consent.")
    information = models.TextField(blank=True, help_text="What people read before they consent.")
    contact = models.CharField(max_length=300, blank=True)
    simulated = models.BooleanField(default=False)
    launched_at = models.DateTimeField(null=True, blank=True)
    stopped_at = models.DateTimeField(null=True, blank=True, help_text="Set by an early stop.")
    filled_at = models.DateTimeField(null=True, blank=True, help_text="When a panel had all its finishers.")
    extended_at = models.DateTimeField(null=True, blank=True, help_text="When its end was last moved.")
    looked_at = models.DateTimeField(
        null=True, blank=True, help_text="When a running panel's differences were first shown."
    )
    finalised_at = models.DateTimeField(null=True, blank=True, help_text="When its researcher finalised it.")
    finished_at = models.DateTimeField(null=True, blank=True, help_text="When its result was frozen.")
    revision = models.PositiveIntegerField(
        default=0, help_text="Counts edits of the draft, and then recounts."
    )

    objects = ExperimentManager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(starts_at__lt=models.F("ends_at")), name="starts_before_end"
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("dashboard:experiment", args=[self.slug])

    @property
    def subject(self) -> str:
        """Its name in the audit trail."""
        return f"experiment:{self.slug}"

    @property
    def is_panel(self) -> bool:
        return self.design == self.Design.PANEL

    @property
    def draft_version(self) -> str:
        """Changes with every edit, so that a launch can tell whether it locks what was seen."""
        return f"{self.pk}.{self.revision}"

    @property
    def consent_version(self) -> str:
        return sha256(f"{self.information}\n{self.contact}".encode()).hexdigest()[:12]

    @property
    def closes_at(self) -> datetime:
        return self.stopped_at or self.filled_at or self.ends_at

    @property
    def is_over(self) -> bool:
        has_closed = self.stopped_at or self.filled_at or self.finished_at
        return bool(self.launched_at and (has_closed or self.ends_at <= clock.now()))

    @property
    def hides_differences(self) -> bool:
        """A panel shows only its progress until it closes, unless someone chooses to look."""
        return self.is_panel and bool(self.launched_at) and not self.is_over and not self.looked_at

    @property
    def final_at(self) -> datetime:
        """When a closed panel's result becomes final by itself."""
        return self.closes_at + OPEN_AFTER_CLOSE

    @property
    def is_final(self) -> bool:
        """Whether nobody can be excluded or withdrawn any more, so that its result may be frozen."""
        if self.finished_at or self.finalised_at:
            return True
        return self.is_over and (not self.is_panel or self.final_at <= clock.now())

    @property
    def needs_rankers(self) -> bool:
        """Whether it will still rank tags. A panel stores its lists at launch."""
        return not self.launched_at if self.is_panel else not self.is_over

    @property
    def state(self) -> State:
        if not self.launched_at:
            return self.State.DRAFT
        if self.is_over:
            return self.State.STOPPED if self.stopped_at else self.State.FINISHED
        if clock.now() < self.starts_at:
            return self.State.SCHEDULED
        return self.State.PAUSED if self.pauses.filter(ended_at=None).exists() else self.State.RUNNING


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


class Exclusion(models.Model):
    """A member or a period whose events the headline result leaves out. The events themselves stay."""

    experiment = models.ForeignKey(Experiment, models.PROTECT, related_name="exclusions")
    member = models.ForeignKey(Member, models.PROTECT, null=True, blank=True, related_name="+")
    starts_at = models.DateTimeField(null=True, blank=True)
    ends_at = models.DateTimeField(null=True, blank=True, help_text="The first instant that counts again.")
    reason = models.TextField()
    created_at = models.DateTimeField()
    lifted_at = models.DateTimeField(null=True, blank=True)
    suspension = models.ForeignKey(
        Suspension, models.PROTECT, null=True, blank=True, related_name="+", help_text="If one made it."
    )

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(member__isnull=False, starts_at=None, ends_at=None)
                | models.Q(member=None, starts_at__isnull=False, ends_at__isnull=False),
                name="a_member_or_a_period",
            )
        ]

    def __str__(self) -> str:
        return f"exclusion {self.pk}"


class Consent(models.Model):
    """The consent of a panel's participant, or of a member in an opt-in browsing study."""

    experiment = models.ForeignKey(Experiment, models.PROTECT, db_index=False, related_name="consents")
    member = models.ForeignKey(Member, models.PROTECT, related_name="consents")
    version = models.CharField(max_length=12, help_text="Of the text that they read.")
    given_at = models.DateTimeField()
    withdrawn_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["experiment", "member"], condition=models.Q(withdrawn_at=None), name="one_consent"
            )
        ]

    def __str__(self) -> str:
        return f"consent {self.pk}"


class Decline(models.Model):
    """A member declined an opt-in study, and so is not invited again."""

    experiment = models.ForeignKey(Experiment, models.PROTECT, db_index=False, related_name="+")
    member = models.ForeignKey(Member, models.PROTECT, related_name="declines")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["experiment", "member"], name="one_decline")]

    def __str__(self) -> str:
        return f"decline {self.pk}"
