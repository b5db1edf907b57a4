"""Allocator settings for training. They hold for the whole process, so no library sets them."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def reuse_memory() -> None:
    """Call before importing torch. Each step frees its activations, and having the kernel map
    them anew, in small pages, would take a quarter of a CPU's time."""
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
