"""The buttons' icons, as SVG so that they are sharp at any size."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from rtseg_apps.viewer.theme import ACCENT, RECORDING, TEXT

_SHAPES = {
    "play": '<path d="M7 5v14l12-7z" fill="currentColor"/>',
    "pause": '<path d="M7 5h2v14H7zM15 5h2v14h-2z" fill="currentColor"/>',
    "previous": '<path d="M6 6v12M18 7v10l-8-5z" fill="currentColor"/>',
    "next": '<path d="M18 6v12M6 7v10l8-5z" fill="currentColor"/>',
    "loop": '<path d="M4 12V7h16m-3-3 3 3-3 3M20 12v5H4m3-3-3 3 3 3"/>',
    "record": '<circle cx="12" cy="12" r="8.5"/><path d="M12 12h.01" stroke-width="9"/>',
    "snapshot": '<path d="M3 8h4l2-3h6l2 3h4v11H3z"/><circle cx="12" cy="13" r="3"/>',
    "full_screen": '<path d="M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5"/>',
    "close": '<path d="M6 6l12 12M18 6 6 18"/>',
}
_SIDE_PX = 96


def icon(name: str) -> QIcon:
    drawn = QIcon(_pixmap(name, TEXT))
    checked = _pixmap(name, RECORDING if name == "record" else ACCENT)
    drawn.addPixmap(checked, QIcon.Mode.Normal, QIcon.State.On)
    drawn.addPixmap(_pixmap(name, "#454c58"), QIcon.Mode.Disabled)
    return drawn


def _pixmap(name: str, colour: str) -> QPixmap:
    svg = (
        f'<svg viewBox="0 0 24 24"><g color="{colour}" stroke="{colour}" fill="none" '
        f'stroke-width="1.8" stroke-linejoin="round" stroke-linecap="round">'
        f"{_SHAPES[name]}</g></svg>"
    )
    pixmap = QPixmap(_SIDE_PX, _SIDE_PX)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg.encode()).render(painter)
    return pixmap
