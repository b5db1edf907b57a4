import json
from pathlib import Path

import cv2
import pytest

from rtseg.video import sources
from rtseg_apps import bench
from video_files import chart, count_to, write_video


@pytest.fixture
def run(call, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "six.mp4", count_to(6))
    cv2.imwrite("one.png", chart())
    return lambda line: call(bench, *line.split())


def test_reports_the_median_of_its_repeats_as_a_table_and_json(run):
    status, table, _ = run("--source six.mp4 --max-frames 4 --repeats 3 --json out/bench.json")
    report = json.loads(Path("out/bench.json").read_bytes())
    assert status == 0
    assert [each["frames_out"] for each in report["runs"]] == [4, 4, 4]
    assert report["fps"] == sorted(each["fps"] for each in report["runs"])[1]
    assert report["size"] == [64, 48]
    assert 50 < report["peak_memory_mb"] < 50_000
    assert f"{report['fps']:.1f} fps" in table
    assert all(name in table for name in ("Latency, p99", "Stage, pathways", "Peak memory"))


def test_a_capture_mode_reaches_the_source(run, monkeypatch):
    modes, open_source = set(), sources.open_source

    def opened(_, options):
        modes.add((options.size, options.rate, options.format))
        return open_source("six.mp4")

    monkeypatch.setattr(sources, "open_source", opened)
    assert run("--source 0 --size 1280x720 --rate 60 --format mjpeg --repeats 1")[0] == 0
    assert modes == {((1280, 720), 60, "mjpeg")}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--source one.png", "too few frames"),
        ("--source -", "cannot be read again"),
        ("--source six.mp4 --engine tpu", "no engine 'tpu'"),
        ("--source six.mp4 --size big", "like 1920x1080"),
        ("--source six.mp4 --json one.png", "--overwrite"),
        ("--source six.mp4 --json six.mp4 --overwrite", "is the source"),
    ],
)
def test_refuses_in_one_line(run, line, cause):
    status, table, said = run(line)
    assert (status, table, said.count("\n")) == (2, "", 1)
    assert cause in said
