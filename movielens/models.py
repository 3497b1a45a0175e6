from django.db import models
from django.utils import timezone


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
