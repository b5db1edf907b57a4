"""A tool's far end."""

import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.canvas import Canvas
from rtseg.tools.plane import unit
from rtseg.tools.segments import Segment
from rtseg.tools.silhouettes import Silhouette


def find_tip(points: Floats, segment: Segment) -> complex:
    """The end of the outline ahead of `segment`, or the middle of two open jaws' ends."""
    pivot = segment.tip - segment.axis * min(segment.tip_width, segment.length)
    seen = (points - pivot) / segment.axis
    head = seen[seen.real > 0]
    if not len(head):
        return segment.tip
    return pivot + segment.axis * (_between_jaws(head) or _far_end(head, segment.tip_width))


def blob_axis(tool: Silhouette, canvas: Canvas) -> tuple[complex, complex]:
    """The tip and direction of a tool with no sides: it points away from the field's edge."""
    rim = np.concatenate(tool.polygons).tolist()
    clearance = np.array([canvas.clearance_at(place) for place in rim])
    base = complex(np.average(rim, weights=np.exp((clearance.min() - clearance) / 2)))
    direction = unit(complex(tool.points.mean()) - base)
    return base + direction * _far_end((tool.points - base) / direction, 10), direction


def _far_end(seen: Floats, width: float) -> complex:
    reach = seen.real.max()
    return complex(reach, seen.imag[seen.real > reach - 1 - 0.08 * width].mean())


def _between_jaws(head: Floats) -> complex | None:
    """A second jaw is nearly as long as the first, with a deep notch of outline between them."""
    reach = np.abs(head)
    first = int(reach.argmax())
    reach, head = np.roll(reach, -first), np.roll(head, -first)
    notch = np.maximum(np.minimum.accumulate(reach), np.minimum.accumulate(reach[::-1])[::-1])
    depth = reach - notch
    second = int(depth.argmax())
    if depth[second] < max(2.5, 0.12 * reach[0]) or reach[second] < 0.65 * reach[0]:
        return None
    return complex(head[0] + head[second]) / 2
