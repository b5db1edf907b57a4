"""How much of the machine video may use. The network needs the rest."""

import os

_FULL_HD_PIXELS = 1920 * 1200
_MOST_THREADS = 8


def codec_threads(pixels: int = 0) -> int:
    """Half the cores. On two that is one thread, which wastes no time on handing over."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(max((cores or 1) // 2, 2 if pixels > _FULL_HD_PIXELS else 1), _MOST_THREADS)
