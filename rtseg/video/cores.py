"""How much of the machine video may use. The network needs the rest."""

import os

import cv2

_FULL_HD_PIXELS = 1920 * 1200
_MOST_THREADS = 8


def usable_cores() -> int:
    """Those that this process may use, where the system can say."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def codec_threads(pixels: int = 0) -> int:
    """Half the cores. On two that is one thread, which wastes no time on handing over."""
    return min(max(usable_cores() // 2, 2 if pixels > _FULL_HD_PIXELS else 1), _MOST_THREADS)


def limit_opencv_threads() -> None:
    """With one on every core, they hold up the network. Process-wide, so only commands call it."""
    cv2.setNumThreads(codec_threads())
