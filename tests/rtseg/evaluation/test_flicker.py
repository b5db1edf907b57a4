from types import SimpleNamespace

from rtseg.evaluation.flicker import flicker_tables
from rtseg.tools.tool import Tool
from scenes import bar

STILL = bar()


def result(*tools, mask=STILL, pathway="rect"):
    found = tuple(Tool(number, 99, (0, 0), (1, 0), point, sure) for number, point, sure in tools)
    frame = SimpleNamespace(width=200, height=100)
    return SimpleNamespace(tools=found, mask=mask, pathway=pathway, source=frame)


def rows(results):
    """Of the masks, and of the points."""
    return [table.rows[0][1:] for table in flicker_tables({"clip": iter(results)})]


def test_motion_is_not_flicker_but_a_blink_is():
    moving = [result(mask=bar(row=row)) for row in range(10, 20)]
    blinking = [result(mask=bar(length=length)) for length in (20, 40, 20)]
    assert rows(moving)[0] == ["10", "0.0%", "0"]
    assert rows(blinking)[0] == ["3", "50.0%", "0"]


def test_each_change_of_pathway_counts():
    results = [result(pathway=name) for name in ("rect", "rect", "polar", "blend", "blend")]
    assert rows(results)[0] == ["5", "0.0%", "2"]


def test_steadiness_is_the_angle_between_one_tools_points():
    middle, side = (99.5, 49.5), (199.5, 49.5)
    results = [
        result((1, middle, 0.9)),
        result((1, side, 0.2)),
        result((2, middle, 0.9)),
        result((2, None, 0)),
        result(),
    ]
    assert rows(results)[1] == ["4", "75%", "50%", "45.00 / 45.0"]
