"""The viewer's colours and sizes."""

import html

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette, QResizeEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QLabel, QSizePolicy, QWidget

BACKGROUND = "#0f1115"
PANEL = "#181b21"
RAISED = "#272c35"
TEXT = "#e8eaee"
MUTED = "#98a1b0"
ACCENT = "#28d7ff"
WARNING = "#ffbe28"
RECORDING = "#ff5c5c"


def em(count: float = 1) -> int:
    """Pixels, in units of the text's size, which grows on a large screen that Qt does not scale."""
    height = QApplication.primaryScreen().size().height()
    return round(count * 13 * max(1, height / 1200))


def apply_theme(app: QApplication) -> None:
    app.setStyle("Fusion")
    font = app.font()
    font.setPixelSize(em())
    app.setFont(font)
    palette = QPalette(QColor(RAISED), QColor(PANEL))
    palette.setColor(QPalette.ColorRole.Base, QColor(BACKGROUND))
    palette.setColor(QPalette.ColorRole.Highlight, QColor(ACCENT))
    palette.setColor(QPalette.ColorRole.HighlightedText, QColor(BACKGROUND))
    app.setPalette(palette)
    app.setStyleSheet(_style_sheet())


def _style_sheet() -> str:
    gap, corner, knob = em(0.5), em(0.4), em(0.45)
    return f"""
    QWidget {{ color: {TEXT}; font-size: {em()}px; }}
    QWidget:disabled {{ color: #737c8b; }}
    QMainWindow, QDialog {{ background: {BACKGROUND}; }}
    QMenuBar, QStatusBar, QMenu, QToolTip {{ background: {PANEL}; }}
    QMenuBar::item {{ padding: {em(0.35)}px {em(0.8)}px; background: transparent; }}
    QMenuBar::item:selected, QMenu::item:selected {{ background: {RAISED}; }}
    QMenu {{ border: 1px solid {RAISED}; padding: {em(0.3)}px; }}
    QMenu::item {{ padding: {em(0.35)}px {em(1.5)}px {em(0.35)}px {em(0.7)}px; }}
    QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
    QStatusBar::item {{ border: none; }}
    QToolButton {{ border: none; border-radius: {corner}px; padding: {em(0.35)}px; }}
    QToolButton:hover, QToolButton:checked {{ background: {RAISED}; }}
    QPushButton {{ background: {RAISED}; border: 1px solid {RAISED}; border-radius: {corner}px;
                   padding: {gap}px {em(1.3)}px; outline: none; }}
    QPushButton:hover, QPushButton:focus {{ border-color: {ACCENT}; }}
    QPushButton::menu-indicator {{ width: 0; }}
    QSlider {{ min-height: {em(1.6)}px; }}
    QSlider::groove {{ height: {knob - 2}px; background: {RAISED}; }}
    QSlider::sub-page:enabled {{ background: {ACCENT}; }}
    QSlider::handle:enabled {{ background: {TEXT}; width: {2 * knob}px;
                               margin: {-(knob + 2) // 2}px 0; border-radius: {knob - 1}px; }}
    #primary {{ background: {ACCENT}; color: {BACKGROUND}; font-weight: bold; }}
    #primary:hover, #primary:focus {{ border-color: {TEXT}; }}
    #link {{ background: transparent; border-color: transparent; padding: {em(0.25)}px {gap}px; }}
    #link:hover, #link:focus {{ color: {ACCENT}; }}
    #title {{ font-size: {em(3.6)}px; font-weight: bold; }}
    #muted {{ color: {MUTED}; }}
    #key {{ color: {ACCENT}; }}
    #recording {{ color: {RECORDING}; font-weight: bold; }}
    #alarm {{ background: {WARNING}; color: {BACKGROUND}; font-weight: bold; padding: 0 {gap}px; }}
    #banner {{ background: {RAISED}; border-radius: {corner}px; border: 1px solid {MUTED}; }}
    #banner[failure="true"] {{ border: 2px solid {WARNING}; }}
    """


def label(text: str = "", role: str = "") -> QLabel:
    """Plain text, whatever it holds. `role` names a style above."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setObjectName(role)
    return widget


def caption(text: str) -> str:
    """`text` for a menu or a button, where a lone & would mark a key."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    return f"<nobr>{html.escape(text)}</nobr>"


def packed[Box: QBoxLayout](
    layout: Box, *items: QWidget | QBoxLayout, margin: float = 0, spacing: float = 0.6
) -> Box:
    layout.setContentsMargins(*[em(margin)] * 4)
    layout.setSpacing(em(spacing))
    for item in items:
        if isinstance(item, QWidget):
            layout.addWidget(item)
        else:
            layout.addLayout(item)
    return layout


class ElidedLabel(QLabel):
    """Takes the room that is left, and shortens its text in the middle to fit."""

    def __init__(self) -> None:
        super().__init__()
        self._whole = ""
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def setText(self, text: str) -> None:
        self._whole = text
        self.setToolTip(tooltip(text))
        fitted = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, self.width())
        super().setText(fitted)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setText(self._whole)
