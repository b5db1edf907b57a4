import json
import re

import pytest

from rtseg import sample_video
from rtseg.segmentation.samples import sample_frames
from rtseg_apps import evaluate, run, train
from scenes import bar, labelled_folder, save


def test_a_trained_model_is_scored_in_a_self_contained_report(call, tmp_path, caplog):
    data, model, report = labelled_folder(tmp_path / "data"), tmp_path / "m", tmp_path / "r.html"
    save(data / "case0/masks/2.png", ~bar())
    assert call(train, data, "--out", model, "--steps", 1, "--size", 64)[0] == 0
    assert json.loads((model / "card.json").read_text())["training"][-1]["keep"] == 0.5
    assert re.search(r"Seemingly inverted: \S*case0.masks.2\.png", caplog.text)
    assert "already holds a model" in call(train, data, "--out", model)[2]

    options = ["--model", model, "--engine", "torch", "--report", report]
    status, printed, _ = call(evaluate, data, *options, "--flicker", data / "case1/images")
    assert status == 0
    assert all(word in printed for word in ["hindsight", "regret", "case1", "blinking"])
    assert re.findall(r'(?:src|href)="(.{5})', report.read_text("utf-8")) == ["data:"] * 14


def test_tool_free_footage_is_scored_for_false_alarms(call, tmp_path):
    picture = sample_frames()[0].rgb()  # whose tools the mask leaves out
    save(tmp_path / "手術/a.png", picture)
    save(tmp_path / "手術/a_mask.png", 0 * picture)
    status, printed, _ = call(evaluate, tmp_path, "--report", tmp_path / "r.html")
    assert status == 0
    assert re.search(r"False alarms by video.*(\| +1 ){4}", printed, re.DOTALL)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.count("<img") == 1
    assert re.findall(r"<figcaption>(.*?): [\d,]+ px labelled<", page) == ["手術/a.png"]


def test_flicker_is_not_measured_between_pictures_and_their_masks(call, tmp_path):
    for name in ("a.png", "a_Mask.png"):
        save(tmp_path / name, bar())
    status, _, said = call(evaluate, "--flicker", tmp_path)
    assert status == 2
    assert re.search(r"taken for frames: \S*a_Mask\.png\. ", said)


@pytest.mark.parametrize(
    ("command", "arguments", "cause"),
    [
        (train, ["nowhere", "--out", "m"], "nowhere is not a folder"),
        (train, [".", "--out", "m", "--size", "100"], "multiple of 32"),
        (train, [".", "--out", "m", "--preset", "slim", "--keep", "0.5"], "weights to --keep"),
        (train, ["--colour"], "--colour"),
        (train, [".", "--out", __file__], "is a file"),
        (run, ["rtsp://me:secret@host"], "(<a URL>)"),
        (evaluate, ["--flicker", sample_video(), "--conic-model", "."], "usable conic model"),
        (evaluate, [".", "--flicker", "nope.mp4"], "nope.mp4"),
        (evaluate, ["."], "holds no pictures"),
        (evaluate, [".", "--report", ".", "--overwrite"], "is a folder"),
        (evaluate, [".", "--report", f"{__file__}/r.html"], "Cannot write in"),
        (evaluate, ["--flicker", "v.mp4", "--report", "v.mp4", "--overwrite"], "in .html"),
    ],
)
def test_a_wrong_call_gives_one_line(call, tmp_path, monkeypatch, command, arguments, cause):
    monkeypatch.chdir(tmp_path)
    status, _, said = call(command, *arguments)
    assert (status, said.count("\n")) == (2, 1)
    assert cause in said


def test_a_conic_network_is_trained_scored_and_used(call, tmp_path):
    assert call(train, "--preset", "conic", "--steps", 2, "--out", tmp_path / "conic")[0] == 0
    options = ["--vanishing-points", "--count", 2, "--conic-model", tmp_path / "conic"]
    status, printed, _ = call(evaluate, *options, "--report", tmp_path / "r.html")
    assert status == 0
    assert all(method in printed for method in ["conic", "lines", "triangle"])
    assert (
        "as --conic-model" in call(evaluate, "--flicker", sample_video(), "--model", options[-1])[2]
    )
    assert "<img" in (tmp_path / "r.html").read_text("utf-8")

    def confidences(name, *options):
        rows = tmp_path / f"{name}.jsonl"
        call(run, "--source", sample_video(), "--max-frames", 1, "--results", rows, *options)
        return [tool["confidence"] for tool in json.loads(rows.read_text())["tools"]]

    assert confidences("own", "--conic-model", tmp_path / "conic") != confidences("shipped")
