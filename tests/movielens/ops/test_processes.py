import threading

import pytest

from movielens.ops import supervising
from movielens.ops.processes import _show
from tests.live import running, wait_until


@pytest.mark.parametrize("is_stopping", [False, True])
def test_up_shows_a_workers_death_but_not_its_being_stopped(capsys, is_stopping):
    for signal in ("15 (SIGTERM)", "9 (SIGKILL)"):
        _show("", "worker", f"Process 'ForkPoolWorker-1' pid:7 exited with 'signal {signal}'", is_stopping)
    printed = capsys.readouterr().out
    assert ("SIGTERM" in printed, "SIGKILL" in printed) == (False, not is_stopping)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(supervising, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(supervising, "GRACE_SECONDS", 0.2)


def run(script, folder, *, lines, restarts=True):
    """The script's first lines, after which it is stopped."""
    stop, shown = threading.Event(), []

    def show(name, line, is_stopping):
        shown.append(f"at the stop: {line}" if is_stopping else line)
        if len(shown) == lines:
            stop.set()

    supervising.Program("worker", ["/bin/sh", "-c", script], {}, folder, show, restarts).run(stop)
    return shown


def test_a_program_that_dies_starts_again_ever_later_and_leaves_no_children(tmp_path, caplog):
    children = run("trap '' TERM; sleep 600 & echo $!; kill -9 $$", tmp_path, lines=4)
    assert caplog.messages == [
        f"The worker process was killed by signal 9. It starts again in {pause} s."
        for pause in (0.01, 0.02, 0.04)
    ]
    wait_until(lambda: running().keys().isdisjoint(map(int, children)))


def test_a_program_that_will_not_stop_is_killed(tmp_path):
    [pid] = run("trap '' TERM; echo $$; sleep 600", tmp_path, lines=1)
    assert int(pid) not in running()


def test_what_a_program_says_as_it_is_stopped_is_known_as_such(tmp_path, monkeypatch):
    monkeypatch.setattr(supervising, "GRACE_SECONDS", 30)
    script = "trap 'echo bye; exit' TERM; echo hello; while :; do :; done"
    assert run(script, tmp_path, lines=1) == ["hello", "at the stop: bye"]


def test_a_program_that_does_not_restart_runs_once(tmp_path):
    assert run(r"printf 'caf\351\n'", tmp_path, lines=2, restarts=False) == ["caf�"]
