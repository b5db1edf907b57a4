"""The command, as a process."""

import json
import os
import signal
import subprocess
import sys
import time

import av
import pytest

from rtseg.sample import sample_video
from rtseg_apps.view import DISPLAY_VARIABLES
from scenes import save, tissue

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's display variables")

COMMAND = "from rtseg_apps.view import main; main()"
SIGTERM_IN_A_PAINT = """
import signal
from rtseg_apps.viewer.pathway_panel import PathwayPanel
def paint_event(panel, event, paint=PathwayPanel.paintEvent):
    paint(panel, event)
    if panel.parent().video.result:
        signal.raise_signal(signal.SIGTERM)
PathwayPanel.paintEvent = paint_event
"""
SIGTERM_AS_AN_ENDLESS_LOAD_BEGINS = """
import signal, threading
from rtseg_apps.options import SharedOptions
from rtseg_apps.viewer.player import Player
SharedOptions.segmenter = lambda _: threading.Event().wait()
Player.load = lambda self, load=Player.load: (load(self), signal.raise_signal(signal.SIGTERM))
"""


@pytest.fixture
def view(tmp_path, segmenter):
    """With the engines built, so that the command has nothing to say of them."""
    processes = []

    def start(*arguments, prelude="", **variables):
        environment = {k: v for k, v in os.environ.items() if k not in DISPLAY_VARIABLES}
        environment |= {"XDG_CONFIG_HOME": str(tmp_path), "QT_QPA_PLATFORM": "offscreen"}
        process = subprocess.Popen(
            [sys.executable, "-c", f"{prelude}\n{COMMAND}", *arguments],
            env=environment | variables,
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
        )
        processes.append(process)
        return process

    yield start
    for process in processes:
        with process:
            process.kill()


def outcome(process):
    _, errors = process.communicate(timeout=600)
    return process.returncode, errors


def written(folder):
    with av.open(folder / "out.mp4") as video:
        frames = sum(1 for _ in video.decode(video=0))
    lines = (folder / "out.results.jsonl").read_text().splitlines()
    return frames, [json.loads(line) for line in lines]


def test_it_records_and_quits_whatever_selector_was_last_used(view, tmp_path):
    (tmp_path / "rtseg").mkdir()
    (tmp_path / "rtseg" / "viewer.ini").write_text("[General]\nselector=polar\n")
    options = "--record", "out.mp4", "--max-frames", "6", "--quit-at-end", "--engine", "cpu"
    assert outcome(view("--source", sample_video(), *options)) == (0, "")
    frames, rows = written(tmp_path)
    assert frames == len(rows) == 6
    assert {row["pathway"] for row in rows} != {"polar"}


def test_nothing_stays_frozen_for_libraries_to_report_as_leaked(view):
    prelude = "import atexit, gc; atexit.register(lambda: gc.get_freeze_count() and 1 / 0)"
    options = "--source", sample_video(), "--max-frames", "1", "--quit-at-end", "--engine", "cpu"
    assert outcome(view(*options, prelude=prelude)) == (0, "")


def test_sigterm_finishes_the_recording(view, tmp_path):
    process = view("--source", sample_video(), "--record", "out.mp4", "--engine", "cpu")
    while process.poll() is None and not (tmp_path / "out.results.jsonl").exists():
        time.sleep(0.02)
    process.send_signal(signal.SIGTERM)
    assert outcome(process) == (0, "")
    frames, rows = written(tmp_path)
    assert frames == len(rows) > 0


def test_sigterm_in_the_middle_of_a_paint_finishes_the_recording(view, tmp_path):
    options = "--source", sample_video(), "--record", "out.mp4", "--engine", "cpu"
    assert outcome(view(*options, prelude=SIGTERM_IN_A_PAINT)) == (0, "")
    frames, rows = written(tmp_path)
    assert frames == len(rows) > 0


def test_sigterm_before_the_first_frame_waits_for_no_model_and_writes_nothing(view, tmp_path):
    options = "--source", sample_video(), "--record", "out.mp4"
    assert outcome(view(*options, prelude=SIGTERM_AS_AN_ENDLESS_LOAD_BEGINS)) == (0, "")
    assert not list(tmp_path.glob("out*"))


def test_a_warning_is_printed_once(view, tmp_path):
    save(tmp_path / "frames" / "good.png", tissue(64, 64))
    (tmp_path / "frames" / "torn.png").write_text("no picture")
    status, errors = outcome(view("--source", "frames", "--quit-at-end", "--engine", "cpu"))
    assert (status, errors.count("torn.png")) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "variables", "words"),
    [
        ((), {"QT_QPA_PLATFORM": ""}, "rtseg-run"),
        ((), {"QT_QPA_PLATFORM": "nonesuch"}, "Cannot open a window"),
        (("--source", "missing.mp4"), {}, "missing.mp4"),
        (("--record", "out.mp4"), {}, "--source"),
        (("--source", sample_video(), "--model", "."), {}, "not a usable model"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(view, arguments, variables, words):
    status, errors = outcome(view(*arguments, **variables))
    (line,) = errors.splitlines()
    assert status == 2
    assert words in line
