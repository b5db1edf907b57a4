"""Clocks and meters."""

import itertools
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

WARM_UP_CALLS = 3


def median_ms[T](function: Callable[[T], object], arguments: Iterable[T], seconds: float) -> float:
    """Call `function` on `arguments` in turn, round and round, for about `seconds`."""
    durations_s: list[float] = []
    deadline = time.perf_counter() + seconds
    for argument in itertools.cycle(arguments):
        start = time.perf_counter()
        if start > deadline and len(durations_s) > WARM_UP_CALLS:
            break
        function(argument)
        durations_s.append(time.perf_counter() - start)
    return 1000 * statistics.median(durations_s[WARM_UP_CALLS:])


def peak_memory_mb(process: int | str = "self") -> float | None:
    """A process's largest resident size so far. On macOS, only our own; on Windows, none."""
    if sys.platform == "darwin" and process == "self":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    with suppress(OSError):  # Linux's rusage would count the parent's memory too
        if kib := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text()):
            return int(kib[1]) * 1024 / 1e6
    return None


def processor_name() -> str:
    description = Path("/proc/cpuinfo")
    lines = description.read_text().splitlines() if description.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())
