import re
from functools import cached_property
from urllib.parse import unquote

from django.db import models

from tagging.text.titles import parse_title

_WIKIPEDIA = "https://en.wikipedia.org/wiki/"
_CREATIVE_COMMONS = re.compile(r"CC[ -](BY(?:-NC)?(?:-SA|-ND)?)[ -]([1-4]\.0)", re.IGNORECASE)


class Genre(models.Model):
    name = models.CharField(max_length=100, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Movie(models.Model):
    READ_FROM_A_TITLE = ("title", "other_titles", "year", "search_text")  # the fields that `set_title` fills

    id = models.BigIntegerField(primary_key=True, help_text="The movieId of its file.")
    listed_title = models.TextField(help_text="As in its file, such as “Godfather, The (1972)”.")
    title = models.TextField(editable=False)
    other_titles = models.TextField(blank=True, editable=False)
    year = models.SmallIntegerField(null=True, editable=False)
    search_text = models.TextField(editable=False)
    genres = models.ManyToManyField(Genre, related_name="movies", blank=True)
    imdb_id = models.PositiveBigIntegerField("IMDb id", null=True, blank=True)
    tmdb_id = models.PositiveBigIntegerField("TMDB id", null=True, blank=True)
    # Such a movie has an id that we made up, which an imported file may use for another film.
    added_in_admin = models.BooleanField(default=False, db_default=False, editable=False)

    num_apps = models.PositiveIntegerField(default=0, db_default=0, editable=False)
    num_taggers = models.PositiveIntegerField(default=0, db_default=0, editable=False)

    class Meta:
        indexes = [models.Index(fields=["-num_apps", "id"], name="movie_most_tagged")]

    def __str__(self) -> str:
        return f"{self.title} ({self.year})" if self.year else self.title

    def get_absolute_url(self) -> str:
        return f"/movies/{self.pk}/"

    def set_title(self, listed_title: str) -> None:
        title = parse_title(listed_title)
        self.listed_title = listed_title
        self.title, self.year, self.search_text = title.name, title.year, title.search_text
        self.other_titles = " · ".join(title.other_names)

    @cached_property
    def genre_names(self) -> list[str]:
        """`load_genres` fills this for a whole list of movies."""
        return list(self.genres.values_list("name", flat=True))

    @property
    def imdb_url(self) -> str | None:
        return f"https://www.imdb.com/title/tt{self.imdb_id:07d}/" if self.imdb_id else None

    @property
    def tmdb_url(self) -> str | None:
        return f"https://www.themoviedb.org/movie/{self.tmdb_id}" if self.tmdb_id else None


class Synopsis(models.Model):
    """This is a separate table so that lists of movies read less."""

    movie = models.OneToOneField(Movie, models.CASCADE, primary_key=True, related_name="synopsis")
    text = models.TextField()
    source = models.TextField(blank=True, help_text="A link or a credit, shown under the synopsis.")
    licence = models.TextField(
        blank=True, default="", db_default="", help_text="Such as CC BY-SA 4.0. Shown beside the source."
    )

    class Meta:
        verbose_name_plural = "synopses"

    def __str__(self) -> str:
        return str(self.movie)

    @property
    def source_url(self) -> str | None:
        return self.source if self.source.startswith(("https://", "http://")) else None

    @property
    def source_name(self) -> str:
        if not self.source.startswith(_WIKIPEDIA):
            return self.source
        return f"“{unquote(self.source.removeprefix(_WIKIPEDIA)).replace('_', ' ')}” on Wikipedia"

    @property
    def licence_url(self) -> str | None:
        named = _CREATIVE_COMMONS.match(self.licence)
        return f"https://creativecommons.org/licenses/{named[1].lower()}/{named[2]}/" if named else None

    @property
    def paragraphs(self) -> list[str]:
        return re.split(r"\n\s*\n", self.text.strip())


class ArticleLookup(models.Model):
    """Records that we looked a movie up on Wikipedia, so that the next fetch skips it."""

    movie = models.OneToOneField(Movie, models.CASCADE, primary_key=True, related_name="+")
    imdb_id = models.PositiveBigIntegerField(help_text="A movie whose id is corrected is looked up anew.")
    found = models.BooleanField()
    looked_up_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"lookup of movie {self.pk}"
