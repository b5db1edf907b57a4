import sys

import pytest


@pytest.fixture
def call(monkeypatch, capfd):
    """Runs a command's module in this process; gives its status, its output and what it said."""

    def call(command, *arguments):
        monkeypatch.setattr(sys, "argv", ["command", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            command.main()
        return stop.value.code or 0, *capfd.readouterr()

    return call
