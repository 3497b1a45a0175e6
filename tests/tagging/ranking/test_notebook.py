"""The libraries with what a pandas user passes."""

import subprocess
import sys
from collections import namedtuple
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from experiments import stats
from experiments.evaluation import draw
from tagging.ranking import Application, Community, Rating, Search, Thumb, evaluate, train
from tagging.ranking.events.reading import read_records
from tests.needs import ROOT, shared_data

DAY = 86_400
APPLICATIONS = [(1, 10, "space", 0), (2, 10, "space", DAY), (2, 11, "slow", 2 * DAY)]
TAGS = pd.DataFrame(APPLICATIONS, columns=["userId", "movieId", "tag", "timestamp"])
SHUFFLED = TAGS.assign(title="Alien")[["tag", "title", "timestamp", "movieId", "userId"]]
DATES = pd.to_datetime(TAGS.timestamp, unit="s")
Own = namedtuple("Own", "who film tag when")


def read(kind, data):
    return list(read_records(kind, data))


@pytest.mark.parametrize(
    "given",
    [
        TAGS,
        SHUFFLED,
        SHUFFLED.convert_dtypes(),
        SHUFFLED.astype({"tag": "category", "movieId": float}),
        SHUFFLED.rename(columns={"userId": "user", "movieId": "item_id", "timestamp": "Time"}),
        list(SHUFFLED.itertuples()),
        list(SHUFFLED.itertuples(index=False)),
        SHUFFLED.to_dict("records"),
        SHUFFLED.to_dict("list"),
        TAGS.to_numpy(),
        TAGS.to_records(index=False),
        TAGS.assign(timestamp=DATES),
        TAGS.assign(timestamp=DATES.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        TAGS.assign(timestamp=DATES.dt.date),
        TAGS.assign(timestamp=DATES.astype(str)),
        [
            (np.int64(u), np.float64(m), np.str_(t), np.datetime64(s * 10**9, "ns"))
            for u, m, t, s in APPLICATIONS
        ],
        [Own(*row) for row in APPLICATIONS],
    ],
)
def test_every_form_of_a_table_gives_the_same_records(given):
    found = read(Application, given)
    assert found == APPLICATIONS
    # Ties break by an id's text, so 10.0 must not stay a float.
    assert {(type(row.user), type(row.item), type(row.tag)) for row in found} == {(int, int, str)}


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, pd.NaT, np.datetime64("NaT")])
def test_missing_values(missing):
    assert read(Application, [(1, 1, "a", missing), (1, 1, missing, 5)]) == [(1, 1, "a", None)]
    assert read(Search, [(missing, "a")]) == [(None, "a", None)]
    assert read(Thumb, [(1, 1, "a", missing)]) == read(Rating, [(1, 1, "a", missing)]) == []
    with pytest.raises(ValueError, match=r"Application 1 .* has no item"):
        Community([(1, 1, "a"), (1, missing, "a")])


def test_an_exported_file_of_thumbs_is_read():
    row = {
        "userId": "ann",
        "movieId": 1,
        "tag": "a",
        "thumb": "down",
        "timestamp": "1970-01-02T00:00:00+00:00",
    }
    assert read(Thumb, pd.DataFrame([row])) == [("ann", 1, "a", False, DAY)]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (TAGS.drop(columns="tag"), "needs a column named 'tag'"),
        (TAGS.drop(columns="tag").itertuples(index=False), "needs a column named 'tag'"),
        (TAGS.rename(columns={"userId": "who"}).itertuples(), "needs a column named 'user'"),
        (TAGS.set_index("movieId"), "needs a column named 'item'"),
        (TAGS.assign(date=DATES), r"\['timestamp', 'date'\] could each be"),
        (TAGS.itertuples(name=None), r"Each Application is \(user, item, tag, time\)"),
        (TAGS.tag, "Each Application is"),
        ("tags.csv", "Read the file first"),
        (TAGS.assign(timestamp="last May"), "last May"),
    ],
)
def test_doubtful_input_is_refused_by_name(given, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Community(given)


@pytest.mark.parametrize(
    "instant",
    [DAY, "1970-01-02", date(1970, 1, 2), datetime(1970, 1, 2, tzinfo=UTC), DATES[1], DATES.to_numpy()[1]],
)
def test_a_community_can_be_cut_at_any_kind_of_date(instant):
    ranked = Community(TAGS).before(instant).rank(np.int64(10), "num-item-apps")
    assert pd.DataFrame(ranked).to_dict("records") == [{"tag": "space", "value": 1}]


def test_training_and_evaluation_take_and_give_tables():
    rng = np.random.default_rng(0)
    tags = [(user, movie, f"tag {n}") for movie in range(45) for n in range(5) for user in range(1 + n)]
    ratings = [(9, movie, f"tag {n}", int(rng.integers(1, 2 + n))) for movie in range(45) for n in range(5)]
    table = pd.DataFrame(ratings, columns=["userId", "movieId", "tag", "rating"]).iloc[:, ::-1]
    site = Community(pd.DataFrame(tags, columns=["user", "item", "tag"]))
    options = {"group": "movie", "rankers": ["random", "num-searches"], "shuffles": 1, "details": False}

    result = evaluate(site, table, **options)
    assert result == evaluate(Community(tags), ratings, **options)
    assert train("all-implicit", site, table) == train("all-implicit", site, ratings)
    rows = pd.DataFrame(result.rows()).set_index("ranker")
    assert list(rows.index) == ["num-item-apps", "random", "num-searches"]
    assert rows.gain_low["random"] == result.rankers["random"].gain.low
    assert rows.item_top_n.dtype == float
    assert "num-item-apps" in draw(result)._repr_svg_()


def test_a_study_is_analysed_from_a_table_and_into_one():
    table = pd.DataFrame(
        {"who": list("aabbbccc"), "arm": [0, 1, 0, 1, 1, 0, 0, 1], "up": [0, 1, 1, 1, 0, 0, 1, 1]}
    )
    design = stats.Design(arms=2, planned_raters=3, phase=stats.Phase.FINISHED)
    analysis = stats.analyse(stats.Thumbs(member=table.who, arm=table.arm, up=table.up), design)
    assert list(pd.DataFrame(analysis.arms).value) == [0.5, 0.75]
    assert pd.DataFrame(analysis.rows()).p_value[0] == analysis.contrasts[0].headline.p_value
    with pytest.raises(ValueError, match="'member' has a missing value"):
        stats.Thumbs(member=table.who.where(table.up == 1), arm=table.arm, up=table.up)


def test_ids_may_be_text_and_a_number_keeps_its_arm():
    def arm(member, movie):
        return stats.assign(salt="s", member_id=member, movie_id=movie, weights=[1] * 65_536)

    assert arm(7, -3) == arm("7", "-3") == arm(np.int64(7), -3.0)
    assert arm("ann:a", "b") != arm("ann", "a:b")
    for doubtful in (None, np.nan, 1.5, pd.NA):
        with pytest.raises(ValueError, match="whole number or text"):
            arm(doubtful, 1)


@pytest.mark.slow
def test_the_example_draws_figure_4_from_a_movielens_folder_without_django(tmp_path):
    code = "import runpy, sys; sys.modules['django'] = None; runpy.run_path(sys.argv.pop(1))"
    command = [sys.executable, "-c", code, ROOT / "examples" / "figure_4.py", shared_data("ml-latest-part")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[1].split()[1] == "all-implicit"
    assert "apps-per-item" in (tmp_path / "figure4.svg").read_text()
