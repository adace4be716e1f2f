"""Embed and score from Python, without a workflow run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from nova_vad.banks.bank import Text
from nova_vad.datasets.cameras import CameraIdentifier
from nova_vad.datasets.videos import find_videos
from nova_vad.embedding.embedder import Embedder
from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.embedding.video_file import read_video_entry
from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.encoder.weights import fetch_weights
from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.method.arrays import Array
from nova_vad.pipeline.video_sets import VideoSet, check_region_keys, select_regions
from nova_vad.resources import DEFAULT_MODEL
from nova_vad.scoring.defaults import resolve_api_method
from nova_vad.scoring.encoded_bank import BankInput, encode_bank_input
from nova_vad.scoring.encoding import get_shared_encoder
from nova_vad.scoring.samples import NO_SAMPLES, VideoSamples, sample_source
from nova_vad.scoring.score_file import validate_curves
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import (
    Count,
    DatasetSettings,
    EncoderSettings,
    FrameMode,
    Method,
    Number,
    Paths,
    SettingsSection,
    UserPath,
    choose_frame_mode,
    get_cache_directory,
    get_store_directory,
)
from nova_vad.settings.regions import Crops, Masks, RegionInput
from nova_vad.sources.array import ArraySource
from nova_vad.sources.store_entry import StoreEntrySource
from nova_vad.store.directory import Store
from nova_vad.store.entry import Entry, FastEmbeddings
from nova_vad.store.names import parse_entry_name
from nova_vad.store.spec import EmbeddingSpec
from nova_vad.utils.array_registry import find_array_origin
from nova_vad.utils.threads import count_usable_cores
from nova_vad.utils.yaml_files import validate

Embeddings = ArrayLike | Entry
FrameRate = Annotated[Number, Field(gt=0)]
DEFAULT_FPS = 30


class _EmbedArguments(SettingsSection):
    paths: Paths = Field(min_length=1)
    fast: bool
    sparse: bool
    crop: Crops = Field({})
    mask: Masks = Field({})
    store: UserPath | None = None
    fps: FrameRate | None = None
    cores: Count = count_usable_cores()


class _SentenceArguments(SettingsSection):
    sentences: list[Text] = Field(min_length=1)


class _ScoreArguments(SettingsSection):
    fps: FrameRate = DEFAULT_FPS
    stride: Count = 1


def embed(
    paths: Path | str | Sequence[Path | str],
    *,
    model: str = DEFAULT_MODEL,
    pretrained: str | None = None,
    fast: bool = False,
    sparse: bool = False,
    crop: RegionInput = (),
    mask: RegionInput = (),
    store: Path | str | None = None,
    fps: float | None = None,
    cores: int | None = None,
    method: Method | None = None,
) -> dict[str, Entry]:
    """Embed the videos that the store lacks. `detect` finds the same entries.

    Args:
        paths: Video files, and directories to search for videos.
        model: The encoder's name in open_clip, or `hf-hub:REPOSITORY`.
        pretrained: The tag or file of its weights, or None for the model's default.
        fast: Whether to embed only the two motion neighbours of each sample.
        sparse: Whether to embed only one frame per sample, and measure the pixel changes.
        crop: The only rectangle to embed, as for `detect`.
        mask: Rectangles to hide, as for `detect`.
        store: The store directory, or None for the default.
        fps: The frame rate of directories of images.
        cores: The number of CPU cores to use, or None for all.
        method: The parameters that select the frames in fast mode. Pass the same to `Scorer`.

    Returns:
        Each video's store entry, by video name. A camera's files are not joined.

    Raises:
        NovaError: If an argument is invalid or a video cannot be read. All readable videos are
            stored first.
    """
    arguments = validate(
        _EmbedArguments,
        {"paths": paths, "store": store, "fps": fps, "cores": cores}
        | {"fast": fast, "sparse": sparse, "crop": crop, "mask": mask},
        "The request",
    )
    videos = find_videos(arguments.paths)
    dataset = DatasetSettings(videos=arguments.paths, crop=arguments.crop, mask=arguments.mask)
    video_set = VideoSet(videos, {}, identifier=CameraIdentifier.from_settings(dataset))
    check_region_keys(dataset, [video_set])
    frames = choose_frame_mode(arguments.fast, arguments.sparse)
    encoder_settings = _validate_encoder_settings(model, pretrained, frames)
    spec = EmbeddingSpec.from_settings(encoder_settings, resolve_api_method(method))
    embedder = Embedder(
        Store(get_store_directory(arguments.store)),
        fetch_weights(encoder_settings),
        spec,
        LookupCache(get_cache_directory() / "ledger"),
        arguments.cores,
    )
    regions = select_regions(dataset, video_set.identifier, videos)
    entry_paths, failures = embedder.embed(videos, arguments.fps, regions)
    if failures:
        causes = format_bullet_list(failure.cause for failure in failures.values())
        raise NovaError(f"Some videos cannot be read. The others are in the store.\n{causes}")
    return {
        name: read_video_entry(path, entry_paths[name], arguments.fps)
        for name, path in videos.items()
    }


def encode_sentences(
    sentences: Sequence[str], *, model: str = DEFAULT_MODEL, pretrained: str | None = None
) -> Array:
    """Encode sentences as they are, without a prefix.

    Args:
        sentences: A list of n sentences.
        model: The encoder's name in open_clip, or `hf-hub:REPOSITORY`.
        pretrained: The tag or file of its weights, or None for the model's default.

    Returns:
        Unit embeddings, (n, D).

    Raises:
        NovaError: If an argument is invalid, or the weights cannot be loaded.
    """
    arguments = validate(_SentenceArguments, {"sentences": sentences}, "The request")
    return _load_sentence_encoder(model, pretrained).encode(arguments.sentences)


class Scorer:
    """Scores embeddings against one bank, which is encoded once.

    An entry of fast or sparse mode holds only the frames that its method samples, so score it with
    the `method` that embedded it.

    Args:
        bank: A file, a dict, or the name of a shipped domain.
        model: The encoder that made the embeddings.
        pretrained: The tag or file of its weights, or None for the model's default.
        method: The parameters. `scale_with_frame_rate` is enabled unless it is set explicitly.

    Raises:
        NovaError: If an argument or the bank is invalid, or the weights cannot be loaded.
    """

    def __init__(
        self,
        bank: BankInput = "surveillance",
        *,
        model: str = DEFAULT_MODEL,
        pretrained: str | None = None,
        method: Method | None = None,
    ) -> None:
        self.method = resolve_api_method(method)
        encoder = _load_sentence_encoder(model, pretrained)
        self._weights = encoder.weights
        self.bank = encode_bank_input(bank, encoder, self.method)

    def score(self, embeddings: Embeddings, fps: float = DEFAULT_FPS, *, stride: int = 1) -> Array:
        """Score one video.

        Args:
            embeddings: A store entry, or an array with one row for every `stride` frames. The
                rows come from `model`, and need not be normalized. The crops of an array of shape
                (rows, crops, D) are averaged. In fast or sparse mode, pass the entry itself.
            fps: The video's frame rate. An entry has its own.
            stride: The number of frames per row. Above 1, the rows are snippets, which show no
                motion between frames, so their scores are not gated.

        Returns:
            One score in [0, 1] per frame, so `stride` scores per row. Pass them to `evaluate`
            without `stride`.

        Raises:
            NovaError: If an argument is invalid, another encoder made `embeddings`, or they lack
                frames that the method needs.
        """
        arguments = validate(_ScoreArguments, {"fps": fps, "stride": stride}, "The request")
        source = _open_source(embeddings, arguments)
        self._validate_encoder(source)
        video = sample_source("", source, self.method)
        return VideoScorer(video, self.bank).compute_curve(self.method)

    def _validate_encoder(self, source: StoreEntrySource | ArraySource) -> None:
        if isinstance(source, StoreEntrySource):
            entry, entry_name = source.entry, parse_entry_name(source.entry.path)
            if not entry_name or entry_name.image_key not in self._weights.image_keys:
                raise NovaError(
                    f"{entry.path} was embedded with other weights ({entry.provenance['model']}) "
                    f"than this scorer's ({self._weights.model}). Pass the same `model` to both."
                )
        elif source.rows.shape[1] != (width := self.bank.class_names.shape[1]):
            raise NovaError(
                f"`embeddings` has shape {source.rows.shape}. Pass one row of {width} numbers "
                f"per frame or snippet, embedded with {self._weights.model}."
            )


def gate_and_smooth(
    scores: ArrayLike,
    embeddings: Embeddings | None = None,
    *,
    fps: float = DEFAULT_FPS,
    method: Method | None = None,
) -> Array:
    """Apply NOVA's motion gate and smoothing to another method's scores.

    The gate multiplies, so 0 should mean normal.

    Args:
        scores: One score per frame or, with `embeddings`, one per sample.
        embeddings: The video's store entry, or one row per frame, which give the motion.
            With None, the scores are only smoothed.
        fps: The video's frame rate. An entry has its own.
        method: The parameters. `scale_with_frame_rate` is enabled unless it is set explicitly.

    Returns:
        One score per frame.

    Raises:
        NovaError: If an argument is invalid, or the length of `scores` does not fit `embeddings`.
    """
    arguments = validate(_ScoreArguments, {"fps": fps}, "The request")
    method = resolve_api_method(method)
    (curve,) = validate_curves([("`scores`", scores)], "The scores").values()
    if embeddings is None:
        video = VideoSamples("", len(curve), arguments.fps, NO_SAMPLES, None)
    else:
        video = sample_source("", _open_source(embeddings, arguments), method)
    if len(curve) == len(video.samples):
        return VideoScorer(video).postprocess(curve, method)
    if len(curve) == video.frame_count:
        return VideoScorer(video).postprocess(
            curve.astype(float), method, skipped_steps=["interpolate"]
        )
    raise NovaError(
        f"`scores` has {len(curve):,} values. Pass one for each of the {video.frame_count:,} "
        f"frames, or for each of the {len(video.samples):,} samples."
    )


def _open_source(
    embeddings: Embeddings, arguments: _ScoreArguments
) -> StoreEntrySource | ArraySource:
    if isinstance(embeddings, FastEmbeddings) and embeddings.entry:
        if not np.array_equal(embeddings, embeddings.entry.embeddings):
            raise NovaError(
                "`embeddings` has rows for only some frames (fast mode). Pass the entry itself."
            )
        embeddings = embeddings.entry
    if not isinstance(embeddings, Entry):
        source = ArraySource(embeddings, arguments.fps, arguments.stride)
        if entry_path := find_array_origin(source.rows):  # see `Entry.embeddings`
            raise NovaError(
                f"`embeddings` has rows for only some frames (fast mode): the {len(source.rows):,} "
                f"rows of {entry_path}. Pass the entry itself, from `embed` or `load_embeddings`."
            )
        return source
    if arguments.stride > 1:
        raise NovaError(
            f"stride={arguments.stride} does not apply to a store entry, which records its "
            "frames. Omit `stride`."
        )
    return StoreEntrySource(embeddings, embeddings.times, embeddings.fps, embeddings.is_fast)


def _load_sentence_encoder(model: str, pretrained: str | None) -> SentenceEncoder:
    return get_shared_encoder(fetch_weights(_validate_encoder_settings(model, pretrained)))


def _validate_encoder_settings(
    model: str, pretrained: str | Path | None, frames: FrameMode = "full"
) -> EncoderSettings:
    tag = str(pretrained) if isinstance(pretrained, Path) else pretrained
    values = {"model": model, "pretrained": tag, "frames": frames}
    return validate(EncoderSettings, values, "The request")
