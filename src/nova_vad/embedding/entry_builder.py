"""Write one video's entry under its lock, unless another process has published it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.embedding.one_video import FrameRateMismatchError, embed_video
from nova_vad.embedding.stage_timer import StageTimer
from nova_vad.embedding.video_file import VideoFile
from nova_vad.embedding.writer import MissingCheckpointError
from nova_vad.encoder.image_encoder import ImageEncoder
from nova_vad.errors import NovaError
from nova_vad.store.directory import Store
from nova_vad.store.names import build_video_key
from nova_vad.store.spec import EmbeddingSpec


@dataclass(frozen=True)
class EntryBuilder:
    """Writes store entries with one loaded model. Thread-safe.

    Attributes:
        encoder: The loaded image encoder.
        store: The store, already prepared for writing.
        spec: The frames and precision to embed.
        lookup_cache: Receives a video's frame rate if decoding corrects it.
        find_entry: Returns a video's valid entry, or None if the store has none.
        timer: Receives the busy time of each stage.
    """

    encoder: ImageEncoder
    store: Store
    spec: EmbeddingSpec
    lookup_cache: LookupCache
    find_entry: Callable[[VideoFile], Path | None]
    timer: StageTimer = field(default_factory=StageTimer)

    @contextmanager
    def lock_video(self, video: VideoFile, wait: bool) -> Iterator[bool]:
        """Hold the video's lock around `ensure_entry`.

        Args:
            video: The video file or frame directory.
            wait: Whether to wait for another process's lock, as in `Store.acquire_lock`.

        Yields:
            False if another process holds the lock.

        Raises:
            NovaError: In place of an `OSError` from writing to the store.
        """
        video_key = build_video_key(video.sha256, self.encoder.weights.image_key)
        try:
            with self.store.acquire_lock(video_key, wait) as can_proceed:
                yield can_proceed
        except OSError as error:
            raise NovaError(
                f"Writing to the store {self.store.root} failed: {error.strerror or error}. "
                "Existing entries are intact. Make room or fix the cause, then run the same "
                "command again."
            ) from error

    def ensure_entry(
        self, video: VideoFile, decoder_threads: int, on_progress: Callable[[int], None]
    ) -> Path:
        """Embed a video, unless it has an entry by now.

        Args:
            video: The video file or frame directory.
            decoder_threads: The number of threads for decoding it.
            on_progress: Called with the number of completed frames. It may raise to cancel.

        Returns:
            The entry's path.

        Raises:
            VideoError: If the video fails to decode, or changes meanwhile.
            NovaError: If the encoder fails.
        """
        if entry_path := self.find_entry(video):  # another process published it first
            return entry_path
        try:
            entry_path = embed_video(
                video, self.spec, self.encoder, self.store, self.timer, decoder_threads, on_progress
            )
        except MissingCheckpointError:
            return self.ensure_entry(video, decoder_threads, on_progress)
        except FrameRateMismatchError as error:
            corrected_video = replace(video, fps=error.fps)
            self.lookup_cache.save_video_file(corrected_video)
            return self.ensure_entry(corrected_video, decoder_threads, on_progress)
        return self.find_entry(video) or entry_path
