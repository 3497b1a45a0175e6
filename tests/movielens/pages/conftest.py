import pytest

from tests.movielens.pages.browsing import film


@pytest.fixture
def shelf():
    return {
        "Alien": film("Alien", "space", "horror", "C++ & co"),
        "Moon": film("Moon", "space", "clones", "lonely"),
        "Solaris": film("Solaris", "space", "lonely"),
        "Ring": film("Ring", "horror"),
    }
