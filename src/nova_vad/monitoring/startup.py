"""Check the arguments of `watch`, assemble its parts, and resume from the saved state."""

import logging
import math
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal

from threadpoolctl import threadpool_limits

from nova_vad.banks.bank import read_bank
from nova_vad.datasets.cameras import CameraIdentifier
from nova_vad.datasets.error_messages import describe_missing_path
from nova_vad.errors import NovaError
from nova_vad.events.feedback_table import read_feedback_rows
from nova_vad.monitoring.cameras import list_known_cameras, warn_of_unknown_regions
from nova_vad.monitoring.database import Database, open_database
from nova_vad.monitoring.delivery import deliver_records
from nova_vad.monitoring.detection_setup import find_normal_footage, load_detection
from nova_vad.monitoring.directories import WatchedDirectory, find_region
from nova_vad.monitoring.event_log import EventLog
from nova_vad.monitoring.file_embedder import FileEmbedder
from nova_vad.monitoring.file_queues import FileQueues
from nova_vad.monitoring.layout import WatchLayout
from nova_vad.monitoring.live_feedback import LiveFeedback
from nova_vad.monitoring.live_recordings import LiveRecordings
from nova_vad.monitoring.maintenance import StateMaintenance
from nova_vad.monitoring.receivers import create_receivers
from nova_vad.monitoring.recorder import DEFAULT_SEGMENT_S, StreamRecorder
from nova_vad.monitoring.reporting import EventReporter
from nova_vad.monitoring.retention import DEFAULT_RETENTION_HOURS, SegmentArchive
from nova_vad.monitoring.scanning import DirectoryScanner
from nova_vad.monitoring.segment_table import FEEDBACK_PROPERTY, FeedbackSettings
from nova_vad.monitoring.urls import is_stream_source, parse_stream_sources
from nova_vad.monitoring.watcher import Watcher
from nova_vad.monitoring.window import DetectionSettings
from nova_vad.pipeline.bank_files import list_bank_files
from nova_vad.pipeline.detect import DATASET_NAME, apply_encoder_choice, build_settings
from nova_vad.results.layout import ResultsLayout
from nova_vad.results.lock import acquire_lock
from nova_vad.results.ownership import check_no_foreign_files
from nova_vad.settings import DatasetSettings
from nova_vad.utils.files import compute_digest
from nova_vad.utils.threads import count_usable_cores
from nova_vad.video.regions import WHOLE_FRAME

ExistingFiles = Literal["recent", "all", "none"]
RECENT_MINUTES = 10
logger = logging.getLogger(__name__)


@contextmanager
def open_watcher(
    sources: Sequence[str],
    out: Path,
    *,
    existing: ExistingFiles = "recent",
    on_event: str | None = None,
    webhook: str | None = None,
    segment_seconds: float = DEFAULT_SEGMENT_S,
    retention_hours: float = DEFAULT_RETENTION_HOURS,
    verify_tls: bool = True,
    cores: int | None = None,
    **detect_options: Any,
) -> Iterator[Watcher]:
    """Start recording the streams, load the model, and queue the files that are not yet scored.

    Args:
        sources: Directories, and streams as `[NAME=]URL` or `[NAME=]env:VARIABLE`.
        out: The output directory, which is locked.
        existing: Which files to score that a directory holds when it is first watched.
        on_event: A shell command that gets each record on stdin.
        webhook: A URL to which each record is posted.
        segment_seconds: The length of the streams' segments.
        retention_hours: The time for which a stream's segment without an event is retained.
        verify_tls: Whether a stream's certificate must be trusted.
        cores: The default is all that the process may use.
        **detect_options: Keyword arguments of `build_settings`.

    Yields:
        The watcher, for the caller to run.

    Raises:
        NovaError: If an argument is invalid, another run uses `out`, or loading fails.
    """
    layout = WatchLayout(out.expanduser().resolve())
    streams = parse_stream_sources(filter(is_stream_source, sources))
    roots = _check_directories([text for text in sources if not is_stream_source(text)], layout)
    receivers = create_receivers(on_event, webhook)
    if not 0 <= retention_hours <= math.inf:
        raise NovaError(f"--retention-hours must be at least 0, not {retention_hours:g}.")
    settings = build_settings(roots or layout.recordings_directory, layout.root, **detect_options)
    dataset = settings.datasets[DATASET_NAME]
    directories = _list_watched_directories(roots, layout if streams else None, dataset)
    (bank_file,) = list_bank_files(DATASET_NAME, dataset, normality_aware=True)
    read_bank(bank_file.path)
    feedback_path = _check_feedback_file(dataset, layout)
    cameras, known_cameras = [stream.camera for stream in streams], []
    if settings.events.calibrate or dataset.reference or dataset.crop or dataset.mask:
        known_cameras = list_known_cameras(directories, cameras, layout.root, dataset)
    normal = find_normal_footage(settings, dataset, known_cameras)
    normal_videos = filter(None, [normal.calibration, normal.reference])
    warn_of_unknown_regions(dataset, [*known_cameras, *normal_videos])
    check_no_foreign_files(ResultsLayout(layout.root), [])

    with ExitStack() as stack:
        stack.enter_context(acquire_lock(ResultsLayout(layout.root), uuid.uuid4().hex))
        log = EventLog(layout.event_log)
        database = stack.enter_context(open_database(layout.database))
        archive = None
        if streams:  # first, so that no footage is lost while the model loads
            archive = stack.enter_context(SegmentArchive(layout.recordings_directory))
            for stream in streams:
                recorder = StreamRecorder(stream, archive, segment_seconds, verify_tls=verify_tls)
                stack.enter_context(recorder)
            logger.info("Segments without an event are deleted after %g h.", retention_hours)
        queues = FileQueues(database, directories)
        scanners = []
        for directory in directories:
            scanner = DirectoryScanner(directory.root, layout.root, queues.is_known)
            scanners.append(stack.enter_context(closing(scanner)))
            _queue_existing_files(database, queues, scanner, directory, existing)

        if not detect_options.get("model") and not detect_options.get("pretrained"):
            settings = apply_encoder_choice(settings, (), announce=True)
        thread_count = cores or count_usable_cores()
        embedder, detection = load_detection(
            settings,
            bank_file.path,
            normal,
            dataset.motion_crop,
            thread_count,
            layout.reference_samples,
        )
        stack.enter_context(threadpool_limits(1, "blas"))  # a window's products are small
        window_embedder = None
        if dataset.motion_crop:
            window_embedder = embedder.create_window_embedder(settings.method)
        get_region = partial(find_region, directories, dataset)
        file_embedder = FileEmbedder(embedder, window_embedder, get_region)
        feedback_settings = FeedbackSettings(
            path=dataset.feedback and feedback_path,
            method=settings.method,
            is_fast=detection.is_fast,
            image_keys=embedder.weights.image_keys,
        )
        database.set_property(FEEDBACK_PROPERTY, feedback_settings.model_dump_json())
        database.commit()
        feedback = LiveFeedback(feedback_path, feedback_settings, database, file_embedder)
        feedback.reload_if_changed()

        stack.enter_context(deliver_records(log, receivers, layout.state_directory))
        reporter = EventReporter(layout, log, archive)
        recordings = LiveRecordings(
            database, queues, file_embedder, detection, feedback, reporter.report_transition
        )
        key = _compute_detection_key(detection, file_embedder, dataset)
        _end_events_of_other_settings(database, recordings, reporter, key)
        maintenance = StateMaintenance(database, queues, archive, cameras, retention_hours * 3600)
        watcher = Watcher(
            database, scanners, queues, recordings, file_embedder, feedback, maintenance
        )
        stack.enter_context(closing(watcher))
        names = ", ".join([*map(str, roots), *cameras])
        logger.info("Watching %s. Events go to %s.", names, layout.event_log)
        yield watcher


def _check_directories(texts: Sequence[str], layout: WatchLayout) -> list[Path]:
    """Return the absolute source directories, as `detect` spells them."""
    if layout.root.exists() and not layout.root.is_dir():
        raise NovaError(f"--out {layout.root} is not a directory. Give a directory for the events.")
    roots = list(dict.fromkeys(Path(text).expanduser().absolute() for text in texts))
    for root in roots:
        if not root.exists():
            raise NovaError(f"Cannot watch {root}: {describe_missing_path(root)}")
        if not root.is_dir():
            raise NovaError(
                f"{root} is not a directory. Watch its directory, or score it with `detect`."
            )
        if root.resolve() == layout.root:
            raise NovaError(f"--out must not be the watched directory {root}. Choose another.")
    return roots


def _check_feedback_file(dataset: DatasetSettings, layout: WatchLayout) -> Path:
    """Return the absolute path of the feedback file, which is valid or missing."""
    path = (dataset.feedback or ResultsLayout(layout.root).feedback).absolute()
    if not (path.parent.is_dir() or path.parent.resolve() == layout.root):
        raise NovaError(f"The directory of --feedback {path} does not exist.")
    read_feedback_rows(path)
    return path


def _list_watched_directories(
    roots: Sequence[Path], stream_layout: WatchLayout | None, dataset: DatasetSettings
) -> list[WatchedDirectory]:
    """The streams' segments are named and joined as by `detect OUT/recordings`."""
    identifier = CameraIdentifier.from_settings(dataset, roots)
    directories = [WatchedDirectory(root, identifier, dataset.exclude) for root in roots]
    if stream_layout:
        (root := stream_layout.recordings_directory).mkdir(parents=True, exist_ok=True)
        identifier = CameraIdentifier([root], timezone=dataset.timezone)
        directories.insert(0, WatchedDirectory(root, identifier, has_streams=True))
    return directories


def _queue_existing_files(
    database: Database,
    queues: FileQueues,
    scanner: DirectoryScanner,
    directory: WatchedDirectory,
    existing: ExistingFiles,
) -> None:
    """Only a directory's first scan skips files, so that a restart loses none."""
    property_name, skip_before = f"directory:{directory.root}", -math.inf
    if not (database.get_property(property_name) or directory.has_streams or existing == "all"):
        newest = max((status.st_mtime for _, status in scanner.iter_files()), default=-math.inf)
        recent_start = min(newest, time.time()) - 60 * RECENT_MINUTES
        skip_before = recent_start if existing == "recent" else newest + 1e-6
    skipped_count = 0
    for path, status in scanner.iter_files():
        if not queues.is_known(path, status):
            queues.add_file(path, skip_before=skip_before)
            skipped_count += status.st_mtime < skip_before
    database.set_property(property_name, "scanned")
    database.commit()
    if skipped_count:
        logger.info(
            "Skipped %d earlier file%s in %s (--existing %s). `nova-vad detect` scores them.",
            *(skipped_count, "s" * (skipped_count > 1), directory.root, existing),
        )


def _compute_detection_key(
    detection: DetectionSettings, embedder: FileEmbedder, dataset: DatasetSettings
) -> str:
    bank = detection.bank
    sentences = [bank.name, bank.categories, bank.anomaly_sentences, bank.normal_sentences]
    thresholds = {
        method: {camera: rule.threshold for camera, rule in rules.rules.items()}
        for method, rules in detection.camera_rules.items()
    }
    rule = [detection.rule.rule, detection.rule.threshold, thresholds]
    embedding = [embedder.compute_key(WHOLE_FRAME), dataset.crop, dataset.mask]
    return compute_digest([sentences, rule, embedding])


def _end_events_of_other_settings(
    database: Database, recordings: LiveRecordings, reporter: EventReporter, key: str
) -> None:
    """An event cannot continue under another rule. Footage that was scored is not scored again."""
    if key != (previous_key := database.get_property("detection")):
        if previous_key:
            logger.info("The bank, the limit or the model changed. It applies to new footage.")
        recordings.end_open_events()
        reporter.end_logged_events()
        database.set_property("detection", key)
        database.commit()
