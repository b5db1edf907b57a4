"""The selector's margin and the latency, over the last seconds of play."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

# isort: split
import pyqtgraph as pg  # after PySide6, so that it takes no other Qt binding

from rtseg.arrays import Floats
from rtseg_apps.viewer.history import SPAN_S, Moment
from rtseg_apps.viewer.theme import ACCENT, MUTED, PANEL, RAISED, WARNING, em, label, packed

LIMITS = np.outer(10.0 ** np.arange(-2, 12), [1, 2, 5]).ravel()


class Plot(QWidget):
    """The axis moves in round steps, so it is steady, and is seldom drawn again."""

    def __init__(self, title: str, colour: str, least: float, *, signed: bool) -> None:
        super().__init__()
        self._least, self._signed = least, signed
        self._limit = 0.0
        self._plot = plot = pg.PlotWidget(background=PANEL, enableMenu=False)
        plot.setFixedHeight(em(5))
        plot.setMouseEnabled(False, False)
        plot.setFocusPolicy(self.focusPolicy())
        plot.hideButtons()
        plot.hideAxis("bottom")
        plot.setXRange(-SPAN_S, 0, padding=0)
        plot.addLine(y=0, pen=RAISED)
        self._axis = plot.getAxis("left")
        self._axis.setWidth(em(3.4))
        self._axis.setPen(PANEL)
        self._axis.setTextPen(MUTED)
        font = self.font()
        font.setPixelSize(em(0.85))
        self._axis.setStyle(tickFont=font, tickLength=0)
        fill = pg.mkColor(colour)
        fill.setAlpha(45)
        self.curve = pg.PlotCurveItem(pen=pg.mkPen(colour, width=em(0.09)), fillLevel=0, brush=fill)
        plot.addItem(self.curve)
        packed(QVBoxLayout(self), label(title, "muted"), plot, spacing=0.25)

    def show_values(self, times_s: Floats, values: Floats) -> None:
        self.curve.setData(times_s, values)
        limit = float(LIMITS[LIMITS.searchsorted(np.abs(values).max(initial=self._least))])
        if limit != self._limit:
            self._limit = limit
            lowest = -limit if self._signed else 0
            self._plot.setYRange(lowest, limit, padding=0.16)
            ticks = lowest, (lowest + limit) / 2, limit
            self._axis.setTicks([[(tick, f"{tick:g}".replace("-", "−")) for tick in ticks]])


class Plots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.margin = Plot(
            "Selector's margin: Dice, rectangular − polar", ACCENT, 0.02, signed=True
        )
        self.latency = Plot(f"Latency: ms, last {SPAN_S:g} s", WARNING, 20, signed=False)
        row = packed(QHBoxLayout(self))
        for plot in (self.margin, self.latency):
            row.addWidget(plot, stretch=1)
        self.show_history([])

    def show_history(self, moments: Sequence[Moment]) -> None:
        played_s, margins, latencies_ms = np.array(moments).reshape(-1, 3).T
        times_s = played_s - played_s.max(initial=0)
        self.margin.show_values(times_s, margins)
        self.latency.show_values(times_s, latencies_ms)
