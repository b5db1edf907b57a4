"""The ways to name a source: dialogs, recent files and the device list."""

from pathlib import Path
from threading import Thread

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMenu, QWidget

from rtseg.sample import sample_video
from rtseg.video.devices import Device, list_devices
from rtseg.video.folders import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from rtseg_apps.viewer.preferences import Preferences
from rtseg_apps.viewer.theme import caption, em


class Opener(QObject):
    chosen = Signal(str)
    recent_cleared = Signal()
    _devices_found = Signal(list)

    def __init__(self, window: QWidget, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._preferences = window, preferences
        self.recent_menu = QMenu("Recent", window)
        self.recent_menu.aboutToShow.connect(self._list_recent)
        self.device_menu = QMenu("Capture device", window)
        self.device_menu.aboutToShow.connect(self._look_for_devices)
        self._devices_found.connect(self._list_devices)

    def ask_for_file(self) -> None:
        suffixes = sorted(VIDEO_SUFFIXES | PICTURE_SUFFIXES)
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in suffixes)
        dialog = self._file_dialog("Open a video or picture", QFileDialog.FileMode.ExistingFile)
        dialog.setNameFilters([f"Videos and pictures ({patterns})", "All files (*)"])
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
        dialog.fileSelected.connect(self.chosen)
        dialog.open()

    def ask_for_folder(self) -> None:
        dialog = self._file_dialog("Open a folder", QFileDialog.FileMode.Directory)
        dialog.fileSelected.connect(self.chosen)
        dialog.open()

    def ask_for_capture_folder(self) -> None:
        dialog = self._file_dialog("The folder to save in", QFileDialog.FileMode.Directory)
        dialog.setDirectory(str(self._preferences.capture_folder))
        dialog.fileSelected.connect(lambda folder: self._preferences.set("capture_folder", folder))
        dialog.open()

    def ask_for_address(self) -> None:
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle("Open a stream")
        dialog.setLabelText("Its address, such as rtsp://host/path")
        dialog.resize(em(36), 0)
        dialog.textValueSelected.connect(lambda text: self.chosen.emit(text.strip()))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _file_dialog(self, title: str, mode: QFileDialog.FileMode) -> QFileDialog:
        own = (path for path in map(Path, self._preferences.recent) if path != sample_video())
        start = next((str(path.parent) for path in own), "")
        dialog = QFileDialog(self._window, title, start)
        dialog.setFileMode(mode)
        dialog.finished.connect(lambda: _discard(dialog))
        return dialog

    def _offer(self, menu: QMenu, text: str, what: str) -> None:
        menu.addAction(caption(text)).triggered.connect(lambda: self.chosen.emit(what))

    def _list_recent(self) -> None:
        self.recent_menu.clear()
        for path in self._preferences.recent:
            self._offer(self.recent_menu, path, path)
        self.recent_menu.addSeparator()
        clear = self.recent_menu.addAction("Clear the list")
        clear.setEnabled(bool(self._preferences.recent))
        clear.triggered.connect(self._clear_recent)

    def _clear_recent(self) -> None:
        self._preferences.set("recent", list[str]())
        self.recent_cleared.emit()

    def _look_for_devices(self) -> None:
        """Asking the drivers can take seconds."""
        self.device_menu.clear()
        self.device_menu.addAction("Looking…").setEnabled(False)
        Thread(target=lambda: self._devices_found.emit(list_devices()), daemon=True).start()

    def _list_devices(self, devices: list[Device]) -> None:
        self.device_menu.clear()
        for device in devices:
            self._offer(self.device_menu, str(device), str(device.index))
        if not devices:
            self.device_menu.addAction("No capture device was found").setEnabled(False)


def _discard(dialog: QFileDialog) -> None:
    """Qt saves where a dialog has been in settings of its own, and folders may name patients."""
    dialog.setDirectory(str(Path.home()))
    dialog.setHistory([])
    dialog.deleteLater()
