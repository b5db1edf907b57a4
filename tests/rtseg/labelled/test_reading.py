import re

import numpy as np
import pytest

from rtseg.errors import InputError
from rtseg.labelled.folders import find_pairs
from rtseg.labelled.frames import read_frames
from scenes import bar, labelled_folder, save, tissue

TOOL = bar()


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


def test_a_mask_whose_values_an_editor_has_changed_is_named(tmp_path, caplog):
    organ = 2 * bar(row=8)
    masks = {"usual": TOOL + organ, "organ": organ, "empty": 0 * organ, "edited": 38 * TOOL}
    masks["repainted"] = organ + 255 * bar(row=40, thickness=16)
    for name, mask in masks.items():
        save(tmp_path / f"images/{name}.png", tissue(64, 64))
        save(tmp_path / f"masks/{name}.png", mask.astype(np.uint8))
    list(read_frames(find_pairs([tmp_path]), "1"))
    assert re.findall(r"(\w+)\.png", caplog.text) == ["edited", "repainted"]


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


@pytest.mark.parametrize("png", ["", "PNG"])
def test_masks_by_instance_and_overlays_give_way_to_masks_by_class(tmp_path, caplog, png):
    save(tmp_path / "JPEGImages/a.jpg", tissue(64, 64))
    for kind in (f"Class{png}", f"Object{png}", "ClassVisualization", "ObjectVisualization"):
        save(tmp_path / f"Segmentation{kind}/a.png", TOOL)
    if png:  # as older LabelMe writes them
        (tmp_path / "SegmentationClass").mkdir()
        np.save(tmp_path / "SegmentationClass/a.npy", TOOL)
    (pair,) = find_pairs([tmp_path])
    assert pair.masks == (tmp_path / f"SegmentationClass{png}/a.png",)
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
