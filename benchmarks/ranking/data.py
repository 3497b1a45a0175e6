"""The public data that the ranking benchmarks read. docs/measurements.md says how to get it."""

import argparse
import csv
from pathlib import Path

from tagging.ranking import Application, Community, Rating
from tagging.ranking.value_labels import value_labels


class Data:
    """One data set's applications, and the labels that judge them."""

    def __init__(self, folder: Path, name: str) -> None:
        self.name, self.about_films = name, name != "lastfm"
        self.applications = [Application(*row[:3]) for row in _rows(folder / name / "tags.csv")]
        items = _rows(folder / name / ("movies.csv" if self.about_films else "items.csv"))
        self.titles = {row[0]: row[1] for row in items}
        applied = [(each.item, each.tag) for each in self.applications]
        self.worth = value_labels(applied, "movielens" if self.about_films else "lastfm")
        survey = _rows(folder / "tag-genome-survey/survey.csv") if self.about_films else []
        self.truth = [Rating(f"rater {user}", item, tag, int(stars)) for user, item, tag, stars, *_ in survey]
        self.community = self.with_events()

    def with_events(self, applications=(), thumbs=()) -> Community:
        return Community([*self.applications, *applications], thumbs, about_films=self.about_films)


def parser(description: str) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    found.add_argument("data", type=Path, help="the folder with ml-latest-part and tag-genome-survey")
    return found


def _rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]
