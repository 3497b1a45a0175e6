"""Seeded requests of each kind that a member makes, drawn from a site's own data."""

import random
from dataclasses import dataclass
from urllib.parse import urlencode

from benchmarks import harness

MEMBERS = 40


@dataclass(frozen=True)
class Visit:
    member: int
    session: str
    path: str
    form: dict | None = None

    def send(self, browser):
        browser.session = self.session
        if self.form:
            return browser.post(self.path, **self.form)
        return browser.get(self.path)


def draw_visits(number, seed=0):
    """`number` visits of each kind, by members drawn at random from those who have thumbed."""
    from django.db.models import Count

    from tagging.models import Member, Movie, MovieTag, Tag, Thumb

    rng = random.Random(seed)
    by_thumbs = Thumb.objects.values_list("member").annotate(n=Count("*")).order_by("-n", "member")
    raters = [member for member, _ in by_thumbs]
    busiest, *members = (
        (pk, harness.sign_in(Member.objects.get(pk=pk))) for pk in [raters[0], *rng.sample(raters, MEMBERS)]
    )
    tagged = Movie.objects.filter(num_apps__gt=0).order_by("-num_apps", "id")
    ids, titles, weights = zip(*tagged.values_list("pk", "title", "num_apps"), strict=True)
    used = Tag.objects.filter(num_apps__gt=0).order_by("pk").values_list("pk", "key", "num_apps")
    tags, keys, uses = zip(*used, strict=True)
    commonest = list(Tag.objects.order_by("-num_items", "pk").values_list("key", flat=True)[:10])

    def visit(path, **more):
        return Visit(*rng.choice(members), path, **more)

    def typed(letters):
        start = rng.choices(keys, uses)[0][:letters]
        return visit(f"/movies/{rng.choices(ids, weights)[0]}/tags/complete/?{urlencode({'q': start})}")

    def thumb():
        movie = rng.choices(ids, weights)[0]
        pairs = MovieTag.objects.visible().filter(movie=movie).order_by("-num_apps", "tag")
        shown = list(pairs.values_list("tag", flat=True)[:3])
        act = f"{rng.choice(['up', 'down'])}:{rng.choice(shown)}"
        return visit(f"/movies/{movie}/tags/", form={"act": act})

    kinds = {
        "Home page": lambda: visit("/"),
        "Search, one of the first 50 pages": lambda: visit(f"/movies/?page={rng.randint(2, 50)}"),
        "Search, the 20 most tagged": lambda: visit("/movies/"),
        "Search, the 20 most tagged, by the busiest rater": lambda: Visit(*busiest, "/movies/"),
        # With `page`, a word that names a tag does not lead to its list.
        "Search by a word of a title": lambda: visit(
            f"/movies/?{urlencode({'q': max(rng.choice(titles).split(), key=len), 'page': 1})}"
        ),
        "Search by tag": lambda: visit(f"/tags/{rng.choices(tags, uses)[0]}/"),
        "Search by two of the ten commonest tags": lambda: visit(
            f"/movies/?{urlencode({'tag': rng.sample(commonest, 2)}, doseq=True)}"
        ),
        "Movie page, random tagged movie": lambda: visit(f"/movies/{rng.choice(ids)}/"),
        "Movie page, one of the 20 most tagged": lambda: visit(f"/movies/{rng.choice(ids[:20])}/"),
        "A member's own page": lambda: visit("/me/"),
        "Autocomplete, one letter": lambda: typed(1),
        "Autocomplete, three letters": lambda: typed(3),
        "Thumb": thumb,
    }
    return {kind: [draw() for _ in range(number)] for kind, draw in kinds.items()}
