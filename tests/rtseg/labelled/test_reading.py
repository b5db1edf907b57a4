import re

import cv2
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


def test_several_classes_need_the_tool_named(tmp_path):
    indices = TOOL * 2 + bar(row=8)
    path = save(tmp_path / "m.png", palette(indices, [0, 0, 0, 255, 0, 0, 0, 255, 0]))
    with pytest.raises(InputError, match=r"several values \(#00ff00, #ff0000\).*--tool-values"):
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
        ("train_images/a.jpg", "train_masks/a.png"),
        ("segmentation/images/a.jpg", "segmentation/masks/a.png"),
        ("left_frames/a.png", "ground_truth/BinarySegmentation/a.png"),
        ("JPEGImages/a.jpg", "SegmentationClass/a.png"),
        ("images/Mu\u0308ller.jpg", "masks/M\u00fcller.png"),
    ],
)
def test_common_layouts_pair_up(tmp_path, picture, mask):
    save(tmp_path / picture, tissue(64, 64))
    save(tmp_path / mask, TOOL)
    (tmp_path / "._a.png").write_text("left by macOS")
    save(tmp_path / "@eaDir/a.png/SYNOFILE_THUMB_M.jpg", tissue(64, 64))
    [pair] = find_pairs([tmp_path])
    assert (pair.picture, *pair.masks) == (tmp_path / picture, tmp_path / mask)


def test_frames_come_in_natural_order_by_video(tmp_path):
    pairs = find_pairs([labelled_folder(tmp_path, frames=11)])
    assert [(p.video, p.picture.stem) for p in pairs] == [
        (f"case{video}", str(frame)) for video in range(2) for frame in range(11)
    ]


def test_no_frame_counts_twice_and_folders_of_one_name_stay_apart(tmp_path):
    first, second = (labelled_folder(tmp_path / name / "data", videos=1) for name in "ab")
    pairs = find_pairs([first, second, first / "case0"])
    assert len(pairs) == 12
    assert len({pair.video for pair in find_pairs([first, second])}) == 2


@pytest.mark.parametrize("order", [1, -1])
def test_a_video_that_is_given_twice_stays_in_its_validation_folder(tmp_path, order):
    inner = labelled_folder(tmp_path / "data/val", videos=1) / "case0"
    pairs = find_pairs([tmp_path / "data", inner][::order])
    assert {pair.video for pair in pairs} == {"data/val/case0"}


def test_a_data_set_in_a_folder_named_for_masks_is_read_beside_others(tmp_path):
    labelled_folder(tmp_path)
    (tmp_path / "case0").rename(tmp_path / "segmentation")
    assert {pair.video for pair in find_pairs([tmp_path])} == {"case1", "segmentation"}
    (tmp_path / "segmentation/masks/3.png").unlink()
    with pytest.raises(InputError, match=r"No mask for.*3\.png"):
        find_pairs([tmp_path])


def test_one_inverted_mask_is_named(tmp_path, caplog):
    save(labelled_folder(tmp_path) / "case1/masks/3.png", ~TOOL)
    assert len(list(read_frames(find_pairs([tmp_path])))) == 12
    assert re.search(r"Seemingly inverted: \S*case1.masks.3\.png", caplog.text)


def test_a_green_picture_and_a_lone_close_up_are_not_taken_for_inverted(tmp_path):
    for picture in labelled_folder(tmp_path).glob("case1/images/*"):
        save(picture, np.full((64, 64, 3), (0, 180, 20), np.uint8))
    save(tmp_path / "near/images/0.png", tissue(64, 64))
    save(tmp_path / "near/masks/0.png", np.indices((64, 64))[0] < 43)
    assert len(list(read_frames(find_pairs([tmp_path])))) == 13


def test_a_video_that_the_tool_values_miss_is_named(tmp_path, caplog):
    save(labelled_folder(tmp_path) / "case0/masks/3.png", TOOL * np.uint8(2))
    list(read_frames(find_pairs([tmp_path]), "2"))
    assert re.search(r"No tool in a whole video: \S*case1", caplog.text)


def test_tool_values_that_no_mask_holds_are_named_or_refused(tmp_path, caplog):
    pairs = find_pairs([labelled_folder(tmp_path)])
    list(read_frames(pairs, "255, 22 #313131"))
    assert "may be mistyped: 22, #313131." in caplog.text
    with pytest.raises(InputError, match="Check --tool-values"):
        list(read_frames(pairs, "225"))


def test_each_tools_masks_are_joined_and_an_unlabelled_right_eye_is_left_out(tmp_path):
    video, other = tmp_path / "instrument_dataset_1", bar(row=8)
    for eye in ("left", "right"):
        save(video / f"{eye}_frames/frame000.png", tissue(64, 64))
    save(video / "ground_truth/Left_Prograsp_Forceps_labels/frame000.png", TOOL * np.uint8(10))
    last = save(video / "ground_truth/Other_labels/frame000.png", other * np.uint8(40))
    for root in (tmp_path, video):
        [frame] = read_frames(find_pairs([root]), "10,40")
        assert (frame.pair.video, frame.pair.picture.parent.name) == (video.name, "left_frames")
        assert np.array_equal(frame.mask, TOOL | other)
    save(last, bar(32, 9))
    with pytest.raises(InputError, match=r"not the size.*Other_labels"):
        list(read_frames(find_pairs([tmp_path]), "10,255"))


@pytest.mark.parametrize("folder", ["liver_labels", "right_labels", "non_tool", "NoInstrument"])
def test_a_folder_of_masks_that_names_no_tool_is_not_joined(tmp_path, folder):
    save(tmp_path / "images/a.png", tissue(64, 64))
    for name in ("tool_labels", folder):
        save(tmp_path / f"masks/{name}/a.png", TOOL)
    with pytest.raises(InputError, match=rf"mark tools: \S*{folder}\. "):
        find_pairs([tmp_path])


def test_a_frame_that_lacks_one_tools_mask_is_named(tmp_path, caplog):
    for frame in "ab":
        save(tmp_path / f"images/{frame}.png", tissue(64, 64))
        save(tmp_path / f"masks/left_tool/{frame}.png", TOOL)
    save(tmp_path / "masks/right_tool/a.png", TOOL)
    assert [len(pair.masks) for pair in find_pairs([tmp_path])] == [2, 1]
    assert re.search(r"Fewer masks.*: \S*images.b\.png\. ", caplog.text)


def test_cholecseg8k_is_read_by_operation_and_from_its_complete_masks(tmp_path, caplog):
    for clip in ("video01/video01_00080", "video01/video01_00160", "video09/video09_00832"):
        save(tmp_path / clip / "frame_endo.png", tissue(64, 64))
        for kind in ("mask", "color_mask", "watershed_mask"):
            save(tmp_path / clip / f"frame_endo_{kind}.png", TOOL)
    pairs = find_pairs([tmp_path])
    assert [pair.video for pair in pairs] == ["video01", "video01", "video09"]
    assert {path.name for pair in pairs for path in pair.masks} == {"frame_endo_watershed_mask.png"}
    for roots in ([tmp_path / "video01"], list((tmp_path / "video01").iterdir())):
        assert {pair.video for pair in find_pairs(roots)} == {"video01"}
    assert not caplog.text

    pairs[2].masks[0].unlink()
    with pytest.raises(InputError, match=r"No watershed mask beside: \S*00832"):
        find_pairs([tmp_path])


def test_robust_mis_numbers_its_tools_and_has_no_mask_where_there_is_none(tmp_path, caplog):
    other = bar(row=8)
    for frame, tools in enumerate([TOOL * 1, TOOL * 2 + other * 3]):
        save(tmp_path / f"1/{frame}/instrument_instances.png", tools.astype(np.uint8))
    for frame in ("1/0", "1/1", "2/0"):
        save(tmp_path / f"{frame}/raw.png", tissue(64, 64))
        save(tmp_path / f"{frame}/10s_video/0.png", tissue(64, 64))
    for tool_values in (None, "1,255"):  # another data set beside it may need them
        masks = [frame.mask for frame in read_frames(find_pairs([tmp_path]), tool_values)]
        assert np.array_equal(masks, [TOOL, TOOL | other, np.zeros_like(TOOL)])
    assert re.search(r"No mask file for 1 .*: \S*2.0.raw\.png\. ", caplog.text)

    save(tmp_path / "unlabelled/1/0/raw.png", tissue(64, 64))
    with pytest.raises(InputError, match=r"No mask for: \S*unlabelled"):
        find_pairs([tmp_path])


def test_masks_by_part_and_by_kind_give_way_to_binary_ones(tmp_path, caplog):
    for video, kinds in [("a", ["binary", "parts", "instruments"]), ("b", ["instruments"])]:
        save(tmp_path / video / "images/frame000.jpg", tissue(64, 64))
        for kind in kinds:
            save(tmp_path / video / f"{kind}_masks/frame000.png", TOOL)
    folders = [mask.parent.name for pair in find_pairs([tmp_path]) for mask in pair.masks]
    assert folders == ["binary_masks", "instruments_masks"]
    assert not caplog.text


def test_frame_folders_are_read_under_any_name_and_beside_other_layouts(tmp_path):
    for frame in ("a/1", "a/2_seg", "b/segmentation/1", "annotations/c/1"):
        save(tmp_path / frame / "raw.png", tissue(64, 64))
        save(tmp_path / frame / "mask.png", TOOL)
    for name in ("d/images/image", "e/frame", "e/frame1"):
        save(tmp_path / f"{name}.png", tissue(64, 64))
    for name in ("d/masks/image", "e/frame_mask", "e/frame1_mask"):
        save(tmp_path / f"{name}.png", TOOL)
    assert "".join(pair.video for pair in find_pairs([tmp_path])) == "aabcdee"


def test_files_that_pair_with_nothing_are_named(tmp_path, caplog):
    (labelled_folder(tmp_path) / "case1/images/3.png").unlink()
    assert len(find_pairs([tmp_path])) == 11
    assert re.search(r"pair with nothing: \S*case1.masks.3\.png\. ", caplog.text)


def test_a_picture_that_is_merely_called_image_stays_in_its_video(tmp_path):
    for name in ("train/image", "train/2", "test/image"):
        save(tmp_path / f"{name}.png", tissue(64, 64))
    for name in ("train/image_mask", "train/masks/2", "test/image_mask"):
        save(tmp_path / f"{name}.png", TOOL)
    assert [pair.video for pair in find_pairs([tmp_path])] == ["test", "train", "train"]


@pytest.mark.parametrize("names", [("frames", "labels"), ("image", "mask", "overlay")])
def test_stray_figures_are_not_taken_for_a_frame(tmp_path, names):
    for name in names:
        save(tmp_path / f"figures/{name}.png", TOOL)
    with pytest.raises(InputError, match=r"No mask for: \S*figures"):
        find_pairs([labelled_folder(tmp_path)])


def test_tool_values_that_name_the_background_are_doubted(tmp_path, caplog):
    save(tmp_path / "a.png", tissue(64, 64))
    save(tmp_path / "a_mask.png", np.where(np.indices((64, 64))[0] < 42, 50, 31).astype(np.uint8))
    list(read_frames(find_pairs([tmp_path]), "#323232"))
    assert "Seemingly inverted" in caplog.text


@pytest.mark.parametrize("files", [("raw", "mask"), ("Image", "Mask")])
def test_frames_in_folders_of_their_own_make_one_video(tmp_path, files):
    picture, mask = files
    for frame in ("case1/1500", "case1/300", "case2/300"):
        save(tmp_path / frame / f"{picture}.jpg", tissue(64, 64))
        save(tmp_path / frame / f"{mask}.png", TOOL)
    pairs = find_pairs([tmp_path])
    assert [(pair.video, pair.name) for pair in pairs] == [
        ("case1", f"300/{picture}.jpg"),
        ("case1", f"1500/{picture}.jpg"),
        ("case2", f"300/{picture}.jpg"),
    ]
    assert all(pair.masks == (pair.picture.with_name(f"{mask}.png"),) for pair in pairs)
    assert len(find_pairs([tmp_path / "case1/300"])) == 1

    (tmp_path / f"case2/300/{mask}.png").unlink()
    with pytest.raises(InputError, match=r"No mask for: .*case2.300.*mask\.png beside"):
        find_pairs([tmp_path])


def test_a_missing_mask_is_named_with_any_that_may_be_misnamed(tmp_path):
    masks = labelled_folder(tmp_path) / "case1/masks"
    (masks / "3.png").rename(masks / "mask_3.png")
    with pytest.raises(InputError, match=r"No mask for: .*case1.images.3\.png.*mask_3\.png"):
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


def test_a_link_back_up_the_tree_is_not_followed(tmp_path):
    plain = find_pairs([labelled_folder(tmp_path, frames=1)])
    (tmp_path / "case1" / "parent").symlink_to(tmp_path, target_is_directory=True)
    assert find_pairs([tmp_path]) == plain
