import csv
import errno
import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import cv2
import numpy as np
import pytest

from rtseg.errors import InputError, RunError
from rtseg.outputs.outputs import OutputOptions, Outputs
from rtseg.outputs.recording import Recorder
from rtseg.tools.tool import Tool
from rtseg.video.frame import Frame
from rtseg.video.sources import SourceOptions, open_source
from video_files import chart, count_to, read, write_video

TOOLS = (
    Tool(1, 18211, (640.5, 402.0), (0.6, -0.8), (910.2, 44.7), 0.93),
    Tool(2, 70, (np.float32(3), 4.0), (1.0, 0.0), None, 0.0),
)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_row_is_a_line_of_json(tmp_path, write_outputs):
    write_outputs([(chart(), 0.48)], TOOLS, results=tmp_path / "rows.jsonl")
    row = json.loads((tmp_path / "rows.jsonl").read_text())
    first, second = row.pop("tools")
    assert row == {"frame": 0, "time_s": 0.48, "state": "ok", "pathway": "rect", "latency_ms": 14.2}
    assert first == {
        "id": 1,
        "area_px": 18211,
        "tip": [640.5, 402.0],
        "direction": [0.6, -0.8],
        "vanishing_point": [910.2, 44.7],
        "confidence": 0.93,
    }
    assert second["vanishing_point"] is None


@pytest.mark.parametrize(("tools", "points"), [(TOOLS, ["44.7", ""]), ((), [""])])
def test_csv_has_a_line_a_tool_and_keeps_names_as_text(tmp_path, write_outputs, tools, points):
    cv2.imwrite(str(tmp_path / "=1+1,é.png"), chart())
    write_outputs(tmp_path / "=1+1,é.png", tools, results=tmp_path / "rows.CSV")
    lines = list(csv.DictReader((tmp_path / "rows.CSV").read_text("utf-8").splitlines()))
    assert [line["vanishing_point_y"] for line in lines] == points
    assert {line["file"] for line in lines} == {"'=1+1,é.png"}


def test_masks_sort_by_frame_and_replace_a_longer_runs(tmp_path, write_outputs):
    masks = tmp_path / "new" / "masks"
    write_outputs(count_to(12), masks=masks)
    assert names_in(masks) == [f"mask_{number:07d}.png" for number in range(12)]
    mask = cv2.imread(str(masks / "mask_0000011.png"), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(mask, [[255] * 32 + [0] * 32] * 48)
    (masks / "mine.png").touch()
    write_outputs(count_to(1), masks=masks, overwrite=True)
    assert names_in(masks) == ["mask_0000000.png", "mine.png"]


def test_pictures_masks_keep_their_names_and_never_land_among_them(tmp_path, write_outputs):
    for name in ("a.jpg", "b.bmp", "b.jpg"):
        cv2.imwrite(str(tmp_path / name), chart())
    write_outputs(tmp_path, masks=tmp_path / "masks")
    assert names_in(tmp_path / "masks") == ["a.png", "b.bmp.png", "b.jpg.png"]
    with pytest.raises(InputError, match="is the source"):
        write_outputs(tmp_path, masks=tmp_path, overwrite=True)


def test_a_run_on_some_pictures_keeps_the_masks_of_the_others(tmp_path, write_outputs):
    (masks := tmp_path / "masks").mkdir()
    for name in "ab":
        cv2.imwrite(str(tmp_path / f"{name}.jpg"), chart())
        (masks / f"{name}.png").write_text("corrected")
    write_outputs(tmp_path, every=2, masks=masks, overwrite=True)
    assert [(masks / f"{name}.png").read_bytes() == b"corrected" for name in "ab"] == [False, True]


def test_rows_may_go_to_a_named_pipe(tmp_path, write_outputs):
    os.mkfifo(pipe := tmp_path / "rows.jsonl")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_text)
        write_outputs(count_to(3), results=pipe, overwrite=True)
    assert [json.loads(line)["frame"] for line in received.result().splitlines()] == [0, 1, 2]


def test_a_recording_outlives_another_output(tmp_path, result_of):
    source = open_source(count_to(2))
    for failing, is_recording in [("masks", True), ("record", False)]:
        paths = {"masks": tmp_path / failing / "m", "record": tmp_path / failing / "r.mp4"}
        outputs = Outputs(OutputOptions(**paths), source)
        paths[failing].symlink_to(tmp_path / "gone" / "x")
        with pytest.raises(RunError), outputs:
            outputs.write(result_of(Frame.from_rgb(chart())))
        assert outputs.is_recording == is_recording


@pytest.mark.parametrize(
    ("kind", "name"),
    [("record", "a.mp4"), ("results", "a.csv"), ("masks", "m"), ("summary", "s.json")],
)
def test_an_existing_output_needs_overwrite(tmp_path, write_outputs, kind, name):
    existing = tmp_path / name / "mask_0000000.png" if kind == "masks" else tmp_path / name
    existing.parent.mkdir(exist_ok=True)
    existing.write_text("precious")
    with pytest.raises(InputError, match="--overwrite"):
        write_outputs(count_to(1), **{kind: tmp_path / name})
    write_outputs([], **{kind: tmp_path / name}, overwrite=True)
    assert existing.read_text() == "precious"  # nothing came to replace it


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_the_source_is_never_replaced(tmp_path, write_outputs, link):
    source = write_video(tmp_path / "in.mp4", count_to(2))
    getattr(tmp_path / "alias.mp4", link)(source)
    for target in (source, tmp_path / "alias.mp4", tmp_path / "new" / ".." / "in.mp4"):
        with pytest.raises(InputError, match="is the source"):
            write_outputs(source, record=target, overwrite=True)
    assert len(read(source)) == 2


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ({"record": "a.avi"}, r"\.mp4 or"),
        ({"results": "a.txt"}, r"\.jsonl or"),
        ({"record": "a.mp4", "record_clean": "a.mp4"}, "two outputs"),
        ({"masks": "file"}, "not a folder"),
        ({"results": "file/a.csv"}, "Cannot write in"),
    ],
)
def test_an_impossible_output_is_refused_before_the_run(tmp_path, names, cause):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=cause):
        Outputs(OutputOptions(**{k: tmp_path / n for k, n in names.items()}), open_source([]))


@pytest.fixture
def live_outputs(tmp_path):
    options = OutputOptions(record=tmp_path / "a.mp4", summary=tmp_path / "summary.json")
    return Outputs(options, open_source([], SourceOptions(realtime=True)))


def test_a_stuck_encoder_holds_up_no_live_frame_and_its_cost_is_reported(
    tmp_path, live_outputs, result_of, monkeypatch, caplog
):
    unstuck, write = Event(), Recorder.write
    monkeypatch.setattr(Recorder, "write", lambda *arguments: unstuck.wait() and write(*arguments))
    with live_outputs:
        for index in range(50):
            live_outputs.write(result_of(Frame(chart(), index, index / 30)))
        unstuck.set()
    live_outputs.write_summary({})
    lost = 50 - len(read(tmp_path / "a.mp4"))
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary == {"not_written": {"record": lost, "results": 0}}
    assert f"lacks {lost} frames" in caplog.text


def test_a_full_disk_is_said_once_and_the_other_outputs_carry_on(
    tmp_path, live_outputs, result_of, monkeypatch
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Recorder, "write", full)
    results = [result_of(Frame(chart(), index)) for index in range(50)]
    errors = []
    for step in [*(partial(live_outputs.write, each) for each in results), live_outputs.close]:
        try:
            step()
        except RunError as error:
            errors.append(str(error))
    (message,) = errors
    assert "a.mp4: No space left" in message
    assert live_outputs.not_written == {"record": 50, "results": 0}
    assert (tmp_path / "a.results.jsonl").read_text().count("\n") == 50
