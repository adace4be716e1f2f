"""Embed one video: the reader feeds the mapper, and the mapper feeds the writer."""

import array
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import av
import numpy as np

from nova_vad import __version__
from nova_vad.embedding.mapper import convert_frame, map_batches
from nova_vad.embedding.motion_windows import MotionWindowFinder
from nova_vad.embedding.pixel_changes import PixelChangeMeter
from nova_vad.embedding.reader import group_frames, read_batches
from nova_vad.embedding.stage_timer import StageTimer
from nova_vad.embedding.video_file import VideoFile
from nova_vad.embedding.writer import EntryWriter
from nova_vad.encoder.image_encoder import ImageEncoder
from nova_vad.store.directory import Store
from nova_vad.store.entry import DECODER_VERSION
from nova_vad.store.names import build_entry_key, build_video_key
from nova_vad.store.spec import EmbeddingSpec, FrameSelection
from nova_vad.video.decoding import Frame, decode
from nova_vad.video.errors import VideoError
from nova_vad.video.timestamps import estimate_frame_rate

MAX_DAMAGE_MESSAGES = 100
PACKAGE_VERSIONS = {"nova-vad": __version__} | {
    name: version(name) for name in ("torch", "open_clip_torch", "av")
}


class FrameRateMismatchError(Exception):
    """At the rate of the decoded frames, fast mode selects other frames than it embedded.

    Args:
        fps: The rate of the decoded frames.
    """

    def __init__(self, fps: float) -> None:
        self.fps = fps


def embed_video(
    video: VideoFile,
    spec: EmbeddingSpec,
    encoder: ImageEncoder,
    store: Store,
    timer: StageTimer,
    decoder_threads: int,
    on_progress: Callable[[int], None] = lambda frame_count: None,
) -> Path:
    """Embed a video and publish its entry, resuming from any checkpoints in the store.

    Args:
        video: The video file or frame directory, with its region.
        spec: The frames to embed. The precision is the encoder's.
        encoder: The loaded image encoder.
        store: The store, already prepared for writing.
        timer: Receives the busy time of each stage.
        decoder_threads: The number of threads for decoding this video.
        on_progress: Called with the number of completed frames.

    Returns:
        The entry's path.

    Raises:
        VideoError: If the video fails to decode, changes meanwhile, or does not fit its region.
        FrameRateMismatchError: If `video.fps` led fast mode to the wrong frames.
        MissingCheckpointError: If a checkpoint was deleted meanwhile.
        OSError: If writing to the store fails.
    """
    video.check_unchanged()
    video_key = build_video_key(video.sha256, encoder.weights.image_key)
    selection = spec.select_frames(video.fps)
    checkpoint_key = build_entry_key(video_key, encoder.precision, selection, video.region)
    writer = EntryWriter(store, checkpoint_key, video)
    # Checkpoints hold only embeddings. A resumed run decodes from frame 0, and collects these anew.
    times = array.array("d")
    damage_messages: list[str] = []
    meter = finder = None
    if selection.stride and selection.is_sparse:
        meter = PixelChangeMeter(
            selection.stride, selection.distance, lambda frame: frame.to_rgb(video.region)
        )
    if selection.stride and selection.is_motion_window:
        finder = MotionWindowFinder(selection.stride, video.region)

    def decode_frames() -> Iterator[Frame]:
        for frame in decode(video.path, decoder_threads, damage_messages.append):
            times.append(frame.time)
            if meter:
                meter.add_frame(frame)
            yield frame

    def get_batch_size(frame: Frame) -> int:
        return encoder.get_batch_size(convert_frame(frame))

    start_index = writer.resume_index
    if finder:
        window_frames = (
            pair for pair in finder.crop_frames(decode_frames()) if pair[0] >= start_index
        )
        batches = group_frames(window_frames, selection.skip_repeats, get_batch_size)
    else:
        batches = read_batches(
            decode_frames(), selection, start_index, get_batch_size, video.region
        )
    try:
        for rows in map_batches(timer.measure_iterator("decoding", batches), encoder, timer):
            on_progress(int(rows.frames[-1]) + 1)
            with timer.measure("writing"):
                writer.add_rows(rows)
        pixel_changes = meter.finish() if meter else None
        video.check_unchanged()
        fps = estimate_frame_rate(times, video.fps)
        if not video.path.is_dir() and spec.select_frames(fps) != selection:
            raise FrameRateMismatchError(fps)
    except av.FFmpegError as error:
        raise VideoError(
            f"The frames of {video.path} cannot be converted to RGB: {error.strerror}. "
            "Export it again as MP4, or exclude it."
        ) from error
    except (VideoError, FrameRateMismatchError) as error:
        if getattr(error, "is_permanent", True):
            writer.delete_checkpoints()
        raise
    on_progress(len(times))

    with timer.measure("writing"):
        if all(rows.encoded.all() for rows in writer.iter_rows()):
            selection = selection.disable_skips()
        entry_key = build_entry_key(video_key, encoder.precision, selection, video.region)
        provenance = _build_provenance(video, selection, encoder, damage_messages)
        windows = np.array(finder.windows) if finder else None
        entry_path = writer.publish_entry(
            entry_key, fps, np.frombuffer(times), provenance, pixel_changes, windows
        )
        writer.delete_checkpoints()
    return entry_path


def _build_provenance(
    video: VideoFile, selection: FrameSelection, encoder: ImageEncoder, damage_messages: list[str]
) -> dict[str, Any]:
    weights, region = encoder.weights, video.region.to_json()
    return {
        "video_name": video.path.name,
        "video_sha256": video.sha256,
        "image_folder": video.path.is_dir(),
        "model": weights.model,
        "pretrained": weights.pretrained,
        "weights_sha256": weights.sha256,
        "preprocess": weights.preprocess | {"size": encoder.preprocess.size},
        "precision": encoder.precision,
        "selection": selection.name,
        "device": encoder.device_name,
        "created": datetime.now(UTC).isoformat(timespec="microseconds"),
        "decoder": DECODER_VERSION,
        "versions": PACKAGE_VERSIONS,
        "damage": damage_messages[:MAX_DAMAGE_MESSAGES],
    } | ({"region": region} if region else {})
