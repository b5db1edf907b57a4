"""Pipes and capture devices, and connecting again to a camera that was lost."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import av
from av.container import InputContainer

from rtseg.errors import InputError
from rtseg.video.backlog import read_ahead
from rtseg.video.decoder import Decoder
from rtseg.video.devices import Device
from rtseg.video.frame import Frame
from rtseg.video.modes import Mode
from rtseg.video.relay import Relayed
from rtseg.video.source import SourceOptions

SILENCE_S = 3.0  # after which a connection is given up and made again
_RETRY_S = 0.25
# Look no further into a stream than it takes to find its video: what is read meanwhile is late.
QUICK_PROBE = {"analyzeduration": "200000", "fpsprobesize": "0"}


class Pipe(Relayed):
    """Standard input or a named pipe. It ends when its writer does."""

    def __init__(self, path: Path | None, options: SourceOptions) -> None:
        super().__init__(str(path or "Standard input"), options)
        self.files = (path or Path("/dev/stdin"),)
        self._target = f"file:{path}" if path else "pipe:0"

    def _read(self) -> Iterator[Frame]:
        settings = {"protocol_whitelist": "file,pipe", **(QUICK_PROBE if self.live else {})}
        unusable = InputError(f"{self.name} brings no video: send Matroska, NUT or MPEG-TS.")
        try:
            container = av.open(self._target, "r", container_options=settings)
        except av.FFmpegError:
            raise unusable from None
        with container:
            decoder = Decoder(container, self.name, self.options, live=self.live)
            self.rate, self._has_clock = decoder.rate, decoder.has_clock
            period_s = 1 / decoder.rate if decoder.has_clock else None
            probed = partial(read_ahead, period_s=period_s, on_camera=self._as_camera)
            with closing(decoder.frames(through=probed if self.live else None)) as frames:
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
    _has_answered = False

    def _read(self) -> Iterator[Frame]:
        while True:
            try:
                with self._connect() as container:
                    self._has_answered = True
                    yield from self._frames_of(container)
            except (OSError, av.FFmpegError) as error:
                if not self._has_answered:
                    refusal = self._refusal(error)
                    break
            except InputError:
                if not self._opened.is_set():
                    raise
            if not self.is_camera or self._closed.wait(_RETRY_S):
                return
        raise refusal  # out here, to be rid of FFmpeg's error, which holds the whole URL

    @abstractmethod
    def _connect(self) -> InputContainer: ...

    @abstractmethod
    def _frames_of(self, container: InputContainer) -> Iterator[Frame]: ...

    @abstractmethod
    def _refusal(self, error: OSError | av.FFmpegError) -> InputError: ...


class CaptureDevice(Reconnecting):
    def __init__(self, device: Device, options: SourceOptions) -> None:
        super().__init__(device.name, options)
        self._device = device
        self._settings: dict[str, str] | None = None

    def _connect(self) -> InputContainer:
        if self._settings is None:
            self._settings = self._device.settings(self.options)
        return self._device.open(self._settings)

    def _frames_of(self, container: InputContainer) -> Iterator[Frame]:
        decoder = Decoder(container, self.name, self.options, live=True)
        if not self._opened.is_set():  # though no frame has come: its input may be unplugged
            self._describe(decoder)
            self._opened.set()
        yield from decoder.frames(SILENCE_S)

    def _describe(self, decoder: Decoder) -> None:
        """Name the mode that the driver really gave."""
        self.rate, codec = decoder.rate, decoder.stream.cctx
        if codec.width:  # a recording that starts with no signal takes this size
            self._shape = codec.height, codec.width
        format_name = codec.pix_fmt if codec.name == "rawvideo" else codec.name
        self.name += f" ({Mode(codec.width, codec.height, decoder.rate, format_name or '')})"

    def _refusal(self, error: OSError | av.FFmpegError) -> InputError:
        return self._device.refusal(error)
