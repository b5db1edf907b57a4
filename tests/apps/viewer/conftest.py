import copy
import sys
import threading

import pytest
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication

from rtseg.sample import sample_video
from rtseg.synth.camera import Camera
from rtseg.synth.datasets import CLIP_NAME, clip_frames, write_clip
from rtseg_apps.options import SharedOptions
from rtseg_apps.viewer.player import Player
from rtseg_apps.viewer.preferences import Preferences
from rtseg_apps.viewer.session import Session
from rtseg_apps.viewer.theme import apply_theme
from rtseg_apps.viewer.window import Window
from viewer_driver import Viewer, wait_until


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    own = str(tmp_path_factory.mktemp("settings"))  # where Qt's file dialog writes
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, own)
    app = QApplication([])
    apply_theme(app)
    return app


@pytest.fixture
def model_may_load(monkeypatch, segmenter):
    """Every window gets the one real model. Clear this event to hold up its loading."""
    allowed = threading.Event()
    allowed.set()

    def load(_):
        allowed.wait()
        return copy.copy(segmenter)

    monkeypatch.setattr(SharedOptions, "segmenter", load)
    return allowed


@pytest.fixture
def preferences(tmp_path):
    preferences = Preferences(QSettings(str(tmp_path / "viewer.ini"), QSettings.Format.IniFormat))
    preferences.set("capture_folder", str(tmp_path / "captures"))
    return preferences


@pytest.fixture
def launch(app, preferences, model_may_load, monkeypatch):
    """Opens a window. Unless `playing`, it stands on the source's first frame."""
    windows, slot_errors = [], []
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: slot_errors.append(error))

    def launch(source=None, *, playing=False, loop=True, **options):
        player = Player(SharedOptions(source=source and str(source), **options))
        windows.append(window := Window(player, preferences))
        window.commands.loop.setChecked(loop)
        window.resize(1000, 640)
        window.show()
        window.activateWindow()
        wait_until(window.isActiveWindow)
        player.load()
        viewer = Viewer(window)
        if source is not None:
            session = Session(player.options)
            session.transport.set_playing(playing)
            player.play(session)
            wait_until(lambda: viewer.result or not model_may_load.is_set())
        return viewer

    yield launch
    model_may_load.set()
    for window in windows:
        window.close()
        window.player.loaded.wait()
        window.player.join()
        app.processEvents()
        window.deleteLater()
    app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not slot_errors


@pytest.fixture
def viewer(launch):
    return launch(sample_video())


@pytest.fixture(scope="session")
def short_clip(tmp_path_factory):
    """Eight frames."""
    folder, camera = tmp_path_factory.mktemp("short"), Camera(320, 180)
    write_clip(folder, clip_frames(camera, seed=106, length=8), camera)
    return folder / CLIP_NAME
