"""The tables of the Suggestions page."""

from collections.abc import Sequence
from datetime import timedelta

from experiments.presentation.table import Column, Marked, Table, count, percent
from tagging import clock
from tagging.suggestions import statistics as log

WEEKS = timedelta(weeks=12)
TAGS_SHOWN = 15
REFUSALS_SHOWN = 50


def suggestion_tables() -> list[Table]:
    return [
        _rates("weeks", "By week", "Week of", log.rates_by_week(since=clock.now().date() - WEEKS)),
        _rates("places", "By place in the box", "Place", log.rates_by_position()),
        _rates("tags", "The tags offered most", "Tag", log.rates_by_tag(TAGS_SHOWN)),
        _refusals(),
    ]


def _rates(name: str, title: str, heading: str, rates: Sequence[log.Rate]) -> Table:
    columns = [Column(heading), Column("Offered", count), Column("Accepted", count), Column("Rate", percent)]
    columns += [Column("Turned down", count), Column("Turn-down rate", percent)]
    rows = [
        [group, offered, accepted, accepted / offered, turned_down, turned_down / offered]
        for group, offered, accepted, turned_down in rates
    ]
    return Table(name, title, columns, rows, empty="Nothing was offered.")


def _refusals() -> Table:
    rows = [
        [Marked(str(reading.movie), url=reading.movie.get_absolute_url()), reading.refusal]
        for reading in log.refused_readings(REFUSALS_SHOWN)
    ]
    note = f"Only the first {REFUSALS_SHOWN} are listed." * (len(rows) == REFUSALS_SHOWN)
    return Table("refusals", "Synopses that can't be read", [Column("Movie"), Column("Cause")], rows, note)
