import pytest

from movielens.accounts import sweeps
from movielens.moderation.services import suspend, undo_suspension
from movielens.ops.backup.services import back_up, restore
from tagging.models import Suspension, WithdrawnEvent
from tests.spammers import events_of, in_small_batches, spammed_site, stored_state


@pytest.mark.django_db(transaction=True)
def test_a_suspension_that_is_under_way_survives_a_backup_and_can_be_undone(tmp_path, monkeypatch):
    in_small_batches(monkeypatch, size=3)
    spammer, before = spammed_site().spammer, stored_state()
    suspend(member=spammer, reason="Spam", actor=None)
    back_up(path=tmp_path / "site.zip")
    WithdrawnEvent.objects.all().delete()
    restore(path=tmp_path / "site.zip", overwrite=True)
    sweeps.finish_sweeps()
    assert events_of(spammer) == {}
    undo_suspension(suspension=Suspension.objects.get(), actor=None)
    sweeps.finish_sweeps()
    assert stored_state() == before
