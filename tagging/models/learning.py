from django.db import models


class ScoreFile(models.Model):
    """Scores computed elsewhere. They never change, and are complete once a version refers to them."""

    digest = models.CharField(
        max_length=64, unique=True, help_text="Of the scores, however they were written."
    )

    def __str__(self) -> str:
        return self.digest[:12]


class TagScore(models.Model):
    """One row of a file of scores. It has no foreign keys, so the site need not have its movie or tag yet."""

    file = models.ForeignKey(ScoreFile, models.CASCADE, db_index=False, related_name="scores")
    movie_id = models.BigIntegerField()
    tag_key = models.TextField()
    score = models.FloatField()
    # Pages round what they sort by, which would tie scores such as 1e-12 and 1e-15.
    standing = models.FloatField(help_text="The share of the file's distinct scores that are no higher.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "movie_id", "tag_key"], name="one_score")]

    def __str__(self) -> str:
        return f"{self.tag_key} on movie {self.movie_id}"


class StoredTextPrior(models.Model):
    """Part of a model. It is large, so a version holds only its digest, and each process reads it once."""

    digest = models.CharField(max_length=64, unique=True)
    weights = models.TextField()

    def __str__(self) -> str:
        return self.digest[:12]


class TrainedModel(models.Model):
    """One version of a learned ranker or a file of scores. It is never deleted: exposures refer to it."""

    ranker = models.CharField(max_length=50)
    version = models.PositiveIntegerField()
    created_at = models.DateTimeField()
    payload = models.JSONField(help_text="Features, scaling and weights, with their format version.")
    score_file = models.ForeignKey(ScoreFile, models.PROTECT, null=True, related_name="versions")
    priors = models.JSONField(null=True, help_text="The site's when it was made, if they were recorded.")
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
