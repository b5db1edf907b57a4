"""Every command of the window with its keys: the one table behind the menus and the help."""

from collections.abc import Iterator
from typing import get_args

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from rtseg.segmentation.selectors import SelectorName
from rtseg.tools.finder import METHODS
from rtseg_apps.viewer.preferences import Preferences

JUMP_S = 5


class Choice(QMenu):
    """A menu of names, of which one is chosen. `next` moves on to the next."""

    chosen = Signal()

    def __init__(self, title: str, names: tuple[str, ...], next_action: QAction) -> None:
        super().__init__(title)
        self._group = QActionGroup(self)
        for name in names:
            self._group.addAction(self.addAction(name)).setCheckable(True)
        self._group.triggered.connect(self.chosen)
        self.addSeparator()
        self.addAction(next_action)
        self.next = next_action
        next_action.triggered.connect(self._advance)

    @property
    def name(self) -> str:
        return self._group.checkedAction().text()

    def show_name(self, name: str) -> None:
        for action in self._group.actions():
            action.setChecked(action.text() == name)

    def _advance(self) -> None:
        actions = self._group.actions()
        actions[(actions.index(self._group.checkedAction()) + 1) % len(actions)].trigger()


class Actions:
    def __init__(self, window: QWidget, preferences: Preferences) -> None:
        self._window, self._preferences = window, preferences
        add, switch = self._add, self._switch

        self.open_file = add("Open a video or picture…", "Ctrl+O")
        self.open_folder = add("Open a folder…", "Ctrl+Shift+O")
        self.open_address = add("Open a stream…", "Ctrl+U")
        self.open_sample = add("Play the sample")
        self.close_source = add("Close the source", "Ctrl+W")
        self.quit = add("Quit", "Q", "Ctrl+Q")

        self.play = add("Play or pause", "Space", "K")
        self.previous = add("Previous frame", ",", repeats=True)
        self.next = add("Next frame", ".", repeats=True)
        self.back = add(f"Back {JUMP_S} s", "Left", "J", repeats=True)
        self.forward = add(f"Forward {JUMP_S} s", "Right", repeats=True)
        self.restart = add("To the start", "Home")
        self.loop = switch("Loop", "L", "loop")

        self.record = add("Record", "R")
        self.record.setCheckable(True)
        self.snapshot = add("Save a snapshot", "S")
        self.save_for_training = add("Save the frame and mask for training", "T")
        self.capture_folder = add("Choose the folder to save in…")

        self.layers = {
            "masks": switch("Masks", "1", "layers/masks"),
            "ids": switch("Ids", "2", "layers/ids"),
            "tips": switch("Tips", "3", "layers/tips"),
            "sides": switch("Sides", "4", "layers/sides"),
            "vanishing_points": switch("Vanishing points", "5", "layers/vanishing_points"),
        }
        self.fainter = add("Fainter masks", "[", repeats=True)
        self.stronger = add("Stronger masks", "]", repeats=True)
        self.zoom_in = add("Zoom in", "+", "=", repeats=True)
        self.zoom_out = add("Zoom out", "-", repeats=True)
        self.fit = add("Fit to the window", "0")
        self.full_screen = add("Full screen", "F", "F11")
        self.details = switch("Pathways and plots", "D", "details")
        self.recentre = switch("Polar view about a vanishing point", "P", "recentre", False)
        self.escape = add("Close a message, or leave full screen", "Esc")

        self.selector = Choice("Selector", get_args(SelectorName), add("Next selector", "C"))
        self.vp = Choice("Vanishing points", METHODS, add("Next vanishing-point method", "V"))
        self.help = add("Keys", "F1", "?")

    def menus(self, recent: QMenu, devices: QMenu) -> dict[str, list[list[QAction | QMenu]]]:
        """Each menu's groups of entries."""
        return {
            "File": [
                [self.open_file, self.open_folder, self.open_address, devices, recent],
                [self.open_sample],
                [self.close_source, self.quit],
            ],
            "Play": [
                [self.play, self.loop],
                [self.previous, self.next, self.back, self.forward, self.restart],
            ],
            "View": [
                [*self.layers.values()],
                [self.fainter, self.stronger],
                [self.zoom_in, self.zoom_out, self.fit],
                [self.details, self.recentre, self.full_screen],
            ],
            "Method": [[self.selector, self.vp]],
            "Save": [[self.record, self.snapshot, self.save_for_training], [self.capture_folder]],
            "Help": [[self.help]],
        }

    def with_keys(self) -> Iterator[QAction]:
        return (action for action in self._window.actions() if action.shortcuts())

    def _add(self, text: str, *keys: str, repeats: bool = False) -> QAction:
        action = QAction(text, self._window)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setAutoRepeat(repeats)
        action.setToolTip(f"{text} ({keys[0]})" if keys else text)
        action.setIconVisibleInMenu(False)
        self._window.addAction(action)  # so that its keys work while the menu bar is hidden
        return action

    def _switch(self, text: str, key: str, remembered_as: str, default: bool = True) -> QAction:
        action = self._add(text, key)
        action.setCheckable(True)
        action.setChecked(self._preferences.get(remembered_as, default))
        action.triggered.connect(lambda on: self._preferences.set(remembered_as, on))
        return action


def fill_menu(menu: QMenu, groups: list[list[QAction | QMenu]]) -> None:
    for group in groups:
        menu.addSeparator()
        for entry in group:
            menu.addAction(entry.menuAction() if isinstance(entry, QMenu) else entry)
