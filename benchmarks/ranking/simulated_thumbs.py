"""What thumbs on the shown tags add, through a site's own serving and nightly jobs.

python -m benchmarks.ranking.simulated_thumbs DATA

The members are simulated, and take their tastes from the value labels. Each sees one page of 20 labelled
movies, and thumbs one of each movie's three tags. There is a site for each fold. It starts from a model that
never saw the fold's movies, and only a visitor's lists for those movies are scored.
"""

import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import fmean
from unittest import mock

import numpy as np

from benchmarks import harness
from benchmarks.ranking.data import Data, parser
from benchmarks.ranking.judging import fold_of, held_out_models
from tagging.datasets.reading import read_dataset

NIGHTS = (5, 10, 20, 30)  # the thumbs that each movie has had by each night


def build_site(folder: Path) -> None:
    """Untagged movies are left out, to save time."""
    from django.core.management import call_command

    from tagging.transfer.importing import store_records

    call_command("migrate", verbosity=0)
    records = read_dataset([folder / "movies.csv", folder / "tags.csv"]).records
    tagged = {each.movie_id for each in records.applications}
    store_records(
        movies=[movie for movie in records.movies if movie.movie_id in tagged],
        applications=records.applications,
    )


def run_site(stars, scored: set[int], *, trains: bool, seed: int):
    """Yields each scored movie's share worth showing, on day one and after each night, and what is live."""
    from experiments.models import Exposure
    from experiments.serving.services import show_tags
    from experiments.simulation.crowd import PAGE_SIZE
    from experiments.simulation.taste import Taste
    from tagging import clock
    from tagging.common.batching import batched
    from tagging.common.reading_once import cached_reads
    from tagging.models import Member, Movie, Thumb
    from tagging.serving.refresh import refresh_features
    from tagging.site.selectors import live_models
    from tagging.tags.services import add_thumbs
    from tagging.text.tags import tag_key
    from tagging.training import services as training

    taste, rng = Taste(seed, stars=stars), Random(seed)
    movies = list(Movie.objects.filter(pk__in={movie for movie, _ in stars}).order_by("pk"))

    def visit(member: Member, page: list[Movie]):
        for shown in show_tags(movies=page, viewer=member, page=Exposure.Page.SEARCH):
            tag = rng.choice(shown.tags)
            likes = rng.random() < taste.liking(member.pk, shown.movie.pk, tag_key(tag.name))
            value = Thumb.UP if likes else Thumb.DOWN
            yield Thumb(member=member, movie=shown.movie, tag_id=tag.id, value=value, set_at=clock.now())

    training.rescale_starters()
    for before, after in zip((0, 0, *NIGHTS), (0, *NIGHTS), strict=False):
        with cached_reads(in_transactions=True):
            for _ in range(before, after):
                for page in batched(rng.sample(movies, len(movies)), PAGE_SIZE):
                    add_thumbs(visit(Member.objects.create(), page))
        last = live_models()["concise"]
        if trains and after:
            training.train_now(options=training.Options())
        refresh_features()
        lists = show_tags(
            movies=[m for m in movies if m.pk in scored], viewer=None, page=Exposure.Page.SEARCH
        )
        shares = [fmean(stars[each.movie.pk, tag_key(tag.name)] >= 3 for tag in each.tags) for each in lists]
        live = live_models()["concise"]
        yield after, shares, live.trained and live != last


def measure(data: Data, seed: int) -> None:
    from django.db import transaction

    from experiments.simulation.labels import SHIPPED, read_stars

    stars = read_stars(SHIPPED, print)
    labelled = np.array(sorted({movie for movie, _ in stars}))
    folds, models = fold_of([str(movie) for movie in labelled]), held_out_models(data)
    for trains in (True, False):
        shares, went_live = defaultdict(list), defaultdict(int)
        for fold, model in enumerate(models):
            with (
                mock.patch("tagging.ranking.rankers.shipped_model", return_value=model),
                transaction.atomic(),
            ):
                scored = set(labelled[folds == fold].tolist())
                for thumbs, found, is_new in run_site(stars, scored, trains=trains, seed=5 * seed + fold):
                    shares[thumbs] += found
                    went_live[thumbs] += is_new
                transaction.set_rollback(True)
        print("With" if trains else "Without", "nightly training:\n")
        harness.print_table(
            ["Thumbs a movie", "Worth showing", "Gain (95% interval)", "Sites where a new version went live"],
            ([n, f"{fmean(shares[n]):.3f}", gain(shares[n], shares[0]), went_live[n]] for n in shares),
        )


def gain(after: list[float], before: list[float]) -> str:
    gains = np.subtract(after, before)
    half = 1.96 * gains.std(ddof=1) / np.sqrt(len(gains))
    return f"{gains.mean():+.3f} ({gains.mean() - half:+.3f} to {gains.mean() + half:+.3f})"


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    data = Data(arguments.data, "ml-latest-part")
    with tempfile.TemporaryDirectory() as home:
        Path(home, harness.MARK).touch()
        harness.open_site(home)
        build_site(arguments.data / data.name)
        measure(data, arguments.seed)


if __name__ == "__main__":
    main()
