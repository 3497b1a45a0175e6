"""The site's settings, and records of what staff and jobs did."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from tagging import clock
from tagging.text import privacy
from tagging.text.nouns import reworded, with_article

DEFAULT_SITE_NAME = "TagLens"


class Site(models.Model):
    """The settings that staff can change while the site runs. There is only one row."""

    SUBJECT = "site"  # in the audit trail

    class Kind(models.TextChoices):
        REAL = "real"
        DEMO = "demo"
        SIMULATED = "simulated"

    class SignUp(models.TextChoices):
        OPEN = "open", "Open"
        BY_LINK = "link", "By link"
        CLOSED = "closed", "Closed"

    name = models.CharField(max_length=60, default=DEFAULT_SITE_NAME, db_default=DEFAULT_SITE_NAME)
    contact = models.EmailField(blank=True, default="", db_default="")
    privacy = models.TextField(blank=True, default="", db_default="", help_text="Empty is the model text.")
    sign_up = models.CharField(max_length=10, choices=SignUp, default="open", db_default="open")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.REAL)
    about_films = models.BooleanField(default=True, db_default=True, help_text="Set by its first catalogue.")
    has_host = models.BooleanField(default=False, db_default=False, help_text="Set by its first host key.")
    # Read these through `item` and `items`, which supply the defaults.
    item_singular = models.CharField(max_length=30, blank=True, default="", db_default="")
    item_plural = models.CharField(max_length=30, blank=True, default="", db_default="")
    loaded = models.BooleanField(default=False, help_text="Whether `up` finished loading its first data.")
    default_ranker = models.CharField(max_length=50, default="concise")
    default_chosen = models.BooleanField(
        default=False, db_default=False, help_text="Whether staff have chosen it since `concise` was added."
    )
    survey_open = models.BooleanField(default=False, db_default=False)
    priors = models.JSONField(null=True, blank=True, help_text="Null stands for the paper's.")
    refreshed_for = models.TextField(blank=True, help_text="The events that site-wide features last saw.")

    class Meta:
        permissions = [
            ("research", "Can run studies and manage rankers"),
            ("moderate", "Can moderate tags"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} site"

    @property
    def item(self) -> str:
        """What the site calls one of its items."""
        return self.item_singular or ("movie" if self.about_films else "item")

    @property
    def items(self) -> str:
        return self.item_plural or ("movies" if self.about_films else "items")

    @property
    def an_item(self) -> str:
        return with_article(self.item)

    @property
    def nouns(self) -> str:
        """For templates: `{{ count|pluralize:taglens.nouns }}`."""
        return f"{self.item},{self.items}"

    def worded(self, sentence: str) -> str:
        """One of our own sentences about movies, in the site's words."""
        return reworded(sentence, self.item, self.items)

    @property
    def privacy_text(self) -> str:
        return self.privacy or privacy.MODEL_TEXT


class SignUpLink(models.Model):
    """Lets people make an account while sign-up is by link. Who used it is not recorded."""

    class State(models.TextChoices):
        USABLE = "usable"
        USED_UP = "used up"
        EXPIRED = "expired"
        REVOKED = "revoked"

    label = models.CharField(max_length=100, help_text="Whom it is for.")
    key = models.CharField(max_length=32, unique=True)
    uses = models.PositiveIntegerField(default=0)
    max_uses = models.PositiveIntegerField()
    last_day = models.DateField(help_text="It works to the end of this day, in UTC.")
    revoked = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.label

    def get_absolute_url(self) -> str:
        return reverse("sign-up-link", args=[self.key])

    @property
    def state(self) -> State:
        if self.revoked:
            return self.State.REVOKED
        if self.uses >= self.max_uses:
            return self.State.USED_UP
        return self.State.EXPIRED if self.last_day < clock.now().date() else self.State.USABLE


class JobRun(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        KILLED = "killed"
        CANCELLED = "cancelled"

    job = models.CharField(max_length=50)
    night = models.DateField(null=True, help_text="The night that a scheduled run stands for.")
    state = models.CharField(max_length=10, choices=State)
    options = models.JSONField(default=dict)
    started_at = models.DateTimeField()
    alive_at = models.DateTimeField(help_text="The worker's last sign of life, by the wall clock.")
    finished_at = models.DateTimeField(null=True)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    result = models.JSONField(null=True)

    class Meta:
        # This is the job's lock, and it holds across workers.
        constraints = [
            models.UniqueConstraint(
                fields=["job"], condition=models.Q(state="running"), name="one_run_at_a_time"
            )
        ]
        indexes = [models.Index(fields=["job", "-id"], name="latest_run")]

    def __str__(self) -> str:
        return f"{self.job} at {self.started_at:%Y-%m-%d %H:%M}"


class AuditEntry(models.Model):
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    subject = models.CharField(max_length=100, db_index=True, help_text="Such as `ranker:extended`.")
    action = models.TextField()
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField()

    class Meta:
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return self.action


class RateCount(models.Model):
    """A rate limit's counter for one client, in its latest period."""

    key = models.CharField(max_length=100, primary_key=True)
    until = models.BigIntegerField(help_text="The period's end, in seconds since 1970.")
    used = models.PositiveIntegerField()

    def __str__(self) -> str:
        return self.key
