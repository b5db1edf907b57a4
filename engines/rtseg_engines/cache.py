"""Compiled engines on disk: one zip file each, whose checksums reveal damage."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from rtseg_engines.network import Network

FORMAT = 3  # raise it when the same network would compile to something else
SUFFIX = ".rtseg-engine"


def folder() -> Path:
    root = os.environ.get("RTSEG_CACHE") or platformdirs.user_cache_path("rtseg", appauthor=False)
    return Path(root).expanduser() / "engines"


@dataclass(frozen=True)
class Entry:
    path: Path

    @classmethod
    def of(cls, network: Network, engine: str, platform: dict[str, str]) -> Entry:
        key = json.dumps([FORMAT, network.digest, network.input_shapes, platform], sort_keys=True)
        digest = hashlib.sha256(key.encode()).hexdigest()[:16]
        label = re.sub(r"[^\w-]", "_", network.name)[:64]
        return cls(folder() / f"{label}.{engine}.{digest}{SUFFIX}")

    @property
    def network_name(self) -> str:
        return self.path.name.split(".")[0]

    @property
    def engine_name(self) -> str:
        return self.path.name.split(".")[1]

    def read(self) -> bytes | None:
        """The compiled engine, or None if it is missing or damaged."""
        try:
            with zipfile.ZipFile(self.path) as archive:
                return archive.read(self.path.name)
        except Exception:  # zipfile raises many types for a damaged file
            return None

    def write(self, compiled: bytes) -> None:
        """Readers see the old file or the whole new one. Raises OSError."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(f"{SUFFIX}.partial", dir=self.path.parent) as scratch:
            partial = Path(scratch, self.path.name)
            with zipfile.ZipFile(partial, "w") as archive:
                archive.writestr(self.path.name, compiled)
            partial.replace(self.path)

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for any other builder of this entry. A read-only cache has none."""
        from filelock import FileLock

        with ExitStack() as stack:
            with suppress(OSError):
                stack.enter_context(FileLock(f"{self.path}.lock"))
            yield


def entries() -> list[Entry]:
    return [Entry(path) for path in sorted(folder().glob(f"*{SUFFIX}"))]


def clean() -> int:
    """Delete every engine and what killed builds left; return how many engines. Raises OSError."""
    count = len(entries())
    for path in list(folder().glob(f"*{SUFFIX}*")):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    return count
