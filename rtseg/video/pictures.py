"""A picture, or a folder of them."""

import logging
import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from rtseg.arrays import Picture
from rtseg.errors import InputError
from rtseg.video.cores import codec_threads
from rtseg.video.depth import SENSOR_LEVELS, eight_bit, read_deep
from rtseg.video.display import displayed_rgb
from rtseg.video.frame import MAX_SIDE_PX, Frame, check_size
from rtseg.video.source import DEFAULT_RATE, Source, SourceOptions
from rtseg.video.timing import frames_overdue

log = logging.getLogger(__name__)

_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM")


class Pictures(Source):
    """Unrelated, unless `options.sequence` says otherwise."""

    def __init__(self, name: str, files: Sequence[Path], options: SourceOptions) -> None:
        super().__init__(name, options)
        self.files = tuple(files)
        self.rate = self._rate = options.rate or DEFAULT_RATE
        self.frame_count = len(files)
        self.duration_s = len(files) / self._rate
        if len(files) == 1:
            read_picture(files[0])  # refuse a bad one before a model is loaded

    def _read(self) -> Iterator[Frame]:
        first = math.ceil(self.options.start_s * self._rate - 1e-6)
        wanted = range(first + -first % self.options.every, len(self.files), self.options.every)
        indices = (index for index in wanted if index >= first)  # `first` moves on when late
        good, errors = 0, []
        for index, picture in self._decoded(indices):
            if isinstance(picture, InputError):
                errors.append(str(picture))
                continue
            frame = Frame(
                displayed_rgb(picture, self.options),
                index,
                index / self._rate,
                name=self.files[index].name,
                continues=self.options.sequence and good > 0,
            )
            yield frame
            good += 1
            if self.live:
                first = index + frames_overdue(frame, self._rate)
        if errors and not good:
            raise InputError(errors[0])
        if errors:
            log.warning("Skipped unreadable pictures (%d). The first: %s", len(errors), errors[0])

    def _decoded(self, indices: Iterator[int]) -> Iterator[tuple[int, Picture | InputError]]:
        """A PNG can take longer to decode than to segment, so several are read at once."""

        def read(index: int) -> tuple[int, Picture | InputError]:
            try:
                return index, read_picture(self.files[index])
            except InputError as error:
                return index, error

        threads = 2 * codec_threads()
        with ThreadPoolExecutor(threads) as pool:
            jobs = (pool.submit(read, index) for index in indices)
            ahead = deque(islice(jobs, threads))
            while ahead:
                ahead.extend(islice(jobs, 1))
                yield ahead.popleft().result()


def read_picture(path: Path) -> Picture:
    """8-bit RGB, turned as its EXIF tag says. Alpha is dropped."""
    try:
        with Image.open(path, formats=_FORMATS) as image:
            check_size(str(path), *image.size)
            ImageOps.exif_transpose(image, in_place=True)
            if image.format == "TIFF" and getattr(image, "is_animated", False):
                _warn_of_pages(path)
            if image.mode.startswith(("I", "F")):  # deep grey, which Pillow would clip to 255
                deep_grey = np.asarray(image)
                is_full_range = image.format == "PPM" and image.mode != "F"  # its header has one
                grey = deep_grey >> 8 if is_full_range else eight_bit(deep_grey, path)
                return np.dstack([grey.astype(np.uint8)] * 3)
            image.info.pop("transparency", None)
            picture = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
            may_be_deep = image.format in ("PNG", "TIFF") and picture.max() < SENSOR_LEVELS >> 8
            deep = read_deep(path) if may_be_deep else None
            return picture if deep is None else eight_bit(deep, path)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{path} is over {MAX_SIDE_PX} px a side: scale it down.") from None
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "it is not a picture, or is damaged"
        raise InputError(f"Cannot read {path}: {cause}. Check that it opens.") from None


@cache
def _warn_of_pages(path: Path) -> None:
    log.warning("Reading only the first page of %s: save each frame as a file of its own.", path)
