"""Each kind of synthetic data, written to a folder with its truth."""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import Colorspace
from PIL import Image
from PIL.TiffImagePlugin import AppendingTiffWriter

from rtseg.arrays import Picture
from rtseg.synth.camera import Camera
from rtseg.synth.published import PublishedSet, published_sample
from rtseg.synth.render import random_scene, two_handed_scene
from rtseg.synth.sample import Sample, TrueTool
from rtseg.synth.silhouettes import SceneOptions, moving_samples, perspective_sample

Rendered = tuple[Picture, Sample]

CLIP_RATE = 25
CLIP_NAME = "clip.mp4"


def _streams(seed: int) -> Iterator[np.random.Generator]:
    """One for each picture, so that a longer run starts with the pictures of a shorter one."""
    return (np.random.default_rng([seed, number]) for number in count())


def _flat(sample: Sample) -> Rendered:
    return sample.mask * np.uint8(255), sample


def published_frames(name: PublishedSet, seed: int) -> Iterator[Rendered]:
    return (_flat(published_sample(name, rng)) for rng in _streams(seed))


def perspective_frames(options: SceneOptions, seed: int) -> Iterator[Rendered]:
    return (_flat(perspective_sample(rng, options)) for rng in _streams(seed))


def moving_frames(options: SceneOptions, seed: int) -> Iterator[Rendered]:
    return map(_flat, moving_samples(np.random.default_rng(seed), options))


def shaded_frames(camera: Camera, seed: int) -> Iterator[Rendered]:
    return (random_scene(rng, camera).render() for rng in _streams(seed))


def clip_frames(camera: Camera, seed: int, length: int) -> Iterator[Rendered]:
    scene = two_handed_scene(np.random.default_rng(seed), camera)
    return (scene.render(number / length) for number in range(length))


def write_pictures(folder: Path, frames: Iterable[Rendered]) -> None:
    """The layout that `rtseg-train` reads. Silhouettes are PNG, since JPEG would blur them."""
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True)
    for number, (picture, sample) in enumerate(_with_truth(folder, frames)):
        suffix = "jpg" if picture.ndim == 3 else "png"
        Image.fromarray(picture).save(folder / "images" / f"{number:06}.{suffix}", quality=92)
        Image.fromarray(sample.mask * np.uint8(255)).save(folder / "masks" / f"{number:06}.png")


class _TiffPages(AppendingTiffWriter):
    def __del__(self) -> None:
        """Pillow's would finish the closed file again, and print the error."""


def write_clip(folder: Path, frames: Iterable[Rendered], camera: Camera) -> None:
    """H.264 video, and its masks as the pages of one TIFF."""
    (folder / "truth").mkdir(parents=True)
    with (
        av.open((folder / CLIP_NAME).absolute(), "w", options={"movflags": "faststart"}) as video,
        (folder / "truth" / "masks.tif").open("w+b") as file,  # libtiff needs names in UTF-8
        _TiffPages(file) as masks,
    ):
        stream = video.add_stream("libx264", CLIP_RATE, {"crf": "21", "g": str(CLIP_RATE)})
        stream.cctx.width, stream.cctx.height = camera.width, camera.height
        stream.cctx.pix_fmt, stream.cctx.colorspace = "yuv420p", Colorspace.ITU709
        for picture, sample in _with_truth(folder, frames):
            frame = av.VideoFrame.from_ndarray(picture)
            video.mux(stream.encode(frame.reformat(format="yuv420p", dst_colorspace="itu709")))
            Image.fromarray(sample.mask).save(masks, "TIFF", compression="group4")
            masks.newFrame()
        video.mux(stream.encode())


def _with_truth(folder: Path, frames: Iterable[Rendered]) -> Iterator[Rendered]:
    """Pass the frames on, and write a row of truth for each."""
    (folder / "truth").mkdir(exist_ok=True)
    with (folder / "truth" / "tools.jsonl").open("w", encoding="utf-8") as rows:
        for number, (picture, sample) in enumerate(frames):
            tools = [_row(tool_id, tool) for tool_id, tool in enumerate(sample.tools, 1)]
            print(json.dumps({"frame": number, "tools": tools}), file=rows)
            yield picture, sample


def _row(tool_id: int, tool: TrueTool) -> dict[str, Any]:
    point, weight = tool.vanishing_point[:2], tool.vanishing_point[2]
    return {
        "id": tool_id,
        "area_px": int(tool.mask.sum()),
        "tip": tool.tip.round(2).tolist(),
        "direction": tool.direction.round(5).tolist(),
        "vanishing_point": (point / weight).round(2).tolist() if weight else None,
        "direction_3d": tool.direction_3d.round(6).tolist(),
    }
