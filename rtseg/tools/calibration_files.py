"""Read OpenCV's YAML, and ROS's camera_info as a calibration file or as an echoed message."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from rtseg.errors import InputError
from rtseg.tools.calibration import Calibration

MAX_BYTES = 1_000_000
# Names are compared in lower case, without underscores.
MATRIX = ("camera_matrix", "K", "mtx", "intrinsic_matrix")
DISTORTION = ("distortion_coefficients", "D", "dist", "dist_coeffs", "dist_coeff", "distortion")
SIZE = ("image_size", "camera_resolution")
REGION = ("x_offset", "y_offset", "width", "height")
FISHEYE_MODELS = {
    "plumb_bob": False,
    "rational_polynomial": False,
    "equidistant": True,
    "fisheye": True,
}

Fields = dict[str, list[Any]]


def read_calibration(path: Path) -> Calibration:
    try:
        return _calibration(str(path), _fields(path))
    except OSError as error:
        raise InputError(f"Cannot read the calibration {path}: {error.strerror}.") from error
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise InputError(
            f"Cannot use the calibration {path}: {' '.join(str(error).split())}. "
            "Give OpenCV's YAML or ROS's camera_info, in UTF-8."
        ) from error


def _fields(path: Path) -> Fields:
    """Every value of each top-level name. They stay YAML nodes, so no tag is ever acted on."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError("it is larger than 1 MB")
    text = re.sub(r"%YAML[: ][\d.]+", "", content.decode("utf-8-sig"))  # OpenCV's is not valid YAML
    documents = yaml.compose_all(text, yaml.BaseLoader)
    return _entries(next((d for d in documents if isinstance(d, yaml.MappingNode)), None))


def _entries(mapping: Any) -> Fields:
    fields: Fields = {}
    for key, value in mapping.value if mapping else []:
        if isinstance(key, yaml.ScalarNode):
            fields.setdefault(_plain(key.value), []).append(value)
    return fields


def _calibration(name: str, fields: Fields) -> Calibration:
    matrix, distortion = _numbers(fields, MATRIX), _numbers(fields, DISTORTION)
    match matrix:
        case [fx, 0, x, 0, fy, y, 0, 0, 1] if min(fx, fy) >= 10:
            focal, principal = complex(fx, fy), complex(x, y)
        case None:
            raise ValueError("it has no camera_matrix or K")
        case _:
            raise ValueError("its camera matrix is not fx, 0, cx, 0, fy, cy, 0, 0, 1, in pixels")
    if distortion is None:
        raise ValueError("it has no distortion_coefficients or D (write [] for none)")
    if len(distortion) not in (0, 4, 5, 8, 12, 14) or any(distortion[12:]):
        raise ValueError("its distortion is not 4, 5, 8 or 12 coefficients")
    if any(distortion) and all(number.is_integer() for number in distortion):
        raise ValueError("its distortion is whole numbers, as if typed with decimal commas")
    fisheye = _is_fisheye(fields, distortion)
    padded = tuple((distortion + [0.0] * 12)[:12])
    size = _size(fields) or _size_pair(fields)
    if size and not (0 < x < size[0] and 0 < y < size[1]):
        raise ValueError(f"its centre ({x:g}, {y:g}) is outside its {size[0]}x{size[1]} picture")
    return _within_region(Calibration(name, focal, principal, padded, fisheye, size), fields)


def _is_fisheye(fields: Fields, distortion: list[float]) -> bool:
    node = _only(fields, ("distortion_model",))
    if model := _text(node).strip().lower() if node else "":
        if model not in FISHEYE_MODELS:
            raise ValueError(f"its distortion_model is not one of {', '.join(FISHEYE_MODELS)}")
        fisheye = FISHEYE_MODELS[model]
    elif flag := _numbers(fields, ("fisheye_model",)):
        fisheye = bool(flag[0])
    elif len(distortion) == 4 and any(distortion):
        raise ValueError(
            "4 coefficients fit two models: add distortion_model: plumb_bob or fisheye"
        )
    else:
        fisheye = False
    if fisheye and any(distortion[4:]):
        raise ValueError("a fisheye model has only 4 coefficients")
    return fisheye


def _size(fields: Fields) -> tuple[int, int] | None:
    match _numbers(fields, ("image_width", "width")), _numbers(fields, ("image_height", "height")):
        case None, None:
            return None
        case [width], [height] if min(width, height) >= 1:
            return round(width), round(height)
    raise ValueError("its image_width and image_height are not two sizes")


def _size_pair(fields: Fields) -> tuple[int, int] | None:
    """OpenCV gives the width first, and MATLAB the height, so the picture is taken to be wide."""
    for name in SIZE:
        if node := _only(fields, (name,)):
            if isinstance(node, yaml.MappingNode) and (size := _size(_entries(node))):
                return size
            written = [float(number) for number in re.findall(r"\d{1,6}", _text(node))]  # 1280x720
            match written or _numbers(fields, (name,)):
                case [one, other] | [one, other, 1 | 3]:
                    return round(max(one, other)), round(min(one, other))
            raise ValueError(f"its {name} is not two sizes")
    return None


def _within_region(camera: Calibration, fields: Fields) -> Calibration:
    """A ROS camera with an `roi` sends only that part of the picture that the matrix is for."""
    node = _only(fields, ("roi",))
    region = _entries(node) if isinstance(node, yaml.MappingNode) else {}
    match [_numbers(region, (name,)) for name in REGION]:
        case [[left], [top], [width], [height]] if min(width, height) >= 1:
            if camera.size and (left + width > camera.size[0] or top + height > camera.size[1]):
                raise ValueError("its roi reaches outside its picture")
            principal = camera.principal - complex(left, top)
            return replace(camera, principal=principal, size=(round(width), round(height)))
    return camera


def _numbers(fields: Fields, names: tuple[str, ...]) -> list[float] | None:
    """A number, a list, a list of rows, or a matrix with `data`."""
    node = _only(fields, names)
    if isinstance(node, yaml.MappingNode):
        node = _only(_entries(node), ("data",))
    if node is None:
        return None
    texts = [_text(cell) for row in _items(node) for cell in _items(row)]
    try:
        numbers = [float(text) for text in texts]
    except ValueError:
        numbers = [math.nan]
    if not all(abs(number) < 1e6 for number in numbers):
        raise ValueError(f"{names[0]} on line {node.start_mark.line + 1} is not plain numbers")
    return numbers


def _only(fields: Fields, names: tuple[str, ...]) -> Any:
    nodes = [node for name in names for node in fields.get(_plain(name), [])]
    if len(nodes) > 1:
        raise ValueError(f"it gives {names[0]} twice")
    return nodes[0] if nodes else None


def _items(node: Any) -> list[Any]:
    return list(node.value[:20]) if isinstance(node, yaml.SequenceNode) else [node]


def _text(node: Any) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else "?"


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
