from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from rtseg.errors import InputError
from rtseg.video import colour
from rtseg.video.frame import Frame
from rtseg.video.planes import Planes
from rtseg.views.field import Box


def as_planes(rgb):
    y, *chroma = cv2.split(cv2.transform(rgb, colour.rgb_to_yuv(colour.BT709, False)))
    halved = [cv2.resize(c, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for c in chroma]
    return Planes((y, *halved), colour.yuv_to_rgb(colour.BT709, False), *y.shape[::-1])


@pytest.fixture(scope="module")
def blotches():
    coarse = np.random.default_rng(0).integers(40, 216, (18, 32, 3), np.uint8)
    return cv2.resize(coarse, (1280, 720))


@pytest.mark.parametrize("wrap", [np.asarray, as_planes])
def test_any_box_scales_as_an_area_filter_would(blotches, wrap):
    frame, rng = Frame(wrap(blotches)), np.random.default_rng(1)
    for _ in range(25):
        left, top = rng.integers(0, 200, 2)
        box = Box(left, top, left + rng.integers(260, 1080), top + rng.integers(260, 520))
        size = tuple(int(side) for side in rng.integers(64, 257, 2))
        crop = blotches[box.top : box.bottom, box.left : box.right]
        wanted = cv2.resize(crop, size, interpolation=cv2.INTER_AREA)
        assert cv2.absdiff(frame.scaled(box, *size), wanted).mean() < 1.5


@pytest.mark.parametrize("wrap", [np.asarray, as_planes])
def test_a_spot_stays_where_it_is_in_a_box_with_odd_edges(wrap):
    y, x = np.mgrid[:720, :1280]
    red = (250 * np.exp(-((x - 901) ** 2 + (y - 555) ** 2) / 800)).astype(np.uint8)
    frame, box = Frame(wrap(np.dstack([red, red * 0, red * 0]))), Box(33, 7, 1262, 712)
    moments = cv2.moments(np.maximum(frame.scaled(box, 128, 128)[..., 0] - 20.0, 0))
    found = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    in_source = (found + 0.5) * [box.width, box.height] / 128 - 0.5 + box[:2]
    assert in_source == pytest.approx([901, 555], abs=0.3)


@pytest.mark.parametrize("box", [Box(0, 0, 1920, 1080), Box(1, 41, 1920, 1000)])
def test_fine_stripes_do_not_alias(box):
    stripes = np.zeros((1080, 1920, 3), np.uint8)
    stripes[:, ::2] = 255
    assert np.ptp(Frame(as_planes(stripes)).scaled(box, 256, 256)) <= 2


def test_threads_may_share_a_frame_and_draw_on_what_they_get(blotches):
    frame = Frame(blotches.copy())

    def scribble(_):
        picture = frame.rgb()
        was_clean = np.array_equal(picture, blotches)
        picture[:] = 0
        return was_clean

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(scribble, range(8)))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((8, 8), np.uint8), r"\(8, 8\)"),
        (np.zeros((8, 8, 3), np.float32), "float32"),
        (np.zeros((0, 8, 3), np.uint8), "8x0"),
        (np.zeros((2, 8193, 3), np.uint8), "8192"),
        (None, "NoneType"),
    ],
)
def test_a_wrong_array_is_refused_with_what_it_was(array, cause):
    with pytest.raises(InputError, match=cause):
        Frame.from_rgb(array)
