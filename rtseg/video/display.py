"""From a decoded frame to the picture that a player would show."""

from dataclasses import replace

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type as SideData
from av.video.reformatter import VideoReformatter

from rtseg.arrays import Floats, Picture
from rtseg.video import colour
from rtseg.video.frame import check_size
from rtseg.video.planes import Planes, as_array
from rtseg.video.source import SourceOptions, Stereo

_PLANAR = {"gbrp", "gray"} | {
    f"yuv{kind}{sampling}p" for kind in ("", "j") for sampling in (411, 420, 422, 440, 444)
}
_NO_CHROMA = (np.full((1, 1), 128, np.uint8),) * 2


class Display:
    """Applies one stream's colour tags, interlacing, pixel shape, stereo layout and rotation."""

    def __init__(self, name: str, options: SourceOptions) -> None:
        self._name = name
        self._options = options
        self._reformatter = VideoReformatter()
        self._turn: Floats | None = None

    def __call__(self, decoded: av.VideoFrame, pixel_aspect: float) -> Planes:
        width = round(decoded.width * pixel_aspect)
        check_size(self._name, width, decoded.height)
        if self._turn is None:
            self._turn = _turn_of(decoded)
        planes = Planes(*self._channels_and_matrix(decoded), width, decoded.height)
        if decoded.interlaced_frame or self._options.deinterlace:
            planes = _top_field(planes)
        return _upright(_left_eye(planes, self._options.stereo), self._turn)

    def _channels_and_matrix(self, decoded: av.VideoFrame) -> tuple[tuple[Picture, ...], Floats]:
        layout = decoded.format
        is_rgb = layout.is_rgb or layout.has_palette
        is_grey = not is_rgb and len(layout.components) < 3
        if layout.name not in _PLANAR:
            is_tall = layout.chroma_height(decoded.height) == decoded.height
            planar = "gbrp" if is_rgb else "gray" if is_grey else f"yuv{422 if is_tall else 420}p"
            decoded = self._reformatter.reformat(decoded, format=planar, threads=1)
        channels = tuple(as_array(plane) for plane in decoded.planes)
        if is_rgb:
            return channels, colour.GBR_TO_RGB
        is_full = decoded.color_range == colour.FULL_RANGE or layout.name.startswith("yuvj")
        if is_grey:
            channels, is_full = channels + _NO_CHROMA, decoded.color_range != colour.LIMITED_RANGE
        space = colour.colour_space(decoded.colorspace, decoded.width, decoded.height)
        return channels, colour.yuv_to_rgb(space, is_full)


def _left_eye(planes: Planes, stereo: Stereo | None) -> Planes:
    """In a `-half` layout each eye was squeezed to fit, and is stretched back."""
    if stereo is None:
        return planes
    if stereo == "rows":
        return _top_field(planes)
    share = 1 if stereo.endswith("-half") else 2
    if stereo.startswith("stacked"):
        channels = tuple(c[: max(1, len(c) // 2)] for c in planes.channels)
        return replace(planes, channels=channels, height=planes.height // share)
    channels = tuple(c[:, : max(1, c.shape[1] // 2)] for c in planes.channels)
    return replace(planes, channels=channels, width=planes.width // share)


def displayed_rgb(rgb: Picture, options: SourceOptions) -> Picture | Planes:
    """A picture or an array has no tags, so only the options apply."""
    if options.stereo is None and not options.deinterlace:
        return rgb
    red, green, blue = cv2.split(rgb)
    planes = Planes((green, blue, red), colour.GBR_TO_RGB, *red.shape[::-1])
    return _left_eye(_top_field(planes) if options.deinterlace else planes, options.stereo)


def _top_field(planes: Planes) -> Planes:
    """Redraw odd rows from their neighbours. Unlike adaptive filters, this delays no frame."""
    channels = []
    for channel in planes.channels:
        even = channel[::2]
        filled = np.repeat(even, 2, axis=0)[: len(channel)]
        if len(even) > 1:
            filled[1:-1:2] = cv2.addWeighted(even[:-1], 0.5, even[1:], 0.5, 0)
        channels.append(filled)
    return replace(planes, channels=tuple(channels))


def _turn_of(decoded: av.VideoFrame) -> Floats:
    """The 2x2 matrix that takes a stored (x, y) row to a displayed one."""
    matrix = decoded.side_data.get(SideData.DISPLAYMATRIX)
    if matrix is None:
        return np.eye(2)
    return np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2].astype(float)


def _upright(planes: Planes, turn: Floats) -> Planes:
    if abs(turn[0, 1]) > abs(turn[0, 0]):
        channels = tuple(cv2.transpose(channel) for channel in planes.channels)
        planes, turn = Planes(channels, planes.to_rgb, planes.height, planes.width), turn[::-1]
    for flip_code, sign in ((1, turn[0, 0]), (0, turn[1, 1])):
        if sign < 0:
            planes = replace(
                planes, channels=tuple(cv2.flip(c, flip_code) for c in planes.channels)
            )
    return planes
