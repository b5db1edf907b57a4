"""The stages, on threads.

capture ─▶ frames ─▶ workers (one a core) ─▶ turns ─▶ the same workers ─▶ results ─▶ the caller
decode,              both pathways and                pick, tools and tracks,
field of view        selector, side by side           one frame at a time, in order
"""

import atexit
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from rtseg.arrays import Floats
from rtseg.pipeline.channel import Channel
from rtseg.pipeline.meter import Meter
from rtseg.result import Result
from rtseg.segmentation.prediction import Prediction
from rtseg.segmentation.segmenter import Segmenter
from rtseg.segmentation.selectors import SteadyPick
from rtseg.video.cores import give_way, usable_cores
from rtseg.video.frame import Frame
from rtseg.video.sources import Source, SourceLike, SourceOptions, open_source
from rtseg.views.field import Field
from rtseg.views.field_finder import FieldFollower

MOST_WORKERS = 8  # more would wait for their turn to finish
GPU_WORKERS = 2
# Frames that may wait at each end. A live source drops beyond this, which bounds its delay.
WAITING_FRAMES = 3
JOIN_TIMEOUT_S = 1.5  # for the capture thread, which may be deep in a seek or a slow disk


@dataclass
class _Turn:
    frame: Frame
    field: Field
    scene: int  # counts cuts, so that one is noticed even if its frame is dropped
    answer: Future[tuple[Prediction, Floats] | None]  # None where there is no signal


class Pipeline:
    """Iterate inside a `with` block for each frame's result, in order. It closes the source."""

    def __init__(self, source: Source, segmenter: Segmenter, max_frames: int | None = None) -> None:
        self.source, self.segmenter = source, segmenter
        source.most_frames = max_frames
        self._tracker = segmenter.new_tool_finder()
        self._meter = Meter()
        self.timed = self._meter.timed
        workers = GPU_WORKERS if segmenter.on_gpu else min(usable_cores(), MOST_WORKERS)
        self._workers = workers
        self._frames: Channel[_Turn] = Channel(WAITING_FRAMES, lossy=source.live)
        self._turns: Channel[_Turn] = Channel(workers + 1)
        self._results: Channel[Result] = Channel(WAITING_FRAMES, lossy=source.live)
        self._skipped = 0  # by a live source that could not read them in time
        self._taking, self._finishing = threading.Lock(), threading.Lock()
        self._pick, self._scene, self._working = SteadyPick(), 0, workers
        self._stopping, self._is_stopped = threading.Event(), False
        self._errors: list[BaseException] = []
        self._threads = [
            threading.Thread(target=self._guard, args=[stage], name=stage.__name__, daemon=True)
            for stage in [*[self._work] * workers, self._capture]
        ]

    def __enter__(self) -> Pipeline:
        return self

    def __exit__(self, *_: object) -> None:
        if threading.current_thread() in self._threads:
            # The garbage collector is closing an abandoned stream, and may hold a stage's lock.
            threading.Thread(target=self.__exit__, name="close").start()
            return
        atexit.unregister(self.__exit__)
        self._abort()
        for thread in self._threads:
            if thread.is_alive():
                thread.join(JOIN_TIMEOUT_S if thread is self._threads[-1] else None)
        self.source.close()

    def __iter__(self) -> Iterator[Result]:
        # A stream that is left unfinished would otherwise have its threads killed in mid-frame.
        atexit.register(self.__exit__)
        # Started only now, so that a live clock does not run while the caller gets ready.
        for thread in self._threads:
            if thread.ident is None:
                thread.start()
        for result in self._results:
            self._meter.count(result.latency_ms if result.source.has_signal else None)
            yield result
        if self._errors:
            raise self._errors[0]

    def stop(self) -> None:
        """Read no more frames; those already read still arrive. Safe from any thread,
        and from a signal's handler."""
        if not self._is_stopped:  # a handler that interrupts `set` would wait for its own lock
            self._is_stopped = True
            self._stopping.set()
        self._frames.close()

    @property
    def dropped(self) -> int:
        return self._skipped + self._frames.dropped + self._results.dropped

    def summary(self) -> dict[str, Any]:
        return {
            "frames_in": self._skipped + self._frames.accepted,
            "frames_out": self._meter.results,
            "dropped": self.dropped,
            "fps": self._meter.fps("pathways", self._workers),
            "engine": self.segmenter.engine,
            "latency_ms": self._meter.latency_ms(),
            "stages_ms": self._meter.stages_ms(),
        }

    def _guard(self, stage: Callable[[], None]) -> None:
        """After an error, the frames before it still reach the caller, and then the error does."""
        try:
            stage()
        except BaseException as error:
            self._errors.append(error)
            self.stop()
        if stage == self._work:
            with self._finishing:
                self._working -= 1
                if not self._working:
                    self._results.close()

    def _abort(self) -> None:
        self.stop()
        for channel in (self._frames, self._turns, self._results):
            channel.close(discard=True)

    def _capture(self) -> None:
        if self.source.live and self.source.files:
            give_way()  # decoding a file's next frame is less urgent than the frame that is due
        follower, scene, last = FieldFollower(), 0, None
        every = self.source.options.every
        frames = islice(self.source.frames(self._stopping), self.source.most_frames)
        while True:
            # A live source's time goes on waiting, not on decoding.
            with nullcontext() if self.source.live else self.timed("decode"):
                frame = next(frames, None)
            if frame is None:
                break
            if self.source.live and last is not None:
                self._skipped += max(0, frame.index // every - last // every - 1)
            last = frame.index
            scene += not (frame.has_signal and frame.continues)
            field = Field.whole(frame.width, frame.height)
            if frame.has_signal:
                with self.timed("field"):
                    field = self.segmenter.field_of(frame, follower)
            if not self._frames.put(_Turn(frame, field, scene, Future())):
                break
        self._frames.close()

    def _work(self) -> None:
        while turn := self._take_turn():
            try:
                turn.answer.set_result(self._answer(turn) if turn.frame.has_signal else None)
            except BaseException as error:
                turn.answer.set_exception(error)
            self._finish_ready_turns()

    def _take_turn(self) -> _Turn | None:
        """The next frame, with its place in the order of results."""
        with self._taking:
            turn = self._frames.get()
            if turn and self._turns.put(turn):
                return turn
            self._turns.close()
            return None

    def _answer(self, turn: _Turn) -> tuple[Prediction, Floats]:
        with self.timed("pathways"):
            prediction = self.segmenter.predict(turn.frame, turn.field)
        with self.timed("select"):
            return prediction, self.segmenter.score(prediction)

    def _finish_ready_turns(self) -> None:
        """A thread of its own for this would often wait some milliseconds for a core."""
        with self._finishing:
            try:
                while turn := self._turns.get_if(lambda oldest: oldest.answer.done()):
                    self._results.put(self._result(turn))
            except BaseException:
                self._turns.close(discard=True)  # no frame may overtake the one that failed
                raise

    def _result(self, turn: _Turn) -> Result:
        if turn.scene != self._scene:
            self._scene = turn.scene
            self._pick.reset()
            if self.source.live:  # a program that follows an id must not be handed another tool
                self._tracker.forget()
            else:
                self._tracker.reset()
        if (answer := turn.answer.result()) is None:
            return Result(turn.frame, turn.field)
        prediction, scores = answer
        with self.timed("tools"):
            return self.segmenter.conclude(
                turn.frame, turn.field, prediction, scores, self._pick(scores), self._tracker
            )


def stream(
    source: SourceLike,
    *,
    engine: str = "auto",
    selector: str = "auto",
    model: Path | str | None = None,
    vp: str = "conic",
    field: Field | str | None = None,
    calibration: Path | str | None = None,
    conic_model: Path | str | None = None,
    max_frames: int | None = None,
    **options: Any,
) -> Generator[Result]:
    """The tracked result of each frame of `source`. `options` are those of `SourceOptions`."""
    opened = open_source(source, SourceOptions(**options))
    try:
        segmenter = Segmenter(
            engine,
            selector,
            model=model,
            vp=vp,
            field=field,
            calibration=calibration,
            conic_model=conic_model,
        )
        with Pipeline(opened, segmenter, max_frames) as pipeline:
            yield from pipeline
    finally:
        opened.close()
