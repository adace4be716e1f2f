"""Embed many videos with one loaded model, sharing the work with other processes."""

import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from nova_vad.embedding.entry_builder import EntryBuilder
from nova_vad.embedding.progress import ProgressBar
from nova_vad.embedding.video_file import VideoFile
from nova_vad.encoder.image_encoder import ImageEncoder
from nova_vad.resources import DEFAULT_MODEL
from nova_vad.video.errors import VideoError

MAX_CONCURRENT_VIDEOS = 4
DECODER_THREADS_PER_VIDEO = 3
logger = logging.getLogger(__name__)


class EmbeddingRunner:
    """Writes the store entries of several videos. Each instance runs once.

    Args:
        videos: The videos to embed, by name.
        builder: Writes each entry.
    """

    def __init__(self, videos: Mapping[str, VideoFile], builder: EntryBuilder) -> None:
        self._videos = videos
        self._builder = builder
        self._encoder = encoder = builder.encoder
        self._results: dict[str, Path | VideoError] = {}
        frame_counts = [video.estimated_frames for video in videos.values()]
        self._concurrency = count_concurrent_videos(frame_counts, encoder)
        logger.info(
            "Embedding %s%d video%s with %s on %s, in %s.",
            "the motion windows of " * builder.spec.is_motion_window,
            len(videos),
            "s" * (len(videos) > 1),
            encoder.weights.model,
            encoder.device_name,
            encoder.precision,
        )
        self._progress = ProgressBar(sum(frame_counts), self._list_faster_options())

    def run(self) -> dict[str, Path | VideoError]:
        """Embed every video, deferring those that another process has locked until the end.

        Returns:
            The entry's path or the video's error, by video name.

        Raises:
            NovaError: If writing to the store or the encoder fails, which stops all videos.
        """
        executor = ThreadPoolExecutor(self._concurrency)
        try:
            futures = [executor.submit(self._process_video, name) for name in self._videos]
            for future in as_completed(futures):
                future.result()
            for name in self._videos:
                while name not in self._results:
                    self._process_video(name, wait=True)
        finally:
            self._progress.close()
            executor.shutdown(cancel_futures=True)
        logger.info("Embedding took %s.", self._builder.timer.format_summary())
        return self._results

    def _process_video(self, name: str, wait: bool = False) -> None:
        """Record the video's result, unless another process holds its lock."""
        video = self._videos[name]
        decoder_threads = self._encoder.decoder_threads // self._concurrency
        with self._builder.lock_video(video, wait) as can_proceed:
            if not can_proceed:
                return
            with self._progress.track_video(video.estimated_frames) as on_progress:
                try:
                    self._results[name] = self._builder.ensure_entry(
                        video, decoder_threads, on_progress
                    )
                except VideoError as error:
                    # The traceback would keep decoded frames in memory.
                    self._results[name] = error.with_traceback(None)

    def _list_faster_options(self) -> list[str]:
        if self._encoder.device.type != "cpu":
            return []
        options = ["a machine with a GPU"]
        spec = self._builder.spec
        if not spec.fast:
            options.append("--fast (`encoder.frames: fast`), which encodes an eighth of the frames")
        elif not (spec.is_sparse or spec.is_motion_window):
            options.append("--sparse (`encoder.frames: sparse`), which encodes half as many frames")
        if self._encoder.weights.model == DEFAULT_MODEL:
            options.append("the smaller --model ViT-B-16-SigLIP2 (`encoder.model`)")
        return options


def count_concurrent_videos(frame_counts: list[int], encoder: ImageEncoder) -> int:
    """Choose how many videos share the decoder threads, so that a GPU need not wait for frames.

    A video longer than the others combined gets all threads, which would otherwise end up idle.

    Args:
        frame_counts: The estimated length of each video.
        encoder: The encoder, whose device and `decoder_threads` set the limit.

    Returns:
        From 1 to `MAX_CONCURRENT_VIDEOS`; always 1 on a CPU.
    """
    if encoder.device.type == "cpu":
        return 1
    thread_limit = encoder.decoder_threads // DECODER_THREADS_PER_VIDEO
    length_limit = sum(frame_counts) // max(1, *frame_counts)
    return max(1, min(MAX_CONCURRENT_VIDEOS, thread_limit, length_limit))
