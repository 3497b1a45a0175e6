from django.db import models


class Note(models.Model):
    """Something that one process has seen, for the others to read. See `movielens.ops.watch`."""

    key = models.CharField(max_length=300, primary_key=True)
    at = models.DateTimeField()
    text = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.key
