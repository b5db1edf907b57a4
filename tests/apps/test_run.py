import json
import os
import resource
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

import no_network
from live_camera import RtspCamera
from rtseg.outputs.outputs import Outputs
from rtseg.segmentation.model import Model
from rtseg_apps import run as run_command
from video_files import count_to, numbers, read, write_video

COMMAND = [sys.executable, "-c", "from rtseg_apps.run import main; main()"]


@pytest.fixture
def run(call, monkeypatch, tmp_path):
    """Runs the command in this process, in `tmp_path`; gives its status and what it said."""
    monkeypatch.chdir(tmp_path)
    return lambda line: call(run_command, *line.split())[::2]


@pytest.fixture
def start(tmp_path):
    """Starts the command as a process of its own, in `tmp_path`."""
    processes = []

    def call(line, **arguments):
        command = [*COMMAND, *line.split()]
        processes.append(
            subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, **arguments)
        )
        return processes[-1]

    yield call
    for process in processes:
        with process:
            process.kill()


def rows_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def wait_for(process, condition):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


def wait_for_rows(process, path, count):
    wait_for(process, lambda: path.exists() and path.read_text().count("\n") >= count)


def test_all_four_outputs_hold_every_frame(run, tmp_path):
    write_video(tmp_path / "in.mp4", count_to(12))
    status, said = run(
        "--source in.mp4 --record o.mp4 --results o.jsonl --masks m --summary s.json"
    )
    assert (status, said.count("\n")) == (0, 1)
    assert [row["frame"] for row in rows_of(tmp_path / "o.jsonl")] == list(range(12))
    assert len(read(tmp_path / "o.mp4")) == len(list((tmp_path / "m").iterdir())) == 12
    summary = json.loads((tmp_path / "s.json").read_text())
    assert (summary["frames_in"], summary["frames_out"], summary["dropped"]) == (12, 12, 0)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "--source"),
        ("--source absent.mp4", "absent.mp4"),
        ("--source in.mp4 --record in.mp4 --overwrite", "is the source"),
        ("--source in.mp4 --field square", "circle:X,Y,RADIUS"),
        ("--source in.mp4 --size big", "1920x1080"),
        ("--source in.mp4 --every 0", "--every"),
        ("--source in.mp4 --rate nan", "rate"),
        ("--source in.mp4 --calibration absent.yaml", "absent.yaml"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(run, tmp_path, line, cause):
    write_video(tmp_path / "in.mp4", count_to(2))
    status, said = run(line)
    assert (status, said.count("\n")) == (2, 1)
    assert cause in said


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "videos").mkdir()
    for name in ("a.mp4", "c.mkv"):
        write_video(tmp_path / "videos" / name, count_to(6))
    return tmp_path / "videos"


def test_an_archive_gets_outputs_for_each_video_past_a_bad_one(run, archive, tmp_path):
    (archive / "b.mp4").write_text("broken")
    status, said = run(
        "--source videos --every 2 --results out/rows.csv --masks out/m --record out"
    )
    assert status == 1
    assert "b.mp4" in said
    for stem in "ac":
        assert (tmp_path / f"out/rows/{stem}.csv").exists()
        assert len(list((tmp_path / "out/m" / stem).iterdir())) == 3
        assert len(read(tmp_path / f"out/{stem}.mp4")) == 3


def test_an_archive_resumes_at_the_video_where_it_stopped(run, archive, tmp_path, monkeypatch):
    write, calls = Outputs.write, iter(range(99))

    def interrupt_in_the_second_video(outputs, result):
        write(outputs, result)
        if next(calls) == 7:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Outputs, "write", interrupt_in_the_second_video)
    assert run("--source videos --results out")[0] == 130
    (tmp_path / "out/a.jsonl").write_text("left alone")
    (tmp_path / "out/c.jsonl").write_text("unfinished")
    status, said = run("--source videos --results out")
    assert (status, (tmp_path / "out/a.jsonl").read_text()) == (0, "left alone")
    assert "1 of 2 videos are already done" in said
    assert len(rows_of(tmp_path / "out/c.jsonl")) == 6


def test_an_archive_run_with_other_settings_is_neither_skipped_nor_replaced(run, archive, tmp_path):
    run("--source videos --results out --every 2")
    status, said = run("--source videos --results out")
    assert (status, len(rows_of(tmp_path / "out/a.jsonl"))) == (1, 3)
    assert "--overwrite" in said
    assert run("--source videos --results out --overwrite")[0] == 0
    assert len(rows_of(tmp_path / "out/a.jsonl")) == 6


def test_an_output_that_another_run_replaced_is_not_done(run, archive):
    run("--source videos --results out")
    line = "--source videos/a.mp4 --results out/a.jsonl --max-frames 1 --overwrite"
    assert run(f"{line} --model absent")[0] == 2
    assert "2 of 2 videos are already done" in run("--source videos --results out")[1]
    run(line)
    status, said = run("--source videos --results out")
    assert status == 1
    assert "a.jsonl exists" in said


def test_an_option_is_not_taken_for_a_forgotten_name(run, archive, tmp_path):
    status, said = run("--source videos/a.mp4 --record o.mp4 --summary --blank-border")
    assert (status, (tmp_path / "o.mp4").exists()) == (2, False)
    assert "--summary needs a value" in said


def test_a_url_is_refused_as_an_output_and_not_repeated(run, archive):
    status, said = run("--source videos/a.mp4 --record rtsp://nurse:hunter2@127.0.0.1/o.mp4")
    assert (status, said) == (2, "--record cannot write to a URL: name a file.\n")


def test_an_archive_is_not_done_for_a_model_that_was_trained_again(run, archive, tmp_path):
    model, line = Model.load(), "--source videos --results out --max-frames 1 --model m"
    model.save(tmp_path / "m")
    run(line)
    assert "2 of 2 videos are already done" in run(line)[1]
    replace(model, card=replace(model.card, rect_share=0.9)).save(tmp_path / "m")
    status, said = run(line)
    assert status == 1
    assert "--overwrite" in said


def test_finished_outputs_are_not_replaced_because_another_is_missing(run, archive, tmp_path):
    run("--source videos --results out --masks out")
    (tmp_path / "out/a.jsonl").unlink()
    (tmp_path / "out/a/mask_0000000.png").write_text("corrected")
    assert run("--source videos --results out --masks out")[0] == 1
    assert (tmp_path / "out/a/mask_0000000.png").read_text() == "corrected"


def test_an_archive_is_not_recorded_into_itself(run, archive):
    assert run("--source videos --record videos --overwrite")[0] == 2


def test_standard_input_is_read_to_its_end(start, tmp_path):
    video = write_video(tmp_path / "in.mkv", count_to(9)).read_bytes()
    process = start("--source - --record-clean o.mp4", stdin=subprocess.PIPE)
    process.communicate(video)
    assert process.returncode == 0
    assert numbers(read(tmp_path / "o.mp4")) == list(range(9))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_live_run_with_all_written_and_no_password(start, tmp_path, number):
    with RtspCamera() as camera:
        process = start(f"--source {camera.url} --record o.mp4 --results o.jsonl --summary s.json")
        wait_for_rows(process, tmp_path / "o.jsonl", 10)
        process.send_signal(number)
        said = process.communicate()[1]
    summary = json.loads((tmp_path / "s.json").read_text())
    assert process.returncode == 0
    assert summary["frames_out"] == len(rows_of(tmp_path / "o.jsonl"))
    assert summary["frames_out"] == len(read(tmp_path / "o.mp4")) + summary["not_written"]["record"]
    assert b"hunter2" not in said + b"".join(path.read_bytes() for path in tmp_path.glob("[os].*"))


def test_a_kill_leaves_recordings_that_play_and_whole_rows(start, tmp_path):
    video = write_video(tmp_path / "in.ts", count_to(250), rate=30).read_bytes()
    line = "--source - --record o.mp4 --record-clean o.mkv --results o.jsonl"
    process = start(line, stdin=subprocess.PIPE)
    process.stdin.write(video)
    process.stdin.flush()  # and left open, so that the run cannot end before the kill
    wait_for_rows(process, tmp_path / "o.jsonl", 70)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    last_s = rows_of(tmp_path / "o.jsonl")[-1]["time_s"]
    for name in ("o.mp4", "o.mkv"):
        assert read(tmp_path / name)[-1].time_s > last_s - 1


@pytest.mark.parametrize("output", ["--record o.mp4", "--record o.mkv", "--results o.jsonl"])
def test_a_full_disk_gets_one_line_and_leaves_what_was_written(run, tmp_path, output):
    write_video(tmp_path / "in.mp4", count_to(120, 256, 192), options={"preset": "ultrafast"})
    assert run("--source in.mp4 --max-frames 1")[0] == 0  # the engine's cache needs room
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (9000, limits[1]))
    try:
        status, said = run(f"--source in.mp4 {output}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    path = tmp_path / output.split()[1]
    assert (status, said.count("Cannot write")) == (1, 1)
    assert len(rows_of(path) if path.suffix == ".jsonl" else read(path)) > 2


@pytest.mark.skipif(not no_network.IS_POSSIBLE, reason="needs Linux's seccomp")
def test_a_run_on_a_file_opens_no_network_connection(run, tmp_path):
    write_video(tmp_path / "in.mp4", count_to(5))
    assert run("--source in.mp4 --max-frames 1")[0] == 0

    def status_of(code, *arguments):
        command = [sys.executable, "-c", f"import no_network; no_network.enforce(); {code}"]
        environment = {**os.environ, "PYTHONPATH": str(Path(no_network.__file__).parent)}
        environment.pop("ORT_DISABLE_TELEMETRY", None)  # the product must see to this itself
        return subprocess.run([*command, *arguments], env=environment).returncode

    line = "--source in.mp4 --record o.mp4 --masks m --summary s.json"
    assert status_of(COMMAND[-1], *line.split()) == 0
    assert status_of("import socket; socket.socket()") == -signal.SIGSYS
