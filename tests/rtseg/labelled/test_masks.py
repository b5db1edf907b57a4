import cv2
import numpy as np
import pytest
from PIL import Image

from rtseg.errors import InputError
from rtseg.labelled.masks import MaskReader
from scenes import bar, save

TOOL = bar()


def coloured(*channels):
    return TOOL[..., None] * np.array(channels, np.uint8)


def palette(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8)).convert("P")
    image.putpalette(colours)
    return image


@pytest.mark.parametrize(
    ("name", "mask"),
    [
        ("0-1.png", TOOL.astype(np.uint8)),
        ("0-255.tif", TOOL * np.uint8(255)),
        ("16-bit.png", TOOL * np.uint16(65535)),
        ("1-bit.png", TOOL),
        ("lossy.jpg", TOOL * np.uint8(255)),
        ("lossy.webp", TOOL * np.uint8(255)),
        ("0-1 in every channel.png", coloured(1, 1, 1, 1)),
        ("sheer.png", coloured(0, 255, 0, 60)),
        ("colour.png", coloured(128, 0, 0)),
        ("transparent.png", coloured(0, 255, 0, 128)),
        ("alpha alone.png", coloured(0, 0, 0, 255)),
        ("palette.png", palette(TOOL, [68, 1, 84, 253, 231, 37])),
        ("white first.png", palette(~TOOL, [255, 255, 255, 0, 0, 0])),
        ("red first.png", palette(~TOOL, [255, 0, 0, 0, 0, 0])),
        ("no colours.png", palette(TOOL, [0] * 768)),
        ("black paint.png", np.where(TOOL[..., None], (0, 0, 0, 255), (9, 9, 9, 0)).astype("u1")),
        ("dark.jpg", TOOL * np.uint8(64)),
        ("probability.tif", TOOL * np.float32(0.98)),
    ],
)
def test_every_way_of_saving_a_mask_reads_the_same(tmp_path, name, mask):
    assert np.array_equal(MaskReader()(save(tmp_path / name, mask)), TOOL)


@pytest.mark.parametrize("as_palette", [False, True])
def test_a_soft_brush_is_cut_down_its_middle(tmp_path, as_palette):
    soft = cv2.GaussianBlur(bar(256, 128, 200, 90) * np.uint8(255), (0, 0), 6)
    image = Image.fromarray(soft).convert("RGB")
    palette = image.quantize(method=Image.Quantize.MEDIANCUT)  # which keeps every grey
    path = save(tmp_path / "m.png", palette if as_palette else image)
    assert np.array_equal(MaskReader()(path), soft > 127)


SOFT = cv2.GaussianBlur(bar(256, 128, 200, 60) * np.uint8(255), (0, 0), 4)


def paint(level, alpha):
    return np.dstack(np.broadcast_arrays(level, level, level, alpha)).astype(np.uint8)


@pytest.mark.parametrize("tool_values", [None, "255", "#ffffff,2"])
@pytest.mark.parametrize(
    "mask",
    [SOFT > 127, SOFT, SOFT * np.uint16(257), paint(255, SOFT), paint(0, SOFT)],
    ids=["1-bit", "soft", "16-bit", "white paint", "black paint"],
)
def test_naming_white_changes_nothing_in_a_white_mask(tmp_path, mask, tool_values):
    read = MaskReader(tool_values)(save(tmp_path / "m.png", mask))
    assert np.array_equal(read, SOFT > 127)


@pytest.mark.parametrize(
    ("tool", "other", "thickness"), [(220, 200, 8), (255, 170, 2), (255, 65535, 8), (1001, 1002, 2)]
)
def test_a_class_that_is_not_named_is_no_tool(tmp_path, tool, other, thickness):
    mask = np.select([TOOL, bar(row=8, thickness=thickness)], [tool, other]).astype(np.uint16)
    assert np.array_equal(MaskReader(str(tool))(save(tmp_path / "m.png", mask)), TOOL)


def test_a_soft_edge_between_two_colours_is_cut_down_its_middle(tmp_path):
    path = save(tmp_path / "m.png", np.dstack([255 - SOFT, SOFT, 0 * SOFT]))
    assert np.array_equal(MaskReader("#00ff00")(path), SOFT > 127)


def test_a_thin_class_among_many_is_not_taken_for_a_soft_edge(tmp_path):
    mask = np.indices((256, 256), np.uint8)[1] // 6 + 10
    mask[9], mask[20:60] = 7, 255
    assert MaskReader("7,255")(save(tmp_path / "m.png", mask)).sum() == 41 * 256


def test_sheer_strokes_count_whether_or_not_they_overlap(tmp_path):
    alpha = np.select([bar(256, 128, 90, 60), bar(256, 128, 200, 60)], [220, 100])
    assert np.array_equal(MaskReader()(save(tmp_path / "m.png", paint(255, alpha))), alpha > 0)


@pytest.mark.parametrize("order", [1, -1])
def test_a_soft_white_touch_does_not_hide_a_thin_class_that_other_masks_hold(tmp_path, order):
    thin = bar(256, 30, 200, 12).astype(np.uint8)
    paths = [save(tmp_path / "a.png", thin), save(tmp_path / "b.png", np.maximum(SOFT, thin))]
    with pytest.raises(InputError, match=r"b\.png hold several values \(1, 255\)"):
        list(map(MaskReader(), paths[::order]))


@pytest.mark.parametrize("number", [1, 31])
def test_a_soft_white_touch_does_not_hide_a_class_number(tmp_path, number):
    numbered = bar(256, 30, 200, 40)
    path = save(tmp_path / "m.png", np.maximum(SOFT, numbered * np.uint8(number)))
    with pytest.raises(InputError, match=rf"several values \({number}, 255\)"):
        MaskReader()(path)
    assert MaskReader(f"{number},255")(path)[numbered | (SOFT > 127)].all()


@pytest.mark.parametrize(
    "mask",
    [
        paint(0, ~TOOL * 255),
        paint(0, np.pad(np.zeros((60, 60)), 2, constant_values=255)),
        paint(TOOL * 255, np.where(TOOL, 10, 255)),
    ],
    ids=["exactly", "with all but the margin", "nearly"],
)
def test_a_tool_that_was_erased_to_transparency_is_gone(tmp_path, mask):
    assert not MaskReader()(save(tmp_path / "m.png", mask)).any()


def test_black_on_transparency_is_refused_beside_white_tools(tmp_path):
    read = MaskReader()
    read(save(tmp_path / "a.png", TOOL))
    assert read(save(tmp_path / "another set/b.png", paint(0, TOOL * 255))).any()
    with pytest.raises(InputError, match=r"c\.png may be a tool, or a background"):
        read(save(tmp_path / "c.png", paint(0, TOOL * 255)))


def test_a_mask_is_turned_by_its_exif_tag_as_a_picture_is(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 3  # upside down
    Image.fromarray(TOOL[::-1, ::-1]).save(tmp_path / "m.png", exif=exif)
    assert np.array_equal(MaskReader()(tmp_path / "m.png"), TOOL)


@pytest.mark.parametrize(
    ("name", "mask", "tool_values", "cause"),
    [
        ("0-1.jpg", bar(thickness=32) * 1, None, "too faint"),
        ("dark.jpg", TOOL * 255, "1", "so near black"),
        ("classes.jpg", bar(128, 32, 96, 32) * 255 + bar(128, 96, 96, 32) * 150, None, "several"),
        ("thin border.png", TOOL + bar(row=37, thickness=2) * 255, None, r"\(1, 255\)"),
        ("overlay.jpg", np.random.default_rng(0).integers(0, 256, (64, 64)), None, "shaded"),
        ("green.png", coloured(0, 255, 0), "0,255,0", "#00ff00"),
        ("mint.png", coloured(169, 255, 184), "169,255,184", "#a9ffb8"),
    ],
)
def test_a_mask_that_would_be_misread_is_refused(tmp_path, name, mask, tool_values, cause):
    with pytest.raises(InputError, match=cause):
        MaskReader(tool_values)(save(tmp_path / name, mask.astype(np.uint8)))


@pytest.mark.parametrize("quality", [60, 75])
def test_a_black_webp_has_no_tool_but_a_faint_one_is_refused(tmp_path, quality):
    path = tmp_path / "mask.webp"
    Image.new("L", (64, 64)).save(path, quality=quality)
    assert not MaskReader()(path).any()
    Image.fromarray(bar(thickness=32) * np.uint8(12)).save(path, quality=quality)
    with pytest.raises(InputError, match="too faint"):
        MaskReader()(path)


def test_several_classes_need_the_tool_named(tmp_path):
    indices = TOOL * 2 + bar(row=8)
    path = save(tmp_path / "m.png", palette(indices, [0, 0, 0, 255, 0, 0, 0, 255, 0]))
    with pytest.raises(InputError, match=r"several values \(#00ff00, #ff0000\).*--tool-values"):
        MaskReader()(path)
    assert np.array_equal(MaskReader("2")(path), TOOL)
    assert np.array_equal(MaskReader("#00FF00")(path), TOOL)
    assert np.array_equal(MaskReader("1, 2")(path), indices > 0)


RED_AND_GREEN = [0, 0, 0, 128, 0, 0, 0, 128, 0]
TOOL_AND_ORGAN = palette(TOOL + 2 * bar(row=8), RED_AND_GREEN)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "edited",
    [TOOL_AND_ORGAN.convert("RGB"), TOOL_AND_ORGAN.remap_palette([0, 2, 1])],
    ids=["dropped", "reordered"],
)
def test_numbers_are_refused_once_an_editor_has_changed_a_palette(tmp_path, edited, order):
    paths = [save(tmp_path / "a.png", TOOL_AND_ORGAN), save(tmp_path / "b.png", edited)][::order]
    with pytest.raises(InputError, match=r"#800000 is a tool by its number in .*a\.png.*b\.png"):
        list(map(MaskReader("1"), paths))
    assert all(np.array_equal(mask, TOOL) for mask in map(MaskReader("#800000"), paths))


def test_palettes_may_differ_where_they_agree_on_the_tools(tmp_path):
    read = MaskReader("1")
    for colours in (RED_AND_GREEN, [0, 0, 0, 0, 0, 255], [0, 0, 0, 0, 0, 0, 255, 0, 0]):
        assert np.array_equal(read(save(tmp_path / "m.png", palette(TOOL, colours))), TOOL)
    assert not read(save(tmp_path / "m.png", palette(2 * TOOL, RED_AND_GREEN))).any()


def test_1_bit_masks_may_lie_beside_masks_with_a_white_border(tmp_path):
    read = MaskReader("1")
    for mask in (TOOL, (TOOL + 255 * bar(row=8)).astype(np.uint8)):
        assert np.array_equal(read(save(tmp_path / "m.png", mask)), TOOL)


@pytest.mark.parametrize("alpha", [[], [np.full(TOOL.shape, 65535)]], ids=["RGB", "RGBA"])
def test_16_bit_colour_that_would_read_as_black_is_refused(tmp_path, alpha):
    path = tmp_path / "m.png"
    cv2.imwrite(path, np.dstack([coloured(0, 0, 0), *alpha]).astype(np.uint16))
    assert not MaskReader()(path).any()
    cv2.imwrite(path, np.dstack([coloured(255, 255, 255), *alpha]).astype(np.uint16))
    with pytest.raises(InputError, match="too faint for 16-bit colour"):
        MaskReader()(path)
