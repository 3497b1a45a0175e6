import json
import signal
import socket
import subprocess
import sys

import pytest

from movielens.ops import supervisor
from movielens.ops.supervisor import Program
from tests.live import running, wait_until


def shell(script, output):
    return ["/bin/sh", "-c", f'exec >>"$0"; {script}', str(output)]


@pytest.fixture
def output(tmp_path):
    (tmp_path / "output").touch()
    return tmp_path / "output"


def test_a_program_that_dies_is_restarted_and_leaves_no_children(output, monkeypatch, capfd):
    monkeypatch.setattr(supervisor, "RESTART_SECONDS", 0.01)
    program = Program("worker", shell("sleep 600 & echo $!; kill -9 $$", output))
    wait_until(lambda: program.keep_running() or len(output.read_text().split()) >= 3)
    supervisor.stop([program])
    assert "The worker process exited with status -9." in capfd.readouterr().out
    wait_until(lambda: running().keys().isdisjoint(map(int, output.read_text().split())))


def test_a_program_that_will_not_stop_is_killed(output, monkeypatch):
    monkeypatch.setattr(supervisor, "GRACE_SECONDS", 0.2)
    program = Program("worker", shell("trap '' TERM; echo started; sleep 600", output))
    program.keep_running()
    wait_until(output.read_text)
    supervisor.stop([program])
    assert program.process.wait() == -signal.SIGKILL


def start_script(output, on_hangup):
    with socket.create_server(("127.0.0.1", 0)) as server:
        programs = [{"name": "check", "command": shell("echo ran", output), "every": 0.01}]
        plan = json.dumps({"programs": programs, "address": server.getsockname(), "welcome": "Welcome"})
        before = signal.signal(signal.SIGHUP, on_hangup)  # the script inherits it
        script = subprocess.Popen([sys.executable, "-I", supervisor.__file__, plan], stdout=subprocess.PIPE)
        signal.signal(signal.SIGHUP, before)
        wait_until(lambda: output.read_text().count("ran") >= 2)
    return script


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_the_script_repeats_a_periodic_command_quietly_until_a_signal(output, ending):
    script = start_script(output, signal.SIG_DFL)
    script.send_signal(ending)
    assert (script.communicate()[0], script.returncode) == (b"Welcome\nStopped. All data is kept.\n", 0)


def test_under_nohup_the_script_outlives_its_terminal(output):
    with start_script(output, signal.SIG_IGN) as script:
        script.send_signal(signal.SIGHUP)
        runs = output.read_text().count("ran")
        wait_until(lambda: output.read_text().count("ran") >= runs + 3)
        script.terminate()
