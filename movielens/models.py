from django.db import models
from django.utils import timezone

from tagging.models import Member, Movie, Tag


class Note(models.Model):
    """When something last happened, such as a worker's heartbeat or a mail to the admins."""

    key = models.CharField(max_length=300, primary_key=True)
    at = models.DateTimeField()
    text = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.key

    @classmethod
    def write(cls, key: str, text: str = "") -> None:
        cls.objects.update_or_create(key=key, defaults={"at": timezone.now(), "text": text})


class HostKey(models.Model):
    """Opens the host's routes. A revoked key keeps its row, so that the next key has the same source."""

    name = models.CharField(max_length=50)
    digest = models.CharField(max_length=64, unique=True, help_text="The key's SHA-256.")
    source = models.CharField(
        max_length=100, help_text="The members' source that the host's user ids are of."
    )
    created_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["name"], condition=models.Q(revoked_at=None), name="one_host_key")
        ]

    def __str__(self) -> str:
        return self.name


class HostEvent(models.Model):
    """An application, removal or thumb that a host has sent. It reveals repeats and late events."""

    member = models.ForeignKey(Member, models.CASCADE, db_index=False, related_name="+")
    movie = models.ForeignKey(Movie, models.CASCADE, db_index=False, related_name="+")
    tag = models.ForeignKey(
        Tag, models.CASCADE, db_index=False, related_name="+", help_text="As named. Merges don't change it."
    )
    kind = models.CharField(max_length=6)
    value = models.SmallIntegerField(help_text="Of a thumb.")
    at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["member", "movie"], name="host_event_pair")]

    def __str__(self) -> str:
        return f"host event {self.pk}"


class Erasure(models.Model):
    """When a host erased a user, so that a late or repeated batch doesn't bring them back."""

    digest = models.CharField(max_length=64, primary_key=True, help_text="A keyed hash of the user's id.")
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.digest
