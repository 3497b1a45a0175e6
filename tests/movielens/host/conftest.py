import pytest
from django.test import Client

from movielens.host.keys import create_key


class Host:
    def __init__(self, key):
        self.client = Client(headers={"Authorization": f"Bearer {key}"})

    def call(self, method, route, body="", status=200):
        answer = getattr(self.client, method)(f"/api/v1/host/{route}/", body, content_type="application/json")
        assert answer.status_code == status, answer.text
        return answer.json() if answer.content else None

    def send(self, *events):
        return self.call("post", "events", {"events": events})

    def tags(self, item, **more):
        return self.call("post", "rank", {"items": [item], **more})["results"][0]["tags"]


@pytest.fixture
def make_host(db):
    return lambda: Host(create_key(name="shelf", actor=None)[1])


@pytest.fixture
def host(make_host):
    """A host with two books. Ann has tagged Dune."""
    host = make_host()
    host.call("post", "items", {"items": [{"item": "OL1W", "title": "Dune"}, {"item": 7, "title": "Emma"}]})
    host.send(
        *(
            {"type": "apply", "user": "ann", "item": "OL1W", "tag": tag, "time": 10**9}
            for tag in ("desert", "spice")
        )
    )
    return host
