"""Videos, pictures and masks of each kind, made from one video and kept between runs."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from threading import Event

import av
import cv2
import numpy as np

from rtseg.arrays import Mask, Picture
from rtseg.video.sources import open_source

FOLDER = Path("build/benchmarks")
DISTINCT_FRAMES = 120  # a longer input repeats them
BITS_PER_PIXEL = 0.13  # 8 Mbit/s at 1080p and 30 fps
FULL_HD = (1920, 1080)
ENCODERS = {
    "h264": ("libx264", {"preset": "veryfast"}),
    "hevc": ("libx265", {"preset": "ultrafast", "x265-params": "log-level=error:open-gop=0"}),
}


class Inputs:
    def __init__(self, source: Path, scale: float) -> None:
        self._source, self.scale = source, scale
        self.folder = FOLDER / hashlib.sha256(source.read_bytes()).hexdigest()[:12]
        self.folder.mkdir(parents=True, exist_ok=True)

    def count(self, usual: int) -> int:
        return max(3, round(usual * self.scale))

    def arrays(self, size: tuple[int, int], count: int) -> Iterator[Picture]:
        with closing(open_source(self._source)) as source:
            for frame in islice(source.frames(Event()), self.count(count)):
                yield cv2.resize(frame.rgb(), size, interpolation=cv2.INTER_CUBIC)

    def video(
        self, frames: int, size: tuple[int, int] = FULL_HD, codec: str = "h264", rate: int = 30
    ) -> Path:
        name, frames = f"{codec}-{size[1]}p", self.count(frames)
        loop = self._kept(
            f"{name}-loop{self.count(DISTINCT_FRAMES)}.mp4",
            lambda path: _encode(path, self.arrays(size, DISTINCT_FRAMES), size, codec),
        )
        return self._kept(
            f"{name}{rate}-{frames}.mp4", lambda path: _repeat(path, loop, frames, rate)
        )

    def pictures(self, count: int) -> Path:
        def write(folder: Path) -> None:
            folder.mkdir(exist_ok=True)
            for index, rgb in enumerate(self.arrays((854, 480), DISTINCT_FRAMES)):
                cv2.imwrite(str(folder / f"{index}.jpg"), rgb[..., ::-1])
            have = len(list(folder.iterdir()))
            for index in range(have, self.count(count)):
                os.link(folder / f"{index % have}.jpg", folder / f"{index}.jpg")

        return self._kept(f"pictures-{self.count(count)}", write)

    def _kept(self, name: str, write: Callable[[Path], None]) -> Path:
        path = self.folder / name
        if not path.exists():
            write(partial := path.with_name(f"partial-{name}"))
            partial.rename(path)
        return path


def _encode(path: Path, pictures: Iterator[Picture], size: tuple[int, int], codec: str) -> None:
    """With grain, since a clean rendering would be too easy to decode."""
    encoder, options = ENCODERS[codec]
    grain = np.random.default_rng(0).integers(0, 7, (size[1] + DISTINCT_FRAMES, size[0], 3), "u1")
    with av.open(str(path), "w") as container:
        stream = container.add_stream(encoder, 30, options)
        assert isinstance(stream, av.VideoStream)
        stream.cctx.width, stream.cctx.height = size
        stream.cctx.bit_rate = round(BITS_PER_PIXEL * size[0] * size[1] * 30)
        stream.cctx.gop_size = 60
        for index, rgb in enumerate(pictures):
            top = index * 37 % DISTINCT_FRAMES
            grainy = np.asarray(cv2.add(rgb, grain[top : top + size[1]]), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(grainy)))
        container.mux(stream.encode(None))


def _repeat(path: Path, loop: Path, frames: int, rate: int) -> None:
    """Copy the packets of `loop`, whole loops at a time, until there are `frames` or more."""
    with av.open(str(path), "w") as container:
        written, copy = 0, None
        while written < frames:
            with av.open(str(loop)) as original:
                stream = original.streams.video[0]
                copy = copy or container.add_stream_from_template(stream)
                assert stream.time_base
                start = round(written / 30 / stream.time_base)
                for packet in original.demux(stream):
                    if packet.dts is not None and packet.pts is not None:
                        packet.pts, packet.dts = packet.pts + start, packet.dts + start
                        packet.time_base, packet.stream = stream.time_base * 30 / rate, copy
                        container.mux(packet)
                        written += 1


def five_tools() -> Mask:
    mask = np.zeros(FULL_HD[::-1], np.uint8)
    for angle in np.linspace(0.3, 0.3 + 2 * np.pi, 5, endpoint=False):
        along = np.array([np.cos(angle), np.sin(angle)])
        across = np.array([-along[1], along[0]])
        sides = [(200, 35), (1200, 90), (1200, -90), (200, -35)]
        corners = [np.array(FULL_HD) / 2 + far * along + wide * across for far, wide in sides]
        cv2.fillPoly(mask, [np.array(corners, np.int32)], 1)
    return mask > 0


def speckled() -> Mask:
    """Hundreds of blobs over a fifth of the picture."""
    noise = np.random.default_rng(0).random((54, 96), np.float32)
    return cv2.resize(noise, FULL_HD, interpolation=cv2.INTER_CUBIC) > 0.75
