import pytest

from tests.factories import make_member


@pytest.fixture
def member(client, db):
    member = make_member()
    client.force_login(member.user)
    return member
