"""The index of titles and of tag names. The rules in tagging.search.keys derive it from them."""

from django.db import models

from tagging.models.catalogue import Movie
from tagging.models.tags import Tag

# Each tier's minimum number of applications for a movie, or of members for a tag.
TIERS = (1000, 300, 100, 50, 20, 10, 5, 2, 1, 0)


class SearchKey(models.Model):
    # On PostgreSQL its migration gives it the collation "C", so that a span is the same in every locale.
    text = models.TextField()
    tier = models.SmallIntegerField(help_text="As at the last refresh. The best known are in tier 0.")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.text


class TitleKey(SearchKey):
    pk = models.CompositePrimaryKey("owner", "text")
    owner = models.ForeignKey(Movie, models.CASCADE, db_index=False, related_name="search_keys")

    class Meta:
        indexes = [models.Index(fields=["tier", "text", "owner"], name="title_key_best_known")]


class TagKey(SearchKey):
    """A merged tag keeps its keys, so that searching for its name finds the tag that it became."""

    pk = models.CompositePrimaryKey("owner", "text")
    owner = models.ForeignKey(Tag, models.CASCADE, db_index=False, related_name="search_keys")

    class Meta:
        indexes = [models.Index(fields=["tier", "text", "owner"], name="tag_key_best_known")]
