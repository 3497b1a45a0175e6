import random
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from movielens.models import HostEvent
from movielens.moderation.services import suspend
from tagging import clock
from tagging.models import Application, Member, Movie, Tag, TagSearch, Thumb
from tagging.moderation.merging import merge_tags
from tagging.tags import events
from tagging.tags.counters import find_differences
from tagging.tags.selectors import find_tag
from tagging.transfer.importing import import_data

START = 1_700_000_000


def event(type, second=0, user="bo", item="OL1W", tag="desert", **more):
    item = None if type == "search" else item
    return {"type": type, "user": user, "item": item, "tag": tag, "time": START + second, **more}


def state():
    assert list(find_differences()) == []
    who = ("member__external_id", "movie", "tag__key")
    return (
        sorted(Application.objects.values_list(*who)),
        sorted(Thumb.objects.values_list(*who, "value")),
        sorted(TagSearch.objects.values_list("member__external_id", "tag__key", "created_at"), key=str),
    )


def state_after(host, *batches):
    with transaction.atomic():
        for batch in batches:
            host.send(*batch)
        found = state()
        transaction.set_rollback(True)
    return found


def random_events(number, users=3):
    rng, made = random.Random(1), []
    for second in range(number):
        about = {"user": f"u{rng.randrange(users)}", "tag": rng.choice(["desert", "Spice"])}
        kind = rng.choice(["apply", "remove", "thumb", "thumb", "search"])
        if kind == "thumb":
            about["value"] = rng.choice(["up", "down", "none"])
        elif kind != "search":
            about |= {"item": rng.choice(["OL1W", 7]), "tag": rng.choice(["desert", "Spice", "worms"])}
        made.append(event(kind, second, **about))
    return made


def test_a_batch_equals_its_events_one_by_one_and_in_any_order(host):
    batch = random_events(60)
    shuffled = random.Random(2).sample(batch, len(batch))
    whole = state_after(host, batch)
    assert all(whole)
    assert state_after(host, *([each] for each in batch)) == whole
    assert state_after(host, *(shuffled[start : start + 4] for start in range(0, 60, 4))) == whole


def test_a_batch_sent_again_changes_nothing(host):
    visitors = [event("search", user=None)] * 2
    first = [*random_events(40), *visitors, event("thumb", 99, value="up")]
    assert host.send(*first) == {"stored": 43, "unchanged": 0, "refused": []}
    host.send(event("thumb", 99, value="down"))  # in the same second
    before, rows = state(), list(Thumb.objects.values())
    assert host.send(*first) == {"stored": 0, "unchanged": 43, "refused": []}
    assert (state(), list(Thumb.objects.values())) == (before, rows)
    assert TagSearch.objects.filter(member=None).count() == 2


@pytest.mark.parametrize(
    "history",
    [
        [event("apply", 1, tag="new"), event("remove", 2, tag="new")],
        [event("apply", 1), event("remove", 2), event("apply", 3)],
        [event("thumb", 1, value="up"), event("thumb", 2, value="none")],
        [event("thumb", 1, value="up"), event("thumb", 2, value="down"), event("thumb", 3, value="up")],
    ],
)
def test_a_late_event_never_overrules_a_newer_one(host, history):
    last_word = state_after(host, history[-1:])
    assert all(state_after(host, *([each] for each in order)) == last_word for order in permutations(history))


def test_nor_does_it_across_a_merge(host):
    host.send(event("remove", 2, tag="spice"))
    merge_tags(source=find_tag("spice"), target=find_tag("desert"), actor=None)
    assert host.send(event("apply", 1), event("apply", 1, tag="spice"))["unchanged"] == 2
    assert host.send(event("apply", 3, tag="spice"))["stored"] == 1
    assert Application.objects.get(member__external_id="bo").tag.name == "desert"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("apply", "dictionary"),
        (None, "null"),
        (event("like"), "type:"),
        (event("apply", usr="x"), "usr: There is no such field"),
        (event("apply", user=None), "user:"),
        (event("apply", user="x" * 101), "user:"),
        (event("apply", user=["ann"]), "user:"),
        (event("apply", item="OL{9}W"), "item: There is no item “OL{9}W”"),
        (event("apply", tag=" "), "tag:"),
        (event("apply", tag="\ud83d"), "tag:"),
        (event("apply", tag="a\0"), "tag:"),
        (event("apply", value="up"), "value:"),
        (event("thumb"), "value:"),
        (event("thumb", value=["up"]), "value:"),
        (event("thumb", item=7, value="up"), "The item “7” has never had the tag “desert”"),
        (event("search", tag="nothing"), "There is no tag “nothing”"),
        (event("search") | {"item": 7}, "item:"),
        (event("apply") | {"time": None}, "time:"),
        (event("apply") | {"time": "soon"}, "time:"),
        (event("apply") | {"time": "2199-01-01"}, "in the future"),
    ],
)
def test_a_bad_event_is_refused_by_name_and_the_rest_are_stored(host, bad, cause):
    answer = host.send(event("apply", tag="worms"), bad, event("thumb", value="up"))
    [refusal] = answer["refused"]
    assert (answer["stored"], refusal["index"]) == (2, 1) and cause in refusal["cause"]
    assert (Application.objects.count(), Thumb.objects.count()) == (3, 1)


def test_a_suspension_and_the_limit_of_tags_hold_for_a_host_too(host, monkeypatch):
    monkeypatch.setattr(events, "MAX_TAGS_ON_A_MOVIE", 1)
    suspend(member=Member.objects.get(external_id="ann"), reason="Spam", actor=None)
    answer = host.send(event("apply", user="ann"), event("apply"), event("apply", tag="worms"))
    suspended, too_many = (refusal["cause"] for refusal in answer["refused"])
    assert "suspended" in suspended and "at most 1" in too_many and answer["stored"] == 1


@pytest.mark.parametrize("time", [START, START * 1_000, "2023-11-14T22:13:20Z", "2023-11-14T23:13:20+01:00"])
def test_a_time_is_read_as_in_a_file(host, time):
    host.send(event("search") | {"time": time})
    assert TagSearch.objects.get().created_at == datetime.fromtimestamp(START, UTC)


def test_a_batchs_queries_do_not_grow_with_it(host):
    counts = []
    for number in (40, 80):
        with transaction.atomic(), CaptureQueriesContext(connection) as queries:
            host.send(*random_events(number, users=number // 4))
            counts.append(len(queries))
            transaction.set_rollback(True)
    assert counts[0] == counts[1]


def test_items_are_added_and_updated_and_a_bad_one_is_refused(host):
    dune = {"item": "OL1W", "title": "Dune", "year": 1965, "genres": ["SF"], "url": "https://example.org/1"}
    items = [
        dune,
        {"item": "x", "title": "X", "url": "javascript:go()"},
        {"item": "y", "title": "Y", "isbn": 1},
    ]
    answer = host.call("post", "items", {"items": [*items, {"item": "7", "title": "Emma"}]})
    assert (answer["stored"], answer["unchanged"]) == (1, 1)
    assert [refusal["cause"].split(":")[0] for refusal in answer["refused"]] == ["url", "isbn"]
    assert host.call("post", "items", {"items": [dune]})["stored"] == 0
    stored = Movie.objects.get(item_id="OL1W")
    assert (stored.year, stored.genre_names, stored.url, Movie.objects.count()) == (
        1965,
        ["SF"],
        dune["url"],
        2,
    )
    host.call("post", "items", {"items": [{"item": "odyssey", "title": "The Odyssey", "year": -700}]})
    assert Movie.objects.get(item_id="odyssey").year == -700


@pytest.mark.parametrize(("column", "source"), [("itemId", None), ("itemId", "shelf"), ("movieId", None)])
def test_the_hosts_users_are_the_people_of_its_imported_history(db, tmp_path, make_host, column, source):
    (tmp_path / "movies.csv").write_text(f"{column},title\n1,Dune\n")
    (tmp_path / "tags.csv").write_text(f"userId,{column},tag,timestamp\n007,1,desert,{START + 5}\n")
    import_data(paths=[tmp_path], source=source)
    host, about = make_host(), {"user": "007", "item": 1}
    assert host.send(event("apply", 5, **about), event("remove", 4, **about))["unchanged"] == 2
    assert host.send(event("remove", 6, **about))["stored"] == 1
    assert (Member.objects.count(), Application.objects.count()) == (1, 0)


def test_an_erased_user_is_gone_and_a_repeated_batch_does_not_bring_them_back(host):
    who, before = {"user": "bo/b@example.org"}, state()
    batch = [event("apply", tag="worms", **who), event("thumb", value="up", **who), event("search", **who)]
    host.send(*batch)
    for _ in range(2):
        host.call("delete", "users/bo/b@example.org", status=204)
    assert len(host.send(*batch)["refused"]) == 3
    assert state() == before and not Tag.objects.get(key="desert").thumbs
    assert set(Member.objects.values_list("external_id", flat=True)) == {"ann", ""}
    assert not HostEvent.objects.exclude(member__external_id="ann")
    later = (clock.now() + timedelta(seconds=1)).isoformat()
    assert host.send(batch[0] | {"time": later})["stored"] == 1
