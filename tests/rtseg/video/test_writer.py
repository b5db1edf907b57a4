import resource
from contextlib import closing, suppress

import av
import numpy as np
import pytest

from rtseg.video.writer import VideoWriter


def record(path, frames=40):
    with closing(VideoWriter(path, 32, 32, 30)) as writer:
        for index in range(frames):
            writer.write(np.full((32, 32, 3), 5 * index, np.uint8), index / 30)


def frames_in(path):
    count = 0
    with av.open(path) as container, suppress(av.InvalidDataError):
        for _ in container.decode():
            count += 1
    return count


@pytest.mark.parametrize("name", ["o.mp4", "o.mov", "o.mkv"])
def test_a_recording_plays_wherever_the_disk_fills(tmp_path, name):
    path, limits = tmp_path / name, resource.getrlimit(resource.RLIMIT_FSIZE)
    record(path)
    whole = path.stat().st_size
    assert frames_in(path) == 40
    for room in range(whole * 2 // 3, whole, 7):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(OSError, match="too large"):
                record(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert frames_in(path) >= 8
