"""Embed a watched file with its camera's region, and with the second view if that is enabled."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nova_vad.embedding.embedder import Embedder
from nova_vad.embedding.video_file import read_video_entry
from nova_vad.errors import NovaError
from nova_vad.monitoring.recording_state import Segment
from nova_vad.store.entry import Entry, UnusableEntryError, read_entry
from nova_vad.store.names import get_image_key, parse_entry_name
from nova_vad.utils.files import compute_digest
from nova_vad.video.regions import Region


class EmbeddedFile(NamedTuple):
    """A file's store entry, and the path of that of its motion windows."""

    entry: Entry
    window_entry: Path | None


class FileEmbedder:
    """Embeds files on any thread.

    Args:
        embedder: Its encoder is loaded.
        window_embedder: The embedder of the second view, with `--motion-crop`.
        get_region: Returns the crop and masks of a file.
    """

    def __init__(
        self,
        embedder: Embedder,
        window_embedder: Embedder | None,
        get_region: Callable[[Path], Region],
    ) -> None:
        self._embedder, self._window_embedder = embedder, window_embedder
        self.get_region = get_region

    def compute_key(self, region: Region) -> str:
        """Return a digest of all that determines the entries of a file with `region`."""
        embedder, has_windows = self._embedder, self._window_embedder is not None
        values = [embedder.weights.image_key, embedder.spec.id, has_windows, region.to_json()]
        return compute_digest(values)

    def embed_file(
        self, path: Path, on_progress: Callable[[int], None] = lambda frame_count: None
    ) -> EmbeddedFile:
        """Find or create a file's entries. The errors are those of `Embedder.embed_file`."""
        region, window_entry = self.get_region(path), None
        entry = read_video_entry(path, self._embedder.embed_file(path, on_progress, region))
        if self._window_embedder:
            window_entry = self._window_embedder.embed_file(path, on_progress, region)
        return EmbeddedFile(entry, window_entry)

    def load_entry(self, segment: Segment) -> Entry:
        """Return a scored file's entry for the current encoder and region, embedding it if needed.

        Raises:
            NovaError: If it has no such entry, and the file is gone or has changed.
        """
        region = self.get_region(segment.path)
        is_same_encoder = get_image_key(segment.entry) in self._embedder.weights.image_keys
        if is_same_encoder and segment.region == region:
            with suppress(UnusableEntryError):
                return read_entry(segment.entry)
        entry_path = self._embedder.embed_file(segment.path, lambda frame_count: None, region)
        entry_name = parse_entry_name(entry_path)
        if not entry_name or entry_name.video_id != segment.to_video().content_id:
            raise NovaError(f"{segment.path} has changed since it was scored.")
        return read_entry(entry_path)
