from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.test import Client

from experiments.lifecycle.services import draft_experiment
from experiments.models import Exposure
from experiments.serving.services import set_thumb, show_tags
from movielens import tasks
from movielens.accounts.services import replace_token
from movielens.host.keys import create_key
from movielens.moderation.services import suspend
from tagging.common import jobs
from tagging.models import ModerationAct, Synopsis, Thumb
from tagging.moderation.services import moderate, report_tag
from tagging.survey.services import next_sheet, set_survey_open
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag
from tests.factories import PAPER_ARMS, make_member, make_movie, make_running_experiment


@pytest.fixture
def member(client, db):
    member = make_member()
    client.force_login(member.user)
    return member


@pytest.fixture
def busy_site(db):
    """One of everything that a route can name, and a member who has something of each kind."""
    owner, movie = make_member("owner-of-it-all"), make_movie(id=1, tags=dict.fromkeys("abcde", 2))
    Synopsis.objects.create(movie=movie, text="A lantern lights a heist. " * 9)
    owner.user.email = "owner@example.org"
    owner.user.save()
    make_running_experiment()
    draft_experiment(slug="draft", name="Draft", rankers=PAPER_ARMS)
    set_survey_open(is_open=True, actor=None)
    next_sheet(member=owner)
    show_tags(movies=[movie], viewer=owner, page=Exposure.Page.MOVIE)
    tag = apply_tag(member=owner, movie=movie, name="a")
    set_thumb(member=owner, movie=movie, tag=tag, value=Thumb.UP)
    report_tag(member=owner, movie=movie, tag=tag, reason="spam")
    act = moderate(kind=ModerationAct.Kind.SPOILER, tag=find_tag("b"), movie=movie, actor=None)
    ids = {"movie_id": 1, "tag_id": tag.pk, "act_id": act.pk, "run_id": jobs.queue_job("evaluate").pk}
    suspension = suspend(member=make_member(), reason="Spam", actor=None)
    stored_key, key = create_key(name="host", actor=None)
    ids |= {"member_id": owner.pk, "suspension_id": suspension.pk, "key_id": stored_key.pk}
    return SimpleNamespace(owner=owner, token=replace_token(user=owner.user), host_key=key, ids=ids)


@pytest.fixture
def owner(db):
    """An administrator's browser."""
    browser = Client()
    browser.force_login(User.objects.create_superuser("olga"))
    return browser


@pytest.fixture
def catch_up(monkeypatch):
    """The catch-up job, on a night whose backup, training and other jobs are done."""
    monkeypatch.setattr(tasks, "NIGHTLY", {})
    return tasks.catch_up
