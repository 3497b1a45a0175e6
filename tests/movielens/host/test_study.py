from datetime import timedelta

import pytest
from django.db import OperationalError

from experiments import results
from experiments.lifecycle.lookups import find_member, name_of
from experiments.lifecycle.planning import possible_raters
from experiments.lifecycle.services import pause, resume, stop
from experiments.models import CreditedThumb, Exposure
from experiments.results.daily import log_precision
from experiments.serving import services
from tagging import clock
from tagging.errors import RefusedError
from tagging.models import Member, MovieTag, Thumb
from tagging.moderation.selectors import members_named
from tests.factories import PAPER_ARMS, make_running_experiment

HOUR = timedelta(hours=1)


@pytest.fixture
def study(host):
    return make_running_experiment()


def thumb(at=None, tag="desert", value="up", **more):
    time = (at or clock.now()).isoformat()
    return {"type": "thumb", "user": "bo", "item": "OL1W", "tag": tag, "value": value, "time": time, **more}


def counted(study):
    return sorted((row["tag"], row["up"]) for row in results.count_result(study).thumbs())


def test_a_page_is_ranked_in_the_order_asked_and_nobody_is_stored_outside_a_study(host):
    answer = host.call("post", "rank", {"user": "new", "items": [7, "gone", "OL1W", "7"], "limit": 1})
    assert [(each["item"], len(each["tags"])) for each in answer["results"]] == [
        (7, 0),
        ("gone", 0),
        ("OL1W", 1),
        ("7", 0),
    ]
    assert answer["unknown"] == ["gone"] and Member.objects.count() == 1


def test_the_planner_counts_a_hosts_users_though_they_have_no_login(host):
    assert possible_raters() == 1


def test_a_study_logs_what_a_user_got_and_the_answer_names_no_arm(host, study):
    assert host.tags("OL1W") and not Exposure.objects.exists()
    answer = host.call("post", "rank", {"user": "bo", "items": ["OL1W", "OL1W"]})
    tags = answer["results"][0]["tags"]
    assert answer == {"results": [{"item": "OL1W", "tags": tags}] * 2}
    assert host.send(thumb(tag=tags[1])) == {"stored": 1, "unchanged": 0, "refused": []}
    exposure, credited = Exposure.objects.get(), CreditedThumb.objects.get()
    assert (credited.arm, credited.position, credited.page) == (exposure.arm, 2, "host")
    assert exposure.arm.ranker in PAPER_ARMS


def test_a_spoiler_is_neither_sent_nor_logged(host, study):
    MovieTag.objects.filter(tag__key="spice").update(spoiler=True)
    assert host.tags("OL1W", user="bo") == ["desert"] and len(Exposure.objects.get().tag_ids) == 1


def test_a_late_thumb_is_credited_by_its_own_time_and_an_exposure_before_it(host, study):
    start = clock.now() - 10 * HOUR
    for hours in (1, 5):
        with clock.at(start + hours * HOUR):
            host.tags("OL1W", user="bo")
    host.send(thumb(start, tag="spice"), thumb(start + 2 * HOUR))
    credited = CreditedThumb.objects.get()
    assert (credited.tag.name, credited.set_at) == ("desert", start + 2 * HOUR)
    assert credited.exposure == Exposure.objects.earliest("shown_at") and Thumb.objects.count() == 2


def test_a_time_in_whole_seconds_may_be_that_of_its_exposure(host, study):
    with clock.at(now := clock.now().replace(microsecond=500_000)):
        host.tags("OL1W", user="bo")
        host.send(thumb(now.replace(microsecond=0)))
    assert CreditedThumb.objects.get().set_at == now


def test_a_pause_goes_by_the_thumbs_time(host, study):
    start = clock.now() - 10 * HOUR
    with clock.at(start):
        host.tags("OL1W", user="bo")
    with clock.at(start + 2 * HOUR):
        pause(experiment=study, reason="Test")
        host.send(thumb(start + HOUR))
    with clock.at(start + 4 * HOUR):
        resume(experiment=study)
    host.send(thumb(start + 3 * HOUR, tag="spice"))
    assert counted(study) == [("desert", True)]


def test_a_thumb_from_before_the_end_counts_until_the_result_is_frozen(host, study):
    host.tags("OL1W", user="bo")
    in_time = clock.now()
    stop(experiment=study, reason="Test")
    host.send(thumb(in_time), thumb(clock.now(), value="down"))
    assert counted(study) == [("desert", True)]
    assert host.send(thumb(in_time, tag="spice"))["stored"] == 1
    assert CreditedThumb.objects.count() == 1


def test_the_nightly_log_takes_in_a_thumb_that_came_after_its_day(host, study):
    with clock.at(study.starts_at):
        host.tags("OL1W", user="bo")
    with clock.at(clock.now()):
        log_precision()
        host.send(thumb(study.starts_at))
        log_precision()
    days = study.daily_log.filter(bin=0)
    assert days.filter(thumbs=1).count() == days.values("day").distinct().count() == 2


def test_a_thumb_on_an_own_tag_or_an_unlogged_list_does_not_count(host, study):
    host.tags("OL1W", user="bo")
    own = [thumb(value=None, type="apply"), thumb(), thumb(value=None, type="remove")]
    assert host.send(*own, thumb(tag="spice", unlogged=True))["stored"] == 4
    assert counted(study) == [] and Thumb.objects.count() == 2


@pytest.mark.django_db(transaction=True)
def test_tags_that_could_not_be_logged_are_marked(host, study, monkeypatch):
    def disk_full(*arguments):
        raise OperationalError from OSError(28, "No space left on device")

    monkeypatch.setattr(services, "_log_exposures", disk_full)
    answer = host.call("post", "rank", {"user": "bo", "items": ["OL1W"]})
    assert answer["unlogged"] and answer["results"][0]["tags"]


def test_a_user_who_opts_out_is_outside_the_study(host, study):
    assert host.call("put", "users/bo", {"opted_out": True}) == {"opted_out": True, "study": None}
    assert host.tags("OL1W", user="bo") and not Exposure.objects.exists()
    host.call("put", "users/bo", {"opted_out": False})
    assert host.tags("OL1W", user="bo") and Exposure.objects.exists()


def test_a_user_consents_to_an_opt_in_study_and_withdraws(host, study):
    study.opt_in, study.information = True, "We compare lists."
    study.save()
    asking = {"id": study.pk, "information": "We compare lists.", "contact": "", "consent": None}
    assert host.call("get", "users/bo")["study"] == asking
    assert host.tags("OL1W", user="bo") and not Exposure.objects.exists() and Member.objects.count() == 1
    host.call("put", "users/bo", {"consent": True}, status=400)
    host.call("put", "users/bo", {"study": study.pk + 1, "consent": True}, status=400)
    assert host.call("put", "users/bo", {"study": study.pk, "consent": True})["study"]["consent"]
    host.tags("OL1W", user="bo")
    host.send(thumb())
    assert counted(study) == [("desert", True)]
    for _ in range(2):
        answer = host.call("put", "users/bo", {"study": study.pk, "consent": False})
        assert answer["study"]["consent"] is False
    assert counted(study) == [] and not Exposure.objects.exists()


def test_staff_find_a_user_by_the_hosts_id_and_never_another_by_that_number(host, study):
    ann = Member.objects.get(external_id="ann")
    assert find_member("ann", study) == find_member(name_of(ann)) == members_named("ann").get() == ann
    host.tags("OL1W", user=ann.pk)
    with pytest.raises(RefusedError, match=rf"“member {ann.pk} \(ann\)” or “member \d+ \({ann.pk}\)”"):
        find_member(str(ann.pk), study)


def test_erasing_a_user_takes_their_thumbs_out_of_a_running_study(host, study):
    host.tags("OL1W", user="bo")
    host.send(thumb())
    assert counted(study)
    host.call("delete", "users/bo", status=204)
    assert counted(study) == [] and not CreditedThumb.objects.exists()
