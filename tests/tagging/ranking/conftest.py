from types import SimpleNamespace

import pytest

from benchmarks.studies.simulated_site import SimulatedSite
from tagging.ranking import Community, train_all


@pytest.fixture(scope="session")
def simulated():
    site = SimulatedSite(users=60, movies=150, tags=300, applications=3_000)
    applications, thumbs = list(site.applications()), list(site.thumbs(4_000))
    community = Community(applications, thumbs, site.searches(500))
    return SimpleNamespace(
        applications=applications, thumbs=thumbs, ratings=list(site.ratings(2_500)), community=community
    )


@pytest.fixture(scope="session")
def simulated_training(simulated):
    return train_all(simulated.community, simulated.ratings)
