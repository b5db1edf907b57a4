import os
import shutil
import socket
import subprocess
import time
import traceback
import weakref
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.server import HTTPServer, HTTPSServer, SimpleHTTPRequestHandler
from itertools import islice
from threading import Event, Thread
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from live_camera import LoopbackCamera, Lossy, RtspCamera
from rtseg.errors import InputError, RunError
from rtseg.video import backlog, network, relay
from rtseg.video.decoder import Decoder
from rtseg.video.network import without_secrets
from rtseg.video.sources import SourceOptions, open_source
from video_files import count_to, number_in, numbered, numbers, read, write_index_first, write_video


class Watcher:
    def __init__(self, source):
        self.stop, self.seen = Event(), []
        self.frames = source.frames(self.stop)

    def until(self, has_signal):
        for frame in islice(self.frames, 500):
            self.seen.append(frame)
            if frame.has_signal == has_signal:
                return frame
        pytest.fail(f"has_signal never became {has_signal}")


@contextmanager
def watching(what, **options):
    with closing(open_source(what, SourceOptions(**options))) as source:
        assert source.live
        yield Watcher(source)


@pytest.mark.parametrize(
    ("kind", "switch", "fault"),
    [
        (LoopbackCamera, "plugged", False),
        (LoopbackCamera, "stalled", True),
        (LoopbackCamera, "frozen", True),
        (RtspCamera, "plugged", False),
    ],
)
def test_a_lost_signal_is_reported_and_recovered(kind, switch, fault):
    with kind() as camera, watching(camera.url) as watcher:
        watcher.until(has_signal=True)
        setattr(camera, switch, fault)
        lost = watcher.until(has_signal=False)
        setattr(camera, switch, not fault)
        back = watcher.until(has_signal=True)
    assert (lost.width, lost.height) == (64, 48)
    assert not back.continues
    assert [frame.index for frame in watcher.seen] == list(range(len(watcher.seen)))
    assert watcher.seen[0].time_s == 0
    assert (np.diff([frame.time_s for frame in watcher.seen]) > 0).all()
    assert all(frame.captured_unix_ns for frame in watcher.seen)


def test_a_long_stall_brings_a_new_connection_and_no_stale_frame(monkeypatch):
    monkeypatch.setattr(network, "SILENCE_S", 1.0)
    with LoopbackCamera() as camera, watching(camera.url) as watcher:
        watcher.until(has_signal=True)
        camera.stalled = True
        watcher.until(has_signal=False)
        assert not any(frame.has_signal for frame in islice(watcher.frames, 8))
        camera.stalled = False
        watcher.until(has_signal=True)
    assert camera.connections > 1


def test_a_stop_request_is_obeyed_while_the_source_is_stuck():
    release = Event()

    def stuck():
        yield numbered(1)
        release.wait()

    with watching(stuck(), realtime=True) as watcher:
        watcher.until(has_signal=False)
        watcher.stop.set()
        assert list(watcher.frames) == []
    release.set()


def test_frames_sent_during_warm_up_are_not_played_late(forty_frames_read):
    with LoopbackCamera() as camera, watching(camera.url) as watcher:
        assert forty_frames_read.wait(60)
        assert number_in(watcher.until(has_signal=True).rgb()) >= 40


def free_port(kind):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def test_udp_is_joined_in_the_middle():
    url = f"udp://127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
    with LoopbackCamera() as camera:
        sender = Thread(target=camera.send, args=(url,))
        sender.start()
        with watching(url) as watcher:
            shown = numbers(watcher.until(has_signal=True) for _ in range(5))
    sender.join()
    assert (np.diff(shown) % 128 == 1).all()


@pytest.mark.parametrize(
    ("password", "cause"), [("wrong", "Unauthorized"), ("a@127.0.0.1#b", "%23")]
)
def test_a_wrong_password_is_named_as_the_cause(password, cause):
    with RtspCamera() as camera, pytest.raises(InputError, match=cause):
        open_source(camera.url.replace("hunter2", password).replace("rtsp", "RTSP"))


@pytest.mark.parametrize("scheme", ["rtsp", "http", "srt"])
def test_a_password_is_in_no_error(scheme):
    address = f"127.0.0.1:{free_port(socket.SOCK_STREAM)}"
    secret = "hunter" + "2"
    with pytest.raises(InputError, match=address) as refusal:
        open_source(f"{scheme}://admin:{secret}@{address}/live?passphrase={secret}")
    assert secret not in "".join(traceback.format_exception(refusal.value))
    assert refusal.value.__context__ is None


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:secret@camera:554/live",
        "rtsp://admin:a@secret@camera/live",
        "rtsp://admin:secret/?#@camera/live",
        "rtsp://camera/user=admin&password=secret",
        "srt://camera:9000?passphrase=a@secret",
    ],
)
def test_a_password_is_left_out_wherever_it_stands(url):
    assert "secret" not in without_secrets(url)


@pytest.mark.parametrize(
    "text", ["admin:secret@camera/live", "rtsp:admin:secret@camera", "rtsp:/camera?key=secret"]
)
def test_a_mistyped_url_is_not_repeated(text):
    with pytest.raises(InputError, match="no URL") as refusal:
        open_source(text)
    assert "secret" not in str(refusal.value)


@contextmanager
def serving(folder, handler=SimpleHTTPRequestHandler, certificate=None):
    scheme, kind = "http", HTTPServer
    if certificate:
        scheme, kind = "https", partial(HTTPSServer, certfile=certificate)
    with kind(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"{scheme}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


FRAGMENTS = {"movflags": "frag_keyframe+empty_moov"}


class Lengthless(SimpleHTTPRequestHandler):
    def send_header(self, keyword, value):
        if keyword == "Content-Length":
            keyword, value = "Transfer-Encoding", "chunked"
        super().send_header(keyword, value)

    def copyfile(self, file, output):
        data = file.read()
        output.write(b"%x\r\n%b\r\n0\r\n\r\n" % (len(data), data))


@pytest.mark.parametrize(("name", "form"), [("a.mkv", {}), ("a.ts", {}), ("a.mp4", FRAGMENTS)])
@pytest.mark.parametrize(
    ("handler", "room"), [(SimpleHTTPRequestHandler, 1000), (Lengthless, 1000), (Lengthless, 7)]
)
def test_a_file_on_a_server_keeps_every_frame_and_ends(
    tmp_path, monkeypatch, caplog, name, form, handler, room
):
    monkeypatch.setattr(backlog, "_MOST_HELD_PACKETS", room)
    write_video(tmp_path / name, count_to(20), rate=2, container_options=form)
    with serving(tmp_path, handler) as url, closing(open_source(f"{url}/{name}")) as source:
        assert not source.live
        frames = list(source.frames(Event()))
    assert numbers(frames) == [frame.index for frame in frames] == list(range(20))
    assert source.rate == 2
    assert not caplog.messages


def test_a_live_playlist_plays_at_its_own_pace_and_never_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(network, "SILENCE_S", 0.3)
    playlist, form = tmp_path / "a.m3u8", {"hls_time": "0.3", "hls_list_size": "0"}
    write_video(playlist, count_to(40), container_options=form, options={"g": "8", "bf": "0"})
    head, *segments = playlist.read_text().removesuffix("#EXT-X-ENDLIST\n").split("#EXTINF")
    playlist.write_text("#EXTINF".join([head, *segments[:4]]))
    with serving(tmp_path) as url, watching(f"{url}/a.m3u8") as watcher:
        watcher.until(has_signal=True)
        watcher.until(has_signal=False)
        playlist.write_text("#EXTINF".join([head, *segments]))
        watcher.until(has_signal=True)
        watcher.until(has_signal=False)
        playlist.write_text("#EXTINF".join([head, *segments]) + "#EXT-X-ENDLIST\n")
        assert not any(frame.has_signal for frame in islice(watcher.frames, 8))
    shown = [frame for frame in watcher.seen if frame.has_signal]
    assert (np.diff(numbers(shown)) > 0).all()
    assert {*range(20, 30), *range(32, 38)} <= {*numbers(shown)}  # FFmpeg keeps the last two
    assert shown[-1].arrived_s - shown[-6].arrived_s > 0.05  # though they came at once


@pytest.mark.parametrize(("kind", "form"), [("mpegts", {}), ("mp4", FRAGMENTS)])
def test_video_with_no_length_is_a_camera_if_it_comes_at_its_own_pace(tmp_path, kind, form):
    class Relay(SimpleHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            with suppress(OSError, av.FFmpegError):
                camera.send(SimpleNamespace(write=self.wfile.write), kind, **form)

    with LoopbackCamera() as camera, serving(tmp_path, Relay) as url, watching(url) as watcher:
        shown = numbers(watcher.until(has_signal=True) for _ in range(5))
    assert shown[0] >= 20  # what came while it was in doubt is stale
    assert (np.diff(shown) % 128 == 1).all()


def test_a_file_that_ends_with_its_connection_is_whole_and_says_that_it_cannot_know(
    tmp_path, caplog
):
    class Closing(SimpleHTTPRequestHandler):
        def send_header(self, keyword, value):
            if keyword != "Content-Length":
                super().send_header(keyword, value)

    write_video(tmp_path / "a.ts", count_to(100), rate=5)
    with serving(tmp_path, Closing) as url, closing(open_source(f"{url}/a.ts")) as source:
        assert numbers(islice(source.frames(Event()), 101)) == list(range(100))
    assert ["gave no length" in message for message in caplog.messages] == [True]


def test_a_slow_fragment_is_from_a_camera_until_it_repeats_itself(tmp_path, caplog):
    class Slow(Lengthless):
        def do_GET(self):
            time.sleep(0.4)  # as long as the fragment plays
            super().do_GET()

    write_video(tmp_path / "a.mp4", count_to(10), container_options=FRAGMENTS)
    with serving(tmp_path, Slow) as url, watching(f"{url}/a.mp4") as watcher:
        write_video(tmp_path / "b.mp4", count_to(15)[10:], container_options=FRAGMENTS)
        (tmp_path / "b.mp4").replace(tmp_path / "a.mp4")
        shown = numbers(frame for frame in islice(watcher.frames, 50) if frame.has_signal)
    assert shown[-6:] == list(range(9, 15))
    assert "repeats" in caplog.text


def test_a_camera_with_no_clock_is_timed_by_arrival(tmp_path):
    class Mjpeg(SimpleHTTPRequestHandler):
        def do_GET(self):
            jpeg = cv2.imencode(".jpg", numbered(1, 640, 480))[1].tobytes()
            part = b"--a\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=a")
            self.send_header("Content-Length", str(2**31 - 1))
            self.end_headers()
            with suppress(OSError):
                while self.wfile.write(part + jpeg + b"\r\n"):
                    time.sleep(0.1)

    with serving(tmp_path, Mjpeg) as url, watching(url) as watcher:
        first, *_, last = islice(watcher.frames, 6)
    assert last.time_s - first.time_s == pytest.approx(last.arrived_s - first.arrived_s, abs=0.02)


def test_a_stream_opens_only_once_a_key_frame_tells_its_size(monkeypatch):
    monkeypatch.setattr(relay, "PATIENCE_S", 0.1)
    with Lossy(lambda number: number < 3, rate=20) as camera, watching(camera.url) as watcher:
        assert next(watcher.frames).width == 64


def test_lost_packets_are_reported_once(caplog):
    with Lossy(lambda _: False) as camera, watching(camera.url) as watcher:
        shown = (frame for frame in watcher.frames if frame.has_signal)
        assert len(list(islice(shown, 60))) == 60
        assert not caplog.messages
        camera.is_lost = lambda number: number % 7 == 0
        assert len(list(islice(shown, 30))) == 30
    assert ["lost data" in message for message in caplog.messages] == [True]


def test_a_lost_connection_leaves_no_decoder_to_the_garbage_collector(tmp_path):
    with av.open(write_video(tmp_path / "a.mkv", count_to(3))) as container:
        decoder = Decoder(container, "a", SourceOptions(), live=True)
        assert len(list(decoder.frames())) == 3
    left = weakref.ref(decoder)
    del decoder
    assert left() is None


@pytest.fixture
def certificate(tmp_path):
    """Self-signed, with its key."""
    if not shutil.which("openssl"):
        pytest.skip("needs the openssl command")
    path = tmp_path / "server.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", path, "-out", path]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    return path


def test_a_private_authority_is_trusted_only_once_it_is_named(tmp_path, certificate, monkeypatch):
    write_video(tmp_path / "a.mkv", count_to(5))
    with serving(tmp_path, certificate=certificate) as url:
        with pytest.raises(InputError, match="Cannot open"):
            read(f"{url}/a.mkv")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert numbers(read(f"{url}/a.mkv")) == list(range(5))


def test_segments_that_cannot_be_verified_are_explained(tmp_path, certificate, monkeypatch):
    write_video(tmp_path / "a.m3u8", count_to(5))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with (
        serving(tmp_path, certificate=certificate) as url,
        pytest.raises(InputError, match=r"segments.*certificate"),
    ):
        read(f"{url}/a.m3u8")
    with serving(tmp_path) as url:
        assert numbers(read(f"{url}/a.m3u8")) == list(range(5))


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_a_server_that_stalls_in_a_file_fails_the_run(tmp_path, monkeypatch, name):
    class Stalling(SimpleHTTPRequestHandler):
        def copyfile(self, file, output):
            data = file.read()
            output.write(data[: len(data) // 2])
            self.rfile.read()  # until the client gives up

    monkeypatch.setattr(network, "SILENCE_S", 0.3)
    pictures = np.random.default_rng(0).integers(0, 256, (100, 64, 64, 3), np.uint8)
    write_index_first(tmp_path / name, pictures)
    with serving(tmp_path, Stalling) as url, pytest.raises(RunError, match="stopped sending"):
        read(f"{url}/{name}")


@pytest.mark.parametrize("realtime", [False, True])
def test_a_pipe_gives_every_frame_on_its_own_clock(tmp_path, monkeypatch, realtime):
    monkeypatch.setattr(relay, "PATIENCE_S", np.inf)  # a stall would move the clock on
    video = write_video(tmp_path / "a.ts", count_to(20), rate=100).read_bytes()
    os.mkfifo(tmp_path / "pipe")
    Thread(target=(tmp_path / "pipe").write_bytes, args=(video,)).start()
    frames = read(tmp_path / "pipe", realtime=realtime)
    assert numbers(frames) == list(range(20))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(20) / 100)


def test_a_pipe_with_no_video_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    Thread(target=(tmp_path / "pipe").write_text, args=("words",)).start()
    with pytest.raises(InputError, match="no video"):
        open_source(tmp_path / "pipe")
