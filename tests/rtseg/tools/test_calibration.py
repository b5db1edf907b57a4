import math

import cv2
import numpy as np
import pytest

import tool_shapes as shapes
from rtseg.errors import InputError
from rtseg.tools.calibration_files import read_calibration
from rtseg.tools.finder import ToolFinder
from rtseg.views.field import Field

MATRIX = np.array([[400.0, 0, 330], [0, 410, 235], [0, 0, 1]])
BARREL = [-0.3, 0.08, 0.002, -0.001, 0.0]
ROS_FILE = """\
image_width: 640
image_height: 480
camera_name: scope
camera_matrix:
  rows: 3
  cols: 3
  data: [400, 0, 330, 0, 410, 235, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.3, 8e-2, 0.002, -0.001, 0]
"""
ROS_ECHO = """\
header:
  frame_id: scope
height: 480
width: 640
distortion_model: plumb_bob
d:
- -0.3
- 0.08
- 0.002
- -0.001
- 0.0
k: [400.0, 0.0, 330.0, 0.0, 410.0, 235.0, 0.0, 0.0, 1.0]
roi:
  height: 0
  width: 0
---
"""
OPENCV_4 = """\
%YAML:1.0
---
image_width: 640
image_height: 480
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 400., 0., 330., 0., 410., 235.,
       0., 0., 1. ]
distortion_coefficients: !!opencv-matrix
   rows: 5
   cols: 1
   dt: d
   data: [ -3.0e-01, 8.0e-02, 2.0e-03, -1.0e-03, 0. ]
"""


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "camera.yaml"
        path.write_bytes(text.encode())
        return path

    return save


def with_lens(model, coefficients):
    return ROS_FILE.replace("plumb_bob", model).replace(
        "[-0.3, 8e-2, 0.002, -0.001, 0]", str(coefficients)
    )


@pytest.mark.parametrize(
    "text",
    [ROS_FILE, ROS_ECHO, ROS_ECHO * 2, OPENCV_4, "\ufeff" + OPENCV_4.replace("\n", "\r\n")],
    ids=["ros file", "ros echo", "two messages", "opencv", "from notepad"],
)
def test_every_format_gives_the_same_camera(saved, text):
    camera = read_calibration(saved(text))
    assert (camera.focal, camera.principal, camera.size) == (400 + 410j, 330 + 235j, (640, 480))
    assert camera.distortion == (*BARREL, *[0] * 7)


@pytest.mark.parametrize(
    "size",
    [
        "cameraResolution: [640, 480]",
        "ImageSize: [480, 640]",
        "image_size: 640x480",
        "image_size: {width: 640, height: 480}",
    ],
)
def test_the_size_may_be_a_pair_in_either_order(saved, size):
    text = ROS_FILE.replace("image_width: 640\nimage_height: 480", size)
    assert read_calibration(saved(text)).size == (640, 480)


def test_a_region_of_interest_is_a_crop_and_not_a_resize(saved):
    region = "roi: {x_offset: 160, y_offset: 100, width: 320, height: 240}"
    camera = read_calibration(saved(ROS_FILE + region)).for_frame(320, 240)
    assert (camera.focal, camera.principal) == (400 + 410j, 170 + 135j)


def test_reads_what_opencv_writes(tmp_path):
    storage = cv2.FileStorage(str(tmp_path / "camera.yml"), cv2.FILE_STORAGE_WRITE)
    storage.write("cameraMatrix", MATRIX)
    storage.write("distCoeffs", np.array([BARREL]))
    storage.release()
    camera = read_calibration(tmp_path / "camera.yml")
    assert (camera.focal, camera.distortion[:5]) == (400 + 410j, tuple(BARREL))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no camera_matrix"),
        ("a: [", "line 1"),
        (ROS_FILE.replace("[400,", "[0,"), "camera matrix"),
        (
            ROS_FILE.replace("400, 0, 330, 0, 410, 235, 0, 0", "400, 0, 0, 0, 410, 0, 330, 235"),
            "cx",
        ),
        (ROS_FILE.replace("400", "nan"), "line 7"),
        (ROS_FILE.replace("-0.3", "-0,3"), "4, 5, 8 or 12"),
        (with_lens("plumb_bob", "[-0,3, 0,1, 0,001, -0,002]"), "decimal commas"),
        (ROS_FILE + "roi: {x_offset: 600, y_offset: 0, width: 64, height: 48}", "roi"),
        (ROS_FILE.replace("330", "3305"), "outside its 640x480"),
        (ROS_FILE.replace("plumb_bob", "omni"), "distortion_model"),
        (ROS_FILE.partition("distortion_model")[0], "no distortion"),
        (ROS_FILE + "K: [1]", "twice"),
        (with_lens("", BARREL[:4]), "two models"),
        (ROS_FILE + "#" * 1_000_000, "1 MB"),
    ],
    ids=lambda value: value[:14],
)
def test_a_bad_file_gets_one_line_with_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=rf"^[^\n]*camera\.yaml[^\n]*{cause}[^\n]*$"):
        read_calibration(saved(text))


def test_a_resized_picture_scales_the_camera_and_another_shape_is_refused(saved):
    camera = read_calibration(saved(ROS_FILE))
    half = camera.for_frame(320, 240)
    assert (half.focal, half.principal) == (200 + 205j, 164.75 + 117.25j)
    with pytest.raises(InputError, match=r"640x480.*1280x720"):
        camera.for_frame(1280, 720)


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [
        ("plumb_bob", BARREL),
        (
            "rational_polynomial",
            [0.2, -0.05, 0.01, 0.02, 0.01, 0.5, 0.02, 0.01, 0.01, 0.02, -0.01, 0.01],
        ),
        ("equidistant", [0.05, -0.02, 0.01, -0.003]),
    ],
)
def test_lens_models_agree_with_opencv(saved, model, coefficients):
    rays = np.c_[np.random.default_rng(0).uniform(-0.5, 0.5, (50, 2)), np.ones(50)]
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    expected = project(rays[:, None], np.zeros(3), np.zeros(3), MATRIX, np.array(coefficients))[0]
    camera = read_calibration(saved(with_lens(model, coefficients)))
    shown = camera.distort(rays @ MATRIX.T @ [1, 1j, 0])
    np.testing.assert_allclose(shown, expected[:, 0] @ [1, 1j], atol=1e-6)


@pytest.mark.parametrize("direction", [(0.7, -0.25, 0.67), (0.9, 0.1, 0.3), (0.95, -0.1, -0.15)])
def test_the_3d_direction_is_right_through_a_distorting_lens(saved, direction):
    axis = np.array(direction) / np.linalg.norm(direction)
    end = np.array([8.0, 9.0, 45.0])
    pixels = np.mgrid[:640, :480].T.reshape(-1, 1, 2).astype(np.float32)
    until = (cv2.TERM_CRITERIA_COUNT, 12, 0)
    undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
    ideal = undistort(pixels, MATRIX, np.array(BARREL), R=None, P=None, criteria=until)
    rays = np.dstack([ideal.reshape(480, 640, 2), np.ones((480, 640))])
    mask = shapes.rod(
        end - min(150, 40 / abs(axis[2])) * axis,
        end,
        3,
        rays / np.linalg.norm(rays, axis=2, keepdims=True),
    )

    finder = ToolFinder(calibration=saved(ROS_FILE))
    (tool,) = finder.find(mask, np.ones_like(mask), Field.whole(640, 480), frame_size=(640, 480))

    assert math.degrees(math.acos(axis @ tool.direction_3d)) < 1.5
    tip = cv2.projectPoints(end + 3 * axis, np.zeros(3), np.zeros(3), MATRIX, np.array(BARREL))[0]
    assert math.dist(tool.tip, tip.ravel()) < 12
    assert tool.area_px == pytest.approx(mask.sum(), rel=0.03)
