from itertools import count
from random import Random

import pytest

from experiments.lifecycle import exclusions
from experiments.lifecycle.rankers import promote_winner
from experiments.studies.live import live_study
from experiments.studies.selectors import pseudonym
from tagging.errors import RefusedError
from tagging.models import Member
from tests.experiments.pages import table, verdict
from tests.experiments.studies import health, on_day, rate, report_of, tagged_movie

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("half_a_day_into_the_study")]


@pytest.fixture
def accounts(study):
    """Eleven accounts thumb by arm, among thirty members who thumb at random."""
    ids = count(10**8)  # Ids decide the arms, so they must not depend on earlier tests.
    rng, movies = Random(0), [tagged_movie(id=next(ids)) for _ in range(12)]
    accounts = [Member.objects.create(pk=next(ids)) for _ in range(11)]
    for member in accounts:
        for movie in movies:
            rate(member, movie, noir=1 if live_study().arm_of(member.pk, movie.pk).position else -1)
    for member in [Member.objects.create(pk=next(ids)) for _ in range(30)]:
        for movie in movies[:3]:
            rate(member, movie, noir=rng.choice([1, -1]))
    return accounts


def test_a_winner_that_rests_on_them_is_void(study, accounts, admin_client):
    with on_day(11):
        assert health(study, "Split raters")[0] == "alarm"
        with pytest.raises(RefusedError, match=r"11 raters .* rests on them; .*Inconclusive"):
            promote_winner(experiment=study)
        page = admin_client.get(study.get_absolute_url())
    assert verdict(page).startswith("tag-length wins") and "But this rests on raters" in verdict(page)
    assert table(page, "split_raters") == [[pseudonym(study, each.pk), "For tag-length"] for each in accounts]


def test_excluding_them_by_the_names_given_clears_the_check(study, accounts):
    for named in report_of(study)["split_raters"]:
        exclusions.exclude_named(experiment=study, member=named["member"], reason="Thumbs by arm")
    assert health(study, "Split raters")[0] == "ok" and report_of(study)["raters"] == 30
