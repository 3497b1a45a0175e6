"""A program written against a release keeps working."""

import json
import re

import pytest

from tests.released import surface
from tests.released.releases import RELEASES

# Patterns for the breaks that were made on purpose. Each has an upgrade step in the changelog.
ANNOUNCED = (
    r"tagging\.ranking\.Evidence has lost: \.?(disliked|names_genre|repeats at)",
    r"tagging\.ranking\.Community\.rank has lost: ranker='extended'",
    r"tagging\.ranking\.Community has lost: genres=",
    r"tagging\.ranking\.TrainingResult has lost: \.cutoff$",
)


def breaks(released, today):
    def facts(described, part, subject):
        return set(described[part].get(subject, "").split(" | ")) - {""}

    for subject in released["offers"]:
        for fact in sorted(facts(released, "offers", subject) - facts(today, "offers", subject)):
            yield f"{subject} has lost: {fact}"
    for subject in released["demands"]:
        for fact in sorted(facts(today, "demands", subject) - facts(released, "demands", subject)):
            yield f"{subject} now requires: {fact}"


@pytest.mark.django_db  # Celery runs the system checks as it finds the tasks
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_all_that_a_release_offered_is_still_offered_and_nothing_more_is_required(release):
    released = json.loads((release / "surface.json").read_bytes())
    found = breaks(released, surface.describe())
    assert [each for each in found if not any(re.match(pattern, each) for pattern in ANNOUNCED)] == []


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (lambda text, limit=5, floor=0, *, title="": None, []),
        (lambda text, limit=9: None, ["f has lost: limit=5"]),
        (lambda text, *, limit=5: None, ["f has lost: limit at 1"]),
        (lambda text, limit=5, *, title: None, ["f now requires: title"]),
        (
            lambda words, /, limit=5: None,
            ["f has lost: text at 0", "f has lost: text=", "f now requires: words"],
        ),
    ],
)
def test_only_a_change_that_an_old_call_would_notice_is_a_break(changed, expected):
    before, after = surface.Surface(), surface.Surface()
    before.add_value("f", lambda text, limit=5: None)
    after.add_value("f", changed)
    assert list(breaks(before.to_json(), after.to_json())) == expected
