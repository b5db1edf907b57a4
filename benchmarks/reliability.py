"""Long runs, unplugs, kills, a slow consumer and damaged files, on loopback and pipes.

PYTHONPATH=tests python benchmarks/reliability.py [memory unplugs kills slow damage]

Needs Linux. Pictures and the network's input are small, so that the whole takes minutes.
"""

import faulthandler
import io
import json
import logging
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from itertools import islice
from logging.handlers import BufferingHandler
from pathlib import Path
from threading import Event, Thread

import av
import numpy as np

import rtseg
from live_camera import LoopbackCamera, RtspCamera
from rtseg.pipeline import Pipeline
from rtseg.segmentation.model import Model
from rtseg.video.sources import open_source
from rtseg.views.field import Box
from video_files import read, write_video

SIZE, NETWORK_SIDE, RATE, REPEATS = (160, 90), 64, 30, 20


@cache
def pictures():
    """The start of the bundled clip, made small."""
    with closing(open_source(rtseg.sample_video())) as source:
        frames = islice(source.frames(Event()), 200)
        return [frame.scaled(Box(0, 0, frame.width, frame.height), *SIZE) for frame in frames]


def camera(kind=LoopbackCamera):
    clip = pictures()
    return kind(RATE, lambda number: clip[number % len(clip)])


@contextmanager
def running(folder, source, *arguments, **settings):
    """`rtseg-run` as a process, with its rows as they are written."""
    rows = folder / "rows.jsonl"
    rows.write_bytes(b"")
    command = [Path(sys.executable).with_name("rtseg-run"), "--source", source, *arguments]
    command += ["--model", folder / "model", "--results", rows, "--overwrite"]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **settings)
    with process, rows.open() as file:
        try:
            yield process, _following(file, process)
        finally:
            process.kill()


def _following(file, process):
    line = ""
    while True:
        has_ended = process.poll() is not None
        line += file.readline()
        if line.endswith("\n"):
            yield json.loads(line)
            line = ""
        elif has_ended:
            return
        else:
            time.sleep(0.02)


def memory(folder, frames=100_000):
    clip = write_video(io.BytesIO(), pictures(), rate=RATE, format="mpegts").getvalue()
    resident_mb, with_tools, video = [], 0, folder / "long.mkv"
    with running(folder, "-", "--record", video, stdin=subprocess.PIPE) as (run, rows):

        def feed():
            for _ in range(frames // len(pictures())):
                run.stdin.write(clip)
            run.stdin.close()

        Thread(target=feed, daemon=True).start()
        for row in rows:
            with_tools += row["state"] == "ok"
            if row["frame"] % 1000 == 500:
                status = Path(f"/proc/{run.pid}/status").read_text()
                # Without the libraries' pages, which the system takes and gives back at will.
                resident_mb.append(round(int(status.split("RssAnon:")[1].split()[0]) / 1000, 1))
        status = run.wait()
    with av.open(video) as recording:
        return {
            "status": status,
            "rows": row["frame"] + 1,
            "rows_with_tools": with_tools,
            "recorded": sum(packet.size > 0 for packet in recording.demux()),
            "resident_mb_every_10000_from_1500": [*resident_mb[1::10], resident_mb[-1]],
            "peak_mb": max(resident_mb),
        }


def unplugs(folder):
    def seconds_until(rows, has_signal):
        start_s = time.time()
        next(row for row in rows if (row["state"] != "no_signal") == has_signal)
        return time.time() - start_s

    noticed_s, recovered_s, rng = [], [], random.Random(0)
    with camera(RtspCamera) as card, running(folder, card.url) as (process, rows):
        seconds_until(rows, has_signal=True)
        for _ in range(REPEATS):
            time.sleep(rng.uniform(0.3, 1))
            card.plugged = False
            noticed_s.append(seconds_until(rows, has_signal=False))
            time.sleep(rng.uniform(0, 1))
            card.plugged = True
            recovered_s.append(seconds_until(rows, has_signal=True))
        card.stalled = True
        seconds_until(rows, has_signal=False)
        start_s = time.time()
        process.terminate()
        status = process.wait()
        return {
            "recovered": len(recovered_s),
            "worst_noticed_s": round(max(noticed_s), 2),
            "worst_recovered_s": round(max(recovered_s), 2),
            "stop_while_stalled_s": round(time.time() - start_s, 2),
            "status": status,
        }


def kills(folder):
    """How long before the kill the last playable frame was captured."""
    lost_s, rng = {".mp4": [], ".mkv": []}, random.Random(0)
    for attempt in range(REPEATS):
        video = folder / f"killed{attempt}{list(lost_s)[attempt % 2]}"
        with camera() as card, running(folder, card.url, "--record", video) as (process, rows):
            next(rows)
            time.sleep(rng.uniform(1, 4))
            killed_s = time.time()
            process.kill()
            process.wait()
        whole = [json.loads(line) for line in (folder / "rows.jsonl").read_text().splitlines()]
        end_s = whole[0]["time_s"] + read(video)[-1].time_s
        last = min(whole, key=lambda row: abs(row["time_s"] - end_s))
        lost_s[video.suffix].append(killed_s - last["captured_unix_ns"] / 1e9)
    return {
        kind: {"played": len(s), "worst_lost_s": round(max(s), 2)} for kind, s in lost_s.items()
    }


def slow(folder, period_s=0.2, results=150):
    """The age of each result when a consumer that takes `period_s` over each receives it."""
    ages_s, segmenter = [], rtseg.Segmenter(model=folder / "model")
    with camera() as card, Pipeline(open_source(card.url), segmenter) as pipeline:
        for result in islice(pipeline, results):
            ages_s.append(time.time() - result.captured_unix_ns / 1e9)
            time.sleep(period_s)
    thirds = [round(float(np.median(part)), 3) for part in np.array_split(ages_s, 3)]
    return {
        "median_age_s_by_third": thirds,
        "worst_age_s": round(max(ages_s), 3),
        **{key: pipeline.summary()[key] for key in ("frames_in", "frames_out", "dropped")},
    }


def damage(folder, per_form=50):
    """Any other exception, a crash, or a minute on one file ends the script."""
    forms = {
        "a.mp4": {"container_options": {"movflags": "faststart"}},
        "b.mp4": {"codec": "libx265", "options": {"x265-params": "log-level=none"}},
        "c.mkv": {},
        "d.ts": {},
        "e.h264": {},
        "f.avi": {"codec": "mjpeg", "pixels": "yuvj420p", "full_range": True},
    }
    rng, outcomes = np.random.default_rng(0), Counter()
    segmenter = rtseg.Segmenter(model=folder / "model")
    logging.getLogger("rtseg").addHandler(messages := BufferingHandler(100))
    for name, form in forms.items():
        sound = np.fromfile(write_video(folder / name, pictures()[:25], **form), np.uint8)
        for attempt in range(per_form):
            data = sound[: rng.integers(len(sound))] if attempt % 3 == 0 else sound.copy()
            if attempt % 3:
                flips = rng.integers(len(data), size=rng.choice([1, 10, 100]))
                data[flips] ^= rng.integers(1, 256, len(flips), np.uint8)
            data.tofile(folder / name)
            messages.flush()
            faulthandler.dump_traceback_later(60, exit=True)
            try:
                with Pipeline(open_source(folder / name), segmenter) as pipeline:
                    is_whole = len(list(pipeline)) >= 25
                said = "with a message" if messages.buffer else "with no message"
                outcomes["every frame" if is_whole else f"fewer frames, {said}"] += 1
            except rtseg.InputError:
                outcomes["refused in one line"] += 1
    faulthandler.cancel_dump_traceback_later()
    return dict(outcomes)


def main():
    checks = {check.__name__: check for check in (memory, unplugs, kills, slow, damage)}
    if not set(sys.argv[1:]) <= checks.keys():
        sys.exit(f"Name any of {', '.join(checks)}, or none for all.")
    logging.getLogger("rtseg").addHandler(logging.NullHandler())
    with tempfile.TemporaryDirectory() as name:
        folder, shipped = Path(name), Model.load()
        replace(shipped, card=replace(shipped.card, size=NETWORK_SIDE)).save(folder / "model")
        rtseg.Segmenter(model=folder / "model")  # builds the engine
        for check in sys.argv[1:] or checks:
            print(check, json.dumps(checks[check](folder)), flush=True)


if __name__ == "__main__":
    main()
