"""A tool's far end."""

import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.plane import dot, unit
from rtseg.tools.sides import Side
from rtseg.tools.silhouettes import Silhouette

STAYS_OPEN = 0.7  # of the notch that opens jaws, or the tip would hop between them and one jaw


def find_tip(
    tool: Silhouette, sides: tuple[Side, Side] | None, was_open: bool
) -> tuple[complex, bool]:
    """The end of the outline ahead of the sides, or the middle of two open jaws' ends; and
    whether it is the latter."""
    if sides is None:
        axis = unit(complex(tool.points.mean()) - tool.base)
        return tool.base + axis * _far_end((tool.points - tool.base) / axis, 10), False
    one, other = sides
    axis = unit(one.direction + other.direction)
    end = (one.ends[1] + other.ends[1]) / 2
    width = abs(dot(one.ends[1] - other.ends[1], 1j * axis))
    pivot = end - axis * min(width, one.half_length + other.half_length)
    seen = (tool.points - pivot) * axis.conjugate()
    head = seen[seen.real > 0]
    if not len(head):
        return end, False
    middle = _between_jaws(head, STAYS_OPEN if was_open else 1)
    return pivot + axis * (middle or _far_end(head, width)), bool(middle)


def _far_end(seen: Floats, width: float) -> complex:
    reach = float(seen.real.max())
    across = seen.imag[seen.real > reach - 1 - 0.08 * width].tolist()
    return complex(reach, (min(across) + max(across)) / 2)


def _between_jaws(head: Floats, strictness: float) -> complex | None:
    """A second jaw is over half as long as the first, with a deep notch of outline between them."""
    first = int(np.abs(head).argmax())
    head = np.concatenate([head[first:], head[: first + 1]])
    reach = np.abs(head)
    notch = np.maximum(np.minimum.accumulate(reach), np.minimum.accumulate(reach[::-1])[::-1])
    depth = reach - notch
    second = int(depth.argmax())
    middle = complex(head[0] + head[second]) / 2
    least_depth = strictness * max(2.5, 0.08 * reach[0])
    is_notched = depth[second] > least_depth and notch[second] < abs(middle)
    return middle if is_notched and reach[second] > 0.55 * reach[0] else None
