"""Run the installed commands, as a user would, and watch them from outside."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rtseg.benchmark.timing import peak_memory_mb

POLL_S = 0.25
ROUNDS = 3
# Qt's own stand-in screen is 800×800, which would make the viewer small and cheap to draw.
SCREEN = {"name": "full-hd", "width": 1920, "height": 1080, "logicalDpi": 96, "logicalBaseDpi": 96}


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
        Path(folder, "screen.json").write_text(json.dumps({"screens": [SCREEN]}))
        platform = "offscreen:configfile=screen.json"
        environment = {"QT_QPA_PLATFORM": platform, **os.environ, "XDG_CONFIG_HOME": folder}
        peaks_mb, start_s = [], time.perf_counter()
        with subprocess.Popen(line, cwd=folder, env=environment, stdout=log, stderr=log) as process:
            waiter = threading.Thread(target=process.wait)  # a timed `wait` would return late
            waiter.start()
            while waiter.is_alive():
                if peak_mb := peak_memory_mb(process.pid):
                    peaks_mb.append(peak_mb)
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
