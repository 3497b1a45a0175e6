"""Simulated members who thumb, tag and search. Import it once the site is open."""

from itertools import accumulate

from django.db.models import Count

from tagging.models import Member, Movie, Tag
from tagging.serving.tag_lists import rank_tags
from tagging.tags.services import apply_tag, record_search, store_thumb

NEW_TAGS, ADOPTED_TAGS = 0.15, 0.35  # of applications. The rest are tags that other movies have


class Traffic:
    """Movies, tags and taggers are drawn in proportion to their applications, and raters evenly."""

    def __init__(self, rng):
        self.rng = rng
        self.members = list(Member.objects.order_by("pk"))
        self.movie = self._drawing(Movie.objects.filter(num_apps__gt=0))
        self.tag = self._drawing(Tag.objects.filter(num_apps__gt=0).only("name", "num_apps"))
        self.tagger = self._drawing(Member.objects.annotate(num_apps=Count("applications")))

    def act(self, *, thumbs, applications, searches):
        """Give the movies that were thumbed or tagged."""
        acts = [self.thumb] * thumbs + [self.apply] * applications + [self.search] * searches
        self.rng.shuffle(acts)
        return {act() for act in acts} - {None}

    def thumb(self):
        member, movie = self.rng.choice(self.members), self.movie()
        tag = Tag(pk=self._shown(movie, member, self.rng.choice([3, 30])).id)
        store_thumb(member=member, movie=movie, tag=tag, value=self.rng.choice([1, -1]))
        return movie

    def apply(self):
        member, movie, kind = self.tagger(), self.movie(), self.rng.random()
        if kind < NEW_TAGS:
            name = f"{self.tag().name.split()[0][:40]} {self.tag().name.split()[-1][:40]}"
        elif kind < NEW_TAGS + ADOPTED_TAGS:
            name = self._shown(movie, member, 30).name
        else:
            name = self.tag().name
        apply_tag(member=member, movie=movie, name=name)
        return movie

    def search(self):
        record_search(member=self.rng.choice(self.members), tag=self.tag())

    def _shown(self, movie, member, limit):
        """A tag that the site's default ranker shows, or any if it passes over all."""
        (shown,) = rank_tags(movies=[movie], viewer=member, limit=limit)
        return self.rng.choice(shown.tags or Tag.objects.filter(pairs__movie=movie, pairs__num_apps__gt=0))

    def _drawing(self, rows):
        rows = list(rows.order_by("pk"))
        weights = list(accumulate(row.num_apps for row in rows))
        return lambda: self.rng.choices(rows, cum_weights=weights)[0]
