"""A network camera on loopback, which can be unplugged, stalled and frozen."""

import base64
import socket
import struct
import time
from contextlib import suppress
from itertools import count
from threading import Event, Thread
from types import SimpleNamespace

import av

from video_files import numbered


def counting(number):
    """Past 255 it goes back to 128, so a low number is always an early frame."""
    return numbered(min(number, 128 + number % 128))


class LoopbackCamera:
    """Sends MPEG-TS over TCP to one client at a time. Frames spell their number."""

    def __init__(self, rate=50, draw=counting):
        self.rate, self.draw = rate, draw
        self.plugged, self.stalled, self.frozen = True, False, False
        self.connections = 0
        self._server = socket.create_server(("127.0.0.1", 0))
        self._server.settimeout(0.05)
        self.address = f"127.0.0.1:{self._server.getsockname()[1]}"
        self.url = f"tcp://{self.address}"
        self._closed = Event()
        self._thread = Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._thread.join()
        self._server.close()

    def _serve(self):
        while not self._closed.is_set():
            with suppress(OSError, av.FFmpegError), self._server.accept()[0] as client:
                if self.plugged:
                    self.connections += 1
                    client.settimeout(5)
                    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._talk_to(client)

    def _talk_to(self, client):
        self.send(SimpleNamespace(write=client.sendall))

    def send(self, wire, format="mpegts", **form):
        picture, start_s = self.draw(0), time.perf_counter()
        settings = {"container_options": {"flush_packets": "1", **form}, "buffer_size": 1316}
        with av.open(wire, "w", format, **settings) as container:
            options = {"preset": "ultrafast", "tune": "zerolatency", "g": "15", "threads": "1"}
            options["x264-params"] = "repeat-headers=1"
            stream = container.add_stream("libx264", self.rate, options)
            stream.cctx.height, stream.cctx.width = picture.shape[:2]
            for number in count():
                if self._closed.wait(start_s + number / self.rate - time.perf_counter()):
                    return
                if not self.plugged:
                    return
                if not self.stalled:
                    picture = picture if self.frozen else self.draw(number)
                    frame = av.VideoFrame.from_ndarray(picture).reformat(
                        format="yuv420p", threads=1
                    )
                    frame.pts = number
                    container.mux(stream.encode(frame))


class Lossy(LoopbackCamera):
    """Loses the writes whose numbers `is_lost` picks."""

    def __init__(self, is_lost, **options):
        super().__init__(**options)
        self.is_lost = is_lost

    def _talk_to(self, client):
        numbers = count()

        def write(data):
            if not self.is_lost(next(numbers)):
                client.sendall(data)

        self.send(SimpleNamespace(write=write))


class RtspCamera(LoopbackCamera):
    """The same pictures as RTP inside an RTSP session, behind a password."""

    LOGIN = "admin:hunter2"
    SDP = "v=0\r\ns=-\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:0\r\n"

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.url = f"rtsp://{self.LOGIN}@{self.address}/live"

    def _talk_to(self, client):
        def interleave(packet):
            is_rtcp = 200 <= packet[1] <= 204
            client.sendall(struct.pack(">cBH", b"$", is_rtcp, len(packet)) + packet)

        while request := client.recv(4096).decode():
            client.sendall(self._reply(request).encode())
            if request.startswith("PLAY"):
                return self.send(SimpleNamespace(write=interleave), "rtp")
        return None

    def _reply(self, request):
        number = request.partition("CSeq: ")[2].split()[0]
        if base64.b64encode(self.LOGIN.encode()).decode() not in request:
            status, headers = "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"'
        else:
            status, headers = "200 OK", "Session: 1\r\nTransport: RTP/AVP/TCP;interleaved=0-1"
        body = self.SDP if request.startswith("DESCRIBE") else ""
        head = f"RTSP/1.0 {status}\r\nCSeq: {number}\r\n{headers}\r\nContent-Length: {len(body)}"
        return f"{head}\r\n\r\n{body}"
