import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rtseg.errors import InputError
from rtseg.views.field import Box, Circle, Field
from rtseg.views.warps import warps_for

SIZE = 128
FRAME = Box(0, 0, 1280, 720)
quick = settings(max_examples=40, derandomize=True, deadline=None)
circles = st.builds(Circle, st.floats(400, 880), st.floats(300, 420), st.floats(300, 800))
fields = st.builds(Field.clipped, st.just(FRAME), st.none() | circles)
layouts = st.sampled_from(["overlapping", "diameters", "radii"])
centres = st.none() | st.tuples(st.floats(-3000, 3000), st.floats(-3000, 3000))


@quick
@given(fields, layouts, centres)
def test_every_visible_pixel_comes_back_to_its_place(field, layout, centre):
    warps = warps_for(field, SIZE, layout, centre)
    for ramp in np.indices((SIZE, SIZE), np.float32):
        error = np.abs(warps.roll(warps.unroll(ramp)) - ramp)[warps.visible]
        assert np.percentile(error, 99) < (0.8 if centre is None else 2.5)


@pytest.mark.parametrize("layout", ["overlapping", "diameters", "radii"])
def test_the_seam_leaves_no_mark(layout):
    warps = warps_for(Field.whole(SIZE, SIZE), SIZE, layout)
    for ramp in np.indices((SIZE, SIZE), np.float32):
        assert np.abs(warps.roll(warps.unroll(ramp)) - ramp)[8:-8, 8:-8].max() < 0.5


def test_the_published_view_has_angle_in_rows_and_half_pixels_of_radius_in_columns():
    disc = Field.clipped(Box(0, 0, 256, 256), Circle(127.5, 127.5, 128))
    to_polar = warps_for(disc, 256, "radii").to_polar
    assert to_polar[0, 100] == pytest.approx((177.5, 127.5), abs=0.01)
    assert to_polar[64, 100] == pytest.approx((127.5, 177.5), abs=0.01)


def test_the_layout_of_models_that_users_have_saved_stays_as_it_was():
    to_polar = warps_for(Field.whole(256, 256), 256, "diameters").to_polar
    assert to_polar[0, 0] == pytest.approx((127.5, 255), abs=0.01)
    assert to_polar[128, 200] == pytest.approx((200, 127.5), abs=0.01)


@quick
@given(fields, layouts)
def test_polar_pixels_add_up_to_the_visible_area(field, layout):
    warps = warps_for(field, SIZE, layout)
    assert warps.polar_area().sum() == pytest.approx(warps.visible.sum(), rel=0.03)


@quick
@given(fields, st.tuples(st.floats(-99, 999), st.floats(-99, 999)))
def test_view_and_source_coordinates_are_inverses(field, point):
    back = field.to_view(field.to_source(np.array(point), SIZE), SIZE)
    assert back == pytest.approx(point, abs=1e-6)


def test_a_typed_field_is_read_and_cut_to_the_frame():
    assert Field.parse("rect:10,20,100,50") == Field(Box(10, 20, 110, 70))
    circle = Field.parse(" Circle: 320, 180.0, 250").within(640, 360)
    assert circle == Field(Box(70, 0, 571, 360), Circle(320, 180, 250))
    with pytest.raises(InputError, match="outside the 640x360"):
        Field.parse("rect:700,0,50,50").within(640, 360)


@quick
@given(st.sampled_from(["circle:", "rect:", ""]), st.text("0123456789,.-einfa ", max_size=14))
def test_any_typed_field_parses_or_is_refused(shape, numbers):
    try:
        box = Field.parse(shape + numbers).box
    except InputError:
        return
    assert min(box.width, box.height) > 0


@quick
@given(fields)
def test_overlapping_rows_show_what_lies_across_the_seam(field):
    to_polar, overlap = warps_for(field, SIZE, "overlapping").to_polar, SIZE // 16
    across = to_polar[-2 * overlap :, ::-1]
    np.testing.assert_allclose(to_polar[: 2 * overlap], across, atol=0.01)
