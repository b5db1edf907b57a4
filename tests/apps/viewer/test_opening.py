import shutil
import warnings

import numpy as np
from PIL import Image
from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, QSettings, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QLabel, QLineEdit

from rtseg.labelled.folders import find_pairs
from rtseg.labelled.frames import read_frames
from rtseg.overlay import tool_colour
from rtseg.sample import sample_video
from rtseg.video.devices import Device
from rtseg_apps.viewer import opener
from rtseg_apps.viewer.key_help import KeyHelp
from rtseg_apps.viewer.theme import ACCENT, WARNING
from scenes import save
from viewer_driver import click, count, pixels, wait_until


def drop(viewer, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    offered = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # its successor is new in Qt 6.12
        enter = QDragEnterEvent(QPoint(99, 99), offered, data, *keys)
    for event in (enter, QDropEvent(QPointF(99, 99), offered, data, *keys)):
        QApplication.sendEvent(viewer.window, event)
        assert event.isAccepted()
        assert event.dropAction() == Qt.DropAction.CopyAction


def type_into(viewer, kind, text):
    field = viewer.window.findChild(kind).findChild(QLineEdit)
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def test_the_welcome_view_offers_the_sample(launch):
    viewer = launch()
    assert count(pixels(viewer.window), ACCENT) > 1000
    viewer.press("Space")
    wait_until(lambda: viewer.result is not None)
    assert viewer.session.source.files == (sample_video(),)
    viewer.press("Ctrl+W")
    assert viewer.window.welcome.isVisible()


def test_a_file_opens_from_the_dialog_and_again_from_the_recent_list(launch, short_clip, tmp_path):
    path = shutil.copy(short_clip, tmp_path / "R&D, <b>2.MP4")
    viewer = launch()
    viewer.press("Ctrl+O")
    type_into(viewer, QFileDialog, str(path))
    wait_until(lambda: viewer.result is not None)
    assert viewer.window.status.source.text() == path.name
    assert viewer.window.status.source.textFormat() == Qt.TextFormat.PlainText
    viewer.window.close()

    viewer = launch()
    link = viewer.window.welcome.links[0]
    assert link.text() == "R&&D, <b>2.MP4"
    click(link)
    wait_until(lambda: viewer.result is not None)
    viewer.choose(viewer.window.opener.recent_menu, "Clear the list")
    viewer.press("Ctrl+W")
    assert link.isHidden()


def test_qt_is_left_with_no_trace_of_the_folder_that_was_opened(launch, short_clip, tmp_path):
    (tmp_path / "DOE_JANE").mkdir()
    for _ in range(2):  # the second dialog starts in that folder
        viewer = launch()
        viewer.press("Ctrl+O")
        type_into(viewer, QFileDialog, shutil.copy(short_clip, f"{tmp_path}/DOE_JANE/a.mp4"))
        wait_until(lambda viewer=viewer: viewer.result is not None)
        viewer.window.close()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    viewer = launch()
    viewer.press("Ctrl+O")
    viewer.window.close()  # with the dialog still open
    viewer.window.findChild(QFileDialog).deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    kept = QSettings("QtProject")
    assert "DOE_JANE" not in str([kept.value(key) for key in kept.allKeys()])


def test_a_dropped_file_plays_and_is_not_written_to_the_first_ones_outputs(
    launch, short_clip, tmp_path
):
    viewer = launch(sample_video(), results=tmp_path / "rows.jsonl")
    drop(viewer, short_clip)
    wait_until(lambda: viewer.result and viewer.result.source.width == 320)
    assert len((tmp_path / "rows.jsonl").read_text().splitlines()) == 1


def test_a_bad_file_is_explained_and_the_video_stays(viewer, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    drop(viewer, tmp_path / "notes.mp4")
    viewer.wait_for_message("notes.mp4 is not a video")
    assert count(pixels(viewer.window.banner), WARNING) > 500
    viewer.press(".")
    viewer.wait_for_frame(1)
    viewer.press("Esc")
    assert viewer.message == ""


def test_a_streams_password_is_neither_shown_nor_remembered(launch, preferences, tmp_path):
    viewer = launch()
    viewer.press("Ctrl+U")
    type_into(viewer, QInputDialog, "nosuchscheme://nurse:hunter2@scope.invalid/live")
    viewer.wait_for_message("scope.invalid")
    preferences.save()
    assert "hunter2" not in viewer.message + (tmp_path / "viewer.ini").read_text()


def test_the_device_list_opens_the_device_that_is_clicked(launch, monkeypatch):
    monkeypatch.setattr(opener, "list_devices", lambda: [Device(971, "HDMI capture", "")])
    viewer = launch()
    viewer.choose(viewer.window.opener.device_menu, "971: HDMI capture")
    viewer.wait_for_message("no device 971")


def test_the_window_answers_while_the_model_loads(launch, model_may_load):
    model_may_load.clear()
    viewer = launch(sample_video())
    assert pixels(viewer.window.page.video).max() > 100  # words on black
    viewer.press("F1")
    words = {label.text() for label in viewer.window.findChild(KeyHelp).findChildren(QLabel)}
    assert {"Space  or  K", "Play or pause"} <= words
    assert viewer.window.findChild(KeyHelp).isVisible()
    model_may_load.set()
    viewer.wait_for_frame(0)


def test_t_saves_what_training_reads_and_never_replaces_a_corrected_mask(viewer, tmp_path):
    viewer.press("T")
    viewer.wait_for_message("0000000.png")
    (saved,) = read_frames(find_pairs([tmp_path / "captures" / "training"]))
    assert np.array_equal(saved.picture, viewer.result.source.rgb())
    assert np.array_equal(saved.mask, viewer.result.mask)

    saved.pair.masks[0].write_bytes(b"corrected")
    viewer.press("T")
    viewer.wait_for_message("already saved")
    save(saved.pair.picture, saved.picture[::-1])  # as from another video of the same name
    viewer.press("T")
    viewer.wait_for_message("0000000-2.png")
    assert saved.pair.masks[0].read_bytes() == b"corrected"


def test_s_saves_the_annotated_frame_at_full_size(launch, tmp_path):
    viewer = launch(sample_video(), blank_border=True)
    viewer.press("S")
    viewer.wait_for_message("Saved")
    with Image.open(tmp_path / "captures" / "clip_0000000.png") as image:
        picture = np.asarray(image)
    assert picture.shape == (720, 1280, 3)
    assert count(picture, tool_colour(1)) > 300
    assert picture[:, :80].max() == 0


def test_s_blanks_text_before_any_light_shows_the_border(launch, tmp_path):
    unlit = np.zeros((360, 640, 3), np.uint8)
    unlit[10:20, 10:100] = 255
    viewer = launch(save(tmp_path / "unlit.png", unlit), blank_border=True)
    viewer.press(*"12345", "S")
    viewer.wait_for_message("Saved")
    with Image.open(tmp_path / "captures" / "unlit_0000000.png") as image:
        assert not np.any(image)


def test_a_save_that_fails_says_why(viewer, tmp_path):
    (tmp_path / "captures").write_text("a file is in the way")
    viewer.press("S")
    viewer.wait_for_message("Cannot write")
