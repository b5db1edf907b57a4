"""How much of the machine video may use. The network needs the rest."""

import os
import sys

import cv2

_FULL_HD_PIXELS = 1920 * 1200
_MOST_THREADS = 8
_HALF_PRIORITY = 3  # as a step in niceness


def usable_cores() -> int:
    """Unlike Python's counts, OpenCV's heeds a container's CPU quota."""
    return cv2.getNumberOfCPUs()


def codec_threads(pixels: int = 0) -> int:
    """Half the cores. On two that is one thread, which wastes no time on handing over."""
    return min(max(usable_cores() // 2, 2 if pixels > _FULL_HD_PIXELS else 1), _MOST_THREADS)


def tune_process() -> None:
    """For low latency. These settings are process-wide, so only commands make them."""
    cv2.setNumThreads(codec_threads())  # with one on every core, they hold up the network
    sys.setswitchinterval(0.0005)  # or a stage may wait 5 ms for the interpreter's lock


def give_way() -> None:
    """Let other threads go before this one. Only Linux keeps a niceness for each thread."""
    if sys.platform == "linux":
        os.nice(_HALF_PRIORITY)
