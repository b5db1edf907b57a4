"""Small videos for tests, in any of the forms that real ones take."""

from contextlib import closing
from fractions import Fraction
from threading import Event

import av
import numpy as np
from av.video.reformatter import Interpolation

from rtseg.video.sources import SourceOptions, open_source

QUADRANTS = np.array([[(200, 40, 50), (40, 180, 70)], [(50, 60, 210), (220, 200, 90)]], np.uint8)


def chart(width=64, height=48):
    """Four saturated quadrants, which show any wrong matrix, range or turn."""
    return QUADRANTS[np.arange(height)[:, None] * 2 // height, np.arange(width) * 2 // width]


def quadrants_of(rgb):
    height, width = rgb.shape[:2]
    return rgb[np.ix_([height // 4, 3 * height // 4], [width // 4, 3 * width // 4])].astype(int)


def numbered(number, width=64, height=48):
    """A picture that spells `number` in eight black or white bars."""
    bits = number >> (np.arange(width) * 8 // width) & 1
    return np.broadcast_to((bits * 255).astype(np.uint8)[:, None], (height, width, 3)).copy()


def number_in(rgb):
    bars = rgb[len(rgb) // 2, (2 * np.arange(8) + 1) * rgb.shape[1] // 16, 1] > 127
    return int(bars @ (1 << np.arange(8)))


def count_to(count, width=64, height=48):
    return [numbered(number, width, height) for number in range(count)]


def write_video(
    target,
    pictures,
    *,
    rate=25,
    times=None,
    codec="libx264",
    pixels="yuv420p",
    space="ITU601",
    full_range=False,
    format=None,
    container_options=None,
    options=None,
    before=lambda container: None,
    adjust=lambda stream: None,
):
    """`before` may add earlier streams or tags; `adjust` may change the video stream."""
    name = target if hasattr(target, "write") else f"file:{target}"
    with av.open(name, "w", format, container_options=container_options) as container:
        after = before(container)
        quality = {"crf": "12"} if codec.startswith("lib") else {}
        stream = container.add_stream(codec, Fraction(rate), quality | (options or {}))
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        stream.cctx.pix_fmt, stream.cctx.thread_count = pixels, 1
        if times is not None:
            stream.cctx.time_base = Fraction(1, 1000)
        adjust(stream)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture).reformat(
                format=pixels,
                dst_colorspace=space if "yu" in pixels or "nv" in pixels else None,
                dst_color_range="JPEG" if full_range else "MPEG",
                interpolation=Interpolation.AREA,
                threads=1,
            )
            if index == 0:
                stream.cctx.colorspace = frame.colorspace
                stream.cctx.color_range = frame.color_range
            frame.pts = index if times is None else round(times[index] * 1000)
            frame.time_base = 1 / Fraction(rate) if times is None else Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if after:
            after()
    return target


def write_index_first(path, pictures):
    """So that the start of the file plays without its end."""
    options = {"movflags": "faststart"} if path.suffix == ".mp4" else None
    return write_video(path, pictures, container_options=options)


def add_sound(container):
    """Adds a stream now, and returns what fills it."""
    stream = container.add_stream("aac", 8000, layout="mono")

    def fill():
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 1024), np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts = 8000, 0
        container.mux(stream.encode(frame) + stream.encode(None))

    return fill


def read(what, **options):
    with closing(open_source(what, SourceOptions(**options))) as source:
        return list(source.frames(Event()))


def numbers(frames):
    return [number_in(frame.rgb()) for frame in frames]
