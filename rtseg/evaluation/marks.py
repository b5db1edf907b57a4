"""Mark every strategy on labelled frames, at each mask's own size."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from rtseg.arrays import Floats, Mask, Picture
from rtseg.labelled.frames import LabelledFrame
from rtseg.labelled.scores import FALSE_ALARM_SHARE, dice
from rtseg.result import Result, full_mask
from rtseg.segmentation.features import published_features
from rtseg.segmentation.prediction import PATHWAYS, Prediction
from rtseg.segmentation.segmenter import Segmenter
from rtseg.segmentation.selectors import Selector, load_selector, margin
from rtseg.video.frame import Frame
from rtseg.views.field import Field

SELECTORS = ("features", "cnn", "auto")
MEAN, MIRRORED, HINDSIGHT = "mean of both", "rect + mirror", "hindsight"
STRATEGIES = (*PATHWAYS, MEAN, MIRRORED, *SELECTORS, HINDSIGHT)
SHOWN = ("rect", "polar", "auto")  # by video, and in pictures
EXAMPLES = 6
THUMBNAIL_WIDTH = 320


@dataclass
class Mark:
    """One frame's scores, by strategy."""

    video: str
    name: str
    labelled_px: int
    dice: dict[str, float]
    marked_share: dict[str, float]
    picks: dict[str, str]
    predicted_gain: float  # of rect over polar, by the feature selector
    features: Floats
    pictures: dict[str, Picture]  # kept only for the frames that a report shows

    @property
    def has_tool(self) -> bool:
        return self.labelled_px > 0

    @property
    def group(self) -> str:
        """Videos whose names differ only in a closing number are one group."""
        return re.sub(r"[ _/-]*\d+$", "", self.video) or self.video

    @property
    def rect_gain(self) -> float:
        return self.dice["rect"] - self.dice["polar"]

    def is_false_alarm(self, strategy: str) -> bool:
        return not self.has_tool and self.marked_share[strategy] > FALSE_ALARM_SHARE


def mark_frames(frames: Iterable[LabelledFrame], segmenter: Segmenter) -> list[Mark]:
    selectors = {name: load_selector(name, segmenter.model) for name in SELECTORS}
    marks: list[Mark] = []
    pictured: list[Mark] = []
    for frame in frames:
        marks.append(_mark(frame, segmenter, selectors))
        candidates = [*pictured, marks[-1]]
        shown = {id(m) for pick in (worst, most_disputed, false_alarms) for m in pick(candidates)}
        pictured = [mark for mark in candidates if id(mark) in shown]
        for mark in candidates:
            if id(mark) not in shown:
                mark.pictures = {}
    return marks


def worst(marks: list[Mark]) -> list[Mark]:
    return sorted((m for m in marks if m.has_tool), key=lambda m: m.dice["auto"])[:EXAMPLES]


def false_alarms(marks: list[Mark]) -> list[Mark]:
    alarms = (m for m in marks if m.is_false_alarm("auto"))
    return sorted(alarms, key=lambda m: -m.marked_share["auto"])[:EXAMPLES]


def most_disputed(marks: list[Mark]) -> list[Mark]:
    """The frames where each pathway wins by most."""
    ranked = sorted((m for m in marks if m.has_tool), key=lambda m: m.rect_gain)
    return ranked if len(ranked) <= EXAMPLES else ranked[: EXAMPLES // 2] + ranked[-EXAMPLES // 2 :]


def _mark(frame: LabelledFrame, segmenter: Segmenter, selectors: dict[str, Selector]) -> Mark:
    result = segmenter.segment(frame.picture)
    prediction = result.prediction
    assert prediction is not None
    masks = _fixed_masks(result, prediction, segmenter)
    scores = {name: selector(prediction) for name, selector in selectors.items()}
    picks: dict[str, str] = {name: PATHWAYS[score.argmax()] for name, score in scores.items()}
    picks[HINDSIGHT] = max(["rect", "polar"], key=lambda name: dice(masks[name], frame.mask))
    masks |= {strategy: masks[pick] for strategy, pick in picks.items()}
    return Mark(
        frame.pair.video,
        frame.pair.name,
        int(np.count_nonzero(frame.mask)),
        {name: dice(mask, frame.mask) for name, mask in masks.items()},
        {name: np.count_nonzero(mask) / mask.size for name, mask in masks.items()},
        picks,
        margin(scores["features"]),
        published_features(prediction),
        {name: _outlined(frame, masks[name]) for name in SHOWN},
    )


def _fixed_masks(result: Result, prediction: Prediction, segmenter: Segmenter) -> dict[str, Mask]:
    size = segmenter.model.size
    mirror = Frame.from_rgb(prediction.rect_view[:, ::-1])
    mirrored = segmenter.predict(mirror, Field.whole(size, size)).rect[:, ::-1]
    probabilities: dict[str, Floats] = {name: prediction.probability(name) for name in PATHWAYS}
    probabilities[MEAN] = (prediction.rect + prediction.polar) / 2
    probabilities[MIRRORED] = (prediction.rect + mirrored) / 2
    frame_size = result.source.width, result.source.height
    return {name: full_mask(p, result.field, *frame_size) for name, p in probabilities.items()}


def _outlined(frame: LabelledFrame, mask: Mask) -> Picture:
    """A thumbnail with the truth in white and the mask in cyan, on dark rims that show on glare."""
    size = THUMBNAIL_WIDTH, max(1, THUMBNAIL_WIDTH * mask.shape[0] // mask.shape[1])
    thumbnail = cv2.resize(frame.picture, size)
    truth, found = (
        cv2.findContours(small, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        for small in (cv2.resize(area.view(np.uint8), size) for area in (frame.mask, mask))
    )
    cv2.drawContours(thumbnail, [*truth, *found], -1, (0, 0, 0), 2, cv2.LINE_AA)
    cv2.drawContours(thumbnail, truth, -1, (255, 255, 255), 1, cv2.LINE_AA)
    cv2.drawContours(thumbnail, found, -1, (0, 255, 255), 1, cv2.LINE_AA)
    return thumbnail
