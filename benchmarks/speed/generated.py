"""Simulated movies, tags and study logs with the skew of real ones, written straight into the tables."""

import csv
import io
from datetime import UTC, datetime, timedelta
from itertools import islice, repeat

import numpy as np
from django.core.management.color import no_style
from django.db import connection, transaction

from experiments.lifecycle import services as lifecycle
from experiments.models import CreditedThumb, Exposure
from experiments.stats.assignment import assign
from tagging import clock
from tagging.models import Application, Genre, Member, Movie, MovieTag, Synopsis, Tag, TagSearch, Thumb
from tagging.ranking import RANKERS, ties
from tagging.serving.records import read_community
from tagging.serving.tag_lists import TAGS_IN_A_RESULT, TAGS_ON_A_MOVIE_PAGE

MOVIES, APPLICATIONS, TAGS, TAGGERS = 87_000, 2_000_000, 140_000, 16_000
GENRES = """Drama Comedy Thriller Romance Action Documentary Horror Crime Adventure Sci-Fi Animation Children
    Mystery Fantasy War Western Musical Film-Noir IMAX""".split()  # noqa: SIM905
TOPICS = 40
STUDY_DAYS = 60
SYNOPSES = 10_000
ARMS = ("num-item-apps", "all-implicit", "concise")


def add_catalogue_and_tags(rng):
    """The size of MovieLens 32M: about 50,000 movies have tags, and the top ones over a thousand."""
    words = _words(rng, 40_000)
    titles = _phrases(rng, words, 2 * MOVIES, longest=5)[:MOVIES]
    movies = [Movie(id=number) for number in range(1, MOVIES + 1)]
    for movie, title, year in zip(movies, titles, 2023 - _skewed(rng, 110, MOVIES, 30, 2), strict=True):
        movie.set_title(f"{title.title()} ({year})")
    Movie.objects.bulk_create(movies, 2_000)
    genres = np.array([Genre.objects.create(name=name).pk for name in GENRES])
    listed = np.unique([np.tile(np.arange(MOVIES), 2), _skewed(rng, len(genres), 2 * MOVIES, 2, 1.3)], axis=1)
    _insert(Movie.genres.through, movie_id=listed[0] + 1, genre_id=genres[listed[1]])
    names = np.array(list(dict.fromkeys(_phrases(rng, words, 3 * TAGS, longest=3)))[:TAGS], dtype=object)
    _insert(Tag, id=np.arange(TAGS) + 1, key=names, name=names, named_by=Tag.NamedBy.IMPORT)
    numbers = np.arange(TAGGERS) + 1
    _insert(Member, id=numbers, source="simulated", external_id=numbers.astype(str))

    draws = int(1.3 * APPLICATIONS)
    movie = rng.permutation(MOVIES)[_skewed(rng, 58_000, draws, 110, 1.27)]
    # An application takes one of its movie's slots. The early slots are taken often, and hold common tags.
    pairs, pair = np.unique(movie * 10_000 + _skewed(rng, 10_000, draws, 6, 1.27), return_inverse=True)
    early, common = pairs % 10_000 < 12, _skewed(rng, 8_000, len(pairs), 25, 1.0)
    tag = np.where(early, common, _skewed(rng, TAGS, len(pairs), 60, 1.1))
    tag = np.where(rng.random(len(pairs)) < 0.5, tag - tag % TOPICS + pairs // 10_000 % TOPICS, tag)[pair]
    member = _skewed(rng, TAGGERS, draws, 4, 1.15)
    kept = rng.permutation(_firsts(member, movie, tag))[:APPLICATIONS]
    member, movie, tag = member[kept], movie[kept], tag[kept]
    unused = np.setdiff1d(np.arange(TAGS), tag)
    tag[rng.choice(np.flatnonzero(np.bincount(tag)[tag] > 50), len(unused), replace=False)] = unused
    rows = np.lexsort((movie, member))
    _insert(
        Application,
        member_id=member[rows] + 1,
        movie_id=movie[rows] + 1,
        tag_id=tag[rows] + 1,
        spelling=names[tag[rows]],
        origin=Application.Origin.IMPORTED,
        created_at=_stamps(datetime(2006, 1, 1, tzinfo=UTC), rng.uniform(0, 17 * 365 * 86_400, len(rows))),
    )


def add_synopses(rng):
    """For the most tagged movies: 80 words or so, with a few of the movie's tags among them."""
    words = _words(rng, 40_000)
    for movie in Movie.objects.order_by("-num_apps", "pk")[:SYNOPSES]:
        pairs = MovieTag.objects.filter(movie=movie).order_by("-num_apps", "pk")
        tags = list(pairs.values_list("tag__name", flat=True)[:10])
        phrases = [words[each] for each in rng.zipf(1.2, 70) % len(words)]
        phrases += [tag for tag in tags if rng.random() < 0.4]
        sentences = np.array_split(rng.permutation(phrases), 5)
        text = " ".join(f"The {' '.join(sentence)}." for sentence in sentences)
        Synopsis.objects.create(movie=movie, text=text, source="Simulated")


def add_study(rng):
    """A running study of three arms: for every two applications, a thumb and five exposures."""
    community = read_community()
    evidence, applied = community.candidates(), community.counts.applied
    tag_of_key = dict(Tag.objects.values_list("key", "pk"))
    tag_ids = np.array([tag_of_key[key] for key in community.keys])[applied.right]
    movie_ids = np.array([item or 0 for item in community.items])
    member_ids = rng.permutation(list(Member.objects.order_by("pk").values_list("pk", flat=True)))
    start = clock.now() - timedelta(days=STUDY_DAYS)
    with clock.at(start):
        study = lifecycle.draft_experiment(
            slug="benchmark", name="Simulated study", rankers=ARMS, salt="benchmark"
        )
        lifecycle.launch(experiment=study)
    arms = list(study.arms.all())
    arm_ids = np.array([arm.pk for arm in arms])

    # For each arm, the pairs by movie and then best first, as its ranker would show them to a visitor.
    models = {arm: community.starter(arm.ranker) if RANKERS[arm.ranker].learned else None for arm in arms}
    scores = [RANKERS[arm.ranker].score(evidence, community.priors, models[arm]) for arm in arms]
    ranked = np.array([np.lexsort((-evidence.noise, -ties.rounded(each), applied.left)) for each in scores])
    sizes = np.bincount(applied.left)
    starts, density = np.cumsum(sizes) - sizes, np.bincount(community.applications.item)

    exposures = len(community.applications) * 5 // 2
    visit = np.arange(exposures) // 20
    member = member_ids[_skewed(rng, len(member_ids), visit[-1] + 1, 60, 1.0)][visit]
    seconds = np.sort(rng.uniform(0, STUDY_DAYS * 86_400 - 600, visit[-1] + 1))[visit]
    item = rng.choice(len(density), exposures, p=density**0.8 / (density**0.8).sum())
    pairs = zip(member.tolist(), movie_ids[item].tolist(), strict=True)
    arm = np.array([assign(salt=study.salt, member_id=u, movie_id=m, weights=(1, 1, 1)) for u, m in pairs])
    on_movie_page = rng.random(exposures) < 0.05
    page = np.array(["search", "movie"], dtype=object)[on_movie_page.astype(int)]
    length = np.minimum(np.where(on_movie_page, TAGS_ON_A_MOVIE_PAGE, TAGS_IN_A_RESULT), sizes[item])
    lists = tag_ids[ranked].tolist()
    shown = (str(lists[a][first : first + n]) for a, first, n in zip(arm, starts[item], length, strict=True))
    logged = {
        "arm_id": arm_ids[arm],
        "member_id": member,
        "movie_id": movie_ids[item],
        "page": page,
        "density": density[item],
    }
    ids, shown_at = np.arange(exposures) + 1, _stamps(start, seconds)
    _insert(Exposure, id=ids, experiment_id=study.pk, tag_ids=shown, shown_at=shown_at, **logged)

    seen = rng.choice(exposures, exposures // 4, p=length / length.sum())
    place = (rng.random(len(seen)) ** 1.5 * length[seen]).astype(int)
    pair = ranked[arm[seen], starts[item[seen]] + place]
    # A thumb on one's own tag never counts, so none is made.
    taggers = np.array(list(community.codes.users))[community.applications.user]
    own = np.isin(member[seen] * len(applied) + pair, taggers * len(applied) + applied.of_event)
    kept = rng.permutation(np.intersect1d(_firsts(member[seen], pair), np.flatnonzero(~own)))[
        : exposures // 5
    ]
    kept = kept[np.argsort(seen[kept])]
    seen, place, pair = seen[kept], place[kept], pair[kept]
    appeal = (
        0.5 * np.log(evidence.item_apps[pair] / np.sqrt(evidence.movie_apps[pair]))
        + 0.15 * np.log(evidence.tag_users[pair])
        - 0.2 * evidence.words[pair]
        + rng.normal(0, 0.9, len(community.keys))[applied.right[pair]]
        + rng.normal(0, 0.6, len(applied))[pair]
        + rng.normal(0, 0.8, member_ids.max() + 1)[member[seen]]
        + 3 * ties.noise(member[seen].tolist(), tag_ids[pair].tolist())  # a member's own taste for the tag
    )
    value = np.where(appeal - appeal.mean() + rng.logistic(size=len(seen)) > 0, Thumb.UP, Thumb.DOWN)
    logged = {name: column[seen] for name, column in logged.items()}
    thumb = {"tag_id": tag_ids[pair], "value": value}
    who = {name: logged[name] for name in ("member_id", "movie_id")}
    _insert(Thumb, set_at=_stamps(start, seconds[seen] + 5), **thumb, **who)
    credit = {"experiment_id": study.pk, "exposure_id": ids[seen], "position": place + 1}
    _insert(CreditedThumb, set_at=_stamps(start, seconds[seen] + 5), **credit, **thumb, **logged)
    _insert(
        TagSearch,
        member_id=member[seen[::10]],
        tag_id=tag_ids[pair[::10]],
        created_at=_stamps(start, seconds[seen[::10]]),
    )


def _skewed(rng, choices, draws, offset, power):
    """Zipf-Mandelbrot: the choice of rank r has weight (r + offset) ** -power."""
    weights = np.arange(offset, choices + offset, dtype=float) ** -power
    return rng.choice(choices, draws, p=weights / weights.sum())


def _words(rng, number):
    syllables = [
        first + vowel + last for first in "bcdfghlmnprstvw" for vowel in "aeiou" for last in ("", "n", "r")
    ]
    made = (
        "".join(syllables[each] for each in row) for row in rng.integers(len(syllables), size=(2 * number, 3))
    )
    return list(dict.fromkeys(word[: 3 + index % 7] for index, word in enumerate(made)))[:number]


def _phrases(rng, words, number, longest):
    picks = _skewed(rng, len(words), number * longest, 3, 1.0).reshape(number, longest).tolist()
    lengths = rng.integers(1, longest + 1, number)
    return [
        " ".join(words[each] for each in row[:length]) for row, length in zip(picks, lengths, strict=True)
    ]


def _firsts(*columns):
    """One row for each combination of the columns."""
    return np.unique(np.ravel_multi_index(columns, [each.max() + 1 for each in columns]), return_index=True)[
        1
    ]


def _stamps(start, seconds):
    start = start.replace(tzinfo=None)
    return (str(start + timedelta(seconds=each)) for each in seconds.tolist())


@transaction.atomic
def _insert(model, **columns):
    """A column is an array, an iterator, or one value for every row."""
    defaults = {field.attname: field.get_default() for field in model._meta.fields if not field.primary_key}
    columns = {
        name: value for name, value in defaults.items() if isinstance(value, int | float | str)
    } | columns
    values = (
        repeat(column)
        if isinstance(column, int | float | str)
        else column.tolist()
        if isinstance(column, np.ndarray)
        else column
        for column in columns.values()
    )
    rows = zip(*values, strict=False)
    target = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", rows)
            return
        while batch := list(islice(rows, 100_000)):
            text = io.StringIO()
            csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(batch)
            text.seek(0)
            cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT csv)", text)
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)
