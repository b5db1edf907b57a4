"""The main window: it joins the pages, the menus and the player."""

from itertools import count
from pathlib import Path

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QStackedWidget

from rtseg.sample import sample_video
from rtseg_apps.viewer.actions import Actions, fill_menu
from rtseg_apps.viewer.banner import Banner
from rtseg_apps.viewer.controls import Controls
from rtseg_apps.viewer.key_help import KeyHelp
from rtseg_apps.viewer.opener import Opener
from rtseg_apps.viewer.player import Player
from rtseg_apps.viewer.preferences import Preferences
from rtseg_apps.viewer.screen import Screen
from rtseg_apps.viewer.status_line import StatusLine
from rtseg_apps.viewer.welcome import Welcome

TICK_MS = 125  # the video is painted for each frame, and the rest only this often
TICKS_PER_PLOT = 2
LOADING = "Loading the model…\nThe first run builds an engine for this machine, which takes longer."


class Window(QMainWindow):
    def __init__(self, player: Player, preferences: Preferences) -> None:
        super().__init__()
        self.player, self._preferences = player, preferences
        self.commands = Actions(self, preferences)
        self.opener = Opener(self, preferences)
        self.welcome = Welcome(self.commands, self.opener)
        self.page = Screen(self.commands, preferences)
        self.status = StatusLine()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.page)
        self.banner = Banner(self._pages)
        self._controls = Controls(self.commands, player, self.page, preferences)
        self._ticks = count()

        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        menus = self.commands.menus(self.opener.recent_menu, self.opener.device_menu)
        for title, groups in menus.items():
            fill_menu(self.menuBar().addMenu(title), groups)
        if not self.restoreGeometry(preferences.get("geometry", QByteArray())):
            self.resize(self.screen().availableSize() * 0.88)
        self._connect()
        self._show_session()
        self.menuBar().setVisible(not self.isFullScreen())

    def _connect(self) -> None:
        commands, opener, player = self.commands, self.opener, self.player
        for action, slot in (
            (commands.open_file, opener.ask_for_file),
            (commands.open_folder, opener.ask_for_folder),
            (commands.open_address, opener.ask_for_address),
            (commands.capture_folder, opener.ask_for_capture_folder),
            (commands.open_sample, lambda: self._open(str(sample_video()))),
            (commands.close_source, lambda: player.play(None)),
            (commands.quit, self.close),
            (commands.full_screen, self._toggle_full_screen),
            (commands.escape, self._escape),
            (commands.help, KeyHelp(self, commands).show),
        ):
            action.triggered.connect(slot)
        opener.chosen.connect(self._open)
        opener.recent_cleared.connect(lambda: self.welcome.show_recent([]))
        player.session_changed.connect(self._show_session)
        player.result_ready.connect(self._show_result)
        player.chose.connect(self._on_chosen)
        player.noted.connect(self.banner.note)
        player.failed.connect(self._on_failed)
        self._controls.changed.connect(self._refresh)
        self._timer = QTimer(self, interval=TICK_MS)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    def _open(self, what: str) -> None:
        if self.player.loaded.is_set() and self.player.segmenter is None:
            self.player.load()  # shows why it failed, again
            return
        self.banner.dismiss()
        self.banner.note("Opening…")
        self.player.open(what)

    def _show_session(self) -> None:
        session = self.player.session
        self._controls.is_frozen = False
        self.page.video.fit()
        self.page.video.show_waiting("" if self.player.segmenter else LOADING)
        self._pages.setCurrentWidget(self.page if session else self.welcome)
        (self.page if session else self.welcome.sample).setFocus()
        self.banner.clear_note()
        if session and session.transport.can_restart:
            self._preferences.add_recent(Path(session.source.name))
        title = f"{session.title} – rtseg" if session else "rtseg"
        self.setWindowTitle(title.replace("[*]", "[*][*]"))  # Qt drops a lone one
        self.welcome.show_recent(self._preferences.recent)
        self._refresh()

    def _show_result(self) -> None:
        result, shown = self.player.take_result(), self.page.video.result
        if result is None or (self._controls.is_frozen and shown is not None):
            return
        self.page.video.show_result(result)
        if shown is None or shown.source.has_signal != result.source.has_signal:
            self._refresh()

    def _tick(self) -> None:
        self._refresh()
        if (session := self.player.session) and next(self._ticks) % TICKS_PER_PLOT == 0:
            self.page.plots.show_history(session.history.moments())

    def _refresh(self) -> None:
        result = self.page.video.result
        self._controls.refresh()
        self.status.show_state(self.player, result, self._controls.is_frozen)
        if session := self.player.session:
            self.page.pathways.show_result(result)
            self.page.bar.show_state(session.transport, result, self._controls.is_playing)

    def _on_chosen(self, selector: str, vp: str) -> None:
        self._preferences.set("selector", selector)
        self._preferences.set("vp", vp)

    def _on_failed(self, error: Exception) -> None:
        self.banner.fail(str(error) or type(error).__name__)

    def _toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)
        self.menuBar().setVisible(not self.isFullScreen())

    def _escape(self) -> None:
        if self.banner.isVisible():
            self.banner.dismiss()
        elif self.isFullScreen():
            self._toggle_full_screen()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the sender deletes the file
        event.setAccepted(event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        for url in event.mimeData().urls()[:1]:
            self._open(url.toLocalFile() or url.toString())
            event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._timer.stop()
        for dialog in self.findChildren(QDialog):
            dialog.reject()  # so that a file dialog forgets its folder
        self._preferences.set("geometry", self.saveGeometry())
        self._preferences.save()
