"""The encoder for users who name none."""

from collections.abc import Iterable
from pathlib import Path

from nova_vad.embedding.loading import is_stored_with_model
from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.encoder.gpus import has_usable_gpu
from nova_vad.errors import NovaError
from nova_vad.resources import CPU_MODEL, DEFAULT_MODEL
from nova_vad.results.layout import ResultsLayout
from nova_vad.results.saved_run import read_manifest
from nova_vad.settings import EncoderSettings, FrameMode, Method, get_cache_directory
from nova_vad.store.directory import Store


def choose_encoder(
    videos: Iterable[Path],
    store_directory: Path,
    method: Method,
    normal_videos: Iterable[Path] = (),
    results_directory: Path | None = None,
) -> EncoderSettings:
    """Choose the paper's encoder, unless it would take half an hour per minute of video.

    Args:
        videos: The videos to score.
        store_directory: The store, which may hold some of them.
        method: The parameters, which may rule out fast and sparse mode.
        normal_videos: The calibration and reference videos, which are embedded too.
        results_directory: The run's results directory, which may hold an earlier run.

    Returns:
        The paper's encoder with a GPU or stored entries, and otherwise a small one. That runs in
        sparse mode, or in fast mode if the earlier run or the videos' stored entries used it.
    """
    store, lookup_cache = Store(store_directory), LookupCache(get_cache_directory() / "ledger")
    videos = list(videos)
    if has_usable_gpu() or is_stored_with_model(DEFAULT_MODEL, videos, store, lookup_cache):
        return EncoderSettings()
    if not method.motion_stabilization or method.window != Method().window:
        return EncoderSettings(model=CPU_MODEL)

    def is_stored(paths: list[Path], *frame_modes: FrameMode) -> bool:
        return is_stored_with_model(CPU_MODEL, paths, store, lookup_cache, frame_modes)

    if previous_mode := _read_previous_mode(results_directory):
        prefers_fast = previous_mode == "fast"
    else:
        prefers_fast = is_stored(videos, "fast", "full")
    # Fast mode would embed a sparse entry's video again, whereas sparse mode uses fast entries.
    is_fast = prefers_fast and not is_stored([*videos, *normal_videos], "sparse")
    return EncoderSettings(model=CPU_MODEL, frames="fast" if is_fast else "sparse")


def _read_previous_mode(results_directory: Path | None) -> FrameMode | None:
    """Return `encoder.frames` of the directory's last run, if it was a possible default."""
    if results_directory is None:
        return None
    try:
        encoder = read_manifest(ResultsLayout(results_directory)).encoder
    except NovaError:  # no run has finished there
        return None
    return encoder.frames if encoder.model == CPU_MODEL and encoder.frames != "full" else None
