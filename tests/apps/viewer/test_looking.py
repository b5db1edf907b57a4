from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from rtseg.overlay import draw_overlay, tool_colour
from rtseg.sample import sample_video
from rtseg.views.field import Box
from rtseg_apps.viewer.theme import ACCENT
from rtseg_apps.viewer.transport_bar import clock
from viewer_driver import click, count, pixels, wait_until

LAYER_KEYS = "12345"


def clean(viewer, box=None):
    height, width, _ = viewer.video().shape
    return viewer.result.source.scaled(box or Box(0, 0, 1280, 720), width, height)


def marked_tiles(viewer):
    panel = viewer.window.page.pathways
    return [count(pixels(panel, panel.square(number)), ACCENT) > 100 for number in range(3)]


def test_the_video_is_large_and_drawn_by_the_recordings_overlay(viewer):
    expected = clean(viewer)
    draw_overlay(expected, viewer.result)
    assert np.array_equal(viewer.video(), expected)
    assert expected.shape[1] > 0.7 * viewer.window.width()
    assert len(viewer.result.tools) == 2
    assert all(count(expected, tool_colour(tool.id)) > 100 for tool in viewer.result.tools)


def test_each_layer_has_a_key_and_with_none_the_frame_is_clean(viewer):
    for key in LAYER_KEYS:
        before = viewer.video()
        viewer.press(key)
        assert not np.array_equal(viewer.video(), before), key
    assert np.array_equal(viewer.video(), clean(viewer))


def test_opacity_follows_its_keys_and_its_slider(viewer):
    def tint():
        return np.abs(viewer.video().astype(int) - clean(viewer)).sum()

    start = tint()
    viewer.press("]")
    assert tint() > start
    viewer.press("[", "[")
    assert tint() < start
    click(viewer.window.page.bar.opacity, 1)
    assert count(viewer.video(), tool_colour(1)) > 5000


def test_the_wheel_zooms_about_the_pointer_and_dragging_pans(viewer):
    view, spot = viewer.window.page.video, QPoint(250, 150)

    def under_pointer():
        box, target = view.placement(viewer.result)
        offset = np.array((spot - target.topLeft()).toTuple())
        return box[:2] + offset * box.width / target.width()

    viewer.press(*LAYER_KEYS)
    before = under_pointer()
    in_window = QPointF(view.mapTo(viewer.window, spot))
    QTest.wheelEvent(viewer.window.windowHandle(), in_window, QPoint(0, 600))
    box, _ = view.placement(viewer.result)
    assert box.width < 500
    assert np.allclose(under_pointer(), before, atol=2)
    assert np.array_equal(viewer.video(), clean(viewer, box))

    QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=spot)
    spot += QPoint(60, 40)
    QTest.mouseMove(view, spot)
    QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=spot)
    assert np.allclose(under_pointer(), before, atol=2)
    viewer.press("0")
    assert np.array_equal(viewer.video(), clean(viewer))


@pytest.mark.parametrize(
    ("selector", "marked"), [("rect", [True, False, False]), ("polar", [False, True, True])]
)
def test_choosing_a_pathway_marks_it_on_the_paused_frame(viewer, selector, marked):
    viewer.choose(viewer.window.commands.selector, selector)
    wait_until(lambda: marked_tiles(viewer) == marked and viewer.result.pathway == selector)
    assert viewer.result.frame == 0
    wait_until(lambda: f"selector {selector}" in viewer.window.status.method.text())


def test_v_finds_the_points_by_the_next_method(viewer):
    before = viewer.result.tools
    viewer.press("V", "V")
    wait_until(lambda: viewer.result.tools != before)
    wait_until(lambda: "triangle" in viewer.window.status.method.text())


def test_p_centres_the_polar_view_on_a_vanishing_point(viewer):
    panel, on_the_liver = viewer.window.page.pathways, (900, 150)
    tool = replace(viewer.result.tools[0], vanishing_point=on_the_liver)
    liver = viewer.result.source.rgb()[146:155, 896:905].mean((0, 1))
    assert not np.allclose(pixels(panel, panel.square(1))[:, 4].mean(0), liver, atol=15)
    viewer.window.page.video.show_result(replace(viewer.result, tools=(tool,)))
    viewer.press("P")
    wait_until(lambda: np.allclose(pixels(panel, panel.square(1))[:, 4].mean(0), liver, atol=15))


def test_the_plots_and_the_status_line_follow_the_play(viewer):
    plots = viewer.window.page.plots

    def has_a_curve():
        shown = pixels(plots.latency).astype(int)
        return (shown[..., 0] - shown[..., 2] > 100).sum() > 10

    viewer.press("Space")
    wait_until(lambda: len(plots.latency.curve.yData) > 5 and has_a_curve())
    assert viewer.result.margin in [each.margin for each in viewer.session.history.moments()]
    assert viewer.window.status.source.text() == "clip.mp4"
    wait_until(lambda: viewer.window.status.figures.text()[0].isdigit())


def test_full_screen_comes_by_double_click_and_goes_by_escape(viewer):
    QTest.mouseDClick(viewer.window.page.video, Qt.MouseButton.LeftButton)
    assert viewer.window.isFullScreen()
    assert viewer.window.menuBar().isHidden()
    viewer.press("Esc")
    assert not viewer.window.isFullScreen()


def test_the_next_window_looks_as_the_last_was_left(launch):
    first = launch(sample_video())
    first.press("2", "]", "D")
    wait_until(lambda: first.window.page.video.width() > 950)
    left_as = first.video()
    first.press("Q")
    assert first.window.isHidden()
    assert np.array_equal(launch(sample_video()).video(), left_as)


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "00:00.0"), (59.99, "00:59.9"), (0.3, "00:00.3"), (3725, "1:02:05.0")]
)
def test_times_read_like_a_players(seconds, text):
    assert clock(seconds) == text
