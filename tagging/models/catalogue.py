import re
from functools import cached_property
from urllib.parse import unquote, urlsplit

from django.db import models

from tagging.films import links
from tagging.films.titles import parse_title
from tagging.text.ids import MAX_ID_LENGTH
from tagging.text.titles import Title

_WIKIPEDIA = "https://en.wikipedia.org/wiki/"
_CREATIVE_COMMONS = re.compile(r"CC[ -](BY(?:-NC)?(?:-SA|-ND)?)[ -]([1-4]\.0)", re.IGNORECASE)


class Genre(models.Model):
    name = models.CharField(max_length=100, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Movie(models.Model):
    """An item of the catalogue, whatever the site calls its items."""

    READ_FROM_A_TITLE = ("title", "other_titles", "year", "search_text")  # the fields that `set_title` fills

    id = models.BigIntegerField(primary_key=True, help_text="The movieId of its file.")
    # Blank if the id is a plain number, which is then the primary key. See `movie_id_of`.
    item_id = models.CharField(max_length=MAX_ID_LENGTH, default="", db_default="", editable=False)
    listed_title = models.TextField(help_text="As in its file, such as “Godfather, The (1972)”.")
    title = models.TextField(editable=False)
    other_titles = models.TextField(blank=True, editable=False)
    year = models.SmallIntegerField(null=True, blank=True)
    search_text = models.TextField(editable=False)
    genres = models.ManyToManyField(Genre, related_name="movies", blank=True)
    url = models.TextField("URL", blank=True, default="", db_default="")
    imdb_id = models.PositiveBigIntegerField("IMDb id", null=True, blank=True)
    tmdb_id = models.PositiveBigIntegerField("TMDB id", null=True, blank=True)
    # The name in its poster's address, or blank. It is kept here so that a list of movies needs no join.
    image = models.CharField(max_length=32, default="", db_default="", editable=False)
    # Such a movie has an id that we made up, which an imported file may use for another film.
    added_in_admin = models.BooleanField(default=False, db_default=False, editable=False)

    num_apps = models.PositiveIntegerField(default=0, db_default=0, editable=False)
    num_taggers = models.PositiveIntegerField(default=0, db_default=0, editable=False)

    blurb = ""  # a line of its synopsis, once `load_blurbs` has filled it

    class Meta:
        indexes = [models.Index(fields=["-num_apps", "id"], name="movie_most_tagged")]

    def __str__(self) -> str:
        return f"{self.title} ({self.year})" if self.year else self.title

    def get_absolute_url(self) -> str:
        return f"/movies/{self.pk}/"

    @property
    def public_id(self) -> str:
        """The movieId or itemId that files, commands and a host site use."""
        return self.item_id or str(self.pk)

    def set_title(self, listed_title: str, *, is_film: bool = True) -> None:
        """A film's title holds its year and other names. Any other title is kept as it is, as is `year`."""
        title = parse_title(listed_title) if is_film else Title(listed_title, self.year, ())
        self.listed_title = listed_title
        self.title, self.year, self.search_text = title.name, title.year, title.search_text
        self.other_titles = " · ".join(title.other_names)

    @cached_property
    def genre_names(self) -> list[str]:
        """`load_genres` fills this for a whole list of movies."""
        return list(self.genres.values_list("name", flat=True))

    @property
    def image_url(self) -> str | None:
        return f"/posters/{self.pk}/{self.image}.webp" if self.image else None

    @property
    def imdb_url(self) -> str | None:
        return links.imdb_url(self.imdb_id) if self.imdb_id else None

    @property
    def tmdb_url(self) -> str | None:
        return links.tmdb_url(self.tmdb_id) if self.tmdb_id else None

    @property
    def url_host(self) -> str:
        return (urlsplit(self.url).hostname or "").removeprefix("www.")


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


class Poster(models.Model):
    """A small copy of a movie's image. It is in the database so that backups and transactions cover it."""

    movie = models.OneToOneField(Movie, models.CASCADE, primary_key=True, related_name="poster")
    webp = models.BinaryField()
    credit = models.TextField(blank=True)
    fetched_at = models.DateTimeField(null=True, db_index=True, help_text="Set if it came from TMDB.")

    def __str__(self) -> str:
        return f"poster of movie {self.pk}"


class PosterLookup(models.Model):
    """Records that we asked TMDB for a movie's poster, so that the next fetch skips it."""

    movie = models.OneToOneField(Movie, models.CASCADE, primary_key=True, related_name="+")
    film_id = models.PositiveBigIntegerField(help_text="Its TMDB id at the time, or else its IMDb id.")
    found = models.BooleanField()
    looked_up_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"poster lookup of movie {self.pk}"


class ArticleLookup(models.Model):
    """Records that we looked a movie up on Wikipedia, so that the next fetch skips it."""

    movie = models.OneToOneField(Movie, models.CASCADE, primary_key=True, related_name="+")
    imdb_id = models.PositiveBigIntegerField(help_text="A movie whose id is corrected is looked up anew.")
    found = models.BooleanField()
    looked_up_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"lookup of movie {self.pk}"
