"""What a URL leads to: a camera, or a file on a server."""

import errno
import logging
import math
import re
import ssl
import time
import warnings
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import dropwhile

import av
from av.container import InputContainer

from rtseg.errors import InputError, RunError
from rtseg.video.backlog import Unrepeated, keep_from_last_key_frame
from rtseg.video.decoder import Decoder
from rtseg.video.frame import Frame
from rtseg.video.source import SourceOptions
from rtseg.video.streams import QUICK_PROBE, SILENCE_S, Reconnecting
from rtseg.video.timing import paced

_CONNECT_S = 8.0
_JOINING_S = 1.0  # a stream that is joined in the middle looks damaged at first
_WARN_EVERY_S = 60
_LONG_FRAGMENT_S = 0.5
_ENDLESS_BYTES = (2**31 - 1, 2**32 - 1, 2**63 - 1)  # lengths that cameras make up
_PIPE_IT_IN = (
    "Pipe it in: ffmpeg -i URL -an -c:v copy -f mpegts - | rtseg-run --source - "
    "(for a camera, add -re before -i, and --realtime)"
)

log = logging.getLogger(__name__)


class NetworkStream(Reconnecting):
    """Opens with its first picture, since only that tells its size."""

    def __init__(self, url: str, options: SourceOptions) -> None:
        scheme, _, rest = url.partition("://")
        if re.match(r"[^/?]*#.*@", rest):  # FFmpeg would look up part of the password as a host
            raise InputError("The URL's login holds a #: write it as %23.")
        self._url = f"{scheme.lower()}://{rest}"
        super().__init__(without_secrets(self._url), options)
        self._unrepeated = Unrepeated()
        self._first_sizes: list[int] = []  # of the frames that the last connection began with
        self._asked_s = self._warned_s = -math.inf

    def _connect(self) -> InputContainer:
        settings = {
            **QUICK_PROBE,
            "rtsp_flags": "prefer_tcp",  # lost packets would smear the picture
            "allowed_media_types": "video",
            "buffer_size": str(4 << 20),  # room for a key frame, which comes as one burst of UDP
            "merge_pmt_versions": "1",  # a sender that restarts may give its video another PID
            "overrun_nonfatal": "1",
            "tls_verify": "1",
        }
        if authorities := ssl.get_default_verify_paths().cafile:  # PyAV's wheel may know none
            settings["ca_file"] = authorities
        # No protocol takes them all, and a URL may lead on to any other.
        warnings.filterwarnings("ignore", f".*'({'|'.join(settings)})'", av.UnusedOptionWarning)
        self._asked_s = time.perf_counter()
        return av.open(self._url, "r", container_options=settings, timeout=(_CONNECT_S, SILENCE_S))

    def _frames_of(self, container: InputContainer) -> Iterator[Frame]:
        decoder = Decoder(container, self.name, self.options, live=True)
        self._has_clock, is_stored = decoder.has_clock, _is_stored(container, decoder.stream)
        if not is_stored and self._starts_as_before(container, decoder.stream):
            log.warning("%s repeats, so it is a file: download it to keep every frame.", self.name)
            self.is_camera = False
            return
        if not self._opened.is_set():
            is_stored = is_stored or self._proves_stored(container, decoder)
            self.rate, self.is_camera = decoder.rate, not is_stored
            self.live = self.is_camera or self.options.realtime
        elif is_stored:
            return  # what a camera left behind when it stopped
        read = self._of_file if is_stored else self._of_camera
        with closing(read(container, decoder)) as frames:
            for frame in frames:
                self._opened.set()
                yield frame

    def _proves_stored(self, container: InputContainer, decoder: Decoder) -> bool:
        """A web server that converts or relays a file sends it with no length."""
        is_download = self._url.startswith("http") and container.format.name != "hls"
        is_quick = is_download and decoder.comes_like_a_file(self._asked_s)
        return is_quick and decoder.cut_off_by in (None, errno.EIO)  # not if it then fell silent

    def _of_file(self, container: InputContainer, decoder: Decoder) -> Generator[Frame]:
        if container.duration and not _is_fragmented(container, decoder.stream):
            self.duration_s = container.duration / av.time_base
            self.frame_count = decoder.stream.frames or None
        with closing(decoder.frames()) as frames:
            yield from (replace(frame, captured_unix_ns=None) for frame in frames)
        # With no length, FFmpeg cannot tell a server that has finished from one that broke off.
        if decoder.cut_off_by == errno.EIO and not _is_stored(container, decoder.stream):
            log.warning("%s gave no length, and hung up: check that the end came.", self.name)
        elif decoder.cut_off_by:
            raise RunError(f"{self.name} stopped sending before its end: download it first.")
        decoder.report_damage(self.duration_s)

    def _of_camera(self, container: InputContainer, decoder: Decoder) -> Generator[Frame]:
        is_playlist = container.format.name == "hls"
        is_fragmented = _is_fragmented(container, decoder.stream)
        # Long bursts need slack, but a quick camera must not keep the delay of one stall.
        needs_slack = is_playlist or (container.duration or 0) > _LONG_FRAGMENT_S * av.time_base
        checked_s, began_s = _JOINING_S, time.perf_counter() if decoder.backlog else None
        keep_from_last_key_frame(decoder.backlog)
        with closing(decoder.frames(SILENCE_S, self._unrepeated if is_playlist else None)) as raw:
            fresh = dropwhile(lambda _: decoder.backlog, raw)
            evened = paced(
                fresh, self._closed, are_stored=False, catches_up=not needs_slack, began_s=began_s
            )
            for frame in evened if is_playlist or is_fragmented else fresh:
                # A playlist loses no packet, though it may seem to between segments.
                if not is_playlist and decoder.is_damaged_after(checked_s):
                    checked_s = frame.time_s
                    self._warn_of_loss()
                yield frame
        if decoder.cut_off_by:  # no file's end, and a blank picture too would start as before
            self._first_sizes = []

    def _starts_as_before(self, container: InputContainer, stream: av.VideoStream) -> bool:
        before, self._first_sizes = self._first_sizes, [each.size for each in stream.index_entries]
        return _is_fragmented(container, stream) and len(before) > 1 and before == self._first_sizes

    def _warn_of_loss(self) -> None:
        if time.monotonic() - self._warned_s > _WARN_EVERY_S:
            self._warned_s = time.monotonic()
            log.warning("%s lost data, which smears pictures until a key frame.", self.name)

    def _refusal(self, error: OSError | av.FFmpegError) -> InputError:
        if isinstance(error, av.error.ProtocolNotFoundError):
            return InputError(f"This build of PyAV cannot open {self.name}. {_PIPE_IT_IN}")
        if isinstance(error, av.InvalidDataError) and re.match(r"https:.*\.m3u8", self._url):
            # FFmpeg keeps ca_file from a playlist's segments.
            return InputError(
                f"Cannot read the segments of {self.name}: PyAV may not know the authority of "
                f"their certificate. {_PIPE_IT_IN}"
            )
        cause = "it sent nothing" if isinstance(error, av.error.ExitError) else error.strerror
        return InputError(f"Cannot open {self.name}: {cause}. Check the address and the sender.")


def _is_stored(container: InputContainer, stream: av.VideoStream) -> bool:
    """What has a length, in bytes or in time, is a file."""
    if container.format.name == "hls":  # whose size is only that of the list
        return bool(container.duration)
    has_size = (
        container.size not in (None, 0, *_ENDLESS_BYTES) and container.format.name != "mpjpeg"
    )
    return has_size or bool(container.duration and not _is_fragmented(container, stream))


def _is_fragmented(container: InputContainer, stream: av.VideoStream) -> bool:
    """An MP4 with no index, whose duration may be only that of the part read so far."""
    return "mp4" in container.format.name and not stream.frames


def without_secrets(url: str) -> str:
    """Only the scheme, host and port: cameras also take passwords in the path and the query."""
    scheme, _, rest = url.partition("://")
    login, _, place = rest.rpartition("@")
    if re.search(r"[/?#]", login):  # the @ may be in the password or after the host
        return f"{scheme}://..."
    return f"{scheme}://{re.split(r'[/?#]', place)[0]}"
