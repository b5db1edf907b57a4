import numpy as np
import pytest
from PIL import Image

from rtseg.errors import InputError
from rtseg.labelled.folders import find_pairs
from rtseg.labelled.frames import read_frames
from rtseg.labelled.masks import MaskReader
from scenes import bar, labelled_folder, save, tissue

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
        ("colour.png", coloured(128, 0, 0)),
        ("transparent.png", coloured(0, 255, 0, 128)),
        ("alpha alone.png", coloured(0, 0, 0, 255)),
        ("palette.png", palette(TOOL, [68, 1, 84, 253, 231, 37])),
        ("white first.png", palette(~TOOL, [255, 255, 255, 0, 0, 0])),
    ],
)
def test_every_way_of_saving_a_mask_reads_the_same(tmp_path, name, mask):
    assert np.array_equal(MaskReader()(save(tmp_path / name, mask)), TOOL)


def test_several_classes_need_the_tool_named(tmp_path):
    indices = TOOL * 2 + bar(row=8)
    path = save(tmp_path / "m.png", palette(indices, [0, 0, 0, 255, 0, 0, 0, 255, 0]))
    with pytest.raises(InputError, match=r"several values \(1, 2\).*--tool-values"):
        MaskReader()(path)
    assert np.array_equal(MaskReader("2")(path), TOOL)
    assert np.array_equal(MaskReader("#00FF00")(path), TOOL)
    assert np.array_equal(MaskReader("1, 2")(path), indices > 0)


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("images/a.jpg", "masks/a.png"),
        ("Frames/a.TIFF", "Ground Truth/a.png"),
        ("a.png", "a_mask.png"),
        ("images/op1/a.jpeg", "labels/op1/a-label.png"),
        ("JPEGImages/a.jpg", "SegmentationClass/a.png"),
    ],
)
def test_common_layouts_pair_up(tmp_path, picture, mask):
    save(tmp_path / picture, tissue(64, 64))
    save(tmp_path / mask, TOOL)
    (tmp_path / "._a.png").write_text("left by macOS")
    [pair] = find_pairs([tmp_path])
    assert (pair.picture, pair.mask) == (tmp_path / picture, tmp_path / mask)


def test_frames_come_in_natural_order_by_video(tmp_path):
    pairs = find_pairs([labelled_folder(tmp_path, frames=11)])
    assert [(p.video, p.picture.stem) for p in pairs] == [
        (f"case{video}", str(frame)) for video in range(2) for frame in range(11)
    ]


def test_a_missing_mask_is_named(tmp_path):
    (labelled_folder(tmp_path) / "case1/masks/3.png").unlink()
    with pytest.raises(InputError, match=r"No mask for: .*case1.images.3\.png"):
        find_pairs([tmp_path])


@pytest.mark.parametrize(
    ("masks", "message"),
    [({3: bar(32, 9)}, r"not the size.*3\.png"), (dict.fromkeys(range(6), ~TOOL), "inverted")],
)
def test_masks_that_cannot_be_right_are_named(tmp_path, masks, message):
    labelled_folder(tmp_path)
    for frame, mask in masks.items():
        save(tmp_path / f"case1/masks/{frame}.png", mask)
    with pytest.raises(InputError, match=message):
        list(read_frames(find_pairs([tmp_path])))
