import io
import socket
import time
from contextlib import closing, suppress
from fractions import Fraction
from threading import Event

import av
import numpy as np
import pytest
from av.stream import Disposition

from rtseg.errors import InputError
from rtseg.video import decoder
from rtseg.video.sources import SourceOptions, open_source
from video_files import add_sound, chart, count_to, numbers, read, write_index_first, write_video

UNEVEN_TIMES = np.cumsum([0] + [0.02, 0.04, 0.2, 0.03] * 10)


def times(frames):
    return [frame.time_s for frame in frames]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "h264"])
def test_times_follow_a_fractional_rate(tmp_path, suffix):
    path = write_video(tmp_path / f"a.{suffix}", count_to(40), rate=Fraction(30000, 1001))
    frames = read(path)
    assert numbers(frames) == [frame.index for frame in frames] == list(range(40))
    assert times(frames) == pytest.approx(np.arange(40) * 1001 / 30000, abs=6e-4)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
@pytest.mark.parametrize("first_s", [0, 3600])
def test_times_follow_a_variable_rate_from_zero(tmp_path, suffix, first_s, caplog):
    path = write_video(tmp_path / f"a.{suffix}", count_to(41), times=UNEVEN_TIMES + first_s)
    assert times(read(path)) == pytest.approx(UNEVEN_TIMES, abs=1e-3)
    assert not caplog.messages


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_seeking_keeps_the_files_own_indices_and_times(tmp_path, suffix, caplog):
    stamps = UNEVEN_TIMES * 6
    path = write_video(tmp_path / f"a.{suffix}", count_to(41), times=stamps + 9, options={"g": "4"})
    for first in (1, 18, 40):
        frames = read(path, start_s=stamps[first])
        assert numbers(frames) == [frame.index for frame in frames] == list(range(first, 41))
        assert times(frames) == pytest.approx(stamps[first:], abs=1e-3)
        assert not frames[0].continues
    assert not caplog.messages


@pytest.mark.parametrize("suffix", ["avi", "h264"])
def test_seeking_works_without_display_times(tmp_path, suffix):
    path = write_video(tmp_path / f"a.{suffix}", count_to(40), options={"g": "8"})
    frames = read(path, start_s=1.0)
    assert numbers(frames) == [frame.index for frame in frames] == list(range(25, 40))


def test_every_nth_frame_keeps_its_index(tmp_path):
    frames = read(write_video(tmp_path / "a.mp4", count_to(10)), every=4)
    assert numbers(frames) == [frame.index for frame in frames] == [0, 4, 8]


def test_reading_carries_on_when_the_size_and_clock_change(tmp_path):
    parts = [write_video(io.BytesIO(), count_to(5, width), format="mpegts") for width in (64, 96)]
    (tmp_path / "a.ts").write_bytes(b"".join(part.getvalue() for part in parts))
    frames = read(tmp_path / "a.ts")
    assert [frame.width for frame in frames] == [64] * 5 + [96] * 5
    assert times(frames) == pytest.approx(np.arange(10) / 25)


def frames_that_decode(path):
    count = 0
    with av.open(str(path)) as container:
        container.streams.video[0].cctx.thread_count = 1
        for packet in container.demux():
            with suppress(av.FFmpegError):
                count += len(packet.decode())
    return count


def noisy(count):
    rng = np.random.default_rng(0)
    return [picture ^ rng.integers(0, 40, picture.shape, np.uint8) for picture in count_to(count)]


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_cut_file_gives_what_decodes_and_says_where(
    tmp_path, caplog, monkeypatch, suffix, threads
):
    monkeypatch.setattr(decoder, "codec_threads", lambda pixels: threads)
    path = write_index_first(tmp_path / f"a.{suffix}", noisy(50))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    frames = read(path)
    assert len(frames) == frames_that_decode(path) > 15
    (message,) = caplog.messages
    assert f"cut short at {frames[-1].time_s:.1f} s of 2.0 s" in message


@pytest.mark.parametrize("threads", [1, 4])
def test_reading_carries_on_past_damage_and_says_where(tmp_path, caplog, monkeypatch, threads):
    monkeypatch.setattr(decoder, "codec_threads", lambda pixels: threads)
    path = write_video(tmp_path / "a.mp4", noisy(50), options={"g": "5", "bf": "0"})
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 5000] = bytes(5000)
    path.write_bytes(data)
    frames = read(path)
    assert len(frames) == frames_that_decode(path) < 50
    assert (numbers(frames)[-1], frames[-1].time_s) == (49, pytest.approx(49 / 25))
    (message,) = caplog.messages
    assert any(f"damaged near {time_s} s" in message for time_s in (0.9, 1.0))


def test_what_matroska_skips_in_silence_is_reported(tmp_path, caplog):
    clusters = {"cluster_time_limit": "100"}
    path = write_video(
        tmp_path / "a.mkv", noisy(50), options={"g": "1"}, container_options=clusters
    )
    data = bytearray(path.read_bytes())
    fifth_cluster = len(b"\x1fC\xb6u".join(data.split(b"\x1fC\xb6u")[:6]))
    data[fifth_cluster : fifth_cluster + 20] = bytes(20)
    path.write_bytes(data)
    assert len(read(path)) < 50
    assert "damaged near" in caplog.text


@pytest.mark.parametrize("suffix", ["mkv", "ts"])
def test_a_cut_that_costs_only_the_last_frames_is_reported(tmp_path, caplog, suffix):
    path = write_video(tmp_path / f"a.{suffix}", noisy(50))
    with av.open(str(path)) as container:
        last = list(container.demux())[49]
    path.write_bytes(path.read_bytes()[: last.pos + 3])
    assert len(read(path)) == 49
    assert "cut short at" in caplog.text


@pytest.mark.parametrize(("lost", "near_s"), [(10, 0.4), (19, 0.7)])
def test_a_frame_that_the_decoder_swallows_in_silence_is_reported(tmp_path, caplog, lost, near_s):
    options = {"x265-params": "log-level=none:keyint=1:pools=none", "preset": "ultrafast"}
    path = write_video(tmp_path / "a.mp4", count_to(20, 64, 64), codec="libx265", options=options)
    with av.open(str(path)) as container:
        packet = list(container.demux())[lost]
    data = bytearray(path.read_bytes())
    data[packet.pos : packet.pos + packet.size] = (packet.size - 4).to_bytes(4, "big") + bytes(
        [60 << 1, *[1] * (packet.size - 5)]  # one unit of a kind that decoders pass over
    )
    path.write_bytes(data)
    assert len(read(path)) == 19
    assert f"damaged near {near_s} s" in caplog.text


def add_cover_art(container):
    stream = container.add_stream("mjpeg", 1)
    stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 128, 128, "yuvj420p"
    stream.disposition = av.stream.Disposition.attached_pic.value
    return lambda: container.mux(stream.encode(av.VideoFrame(128, 128, "yuvj420p")))


@pytest.mark.parametrize("before", [add_sound, add_cover_art])
def test_the_video_need_not_be_the_first_stream(tmp_path, before):
    assert numbers(read(write_video(tmp_path / "a.mp4", count_to(3), before=before))) == [0, 1, 2]


@pytest.mark.parametrize("disposition", [Disposition.default, 0])
def test_the_largest_track_is_read_with_a_warning_if_another_is_the_default(
    tmp_path, caplog, disposition
):
    def add_small_track(container):
        stream = container.add_stream("mjpeg", 25, width=32, height=24, pix_fmt="yuvj420p")
        stream.disposition = disposition
        return lambda: container.mux(stream.encode(av.VideoFrame(32, 24, "yuvj420p")))

    path = write_video(tmp_path / "a.mkv", count_to(1), before=add_small_track)
    assert read(path)[0].width == 64
    assert ("not its default" in caplog.text) == bool(disposition)


def test_the_padding_of_a_remuxed_avi_is_not_counted(tmp_path):
    path, mkv = tmp_path / "a.avi", write_video(tmp_path / "a.mkv", count_to(50), codec="mpeg4")
    with av.open(mkv) as original, av.open(path, "w") as copy:
        stream = copy.add_stream_from_template(original.streams.video[0])
        stream.time_base = Fraction(1, 50)
        for packet in original.demux():
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    with closing(open_source(path)) as source:
        assert (source.rate, source.frame_count) == (25, 50)
    frames = read(path, start_s=1)
    assert [frame.index for frame in frames] == numbers(frames) == list(range(25, 50))


@pytest.mark.parametrize(
    "name", ["case 1.MP4", "10:30.mp4", "tcp:a.mp4", "100%d.mp4", "Ménière.Mp4"]
)
def test_any_file_name_works(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert numbers(read(write_video(name, count_to(2), format="mp4"))) == [0, 1]


def test_a_file_url_is_the_file(tmp_path):
    path = write_video(tmp_path / "case 1.mp4", count_to(1))
    with closing(open_source(path.as_uri())) as source:
        assert source.files == (path,)


def sound_only(path):
    with av.open(str(path), "w") as container:
        fills = add_sound(container), add_cover_art(container)
        for fill in fills:
            fill()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.mp4", lambda path: None, "No file"),
        ("a.mp4", lambda path: path.touch(), "is empty"),
        ("a.mp4", lambda path: path.write_text("notes " * 99), "is not a video"),
        ("a.txt", lambda path: path.write_text("some notes\n" * 999), "no video|not a video"),
        ("a.mp4", sound_only, "only sound"),
        ("a.mkv", lambda path: write_video(path, [chart(8200, 16)]), "8200x16.*8192"),
        ("folder", lambda path: path.mkdir(), "no videos or pictures"),
    ],
)
def test_what_is_not_usable_video_is_refused_on_opening(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(InputError, match=cause) as refusal:
        open_source(tmp_path / name)
    assert name in str(refusal.value)


def test_a_playlist_file_opens_no_connection(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"
        (tmp_path / "a.m3u8").write_text(playlist)
        with pytest.raises(InputError):
            open_source(tmp_path / "a.m3u8")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_realtime_frames_arrive_on_the_files_clock(tmp_path):
    frames = read(write_video(tmp_path / "a.mp4", count_to(5), rate=50), realtime=True)
    assert np.diff([frame.arrived_s for frame in frames]) == pytest.approx([0.02] * 4)
    assert all(frame.captured_unix_ns for frame in frames)


def test_a_stop_request_ends_the_wait_for_the_next_frame(tmp_path):
    path = write_video(tmp_path / "a.mp4", count_to(3), times=[0, 4, 8])
    with closing(open_source(path, SourceOptions(realtime=True))) as source:
        frames = source.frames(stop := Event())
        next(frames)
        stop.set()
        assert list(frames) == []


def test_a_folder_of_videos_plays_as_one_past_a_bad_file(tmp_path, caplog):
    for name in ("v10.mp4", "v2.MKV"):
        write_video(tmp_path / name, count_to(2))
    (tmp_path / "v3.mp4").write_text("broken")
    frames = read(tmp_path)
    assert [(f.index, f.name, f.continues) for f in frames] == [
        (0, "v2.MKV", False),
        (1, "v2.MKV", True),
        (2, "v10.mp4", False),
        (3, "v10.mp4", True),
    ]
    assert times(frames) == pytest.approx([0, 0.04, 0.08, 0.12])
    assert "v3.mp4" in caplog.text
    assert [(f.index, f.continues) for f in read(tmp_path, every=3)] == [(0, False), (3, False)]


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.ts"])
def test_a_late_first_timestamp_adds_nothing_to_the_length(tmp_path, name):
    path = write_video(tmp_path / name, count_to(50), times=100 + np.arange(50) / 25)
    with closing(open_source(path)) as source:
        assert source.duration_s == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.avi"])
def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path, name):
    path = write_video(
        tmp_path / name, noisy(5), before=lambda video: video.metadata.update(title="Meniere")
    )
    assert b"Meniere" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Meniere", "Ménière".encode("latin-1")))
    assert len(read(path)) == 5


@pytest.mark.parametrize(("form", "codec"), [("mjpeg", "mjpeg"), ("m4v", "mpeg4")])
def test_a_bare_stream_is_timed_by_the_given_rate(tmp_path, form, codec):
    pixels = "yuvj420p" if form == "mjpeg" else "yuv420p"
    path = write_video(
        tmp_path / f"a.{form}", count_to(30), format=form, codec=codec, pixels=pixels
    )
    frames = read(path, rate=10, start_s=2)
    assert numbers(frames) == list(range(20, 30))
    assert frames[-1].time_s == pytest.approx(2.9)


def test_the_first_frame_arrives_when_it_is_asked_for(tmp_path):
    with closing(open_source(write_video(tmp_path / "a.mp4", count_to(3)))) as source:
        asked_s = time.perf_counter()
        assert next(source.frames(Event())).arrived_s >= asked_s
