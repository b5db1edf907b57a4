"""Pipes, network streams and capture devices."""

import math
import re
import ssl
import warnings
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import av
from av.container import InputContainer

from rtseg.errors import InputError, RunError
from rtseg.video.decoder import Decoder
from rtseg.video.devices import Device
from rtseg.video.frame import Frame
from rtseg.video.modes import Mode
from rtseg.video.relay import Relayed
from rtseg.video.source import SourceOptions

_SILENCE_S = 3.0  # after which a connection is given up and made again
_CONNECT_S = 8.0
_RETRY_S = 0.25
# Look no further into a stream than it takes to find its video: what is read meanwhile is late.
_QUICK_PROBE = {"analyzeduration": "200000", "fpsprobesize": "0"}
_PIPE_IT_IN = "Pipe it in: ffmpeg -i URL -an -c:v copy -f mpegts - | rtseg-run --source -"


class Pipe(Relayed):
    """Standard input or a named pipe. It ends when its writer does."""

    def __init__(self, path: Path | None, options: SourceOptions) -> None:
        super().__init__(str(path or "Standard input"), options)
        self.files = (path or Path("/dev/stdin"),)
        self._target = f"file:{path}" if path else "pipe:0"

    def _read(self) -> Iterator[Frame]:
        settings = {"protocol_whitelist": "file,pipe", **(_QUICK_PROBE if self.live else {})}
        unusable = InputError(f"{self.name} brings no video: send Matroska, NUT or MPEG-TS.")
        try:
            container = av.open(self._target, "r", container_options=settings)
        except av.FFmpegError:
            raise unusable from None
        with container:
            decoder = Decoder(container, self.name, self.options, live=self.live)
            self.rate = decoder.rate
            with closing(
                decoder.frames(on_camera=self._as_camera if self.live else None)
            ) as frames:
                for frame in frames:
                    self._opened.set()
                    yield frame
        if not self._opened.is_set():
            raise unusable
        decoder.report_damage()

    def _as_camera(self) -> None:
        self.is_camera = True


class Reconnecting(Relayed):
    """Once a camera has worked it never ends: whatever goes wrong, it is connected again."""

    is_camera = True

    def _read(self) -> Iterator[Frame]:
        while True:
            try:
                with self._connect() as container:
                    yield from self._frames_of(container)
            except (OSError, av.FFmpegError) as error:
                if not self._opened.is_set():
                    raise self._refusal(error) from None  # FFmpeg's error holds the whole URL
            except InputError:
                if not self._opened.is_set():
                    raise
            if not self.is_camera or self._closed.wait(_RETRY_S):
                return

    def _frames_of(self, container: InputContainer) -> Iterator[Frame]:
        decoder = Decoder(container, self.name, self.options, live=True)
        if not self._opened.is_set():
            self._describe(container, decoder)
            self._opened.set()
        with closing(decoder.frames(_SILENCE_S if self.is_camera else math.inf)) as frames:
            for frame in frames:
                yield frame if self.is_camera else replace(frame, captured_unix_ns=None)
        if self.is_camera:
            return
        if decoder.was_cut_off:
            raise RunError(f"{self.name} stopped sending before its end: download it first.")
        decoder.report_damage(self.duration_s)

    def _describe(self, container: InputContainer, decoder: Decoder) -> None:
        self.rate = decoder.rate
        if decoder.stream.cctx.width:  # a recording that starts with no signal takes this size
            self._shape = decoder.stream.cctx.height, decoder.stream.cctx.width

    @abstractmethod
    def _connect(self) -> InputContainer: ...

    @abstractmethod
    def _refusal(self, error: OSError | av.FFmpegError) -> InputError: ...


class NetworkStream(Reconnecting):
    def __init__(self, url: str, options: SourceOptions) -> None:
        super().__init__(without_secrets(url), options)
        self._url = url

    def _connect(self) -> InputContainer:
        settings = {
            **_QUICK_PROBE,
            "rtsp_flags": "prefer_tcp",  # lost packets would smear the picture
            "allowed_media_types": "video",
            "buffer_size": str(4 << 20),  # room for a key frame, which comes as one burst of UDP
            "overrun_nonfatal": "1",
            "tls_verify": "1",
        }
        if authorities := ssl.get_default_verify_paths().cafile:  # PyAV's wheel may know none
            settings["ca_file"] = authorities
        # No protocol takes them all, and a URL may lead on to any other.
        warnings.filterwarnings("ignore", f".*'({'|'.join(settings)})'", av.UnusedOptionWarning)
        return av.open(self._url, "r", container_options=settings, timeout=(_CONNECT_S, _SILENCE_S))

    def _describe(self, container: InputContainer, decoder: Decoder) -> None:
        """A URL with a length is a file on a server: it keeps every frame, and it ends."""
        super()._describe(container, decoder)
        if container.duration:
            self.is_camera, self.live = False, self.options.realtime
            self.duration_s = container.duration / av.time_base
            self.frame_count = decoder.stream.frames or None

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


class CaptureDevice(Reconnecting):
    def __init__(self, device: Device, options: SourceOptions) -> None:
        super().__init__(device.name, options)
        self._device = device
        self._settings: dict[str, str] | None = None

    def _connect(self) -> InputContainer:
        if self._settings is None:
            self._settings = self._device.settings(self.options)
        return self._device.open(self._settings)

    def _describe(self, container: InputContainer, decoder: Decoder) -> None:
        """Name the mode that the driver really gave."""
        super()._describe(container, decoder)
        codec = decoder.stream.cctx
        format_name = codec.pix_fmt if codec.name == "rawvideo" else codec.name
        self.name += f" ({Mode(codec.width, codec.height, decoder.rate, format_name or '')})"

    def _refusal(self, error: OSError | av.FFmpegError) -> InputError:
        return self._device.refusal(error)


def without_secrets(url: str) -> str:
    """Only the scheme, host and port: cameras also take passwords in the path and the query."""
    scheme, _, rest = url.partition("://")
    login, _, place = rest.rpartition("@")
    if re.search(r"[/?#]", login):  # the @ may be in the password or after the host
        return f"{scheme}://..."
    return f"{scheme}://{re.split(r'[/?#]', place)[0]}"
