"""The page that shows a source: the video, and all that is arranged round it."""

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from rtseg.overlay import OverlayStyle
from rtseg_apps.viewer.actions import Actions
from rtseg_apps.viewer.pathway_panel import PathwayPanel
from rtseg_apps.viewer.plots import Plots
from rtseg_apps.viewer.preferences import Preferences
from rtseg_apps.viewer.theme import packed
from rtseg_apps.viewer.transport_bar import TransportBar
from rtseg_apps.viewer.video_view import ZOOM_STEP, VideoView

OPACITY_STEP = 10  # per cent


class Screen(QWidget):
    """Obeys the actions that change only how results look."""

    def __init__(self, actions: Actions, preferences: Preferences) -> None:
        super().__init__()
        self._actions, self._preferences = actions, preferences
        self.video, self.bar = VideoView(), TransportBar(actions)
        self.pathways, self.plots = PathwayPanel(), Plots()
        column = packed(QVBoxLayout(), self.video, self.bar, self.plots, spacing=0.4)
        column.setStretchFactor(self.video, 1)
        packed(QHBoxLayout(self), column, self.pathways, margin=0.6, spacing=0.3)

        opacity = self.bar.opacity
        opacity.setValue(preferences.get("opacity", round(100 * OverlayStyle.opacity)))
        opacity.valueChanged.connect(self._on_opacity)
        actions.fainter.triggered.connect(lambda: opacity.setValue(opacity.value() - OPACITY_STEP))
        actions.stronger.triggered.connect(lambda: opacity.setValue(opacity.value() + OPACITY_STEP))
        actions.zoom_in.triggered.connect(lambda: self.video.zoom_by(ZOOM_STEP))
        actions.zoom_out.triggered.connect(lambda: self.video.zoom_by(1 / ZOOM_STEP))
        actions.fit.triggered.connect(self.video.fit)
        self.video.double_clicked.connect(actions.full_screen.trigger)
        for switch in (*actions.layers.values(), actions.details, actions.recentre):
            switch.toggled.connect(self._apply)
        self._apply()

    @property
    def overlay_style(self) -> OverlayStyle:
        layers = {name: action.isChecked() for name, action in self._actions.layers.items()}
        return OverlayStyle(**layers, opacity=self.bar.opacity.value() / 100)

    def _on_opacity(self, per_cent: int) -> None:
        self._preferences.set("opacity", per_cent)
        self._apply()

    def _apply(self) -> None:
        self.video.set_style(self.overlay_style)
        self.pathways.centre_on_vanishing_point(self._actions.recentre.isChecked())
        for widget in (self.pathways, self.plots):
            widget.setVisible(self._actions.details.isChecked())
