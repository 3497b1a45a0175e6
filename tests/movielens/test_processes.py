from datetime import UTC, datetime

from honcho.printer import Message

from movielens.processes import _Printer


def test_up_shows_a_workers_death_but_not_its_being_stopped(capsys):
    printer = _Printer("")
    for signal in ("15 (SIGTERM)", "9 (SIGKILL)"):
        line = f"Process 'ForkPoolWorker-1' pid:7 exited with 'signal {signal}'"
        printer.write(Message("line", line, datetime.now(UTC), "worker", None))
    printed = capsys.readouterr().out
    assert ("SIGTERM" in printed, "SIGKILL" in printed) == (False, True)
