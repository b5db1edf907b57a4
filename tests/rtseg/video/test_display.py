from fractions import Fraction

import numpy as np
import pytest

from video_files import QUADRANTS, chart, count_to, numbers, quadrants_of, read, write_video


@pytest.mark.parametrize(
    "form",
    [
        {"space": "ITU601"},
        {"space": "ITU709"},
        {"space": "ITU601", "full_range": True},
        {"space": "ITU709", "full_range": True},
        {"space": "ITU709", "pixels": "yuv420p10le"},
        {"space": "ITU709", "pixels": "yuv422p10le", "full_range": True},
        {"space": "ITU709", "pixels": "yuv422p"},
        {"pixels": "yuvj422p", "codec": "mjpeg", "full_range": True},
        {"pixels": "yuyv422", "codec": "rawvideo"},
        {"pixels": "nv12", "codec": "rawvideo"},
        {"pixels": "bgr0", "codec": "ffv1", "full_range": True},
    ],
    ids=str,
)
def test_colours_are_the_same_however_they_are_stored(tmp_path, form):
    (frame,) = read(write_video(tmp_path / "a.mkv", [chart()], **form))
    assert quadrants_of(frame.rgb()) == pytest.approx(QUADRANTS, abs=3)


@pytest.mark.parametrize(("size", "space"), [((64, 48), "ITU601"), ((1280, 720), "ITU709")])
def test_untagged_video_gets_the_colours_that_players_assume(tmp_path, size, space):
    path = write_video(tmp_path / "a.y4m", [chart(*size)], codec="wrapped_avframe", space=space)
    assert quadrants_of(read(path)[0].rgb()) == pytest.approx(QUADRANTS, abs=3)


@pytest.mark.parametrize("pixels", ["gray", "gray16le"])
def test_grey_keeps_its_levels(tmp_path, pixels):
    grey = np.repeat(chart()[..., :1], 3, axis=2)
    path = write_video(tmp_path / "a.mkv", [grey], codec="ffv1", pixels=pixels, full_range=True)
    assert quadrants_of(read(path)[0].rgb()) == pytest.approx(quadrants_of(grey), abs=2)


@pytest.mark.parametrize(("size", "codec"), [((65, 47), "ffv1"), ((3840, 2160), "mpeg4")])
def test_odd_sizes_and_4k_keep_their_size(tmp_path, size, codec):
    (frame,) = read(write_video(tmp_path / "a.mkv", [chart(*size)], codec=codec))
    assert frame.rgb().shape == (*size[::-1], 3)
    assert quadrants_of(frame.rgb()) == pytest.approx(QUADRANTS, abs=4)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_the_rotation_flag_is_obeyed(tmp_path, turns, mirrored):
    def flag(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    (frame,) = read(write_video(tmp_path / "a.mp4", [chart()], adjust=flag))
    wanted = np.rot90(chart(), turns)[:, :: -1 if mirrored else 1]
    assert frame.rgb().shape == wanted.shape
    assert quadrants_of(frame.rgb()) == pytest.approx(quadrants_of(wanted), abs=3)


def test_non_square_pixels_are_stretched(tmp_path):
    def squeeze(stream):
        stream.cctx.sample_aspect_ratio = Fraction(4, 3)

    (frame,) = read(write_video(tmp_path / "a.mp4", [chart(48, 36)], adjust=squeeze))
    assert (frame.width, frame.height) == (64, 36)
    assert quadrants_of(frame.rgb()) == pytest.approx(QUADRANTS, abs=3)


@pytest.mark.parametrize("is_marked", [True, False])
def test_interlaced_video_loses_its_comb(tmp_path, is_marked):
    first, second = count_to(256)[85], count_to(256)[170]
    first[1::2] = second[1::2]
    options = {"x264-params": "tff=1"} if is_marked else {}
    path = write_video(tmp_path / "a.mp4", [first], options=options)
    (frame,) = read(path, deinterlace=not is_marked)
    assert frame.height == 48
    assert np.ptp(frame.rgb(), axis=0).max() < 30
    assert numbers([frame]) == [85]


def interleaved(left, right):
    return np.stack([left, right], axis=1).reshape(-1, *left.shape[1:])


@pytest.mark.parametrize(
    ("layout", "pack", "size"),
    [
        ("side-by-side", lambda *eyes: np.hstack(eyes), (64, 48)),
        ("side-by-side-half", lambda *eyes: np.hstack(eyes), (128, 48)),
        ("stacked", lambda *eyes: np.vstack(eyes), (64, 48)),
        ("stacked-half", lambda *eyes: np.vstack(eyes), (64, 96)),
        ("rows", interleaved, (64, 96)),
    ],
)
def test_the_left_eye_of_a_stereo_picture_is_used(tmp_path, layout, pack, size):
    both = pack(chart(), 255 - chart())
    video = write_video(tmp_path / "a.mkv", [both], pixels="yuv444p", codec="ffv1")
    for (frame,) in (read(video, stereo=layout), read([both], stereo=layout)):
        assert (frame.width, frame.height) == size
        assert quadrants_of(frame.rgb()) == pytest.approx(QUADRANTS, abs=3)
