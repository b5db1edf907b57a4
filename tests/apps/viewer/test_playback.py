from contextlib import closing
from threading import Event

import pytest

from rtseg.video.sources import SourceOptions, open_source
from rtseg_apps.viewer.playback import Playback, Transport
from video_files import count_to, number_in, write_video


@pytest.mark.parametrize("missing", [1, 30])
def test_stepping_back_crosses_a_gap_to_the_frame_before_it(tmp_path, missing):
    times = [(number + missing * (number >= 10)) / 25 for number in range(20)]
    path = write_video(tmp_path / "a.mkv", count_to(20), times=times)

    def reopen(start_s):
        return open_source(path, SourceOptions(start_s=start_s))

    transport = Transport(source := reopen(0))
    with closing(Playback(source, reopen, transport)) as playback:
        frames, seen = playback.frames(Event()), []
        next(frames)
        transport.seek(times[11])
        for _ in range(4):
            seen.append(number_in(next(frames).rgb()))
            transport.step_back()
    assert seen == [11, 10, 9, 8]
