"""The stages from videos to their samples and previews. Nothing about prompts reaches them."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from functools import cache
from pathlib import Path
from typing import Any

from nova_vad.datasets.dataset import check_lengths
from nova_vad.embedding.embedder import Embedder
from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.embedding.video_file import read_video_entry
from nova_vad.encoder.weights import fetch_weights, read_weights, write_weights
from nova_vad.errors import NovaError, format_bullet_list
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.feature_stages import write_feature_previews
from nova_vad.pipeline.keys import get_key_path
from nova_vad.pipeline.recordings import join_video_set
from nova_vad.pipeline.sampling import parse_sampling_id
from nova_vad.results.ownership import publish_files
from nova_vad.results.problems import VideoProblems, check_videos_readable, write_problems
from nova_vad.scoring.index import IndexedVideo, read_index, write_index
from nova_vad.scoring.recordings import FileIndex
from nova_vad.store.directory import Store
from nova_vad.store.entry import UnusableEntryError
from nova_vad.utils.files import get_file_signature, read_json, write_json, write_text
from nova_vad.video.errors import has_lost_frames
from nova_vad.video.regions import Region

FRAMES_SHIFTED_WARNING = (
    "Later frames have lower numbers than in the original, so labels in frames do not fit."
)


def fetch_encoder(dataset: Dataset, encoder_path: Path) -> None:
    """Download the encoder's weights if they are not cached, and describe them in `encoder_path`.

    Raises:
        NovaError: The weights cannot be found or downloaded.
    """
    with redirect_stderr(sys.stdout):  # the download's progress belongs with the job's messages
        write_weights(encoder_path, fetch_weights(dataset.config.encoder))


def check_dataset(dataset: Dataset, marker_path: Path) -> None:
    """Check the videos' lengths against their annotations, and then write `marker_path`.

    Raises:
        NovaError: An annotation does not fit its video.
    """
    _check_lengths_once(dataset)
    write_text(marker_path, f"{len(dataset.videos.paths)} videos agree with their annotations\n")


@cache
def _check_lengths_once(dataset: Dataset) -> None:
    """For all videos, so that no shard starts while another has an error."""
    check_lengths(dataset.videos.paths, dataset.annotations, dataset.settings.fps)


def embed_shard(
    dataset: Dataset,
    split: str,
    videos: Mapping[str, Path],
    regions: Mapping[str, Region],
    encoder_path: Path,
    manifest_path: Path,
    thread_count: int,
) -> None:
    """Find or create the store entry of each video. An unreadable video does not fail the job.

    Args:
        dataset: The dataset.
        split: Which of its videos.
        videos: The shard's videos, by name.
        regions: The crop and masks of those that have any.
        encoder_path: The output of `fetch_encoder`.
        manifest_path: Receives each video's entry or failure.
        thread_count: The CPU threads for decoding and encoding.

    Raises:
        NovaError: The store is not writable, a region does not fit, or the encoder fails.
    """
    from nova_vad.video.metadata import read_creation_time  # these import av
    from nova_vad.video.streams import list_ignored_streams

    store, weights = Store(dataset.store_directory), read_weights(encoder_path)
    lookup_cache = LookupCache(dataset.layout.work.lookup_cache)
    embedder = Embedder(store, weights, dataset.spec, lookup_cache, thread_count)
    entries, failures = embedder.embed(videos, dataset.settings.fps, regions)
    window_entries: dict[str, Path] = {}
    if dataset.has_motion_windows(split):
        window_entries, window_failures = embedder.create_window_embedder(
            dataset.config.method
        ).embed({name: videos[name] for name in entries}, dataset.settings.fps, regions)
        failures |= window_failures
    embedded = {
        name: {
            "path": str(videos[name]),
            "entry": str(entry),
            "entry_stamp": get_file_signature(entry),
            "ignored_streams": list_ignored_streams(videos[name]),
            "creation_time": read_creation_time(videos[name]),
        }
        for name, entry in entries.items()
        if name not in failures
    }
    for name, entry in window_entries.items():
        embedded[name] |= {
            "window_entry": str(entry),
            "window_entry_stamp": get_file_signature(entry),
        }
    write_json(manifest_path, {"videos": embedded, "failures": failures})


def index_videos(
    dataset: Dataset,
    split: str,
    manifest_paths: Sequence[Path],
    index_path: Path,
    problems_path: Path,
) -> None:
    """Merge the shards into one index of recordings, and list the unreadable or damaged videos.

    Args:
        dataset: The dataset.
        split: Which of its videos.
        manifest_paths: The outputs of `embed_shard`.
        index_path: Receives each readable video's path, entry and frame times.
        problems_path: Receives the `VideoProblems`.

    Raises:
        NovaError: No video can be read, or an entry is damaged.
    """
    video_set = dataset.splits[split]
    write_json(dataset.layout.work.get_shards(split), dataset.shards[split])
    embedded: dict[str, dict[str, Any]] = {}
    problems = VideoProblems(unreadable=video_set.problems)
    for manifest in map(read_json, manifest_paths):
        embedded |= manifest["videos"]
        problems.unreadable |= {name: cause for name, (cause, _) in manifest["failures"].items()}
    if not embedded:
        has_results = dataset.layout.page.exists()
        raise NovaError(
            f"No video can be read:\n{format_bullet_list(sorted(problems.unreadable.values()))}"
            + "\nThe results in the directory are those of an earlier run." * has_results
        )
    unreadable_names = list(problems.unreadable)
    for name in video_set.optional_names:
        problems.unreadable.pop(name, None)

    def index_video(name: str) -> IndexedVideo:
        path = Path(embedded[name]["path"])
        entry = read_video_entry(path, Path(embedded[name]["entry"]), dataset.settings.fps)
        if damage := entry.provenance["damage"]:
            problems.damaged[name] = [*damage, *[FRAMES_SHIFTED_WARNING] * has_lost_frames(damage)]
        if ignored_streams := embedded[name].get("ignored_streams"):
            problems.ignored_streams[name] = ignored_streams
        window_entry = embedded[name].get("window_entry")
        return IndexedVideo(
            name,
            path,
            entry.path,
            entry.fps,
            entry.times,
            window_entry=window_entry and Path(window_entry),
            region=entry.region,
        )

    with _invalidate_unusable_entry(dataset, split):
        files = list(map(index_video, sorted(embedded)))
    creation_times = {name: video.get("creation_time") for name, video in embedded.items()}
    write_index(index_path, join_video_set(video_set, files, creation_times, unreadable_names))
    write_problems(problems_path, problems)


def require_videos(problem_paths: Sequence[Path], marker_path: Path) -> None:
    """Write `marker_path` if every video can be read.

    Raises:
        UnreadableVideosError: Some cannot.
    """
    check_videos_readable(problem_paths)
    write_text(marker_path, "")


def sample_split(
    dataset: Dataset, split: str, sampling: str, index_path: Path, samples_path: Path
) -> None:
    """Compute the motion and the samples of every video.

    Args:
        dataset: The dataset.
        split: Which of its videos.
        sampling: The result of `build_sampling_id`.
        index_path: The output of `index_videos`.
        samples_path: Receives the samples.

    Raises:
        NovaError: An entry is missing or damaged.
    """
    from nova_vad.pipeline import sample_videos  # the embedding job needs none of its imports

    method = parse_sampling_id(dataset.config, sampling)
    is_fast = dataset.config.encoder.frames != "full"
    with _invalidate_unusable_entry(dataset, split):
        sample_videos(index_path, samples_path, method, is_fast)


def publish_previews(dataset: Dataset, index_path: Path, thread_count: int) -> None:
    """Link or convert each video for browsers, keeping the previews of earlier runs.

    Args:
        dataset: The dataset.
        index_path: The output of `index_videos`.
        thread_count: The CPU threads for converting.
    """
    videos = FileIndex(read_index(index_path)).files.values()
    directory = dataset.layout.previews_directory
    with publish_files(dataset.layout, "previews") as staging:
        if not dataset.settings.needs_embedding:
            write_feature_previews(staging.previews_manifest, videos, thread_count, dataset.layout)
        else:
            from nova_vad.report.previews import write_previews  # imports the decoder

            write_previews(staging.previews_manifest, videos, thread_count, directory)


@contextmanager
def _invalidate_unusable_entry(dataset: Dataset, split: str) -> Iterator[None]:
    """Only `embed` may load the model, so an entry found damaged here is left for its next run."""
    try:
        yield
    except UnusableEntryError as error:
        work = dataset.layout.work
        LookupCache(work.lookup_cache).invalidate_entry(error.path)
        for shard in dataset.shards[split]:
            manifest_path = work.get_shard_manifest(split, shard)
            if manifest_path.exists() and error.path.name in manifest_path.read_text():
                wildcards = {"split": split, "shard": shard}
                get_key_path(dataset, "embed", wildcards).unlink(missing_ok=True)
        raise NovaError(f"{error}\nRun the same command again to embed its video anew.") from None
