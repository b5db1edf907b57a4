"""What the viewer remembers between runs."""

from pathlib import Path
from typing import cast

from PySide6.QtCore import QByteArray, QSettings

RECENT_COUNT = 6

type Storable = bool | int | str | QByteArray | list[str]


class Preferences:
    def __init__(self, settings: QSettings | None = None) -> None:
        self._settings = settings or QSettings(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, "rtseg", "viewer"
        )

    def get[Value: Storable](self, key: str, default: Value) -> Value:
        return cast(Value, self._settings.value(key, default, type(default)))

    def set(self, key: str, value: Storable) -> None:
        self._settings.setValue(key, value)

    def save(self) -> None:
        self._settings.sync()

    @property
    def capture_folder(self) -> Path:
        """By default not under Documents or Pictures, which are often synced to a cloud."""
        return Path(self.get("capture_folder", str(Path.home() / "rtseg-captures")))

    @property
    def recent(self) -> list[str]:
        """Files and folders only: a URL may hold a password."""
        return self.get("recent", list[str]())

    def add_recent(self, path: Path) -> None:
        newest = str(path.absolute())
        others = [each for each in self.recent if each != newest]
        self.set("recent", [newest, *others][:RECENT_COUNT])
