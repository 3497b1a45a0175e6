"""A panel: its rules, its movies, and what its participants answered."""

import re
from datetime import timedelta
from functools import cached_property
from urllib.parse import parse_qs, quote, urlsplit

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.crypto import salted_hmac

from experiments.models.design import Experiment
from tagging import clock
from tagging.models import Member, Movie, Tag


def code_in(return_url: str) -> str:
    """Prolific's completion URL holds its code."""
    return parse_qs(urlsplit(return_url).query).get("cc", [""])[0]


class Panel(models.Model):
    """What a panel adds to an experiment, whose `planned_raters` is the number of participants."""

    experiment = models.OneToOneField(Experiment, models.CASCADE, primary_key=True, related_name="panel")
    movies = models.PositiveSmallIntegerField(help_text="That each participant judges.")
    pool_size = models.PositiveSmallIntegerField(help_text="They are drawn from this many best-known movies.")
    pool_ids = models.JSONField(default=list, blank=True, help_text="Or from these, if any are named.")
    checks = models.PositiveSmallIntegerField(help_text="Attention checks for each participant.")
    failures_allowed = models.PositiveSmallIntegerField(help_text="Who fails more is outside the headline.")
    hold_minutes = models.PositiveSmallIntegerField(help_text="Who is silent so long is listed as timed out.")
    counts = models.BooleanField(
        default=False, help_text="Whether half of the movies show application counts."
    )
    debrief = models.TextField()
    completion_code = models.CharField(max_length=100, blank=True)
    return_url = models.CharField(max_length=1_000, blank=True)
    guests = models.BooleanField(
        null=True,
        blank=True,
        help_text="Whether it needs no id. None: unless a code or link is set.",
    )
    previous_wave = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="next_waves"
    )
    preregistration = models.TextField(blank=True, help_text="JSON with its format version, fixed at launch.")
    erased_ids = models.JSONField(
        null=True, blank=True, help_text="Once erased: their digests, tied to nobody, which bar later waves."
    )

    def __str__(self) -> str:
        return f"panel of {self.experiment}"

    @property
    def join_url(self) -> str:
        return reverse("join", args=[self.experiment.slug])

    @property
    def public_url(self) -> str:
        return f"{settings.TAGLENS_URL}{self.join_url}"

    @property
    def movies_with_counts(self) -> int:
        return self.movies // 2 if self.counts else 0

    @property
    def headline_movies(self) -> int:
        """How many of a participant's movies the verdict rests on: those shown as the site shows them."""
        return self.movies - self.movies_with_counts

    @property
    def admits_guests(self) -> bool:
        return not (self.return_url or self.completion_code) if self.guests is None else self.guests

    @property
    def has_recruiter(self) -> bool:
        """Whether a recruiter expects its own link or code back, and would reject one of ours."""
        return bool(self.return_url or (self.completion_code and not self.admits_guests))

    @property
    def code(self) -> str:
        """The completion code. We make one up only if no recruiter's site could reject it."""
        if self.return_url:
            return code_in(self.return_url) or self.completion_code
        ours = salted_hmac("completion code", self.experiment.slug, self.experiment.salt)
        return self.completion_code or ours.hexdigest()[:8].upper()

    @property
    def waves_so_far(self) -> list["Panel"]:
        """From the first wave to this one."""
        return [*self.previous_wave.waves_so_far, self] if self.previous_wave else [self]

    @property
    def all_waves(self) -> list["Panel"]:
        """Every wave of this panel, earlier and later."""
        waves = self.waves_so_far[:1]
        for wave in waves:
            waves += wave.next_waves.all()
        return waves


class PoolMovie(models.Model):
    """A movie that may be drawn, with each arm's tags as they stood at the launch."""

    panel = models.ForeignKey(Panel, models.CASCADE, db_index=False, related_name="pool")
    movie = models.ForeignKey(Movie, models.PROTECT, related_name="+")
    density = models.PositiveIntegerField()
    bin = models.PositiveSmallIntegerField(help_text="0 is the sparsest.")
    lists = models.JSONField(help_text="For each arm in order, the ids of its first tags.")
    model_ids = models.JSONField(help_text="For each arm, the id of its model, or null.")
    counts = models.JSONField(
        null=True, help_text="Each tag's applications by its id, if the panel shows them."
    )
    check_ids = models.JSONField(
        null=True, help_text="Only in a panel that preregistered tags of unrelated movies as its checks."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["panel", "movie"], name="one_pool_movie")]

    def __str__(self) -> str:
        return f"movie {self.movie_id} of panel {self.panel_id}"


class Participant(models.Model):
    class State(models.TextChoices):
        WORKING = "working"
        TIMED_OUT = "timed out"
        FINISHED = "finished"
        FAILED_CHECKS = "failed checks"
        LATE = "finished late"
        JUDGED_NOTHING = "judged nothing"
        WITHDRAWN = "withdrawn"

    GUEST = "guest-"

    panel = models.ForeignKey(Panel, models.CASCADE, db_index=False, related_name="participants")
    member = models.OneToOneField(
        Member, models.PROTECT, null=True, related_name="+", help_text="None for a researcher's walk-through."
    )
    recruiter_id = models.CharField(max_length=100, blank=True, help_text="Empty once erased.")
    key = models.CharField(max_length=32, unique=True, help_text="The secret in the address of their task.")
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField(help_text="Their last act.")
    finished_at = models.DateTimeField(null=True)
    late = models.BooleanField(default=False, help_text="Whether they finished after the panel had closed.")
    failed_checks = models.PositiveSmallIntegerField(default=0)
    withdrawn_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["panel"], name="participant_panel")]
        constraints = [
            models.UniqueConstraint(
                fields=["panel", "recruiter_id"], condition=~models.Q(recruiter_id=""), name="one_participant"
            )
        ]

    def __str__(self) -> str:
        return f"participant {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("panel-task", args=[self.panel.experiment.slug, self.key])

    @property
    def resume_key(self) -> str:
        """Stands in for `key` when someone comes back by their id alone. It can't withdraw them."""
        return f"{self.pk}-{salted_hmac('resume', 'task', self.key).hexdigest()[:32]}"

    @property
    def return_url(self) -> str:
        """The panel's return link with their id. Sona's own link says `survey_code=XXXX`."""
        place_of_id = r"\{pid\}|(?<=[?&]survey_code=)[^&#]*"
        return re.sub(place_of_id, quote(self.recruiter_id, safe=""), self.panel.return_url)

    @property
    def is_guest(self) -> bool:
        """Whether they came by a shared link, and so got their id from us."""
        return self.recruiter_id.startswith(self.GUEST)

    @property
    def minutes(self) -> float | None:
        """The time from consent to the last answer."""
        end = self.finished_at
        return round((end - self.started_at).total_seconds() / 60, 1) if end else None

    @cached_property
    def has_judged(self) -> bool:
        """`recruited` annotates this, to save a query for each person."""
        return self.tasks.filter(state=Task.State.JUDGED).exists()

    @property
    def state(self) -> State:
        if self.withdrawn_at:
            return self.State.WITHDRAWN
        if not self.finished_at:
            is_silent = clock.now() - self.seen_at > timedelta(minutes=self.panel.hold_minutes)
            return self.State.TIMED_OUT if is_silent else self.State.WORKING
        if not self.has_judged:
            return self.State.JUDGED_NOTHING
        if self.late:
            return self.State.LATE
        has_failed = self.failed_checks > self.panel.failures_allowed
        return self.State.FAILED_CHECKS if has_failed else self.State.FINISHED


class Task(models.Model):
    """One movie that was offered to one participant."""

    class State(models.TextChoices):
        OFFERED = "offered"  # they have yet to say whether they know it
        PASSED = "passed"
        JUDGING = "judging"
        JUDGED = "judged"

    participant = models.ForeignKey(Participant, models.CASCADE, db_index=False, related_name="tasks")
    pool_movie = models.ForeignKey(PoolMovie, models.CASCADE, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.OFFERED)
    shows_counts = models.BooleanField(default=False, help_text="Drawn with its tags.")
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["participant", "pool_movie"], name="one_task_per_movie"),
            models.UniqueConstraint(
                fields=["participant"], condition=models.Q(ended_at=None), name="one_open_task"
            ),
        ]

    def __str__(self) -> str:
        return f"task {self.pk}"


class Judgement(models.Model):
    """A tag that a participant is asked about and, once the task is judged, their answer."""

    class Answer(models.TextChoices):
        UP = "up", "Yes"
        DOWN = "down", "No"
        CANT_TELL = "cant-tell", "Can’t tell"

    task = models.ForeignKey(Task, models.CASCADE, db_index=False, related_name="judgements")
    place = models.PositiveSmallIntegerField(help_text="In the random order shown; 1 is first.")
    tag = models.ForeignKey(
        Tag, models.PROTECT, null=True, related_name="+", help_text="As drawn: it follows no merge."
    )
    name = models.TextField(help_text="As shown.")
    count = models.PositiveIntegerField(null=True, help_text="As shown beside it, if any was.")
    positions = models.JSONField(help_text="For each arm, its place in that arm's list, or null.")
    answer = models.CharField(max_length=10, choices=Answer, blank=True)
    expected = models.CharField(
        max_length=10, choices=Answer, blank=True, help_text="What a check, which has no tag, asks for."
    )

    class Meta:
        ordering = ["place"]
        constraints = [models.UniqueConstraint(fields=["task", "place"], name="one_judgement_per_place")]

    def __str__(self) -> str:
        return f"judgement {self.pk}"

    @property
    def is_check(self) -> bool:
        """Whether it is a line of an attention check, which no arm chose."""
        return not any(self.positions)

    @property
    def fails_check(self) -> bool:
        if self.expected:
            return self.answer != self.expected
        return self.is_check and self.answer == self.Answer.UP  # a tag from `PoolMovie.check_ids`
