from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from rtseg.errors import InputError
from rtseg.video.folders import output_stems
from rtseg.video.sources import open_source
from video_files import (
    QUADRANTS,
    chart,
    count_to,
    numbered,
    numbers,
    quadrants_of,
    read,
    write_video,
)


def save(path, rgb):
    Image.fromarray(rgb).save(path)


def test_a_folder_is_read_in_natural_order_and_its_strays_are_counted(tmp_path, caplog):
    for number, width in ((10, 64), (2, 128), (1, 96)):
        save(tmp_path / f"frame{number}.{'BMP' if number == 2 else 'png'}", numbered(number, width))
    for stray in ("notes.txt", "._frame1.png"):
        (tmp_path / stray).write_text("stray")
    write_video(tmp_path / "preview.mp4", count_to(1))
    frames = read(tmp_path)
    assert numbers(frames) == [1, 2, 10]
    assert [frame.name for frame in frames] == ["frame1.png", "frame2.BMP", "frame10.png"]
    assert [frame.width for frame in frames] == [96, 128, 64]
    assert "skipping the rest (3)" in caplog.text


def test_pictures_are_unrelated_unless_they_are_a_sequence(tmp_path):
    for number in range(5):
        save(tmp_path / f"{number}.png", numbered(number))
    assert not any(frame.continues for frame in read(tmp_path))
    frames = read(tmp_path, sequence=True, rate=10, every=2)
    assert [(f.time_s, f.continues) for f in frames] == [(0, False), (0.2, True), (0.4, True)]


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
@pytest.mark.parametrize("form", [cv2.COLOR_RGB2BGR, cv2.COLOR_RGB2BGRA, cv2.COLOR_RGB2GRAY])
def test_deep_grey_and_alpha_pictures_keep_their_colours(tmp_path, suffix, depth, form):
    stored = cv2.cvtColor(chart().astype(depth) * (np.iinfo(depth).max // 255), form)
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), stored)
    grey = np.dstack([cv2.cvtColor(QUADRANTS, cv2.COLOR_RGB2GRAY)] * 3)
    wanted = grey if stored.ndim == 2 else QUADRANTS
    assert quadrants_of(read(tmp_path / f"a.{suffix}")[0].rgb()) == pytest.approx(wanted, abs=1)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("bits", [8, 10, 12])
@pytest.mark.parametrize("form", [cv2.COLOR_RGB2BGR, cv2.COLOR_RGB2GRAY])
def test_a_sensors_few_bits_in_a_deep_file_are_not_read_as_black(tmp_path, suffix, bits, form):
    plain = cv2.cvtColor(chart(), form)
    cv2.imwrite(str(tmp_path / "a.png"), plain)
    cv2.imwrite(str(tmp_path / f"b.{suffix}"), plain.astype(np.uint16) << bits - 8)
    assert np.array_equal(*(frame.rgb() for frame in read(tmp_path)))


@pytest.mark.parametrize(
    ("levels", "read_as"), [((4000, 800), [250, 50]), ((51200, 200), [200, 0])]
)
def test_a_dark_frame_has_the_depth_of_those_beside_it(tmp_path, levels, read_as):
    for name, level in zip("ab", levels, strict=True):
        cv2.imwrite(str(tmp_path / f"{name}.png"), np.full((8, 8, 3), level, np.uint16))
    assert [frame.rgb().mean() for frame in read(tmp_path)] == read_as


@pytest.mark.parametrize("white", [1, 255])
def test_a_float_picture_is_scaled_despite_an_overshoot_or_a_gap(tmp_path, white):
    samples = np.full((8, 8), 0.4 * white, np.float32)
    samples[0, :2] = 1.03 * white, np.nan
    Image.fromarray(samples).save(tmp_path / "a.tif")
    assert read(tmp_path)[0].rgb()[0, :3, 0].tolist() == [255, 0, 102]


def test_a_dark_picture_of_8_bits_stays_as_it_is(tmp_path):
    Image.new("RGBA", (8, 8), (9, 9, 9, 100)).save(tmp_path / "a.tif")
    assert read(tmp_path)[0].rgb().mean() == 9


def test_the_unread_pages_of_a_tiff_are_named_once(tmp_path, caplog):
    page = Image.fromarray(chart())
    page.save(tmp_path / "a.tif", save_all=True, append_images=[page])
    assert len(read(tmp_path / "a.tif")) == 1
    assert caplog.text.count("only the first page") == 1


def test_a_photo_is_turned_as_its_tag_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # Orientation: a quarter turn clockwise
    Image.fromarray(chart()).save(tmp_path / "a.jpg", exif=exif, quality=95)
    shown = read(tmp_path / "a.jpg")[0].rgb()
    assert quadrants_of(shown) == pytest.approx(np.rot90(QUADRANTS, -1), abs=4)


def test_a_broken_picture_leaves_a_gap_and_is_named(tmp_path, caplog):
    for number in range(3):
        save(tmp_path / f"{number}.png", numbered(number))
    (tmp_path / "1.png").write_bytes((tmp_path / "1.png").read_bytes()[:60])
    assert [frame.index for frame in read(tmp_path)] == [0, 2]
    assert "1.png" in caplog.text
    with pytest.raises(InputError, match=r"1\.png.*damaged"):
        open_source(tmp_path / "1.png")


def test_a_huge_picture_is_refused(tmp_path):
    save(tmp_path / "a.png", chart(8193, 2))
    with pytest.raises(InputError, match="8193x2"):
        open_source(tmp_path / "a.png")


def test_no_two_files_share_an_output_name():
    stems = output_stems([Path(name) for name in ("a.jpg", "A.png", "a.jpg.png", "b.jpg")])
    assert stems == {"a.jpg": "a.jpg", "A.png": "A.png", "a.jpg.png": "a.jpg.png", "b.jpg": "b"}
