"""What the playing, saving and method actions do, and when each can be used."""

from PySide6.QtCore import QObject, Signal

from rtseg_apps.viewer.actions import JUMP_S, Actions
from rtseg_apps.viewer.captures import Captures
from rtseg_apps.viewer.player import Player
from rtseg_apps.viewer.preferences import Preferences
from rtseg_apps.viewer.screen import Screen
from rtseg_apps.viewer.session import Session


class Controls(QObject):
    changed = Signal()

    def __init__(
        self, actions: Actions, player: Player, screen: Screen, preferences: Preferences
    ) -> None:
        super().__init__(screen)
        self._actions, self._player, self._screen = actions, player, screen
        self._preferences = preferences
        self.is_frozen = False  # a live source cannot wait, so pausing it holds only the picture
        self._show_methods()
        player.failed.connect(self._show_methods)  # a choice may have been refused
        for choice in (actions.selector, actions.vp):
            choice.chosen.connect(self._choose)
        screen.bar.sought.connect(self._seek)
        for action, slot in (
            (actions.play, self._toggle_play),
            (actions.next, lambda: self._step(1)),
            (actions.previous, lambda: self._step(-1)),
            (actions.back, lambda: self._seek(self._session.transport.position_s - JUMP_S)),
            (actions.forward, lambda: self._seek(self._session.transport.position_s + JUMP_S)),
            (actions.restart, lambda: self._seek(0)),
            (actions.record, self._toggle_recording),
            (actions.snapshot, lambda: self._save(for_training=False)),
            (actions.save_for_training, lambda: self._save(for_training=True)),
        ):
            action.triggered.connect(slot)
            action.triggered.connect(self.changed)
        actions.loop.toggled.connect(self.changed)

    @property
    def is_playing(self) -> bool:
        return self._session.transport.playing and not self.is_frozen

    def refresh(self) -> None:
        actions, session = self._actions, self._player.session
        has_frame = session is not None and self._screen.video.result is not None
        can_seek = can_run = can_step = False
        if session is not None:
            transport = session.transport
            transport.looping = actions.loop.isChecked()
            can_seek = has_frame and transport.can_seek
            can_run = transport.can_restart or not session.has_ended
            can_step = has_frame and not session.source.live
        for action in (actions.previous, actions.back, actions.forward, actions.restart):
            action.setEnabled(can_seek)
        for action in (actions.snapshot, actions.save_for_training):
            action.setEnabled(has_frame)
        for choice in (actions.selector, actions.vp):
            choice.menuAction().setEnabled(self._player.segmenter is not None)
            choice.next.setEnabled(self._player.segmenter is not None)
        actions.play.setEnabled(can_run)
        actions.next.setEnabled(can_step)
        actions.loop.setEnabled(session is not None and session.transport.can_loop)
        actions.record.setEnabled(can_run)
        actions.record.setChecked(bool(session and session.recording))
        actions.close_source.setEnabled(session is not None)

    @property
    def _session(self) -> Session:
        assert self._player.session is not None, "the actions are disabled without one"
        return self._player.session

    def _captures(self) -> Captures:
        source, blank_border = self._session.source, self._session.options.blank_border
        return Captures(self._preferences.capture_folder, source, blank_border)

    def _toggle_play(self) -> None:
        session, transport = self._session, self._session.transport
        if session.source.live and not session.has_ended:
            self.is_frozen = not self.is_frozen
            return
        self.is_frozen = False
        if transport.is_at_end and not transport.playing:
            transport.seek(0)
        session.history.interrupt()
        transport.set_playing(not transport.playing)

    def _step(self, frames: int) -> None:
        transport = self._session.transport
        if frames > 0:
            transport.step()
        else:
            transport.step_back()

    def _seek(self, time_s: float) -> None:
        self._session.transport.seek(time_s)

    def _show_methods(self) -> None:
        in_use = self._player.segmenter or self._player.options
        self._actions.selector.show_name(in_use.selector)
        self._actions.vp.show_name(in_use.vp)

    def _choose(self) -> None:
        self._player.choose(self._actions.selector.name, self._actions.vp.name)

    def _toggle_recording(self) -> None:
        self._player.toggle_recording(self._captures().recording_path)

    def _save(self, *, for_training: bool) -> None:
        result, captures, style = (
            self._screen.video.result,
            self._captures(),
            self._screen.overlay_style,
        )
        if result is not None and for_training:
            self._player.do(lambda: captures.save_for_training(result))
        elif result is not None:
            self._player.do(lambda: captures.save_snapshot(result, style))
