from fractions import Fraction

import av
import numpy as np
import pytest

from rtseg.tools.tool import Tool
from rtseg.video import writer
from rtseg.video.frame import Frame
from rtseg.views.field import Field
from rtseg.views.field_finder import find_field
from scenes import seen_through, tissue
from video_files import (
    QUADRANTS,
    add_sound,
    chart,
    count_to,
    numbers,
    quadrants_of,
    read,
    write_video,
)


def length_s(path):
    with av.open(str(path)) as container:
        return container.duration / av.time_base


@pytest.mark.parametrize("suffix", ["mp4", "MOV", "mkv"])
@pytest.mark.parametrize(
    "timing", [{"rate": Fraction(30000, 1001)}, {"times": np.cumsum([9] + [0.01, 0.3, 0.04] * 9)}]
)
def test_a_recording_has_the_sources_frames_and_times(tmp_path, write_outputs, suffix, timing):
    source = write_video(tmp_path / "in.mkv", count_to(28), **timing)
    write_outputs(source, record=tmp_path / f"out.{suffix}")
    frames, times = read(tmp_path / f"out.{suffix}"), [frame.time_s for frame in read(source)]
    assert numbers(frames) == list(range(28))
    assert [frame.time_s for frame in frames] == pytest.approx(times, abs=1e-3)
    assert length_s(tmp_path / f"out.{suffix}") == pytest.approx(times[-1] + 0.036, abs=0.005)


def test_taking_every_nth_frame_does_not_shorten_the_recording(tmp_path, write_outputs):
    write_outputs(
        write_video(tmp_path / "in.mp4", count_to(20)), every=5, record=tmp_path / "o.mp4"
    )
    assert length_s(tmp_path / "o.mp4") == pytest.approx(0.8)


@pytest.mark.parametrize("size", [(64, 48), (65, 47), (1280, 720)])
@pytest.mark.parametrize("form", [{"space": "ITU709"}, {"space": "ITU601", "full_range": True}])
def test_a_recording_has_the_sources_size_and_colours(tmp_path, write_outputs, size, form):
    source = write_video(tmp_path / "in.mkv", [chart(*size)], codec="ffv1", **form)
    write_outputs(source, record=tmp_path / "out.mp4")
    with av.open(str(tmp_path / "out.mp4")) as container:  # FFmpeg's conversion, not ours
        shown = next(container.decode()).to_ndarray(format="rgb24")
    assert shown.shape == (*size[::-1], 3)
    assert quadrants_of(shown) == pytest.approx(QUADRANTS, abs=5)


def test_another_size_is_fitted_inside_the_first(tmp_path, write_outputs):
    write_outputs([chart(128, 48), chart(32, 24)], record=tmp_path / "out.mp4")
    fitted = read(tmp_path / "out.mp4")[1].rgb()
    assert quadrants_of(fitted[:, 32:96]) == pytest.approx(QUADRANTS, abs=8)
    assert fitted[:, :24].max() < 8


def test_the_clean_recording_has_no_overlay_and_the_rows_lie_beside(tmp_path, write_outputs):
    outline = ((0, 0), (160, 0), (160, 120), (0, 120))
    tool = Tool(1, 99, (150, 110), (1, 0), None, 0, outlines=(outline,))
    write_outputs(
        [chart(320, 240)], [tool], record=tmp_path / "a.mp4", record_clean=tmp_path / "b.mp4"
    )
    annotated, clean = (quadrants_of(read(tmp_path / n)[0].rgb()) for n in ("a.mp4", "b.mp4"))
    assert clean == pytest.approx(QUADRANTS, abs=4)
    assert np.abs(annotated - clean)[0, 0].max() > 30
    assert (tmp_path / "a.results.jsonl").read_text().count("\n") == 1


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_no_tag_or_sound_is_copied(tmp_path, write_outputs, suffix):
    def tag(container):
        container.metadata["title"] = "Jane Doe"
        return add_sound(container)

    source = write_video(tmp_path / "Jane Doe.mp4", count_to(2), before=tag)
    write_outputs(source, record=tmp_path / f"out.{suffix}")
    assert b"Jane" in source.read_bytes()
    assert b"Jane" not in (tmp_path / f"out.{suffix}").read_bytes()
    with av.open(str(tmp_path / f"out.{suffix}")) as container:
        assert [stream.type for stream in container.streams] == ["video"]


def test_the_border_is_blanked_in_both_recordings(tmp_path, write_outputs):
    paths = {"record": tmp_path / "a.mp4", "record_clean": tmp_path / "b.mp4"}
    white = np.full((96, 128, 3), 255, np.uint8)
    write_outputs([white], field=Field.parse("circle:64,48,40"), blank_border=True, **paths)
    radius = np.hypot(*(np.mgrid[:96, :128].T - (48, 64)).T)
    for path in paths.values():
        shown = read(path)[0].rgb()
        assert shown[radius > 42].max() < 40
        assert shown[radius < 38].min() > 215


def test_text_is_blanked_before_any_light_shows_the_border(tmp_path, write_outputs):
    unlit = np.zeros((360, 640, 3), np.uint8)
    unlit[10:20, 10:100] = 255
    field, path = find_field(Frame(unlit)), tmp_path / "a.mp4"
    write_outputs([unlit], field=field, blank_border=True, record_clean=path)
    assert read(path)[0].rgb().max() < 5


def test_a_border_is_blanked_as_soon_as_it_shows_and_frames_with_none_are_named(
    tmp_path, write_outputs, caplog
):
    named = seen_through(Field.parse("circle:320,180,170"))
    named[10:14, 10:100] = 255
    path = tmp_path / "a.mp4"
    write_outputs([tissue(), tissue(), named], blank_border=True, record_clean=path)
    full, _, blanked = (frame.rgb() for frame in read(path))
    assert full[:20, :100].mean() > 40 > blanked[:20, :100].max()
    assert blanked[150:210, 290:350].mean() > 40
    assert "(2, from frame 0 to 1)" in caplog.text


def test_dim_frames_and_a_field_that_was_given_lose_no_picture(tmp_path, write_outputs):
    dim, disc = tissue() // 6, seen_through(Field.parse("circle:320,180,170"), border=90)
    write_outputs([dim], blank_border=True, record_clean=tmp_path / "a.mp4")
    assert read(tmp_path / "a.mp4")[0].rgb().mean() > dim.mean() - 3 > 3
    given = Field.parse("rect:0,0,600,360").within(640, 360)
    write_outputs([disc], field=given, blank_border=True, record_clean=tmp_path / "b.mp4")
    assert read(tmp_path / "b.mp4")[0].rgb()[:20, :20].min() > 80


def test_an_encoder_that_does_not_work_here_is_passed_over(monkeypatch):
    monkeypatch.setattr(writer, "_ENCODER_OPTIONS", {"absent": {}, "mjpeg": {}, "ffv1": {}})
    assert writer.best_encoder.__wrapped__() == "ffv1"  # mjpeg refuses the pixel format
