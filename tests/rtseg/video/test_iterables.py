import pytest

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
