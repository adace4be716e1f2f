"""Find a video's embeddings in the store, for use outside the workflow."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.embedding.model_filter import filter_by_model
from nova_vad.embedding.video_file import read_video_entry
from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.settings import (
    EncoderSettings,
    FrameMode,
    Method,
    Number,
    Precision,
    UserPath,
    get_store_directory,
)
from nova_vad.settings.regions import ALL_CAMERAS, Crops, Masks
from nova_vad.store.directory import Store
from nova_vad.store.entry import Entry, UnusableEntryError, read_entry
from nova_vad.store.names import get_image_key, get_video_id, parse_entry_name
from nova_vad.store.spec import EmbeddingSpec
from nova_vad.video.errors import VideoError
from nova_vad.video.frame_directories import compute_video_digest
from nova_vad.video.regions import select_region


class _Query(BaseModel):
    video: UserPath
    model: str | None
    pretrained: str | Path | None
    precision: Precision
    frames: FrameMode | None
    crop: Crops
    mask: Masks
    fps: Annotated[Number, Field(gt=0)] | None
    store: UserPath | None


def load_embeddings(
    video: Path | str,
    *,
    model: str | None = None,
    pretrained: str | None = None,
    precision: Precision = "auto",
    frames: FrameMode | None = None,
    crop: str | Sequence[int] = (),
    mask: str | Sequence[int] | Sequence[str | Sequence[int]] = (),
    fps: float | None = None,
    store: Path | str | None = None,
) -> Entry:
    """Open a video's stored embeddings. Nothing is embedded or downloaded.

    Args:
        video: A video file or a directory of images. It is found by its content.
        model: The encoder. Required only if the store holds the video for several.
        pretrained: The open_clip tag or checkpoint file of `model`.
        precision: "fp32", "fp16" or "bf16". "auto" accepts any.
        frames: "full", "fast" or "sparse". None accepts any.
        crop: The rectangle to which the video was cropped, as `"X,Y,W,H"` or four integers.
        mask: The rectangle or rectangles that were masked. Without `crop` and `mask`, only
            embeddings of whole frames match.
        fps: The frame rate of a directory of images.
        store: The store's directory. Defaults to NOVA_VAD_STORE or the user's store.

    Returns:
        The oldest matching entry, so that entries added later do not change the result.

    Raises:
        NovaError: If an argument is invalid, no entry matches, or those of several encoders do.
    """
    try:
        query = _Query.model_validate(locals() | {"store": store or None})
    except ValidationError as error:
        detail = error.errors()[0]
        parameter, value = detail["loc"][0], detail["input"]
        raise NovaError(f"`{parameter}`: {detail['msg']}, not {value!r}.") from None
    if cameras := {*query.crop, *query.mask} - {ALL_CAMERAS}:
        raise NovaError(f"`crop` and `mask` apply to `video`. Omit the camera {min(cameras)!r}.")
    region = select_region(query.crop, query.mask, camera_names=[])
    store_directory = get_store_directory(query.store)
    stored_entries, error_messages = _read_video_entries(query, Store(store_directory))
    entries = [
        entry
        for entry in stored_entries
        if precision in ("auto", entry.provenance["precision"])
        and frames in (None, entry.frame_mode)
        and entry.region == region
        and entry.windows is None
    ]
    if query.model:
        pretrained = str(query.pretrained) if query.pretrained else None
        entries = filter_by_model(entries, query.model, pretrained)
    if not entries:
        alternatives = [f"it holds {_describe_entry(entry)}" for entry in stored_entries]
        raise NovaError(
            f"The store {store_directory} holds no such embeddings of {query.video}. Run "
            "`nova-vad detect` or the workflow on it first, with the same store and model.\n"
            f"{format_bullet_list(alternatives + error_messages)}".strip()
        )
    models = {get_image_key(entry.path): entry.provenance["model"] for entry in entries}
    if not query.model and len(models) > 1:
        names = format_bullet_list(sorted(models.values()))
        raise NovaError(f"{query.video} is stored for several encoders. Choose a `model`:\n{names}")
    return min(entries, key=lambda entry: entry.provenance["created"])


def is_stored_with_model(
    model_name: str,
    videos: Iterable[Path],
    store: Store,
    lookup_cache: LookupCache | None = None,
    frame_modes: Container[FrameMode] | None = None,
) -> bool:
    """Check for entries of a model, without loading or fetching it.

    Args:
        model_name: The value of `encoder.model`, as recorded in the entries' provenance.
        videos: They are hashed only if the store has some entry of the model.
        store: The store.
        lookup_cache: Caches the videos' digests between calls.
        frame_modes: If given, only entries of these modes count, and no motion windows.

    Returns:
        Whether any of `videos` has an entry of the model. Unreadable videos are skipped.
    """
    paths_by_image_key = defaultdict(list)
    for path in store.list_entries():
        paths_by_image_key[get_image_key(path)].append(path)
    video_ids = {
        entry_name.video_id
        for paths in paths_by_image_key.values()
        if _read_model_name(paths) == model_name
        for entry_name in filter(None, map(parse_entry_name, paths))
        if frame_modes is None
        or (entry_name.frame_mode in frame_modes and not entry_name.is_motion_window)
    }
    for video in videos if video_ids else ():
        with suppress(VideoError, OSError):
            if lookup_cache:
                sha256 = lookup_cache.get_video_file(video).sha256
            else:
                sha256 = compute_video_digest(video)
            if get_video_id(sha256) in video_ids:
                return True
    return False


def _read_video_entries(query: _Query, store: Store) -> tuple[list[Entry], list[str]]:
    """Return the video's usable entries, and the error messages of its unusable ones."""
    try:
        sha256 = compute_video_digest(query.video)
    except OSError as error:
        raise NovaError(f"The video {query.video} cannot be read: {error.strerror}.") from None
    entries, error_messages = [], []
    for path in store.list_entries(get_video_id(sha256)):
        try:
            entry = read_video_entry(query.video, path, query.fps)
            if _is_selected_by_wrong_rate(entry):
                raise UnusableEntryError(f"{path} holds the frames for a wrong frame rate.", path)
            entries.append(entry)
        except UnusableEntryError as error:
            error_messages.append(str(error))
    return entries, error_messages


def _describe_entry(entry: Entry) -> str:
    details = filter(None, [entry.provenance["model"], entry.region.describe()])
    return f"{entry.path.name} ({'; '.join(details)})"


def _is_selected_by_wrong_rate(entry: Entry) -> bool:
    """Check whether fast mode selected the entry's frames by an incorrect rate in the header."""
    spec = EmbeddingSpec.from_settings(
        EncoderSettings(frames="fast"), Method(scale_with_frame_rate=True)
    )
    header_selection, correct_selection = (
        spec.select_frames(fps).disable_skips().name for fps in (entry.recorded_fps, entry.fps)
    )
    stored_selection = entry.provenance["selection"].removesuffix("+skip")
    return stored_selection == header_selection != correct_selection


def _read_model_name(entry_paths: list[Path]) -> str | None:
    """Return the model of the first readable entry."""
    for path in entry_paths:
        with suppress(NovaError):
            return read_entry(path).provenance["model"]
    return None
