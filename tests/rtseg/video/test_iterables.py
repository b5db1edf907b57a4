import queue
import time

import pytest

import rtseg
from rtseg.errors import InputError
from video_files import count_to, numbered, numbers, read


def test_arrays_keep_the_callers_times_or_get_the_rates():
    stamped = read(zip(count_to(2), [1.7e9, 1.7e9 + 0.5], strict=True))
    assert [frame.time_s for frame in stamped] == [1.7e9, 1.7e9 + 0.5]
    assert [frame.time_s for frame in read(count_to(2), rate=4)] == [0, 0.25]


def test_a_buffer_that_is_filled_again_does_not_change_earlier_frames():
    def camera():
        buffer = numbered(0)
        for number in range(5):
            buffer[:] = numbered(number)
            yield buffer

    assert numbers(read(camera())) == list(range(5))


def test_the_callers_own_error_reaches_the_caller():
    def camera():
        yield numbered(0)
        raise KeyError("topic")

    with pytest.raises(KeyError, match="topic"):
        read(camera())


def test_a_time_that_is_not_a_number_is_refused():
    with pytest.raises(InputError, match=r"Frame 0.*seconds"):
        read([(numbered(0), float("nan"))])


@pytest.mark.parametrize(("step", "warns"), [(40, True), (0.04, False)])
def test_times_in_milliseconds_get_a_warning(caplog, step, warns):
    read(zip(count_to(3), [0, step, 2 * step], strict=True))
    assert caplog.text.count("in seconds") == warns


def test_max_frames_leaves_the_rest_of_an_iterator():
    pictures = iter(count_to(9))
    parts = [[result.source for result in rtseg.stream(pictures, max_frames=3)] for _ in range(3)]
    assert [numbers(part) for part in parts] == [[0, 1, 2], [3, 4, 5], [6, 7, 8]]


def test_a_stream_that_was_left_takes_nothing_more_from_its_queue():
    frames = queue.Queue()
    frames.put(numbered(0))
    results = rtseg.stream(frames)
    next(results)
    results.close()
    frames.put(numbered(1))
    frames.put(None)
    time.sleep(0.1)
    assert numbers(read(frames)) == [1]


def test_arrays_are_deinterlaced_when_asked():
    combed = numbered(85)
    combed[1::2] = numbered(170)[1::2]
    (frame,) = read([combed], deinterlace=True)
    assert (frame.rgb() == numbered(85)).all()


def test_what_holds_no_arrays_is_refused():
    with pytest.raises(InputError, match=r"Cannot read a float.*queue"):
        read(1.5)
