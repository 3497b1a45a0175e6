"""What the demo's simulated members did in the years before its studies."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from random import Random

from experiments.simulation.taste import Taste
from movielens.demo.catalogue import Film, list_names
from tagging.datasets.records import ApplicationRecord, RatingRecord, SearchRecord, ThumbRecord
from tagging.text.tags import tag_key

HISTORY = timedelta(days=540)
MEMBERS = 320
LIST_MAKERS = 36
RATERS = 140
SURVEYED = 90
SEARCHES = 1_200
UNTAGGED = 8


class Community:
    """Members are numbered as in a simulated crowd, so the studies meet the same people and tastes."""

    def __init__(self, films: Sequence[Film], taste: Taste, until: datetime) -> None:
        # Leave a few of the least known films untagged, to show off tag suggestions.
        untagged = sorted(films, key=lambda film: (film.fame, film.id % 7, film.id))[:UNTAGGED]
        self.films, self.taste, self.until = [film for film in films if film not in untagged], taste, until
        self.rng = Random(taste.seed)
        self._tags: dict[int, list[str]] = {film.id: [] for film in films}
        self.applications = sorted(self._applications(), key=lambda record: record.time or until)
        for record in self.applications:
            self._tags[record.movie_id].append(record.tag)

    def thumbs(self) -> Iterator[ThumbRecord]:
        for member in range(RATERS):
            for film in self._draw_films(2 + 40 // (member + 2)):
                time = self._draw_time(HISTORY / 3)
                for tag in self._draw_applied(film, self.rng.randint(3, 7)):
                    up = self.rng.random() < self.taste.liking(member, film.id, tag_key(tag))
                    yield ThumbRecord(_user(member), film.id, tag, up, time)

    def ratings(self) -> Iterator[RatingRecord]:
        for member in self.rng.sample(range(MEMBERS), SURVEYED):
            for film in self._draw_films(self.rng.randint(2, 5)):
                time, tags = self._draw_time(HISTORY / 6), list(dict.fromkeys(self._tags[film.id]))
                for tag in self.rng.sample(tags, min(len(tags), 8)):
                    liking = self.taste.liking(member, film.id, tag_key(tag))
                    stars = 1 + sum(self.rng.random() < liking for _ in range(4))
                    yield RatingRecord(_user(member), film.id, tag, stars, time)

    def searches(self) -> Iterator[SearchRecord]:
        """Members look for what a film is about, and now and then for a list of their own."""
        for film in self.rng.choices(self.films, [film.fame for film in self.films], k=SEARCHES):
            if self.rng.random() < 0.15:
                own = self.rng.choice(self.applications)
                yield SearchRecord(own.user_id, own.tag, own.time)
            else:
                (tag,) = self._draw_leading(film.factual, 1)
                yield SearchRecord(_user(self.rng.randrange(MEMBERS)), tag, self._draw_time())

    def _applications(self) -> Iterator[ApplicationRecord]:
        list_makers = self.rng.sample(range(MEMBERS), LIST_MAKERS)
        describers = [member for member in range(MEMBERS) if member not in list_makers]
        zeal = [self.rng.lognormvariate(0, 1) for _ in describers]
        for film in self.films:
            taggers = self.rng.choices(describers, zeal, k=2 + film.fame**2 + self.rng.randrange(4))
            for member in dict.fromkeys(taggers):
                yield from self._apply(member, film, self._describe(film))
            # Every tag that was written for the film is applied at least once.
            for tag in film.factual + film.subjective:
                yield from self._apply(self.rng.choice(taggers), film, [tag])
            for tag in film.personal:
                for member in self.rng.sample(list_makers, self.rng.randint(1, 2 * film.fame - 1)):
                    yield from self._apply(member, film, [tag])
        for member in list_makers:
            for tag in self._draw_leading(list_names(self.films), 2):
                for film in self._draw_films(self.rng.randint(8, 36)):
                    yield from self._apply(member, film, [tag])

    def _describe(self, film: Film) -> list[str]:
        is_chatty = self.rng.random() < 0.3
        facts = self._draw_leading(film.factual, 1 if is_chatty else self.rng.randint(1, 4))
        opinions = self.rng.choices(film.subjective, k=3 if is_chatty else self.rng.randint(0, 1))
        return facts + list(dict.fromkeys(opinions))

    def _apply(self, member: int, film: Film, tags: list[str]) -> list[ApplicationRecord]:
        time = self._draw_time()
        return [ApplicationRecord(_user(member), film.id, tag, time) for tag in tags]

    def _draw_films(self, count: int) -> list[Film]:
        drawn = self.rng.choices(self.films, [film.fame**2 for film in self.films], k=count)
        return list({film.id: film for film in drawn}.values())

    def _draw_leading(self, tags: list[str], count: int) -> list[str]:
        weights = [1 / (rank + 2) for rank in range(len(tags))]
        return list(dict.fromkeys(self.rng.choices(tags, weights, k=count)))

    def _draw_applied(self, film: Film, count: int) -> list[str]:
        return list(dict.fromkeys(self.rng.choices(self._tags[film.id], k=count)))

    def _draw_time(self, span: timedelta = HISTORY) -> datetime:
        return self.until - timedelta(seconds=1 + self.rng.randrange(int(span.total_seconds())))


def _user(member: int) -> str:
    return str(member + 1)
