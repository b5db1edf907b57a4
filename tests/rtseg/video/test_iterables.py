import queue
import time

import pytest

import rtseg
from rtseg.errors import InputError
from scenes import save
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


@pytest.mark.parametrize("every", [1, 2])
def test_max_frames_leaves_the_rest_of_an_iterator(every):
    pictures = iter(count_to(12))
    for start in (0, 3 * every):
        frames = [result.source for result in rtseg.stream(pictures, max_frames=3, every=every)]
        assert numbers(frames) == [start, start + every, start + 2 * every]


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


def test_arrays_and_pictures_are_deinterlaced_when_asked(tmp_path):
    combed = numbered(85)
    combed[1::2] = numbered(170)[1::2]
    for source in ([combed], save(tmp_path / "a.png", combed)):
        (frame,) = read(source, deinterlace=True)
        assert (frame.rgb() == numbered(85)).all()


def test_what_holds_no_arrays_is_refused():
    with pytest.raises(InputError, match=r"Cannot read a float.*queue"):
        read(1.5)
