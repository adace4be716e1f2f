"""Find each video's entry in the store, and embed the videos that have none."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.embedding.video_file import VideoFile, read_video_entry
from nova_vad.encoder.weights import Weights
from nova_vad.errors import format_bullet_list
from nova_vad.settings import Method
from nova_vad.store.directory import Store
from nova_vad.store.entry import UnusableEntryError
from nova_vad.store.names import build_entry_key, build_video_key, get_region_id
from nova_vad.store.spec import EmbeddingSpec
from nova_vad.video.errors import VideoError
from nova_vad.video.regions import WHOLE_FRAME, Region, RegionError

if TYPE_CHECKING:
    from nova_vad.embedding.entry_builder import EntryBuilder
    from nova_vad.encoder.image_encoder import ImageEncoder


class EmbeddingFailure(NamedTuple):
    """Why a video has no entry.

    Attributes:
        cause: The error message.
        is_permanent: False for a transient error, such as an I/O error or a growing file.
    """

    cause: str
    is_permanent: bool


class Embedder:
    """Fills a store. The model is loaded once, and only if some video has no entry.

    Args:
        store: The store to read and write.
        weights: The model whose entries are required.
        spec: The required frames and precision.
        lookup_cache: The project's cache of video digests and chosen entries.
        thread_count: The CPU threads for decoding and encoding.
        encoder: An encoder for `weights` to use instead of loading one.
    """

    def __init__(
        self,
        store: Store,
        weights: Weights,
        spec: EmbeddingSpec,
        lookup_cache: LookupCache,
        thread_count: int,
        *,
        encoder: ImageEncoder | None = None,
    ) -> None:
        self.store = store
        self.weights = weights
        self.spec = spec
        self._lookup_cache = lookup_cache
        self._thread_count = thread_count
        self._encoder = encoder

    def embed(
        self,
        videos: Mapping[str, Path],
        fps: float | None = None,
        regions: Mapping[str, Region] | None = None,
    ) -> tuple[dict[str, Path], dict[str, EmbeddingFailure]]:
        """Find or create an entry for each video. An unreadable video does not stop the others.

        Args:
            videos: Video files and frame directories, by name.
            fps: The frame rate of frame directories. Video files ignore it.
            regions: The crop and masks of each video that has any, by name.

        Returns:
            The entry paths and the failures, by video name. Each name is in exactly one.

        Raises:
            RegionError: If a region does not fit its video's first frame. Nothing is embedded.
            NovaError: If the store is not writable or has a newer format, or the encoder fails.
        """
        results: dict[str, Path | VideoError] = {}
        missing_videos = {}
        for name, path in videos.items():
            try:
                video = self._get_video_file(path, (regions or {}).get(name, WHOLE_FRAME))
                if fps and path.is_dir():
                    video = replace(video, fps=fps)
                if entry_path := self._find_entry(video):
                    results[name] = entry_path
                else:
                    missing_videos[name] = video
            except VideoError as error:
                results[name] = error
        if missing_videos:
            _check_regions(missing_videos.values())
            results |= self._embed_missing_videos(missing_videos)
        entry_paths = {name: path for name, path in results.items() if isinstance(path, Path)}
        failures = {
            name: EmbeddingFailure(str(error), error.is_permanent)
            for name, error in results.items()
            if isinstance(error, VideoError)
        }
        return entry_paths, failures

    def create_window_embedder(self, method: Method) -> Embedder:
        """Create the embedder of the second view. It shares the encoder if that is loaded by now.

        Args:
            method: Provides the stride.

        Returns:
            An embedder whose entries hold motion windows.
        """
        spec = self.spec.derive_window_spec(method)
        return Embedder(
            self.store,
            self.weights,
            spec,
            self._lookup_cache,
            self._thread_count,
            encoder=self._encoder,
        )

    def load_encoder(self, frame_count: int = 0) -> ImageEncoder:
        """Prepare the store for writing, and load the model unless it is loaded.

        Args:
            frame_count: The estimated number of frames to encode.

        Returns:
            The encoder.

        Raises:
            NovaError: If the store is not writable, or the model fails to load.
        """
        from nova_vad.encoder.devices import load_image_encoder  # imports torch

        self.store.prepare_to_write()
        if self._encoder is None:
            self._encoder = load_image_encoder(
                self.weights, self.spec.precision, self._thread_count, frame_count
            )
        return self._encoder

    def embed_file(
        self, path: Path, on_progress: Callable[[int], None], region: Region = WHOLE_FRAME
    ) -> Path:
        """Find or create one video's entry, without any output. Thread-safe after `load_encoder`.

        Args:
            path: The video file.
            on_progress: Called with the number of completed frames. It may raise to cancel.
            region: The video's crop and masks.

        Returns:
            The entry's path.

        Raises:
            VideoError: If the video cannot be read; `RegionError` if `region` does not fit it.
            NovaError: If the store is not writable or has a newer format, or the encoder fails.
        """
        video = self._get_video_file(path, region)
        if entry_path := self._find_entry(video):
            return entry_path
        builder = self._create_builder()
        # If another process holds the lock, both embed the video: waiting could not be cancelled.
        with builder.lock_video(video, wait=False):
            return builder.ensure_entry(video, builder.encoder.decoder_threads, on_progress)

    def _get_video_file(self, path: Path, region: Region) -> VideoFile:
        return replace(self._lookup_cache.get_video_file(path), region=region)

    def _find_entry(self, video: VideoFile) -> Path | None:
        """Return a valid entry that satisfies the spec, preferring the one chosen earlier."""

        def verify_entry(path: Path) -> None:
            entry = read_video_entry(video.path, path, video.fps)
            if entry.is_fast and self.spec.select_frames(entry.fps) != self.spec.select_frames(
                video.fps
            ):
                raise UnusableEntryError(f"{path} holds the frames for another frame rate.", path)
            entry.verify()

        video_keys = [build_video_key(video.sha256, key) for key in self.weights.image_keys]
        candidates = [
            path
            for precision, selection in self.spec.list_compatible_variants(video.fps)
            for video_key in video_keys
            for path in self.store.iter_copy_paths(
                build_entry_key(video_key, precision, selection, video.region)
            )
        ]
        spec_id = self.spec.id
        if video.region != WHOLE_FRAME:
            spec_id += f"-{get_region_id(video.region)}"
        return self._lookup_cache.choose_entry(video_keys, spec_id, candidates, verify_entry)

    def _embed_missing_videos(
        self, videos: Mapping[str, VideoFile]
    ) -> dict[str, Path | VideoError]:
        from nova_vad.embedding.runner import EmbeddingRunner  # imports av and torch

        frame_count = sum(
            self.spec.select_frames(video.fps).estimate_row_count(video.estimated_frames)
            for video in videos.values()
        )
        return EmbeddingRunner(videos, self._create_builder(frame_count)).run()

    def _create_builder(self, frame_count: int = 0) -> EntryBuilder:
        from nova_vad.embedding.entry_builder import EntryBuilder  # imports av and torch

        encoder = self.load_encoder(frame_count)
        return EntryBuilder(encoder, self.store, self.spec, self._lookup_cache, self._find_entry)


def _check_regions(videos: Iterable[VideoFile]) -> None:
    """Raise one `RegionError` for all videos whose first frame does not fit their region."""
    from nova_vad.video.decoding import read_frame_size  # imports av

    error_messages = []
    for video in videos:
        try:
            if video.region != WHOLE_FRAME:
                video.region.check_frame_size(video.path, *read_frame_size(video.path))
        except RegionError as error:
            error_messages.append(str(error))
        except VideoError:
            continue  # embedding reports it as this video's failure
    if error_messages:
        raise RegionError(f"A region does not fit its video:\n{format_bullet_list(error_messages)}")
