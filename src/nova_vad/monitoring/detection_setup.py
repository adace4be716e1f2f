"""Load the model and the bank, and choose each camera's rules, with `detect`'s functions."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nova_vad.embedding.embedder import Embedder
from nova_vad.embedding.lookup_cache import LookupCache, NullLookupCache
from nova_vad.embedding.video_file import read_video_entry
from nova_vad.encoder.sentences import SentenceEncoder
from nova_vad.encoder.weights import fetch_weights
from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.events.rules import choose_camera_rule, choose_reference_rule, choose_rule
from nova_vad.events.scored_videos import ScoredVideoSet
from nova_vad.monitoring.camera_rules import CameraRules
from nova_vad.monitoring.cameras import list_scene_names
from nova_vad.monitoring.window import DetectionSettings, score_recording
from nova_vad.pipeline.recordings import join_video_set
from nova_vad.pipeline.video_sets import VideoSet, find_normal_videos
from nova_vad.scoring.detectors import Detector
from nova_vad.scoring.encoded_bank import encode_bank
from nova_vad.scoring.index import IndexedVideo
from nova_vad.scoring.indexed_sampling import sample_indexed_video
from nova_vad.scoring.reference import build_reference
from nova_vad.scoring.samples import read_samples, write_samples
from nova_vad.scoring.scenes import CameraMatcher, Scene, describe_scene
from nova_vad.settings import (
    NOVA,
    REFERENCE,
    DatasetSettings,
    EventSettings,
    Settings,
    get_cache_directory,
    get_store_directory,
)
from nova_vad.store.directory import Store
from nova_vad.store.spec import EmbeddingSpec
from nova_vad.video.metadata import read_creation_time

logger = logging.getLogger(__name__)


class NormalFootage(NamedTuple):
    """The videos of `--calibrate` and of `--reference`, and the names of the watched cameras."""

    calibration: VideoSet | None
    reference: VideoSet | None
    watched_scenes: list[Scene]


def find_normal_footage(
    settings: Settings, dataset: DatasetSettings, known_cameras: Sequence[VideoSet]
) -> NormalFootage:
    """Find the normal footage for the result of `list_known_cameras`.

    Raises:
        NovaError: If an option gives no video.
    """
    regions = {videos.common_region for videos in known_cameras}
    region = regions.pop() if len(regions) == 1 else None
    calibration, reference = (
        find_normal_videos(sources, dataset, region) if sources else None
        for sources in (settings.events.calibrate, dataset.reference)
    )
    return NormalFootage(calibration, reference, list_scene_names(known_cameras))


def load_detection(
    settings: Settings,
    bank_path: Path,
    normal: NormalFootage,
    motion_crop: bool,
    thread_count: int,
    samples_path: Path,
) -> tuple[Embedder, DetectionSettings]:
    """Prepare all that `watch` needs to turn files into events.

    Args:
        settings: The encoder, the store, the method and the events' settings.
        bank_path: The bank.
        normal: The footage from which cameras get their own rules.
        motion_crop: Whether the margins include the second view.
        thread_count: The CPU threads for decoding and encoding.
        samples_path: A temporary file for the samples of the reference.

    Returns:
        An embedder whose encoder is loaded, and the encoded bank with its rules.

    Raises:
        NovaError: If the model or the bank cannot be loaded, the store is not writable, or the
            normal footage is unreadable or too short.
    """
    weights, method = fetch_weights(settings.encoder), settings.method
    bank = encode_bank(bank_path, SentenceEncoder(weights), method)
    store = Store(get_store_directory(settings.store))
    spec = EmbeddingSpec.from_settings(settings.encoder, method)
    embedder = Embedder(store, weights, spec, NullLookupCache(), thread_count)
    encoder = embedder.load_encoder()
    lookup_cache = LookupCache(get_cache_directory() / "ledger")
    caching_embedder = Embedder(store, weights, spec, lookup_cache, thread_count, encoder=encoder)
    rule = choose_rule(Detector(bank.name), settings.events, motion_crop=motion_crop)
    is_fast = settings.encoder.frames != "full"
    detection = DetectionSettings(bank, method, is_fast, rule, settings.events.merge_gap_s)
    if normal.calibration:
        window_embedder = caching_embedder.create_window_embedder(method) if motion_crop else None
        index = _index_videos("--calibrate", normal.calibration, caching_embedder, window_embedder)
        detection = _add_calibration(detection, index, normal.watched_scenes, settings.events)
    else:
        logger.info("%s", " ".join(filter(None, [rule.origin, rule.warning])))
    if normal.reference:
        index = _index_videos("--reference", normal.reference, caching_embedder)
        scenes = normal.watched_scenes
        detection = _add_reference(detection, index, scenes, settings.events, samples_path)
    return embedder, detection


def _add_calibration(
    detection: DetectionSettings,
    index: dict[str, IndexedVideo],
    watched_scenes: list[Scene],
    settings: EventSettings,
) -> DetectionSettings:
    bank, method, scenes, scored_videos = detection.bank, detection.method, [], {}
    for name, recording in index.items():
        video = sample_indexed_video(recording, method, detection.is_fast)
        scenes.append(describe_scene(recording, video.samples))
        scored_videos[name] = score_recording(recording, video, bank, method)
    matcher = CameraMatcher(scenes, watched_scenes)
    normal = ScoredVideoSet(bank, scored_videos, method)
    rules = {
        camera: choose_camera_rule(Detector(bank.name), settings, normal, names)
        for camera, names in matcher.members.items()
    }
    camera_rules = CameraRules("--calibrate", detection.rule.origin, matcher, index, rules)
    return replace(detection, camera_rules={NOVA: camera_rules})


def _add_reference(
    detection: DetectionSettings,
    index: dict[str, IndexedVideo],
    watched_scenes: list[Scene],
    settings: EventSettings,
    samples_path: Path,
) -> DetectionSettings:
    """The samples are read several times, and a week of them does not fit in memory."""
    method, is_fast = detection.method, detection.is_fast
    videos = (sample_indexed_video(recording, method, is_fast) for recording in index.values())
    write_samples(samples_path, videos)
    try:
        read_videos = partial(read_samples, samples_path)
        matcher, references = build_reference(index, read_videos, method, watched_scenes)
    finally:
        samples_path.unlink()
    detector = Detector(detection.bank.name, REFERENCE, "reference")
    rules = {
        camera: choose_reference_rule(detector, settings, reference.held_out)
        for camera, reference in references.items()
    }
    logger.info("The method reference uses footage of the same cameras, so it is not zero-shot.")
    fallback = "The method reference gives it no events."
    camera_rules = {REFERENCE: CameraRules("--reference", fallback, matcher, index, rules)}
    return replace(
        detection, camera_rules={**detection.camera_rules, **camera_rules}, references=references
    )


def _index_videos(
    option: str, videos: VideoSet, embedder: Embedder, window_embedder: Embedder | None = None
) -> dict[str, IndexedVideo]:
    """Embed and join the videos of `option`, and return the recordings by name."""
    entry_paths, failures = embedder.embed(videos.paths, regions=videos.regions)
    window_paths: dict[str, Path] = {}
    if window_embedder:
        paths = {name: videos.paths[name] for name in entry_paths}
        window_paths, window_failures = window_embedder.embed(paths, regions=videos.regions)
        entry_paths = {name: entry_paths[name] for name in window_paths}
        failures |= window_failures
    problems = videos.problems | {name: failure.cause for name, failure in failures.items()}
    if not entry_paths:
        raise NovaError(
            f"No video of {option} can be read:\n{format_bullet_list(problems.values())}"
        )
    if problems:
        logger.warning("%s is used without:\n%s", option, format_bullet_list(problems.values()))
    files = []
    for name, entry_path in entry_paths.items():
        entry = read_video_entry(videos.paths[name], entry_path)
        file = IndexedVideo(name, videos.paths[name], entry_path, entry.fps, entry.times)
        files.append(replace(file, window_entry=window_paths.get(name), region=entry.region))
    creation_times = {file.name: read_creation_time(file.path) for file in files}
    return {video.name: video for video in join_video_set(videos, files, creation_times, problems)}
