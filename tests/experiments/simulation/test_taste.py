import subprocess
import sys
from statistics import correlation, fmean

import pytest

from experiments.simulation.taste import Taste

TAGS = [f"tag {number}" for number in range(500)]


def likings(taste, member=1, movie=1):
    return [taste.liking(member, movie, tag) for tag in TAGS]


def test_members_and_movies_partly_agree_about_a_tag_and_seeds_do_not():
    own = likings(Taste(0))
    assert 0.5 < correlation(own, likings(Taste(0), member=2)) < 0.85
    assert 0.5 < correlation(own, likings(Taste(0), movie=2)) < 0.85
    assert abs(correlation(own, likings(Taste(1)))) < 0.15


def test_taste_is_the_same_in_a_process_that_has_loaded_no_ranker_or_database():
    code = (
        "import sys; from experiments.simulation.taste import Taste; print(Taste(3).liking(1, 2, 'noir'));"
        "print([name for name in sys.modules if name.startswith(('tagging', 'django'))])"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.split() == [str(Taste(3).liking(1, 2, "noir")), "[]"]


def test_with_labels_members_like_a_tag_by_its_stars_and_have_no_opinion_of_others():
    taste = Taste(0, stars={(1, f"{stars} stars"): stars for stars in range(1, 6)})
    shares = [fmean(taste.liking(member, 1, key) for member in range(2_000)) for _, key in taste.stars]
    assert shares == pytest.approx([0.22, 0.40, 0.60, 0.78, 0.89], abs=0.015)
    assert not taste.has_opinion(2, "5 stars") and taste.liking(0, 2, "5 stars") == 0
