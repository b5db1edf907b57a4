import cv2
import numpy as np
import pytest

from rtseg.video.frame import Frame
from rtseg.views.field import Box, Circle, Field
from rtseg.views.field_finder import FieldFollower, find_field
from scenes import seen_through, tissue

FRAME = Box(0, 0, 640, 360)
DISC = Field.clipped(FRAME, Circle(320, 180, 170))
CROPPED = Field.clipped(FRAME, Circle(320, 180, 270))
SHAPES = {
    "disc": DISC,
    "cropped disc": CROPPED,
    "off centre": Field.clipped(FRAME, Circle(200, 190, 300)),
    "pillarbox": Field(Box(96, 0, 544, 360)),
    "full frame": Field(FRAME),
}


def wrong_share(found, truth):
    return np.mean(found.visible(640, 360) != truth.visible(640, 360))


def compressed(picture):
    return cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], 1)


@pytest.mark.parametrize("border", [0, 16, 90, (0, 0, 64), (20, 30, 40)])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_kind_of_field_is_found_on_a_black_grey_or_blue_border(shape, border):
    found = find_field(Frame.from_rgb(seen_through(SHAPES[shape], border=border)))
    assert wrong_share(found, SHAPES[shape]) < 0.015
    assert (found.circle is None) == (SHAPES[shape].circle is None)


@pytest.mark.parametrize("shape", ["disc", "cropped disc"])
def test_a_border_tinted_unevenly_by_stray_light_is_still_a_border(shape):
    flare = np.linspace((60, 28, 40), (40, 18, 26), 640)
    picture = np.where(SHAPES[shape].visible(640, 360)[..., None], tissue(), flare)
    found = find_field(Frame.from_rgb(picture.astype(np.uint8)))
    assert wrong_share(found, SHAPES[shape]) < 0.015


@pytest.mark.parametrize("seed", range(8))
def test_the_rim_is_found_where_the_scene_is_darker_than_stray_light_elsewhere(seed):
    rng = np.random.default_rng(seed)
    truth = Field.clipped(FRAME, Circle(*rng.uniform((300, 165, 170), (340, 195, 270))))
    fading = np.geomspace(0.9, 0.12, 640)[:: rng.choice([1, -1]), None]
    picture = (seen_through(truth, seed=seed) + np.array([70, 28, 40])) * fading
    picture = compressed(picture.clip(0, 255).astype(np.uint8))
    assert wrong_share(find_field(Frame.from_rgb(picture)), truth) < 0.015
    in_portrait = find_field(Frame.from_rgb(cv2.transpose(picture))).visible(360, 640)
    assert np.mean(truth.visible(640, 360) != in_portrait.T) < 0.015


def test_blue_status_strips_do_not_make_a_black_border_part_of_the_scene():
    truth = Field(Box(80, 30, 560, 330))
    picture = seen_through(truth)
    picture[:10] = picture[-10:] = 0, 0, 64
    assert wrong_share(find_field(Frame.from_rgb(picture)), truth) < 0.015


def test_a_grey_border_inside_a_black_pillarbox_is_border_too():
    truth = Field.clipped(FRAME, Circle(320, 180, 200))
    picture = seen_through(truth, border=16) * SHAPES["pillarbox"].visible(640, 360)[..., None]
    assert wrong_share(find_field(Frame.from_rgb(picture)), truth) < 0.015


def test_a_round_shadow_in_a_dim_scene_is_not_the_field():
    shadow = Field(FRAME, Circle(640, 180, 300)).visible(640, 360)
    picture = tissue() * np.where(shadow, 0.1, 0.25)[..., None]
    assert find_field(Frame.from_rgb(picture.astype(np.uint8))).circle is None


def test_the_curved_edge_of_an_organ_against_shadow_is_no_rim():
    organ = Field(FRAME, Circle(150, 180, 300)).visible(640, 360) & (np.arange(360) > 230)[:, None]
    picture = tissue() * np.where(organ, 0.9, 0.25)[..., None]
    assert find_field(Frame.from_rgb(picture.astype(np.uint8))).circle is None


def test_light_that_falls_off_towards_the_corners_is_no_rim():
    radius = np.hypot(*np.ogrid[-180:180, -320:320])
    picture = tissue() * np.exp(-((radius[..., None] / 260) ** 2))
    assert find_field(Frame.from_rgb(picture.astype(np.uint8))).circle is None


def test_text_and_a_menu_beside_the_disc_are_left_out():
    picture = seen_through(DISC)
    picture[30:330, 520:630] = (60, 90, 200)
    cv2.putText(picture, "DOE, JANE", (5, 30), 0, 0.7, (255, 255, 255), 2)
    assert wrong_share(find_field(Frame.from_rgb(picture)), DISC) < 0.015


@pytest.mark.parametrize("shape", ["cropped disc", "full frame"])
def test_a_black_tool_across_the_picture_costs_none_of_the_field(shape):
    picture = cv2.line(seen_through(SHAPES[shape]), (0, 90), (640, 300), (0, 0, 0), 50)
    found = find_field(Frame.from_rgb(picture)).visible(640, 360)
    assert np.mean(SHAPES[shape].visible(640, 360) & ~found) < 0.015


def test_the_field_holds_still_through_noise_darkness_and_glare():
    follower = FieldFollower()
    pictures = [seen_through(CROPPED, seed=seed) for seed in range(20)]
    half_lit = pictures[0] * (np.arange(640) < 300)[:, None].astype(np.uint8)
    for odd in (np.zeros_like(half_lit), np.full_like(half_lit, 255), half_lit):
        pictures += [odd] * 20
    assert len({follower(Frame.from_rgb(picture)) for picture in pictures}) == 1


def test_a_slow_fade_in_never_takes_the_border_for_the_scene():
    follower, picture = FieldFollower(), seen_through(CROPPED, border=0)
    fields = [follower(Frame((picture * light).astype(np.uint8))) for light in np.arange(40) / 100]
    assert fields[0].is_guess
    assert max(wrong_share(field, CROPPED) for field in fields if not field.is_guess) < 0.015


@pytest.mark.parametrize("after", ["disc", "full frame"])
def test_the_field_follows_a_zoom_within_half_a_second(after):
    follower = FieldFollower()
    for field in [CROPPED] * 3 + [SHAPES[after]] * 12:
        found = follower(Frame.from_rgb(seen_through(field)))
    assert wrong_share(found, SHAPES[after]) < 0.015
