import re

import pytest

from rtseg_apps import command, evaluate, run, train


def counts_logged(capsys):
    return re.findall(r"\d+(?=/10)", capsys.readouterr().err)


def test_a_log_shows_the_progress_of_a_long_job_before_it_ends(monkeypatch, capsys):
    monkeypatch.setattr(command, "LOG_EVERY_S", 0)
    steps = command.track(range(6), "Training", 10, done=4)
    assert [next(steps) for _ in range(3)] == [0, 1, 2]
    assert counts_logged(capsys) == ["5", "6"]
    steps.close()


def test_a_short_job_logs_one_line(capsys):
    list(command.track(range(10), "Reading", 10))
    assert counts_logged(capsys) == ["10"]


@pytest.mark.parametrize(
    ("app", "line", "bare", "swallowed"),
    [
        (train, "frames --out --overwrite", "--out", "--overwrite"),
        (evaluate, "--report --vanishing-points", "--report", "--vanishing-points"),
        (run, "--results --source=rtsp://nurse:hunter2@scope.invalid", "--results", "--source"),
    ],
)
def test_no_command_takes_an_option_for_a_forgotten_value(call, app, line, bare, swallowed):
    message = f"{bare} needs a value: give one before {swallowed}.\n"
    assert call(app, *line.split()) == (2, "", message)
