from django.db import models


class TrainedModel(models.Model):
    """One version of a learned ranker. Versions are never deleted: exposures name them."""

    ranker = models.CharField(max_length=50)
    version = models.PositiveIntegerField()
    created_at = models.DateTimeField()
    payload = models.JSONField(help_text="Features, scaling and weights, with their format version.")
    trained = models.BooleanField(help_text="False for a starter model.")
    cutoff = models.DateTimeField(help_text="It saw no data from after this.")
    thumb_cutoff = models.DateTimeField(null=True, help_text="Thumbs before this were features, not labels.")
    survey_labels = models.PositiveIntegerField(default=0)
    thumb_labels = models.PositiveIntegerField(default=0)
    validation = models.FloatField(null=True)
    accepted = models.BooleanField(help_text="Whether it passed the gate.")
    verdict = models.TextField(blank=True)
    live = models.BooleanField(default=False)
    live_order = models.PositiveIntegerField(
        default=0, help_text="When it last went live, in turn. 0 if never, or if rolled back."
    )
    pinned = models.BooleanField(default=False, help_text="Training does not replace a pinned model.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["ranker", "version"], name="one_model_per_version"),
            models.UniqueConstraint(fields=["ranker"], condition=models.Q(live=True), name="one_live_model"),
        ]

    def __str__(self) -> str:
        return f"{self.ranker} v{self.version}"
