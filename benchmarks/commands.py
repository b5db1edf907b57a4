"""Run the installed commands, as a user would, and watch them from outside."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

POLL_S = 0.25


@dataclass(frozen=True)
class Outcome:
    seconds: float  # from start to exit
    peaks_mb: list[float]  # the largest resident size so far, at each poll
    summary: dict[str, Any]


def run(command: str, *arguments: object) -> Outcome:
    """In a new temporary folder, which is where outputs with relative names go."""
    line = [str(Path(sys.executable).with_name(command))]
    line += [str(each.resolve() if isinstance(each, Path) else each) for each in arguments]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "XDG_CONFIG_HOME": folder}
        peaks_mb, start_s = [], time.perf_counter()
        with subprocess.Popen(line, cwd=folder, env=environment, stdout=log, stderr=log) as process:
            waiter = threading.Thread(target=process.wait)  # a timed `wait` would return late
            waiter.start()
            while waiter.is_alive():
                peaks_mb += _peak_mb(process.pid)
                waiter.join(POLL_S)
        seconds = time.perf_counter() - start_s
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{' '.join(line)} exited with {process.returncode}:\n{log.read()}")
        summary = Path(folder, "summary.json")
        return Outcome(
            seconds, peaks_mb, json.loads(summary.read_bytes()) if summary.exists() else {}
        )


def segment(source: Path, *options: object, command: str = "rtseg-run") -> Outcome:
    outputs = ["--results", "rows.jsonl", "--summary", "summary.json"]
    return run(command, "--source", source, *outputs, *options)


def _peak_mb(process_id: int) -> list[float]:
    """Empty once the process has exited. Its rusage would count this process's memory too."""
    status = ""
    with suppress(OSError):
        status = Path(f"/proc/{process_id}/status").read_text()
    return [int(kib) * 1024 / 1e6 for kib in re.findall(r"VmHWM:\s*(\d+)", status)]
