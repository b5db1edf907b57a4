"""Look for an NVIDIA GPU without the seconds that importing torch takes."""

import ctypes
import sys


def has_nvidia_gpu() -> bool:
    """Asks the driver, so CUDA_VISIBLE_DEVICES is obeyed."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return not failed and count.value > 0
