"""Find the official test videos in the downloads of UCF-Crime and XD-Violence."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from nova_vad.datasets.error_messages import format_by_cause
from nova_vad.datasets.names import get_last_component, parse_xd_categories
from nova_vad.datasets.search import VideoCandidate
from nova_vad.errors import NovaError
from nova_vad.utils.files import compute_digest

# Digests of the test videos' sorted names, without directories and extensions.
DIGESTS = {"30553566ecfba43e": "ucf-crime", "a52666556ea594bc": "xd-violence"}
SIZES = {"ucf-crime": 290, "xd-violence": 800}
# UCF-Crime repeats 50 normal test videos for another task, in a directory with one of these names.
UCF_COPIES = {"Normal_Videos_for_Event_Recognition", "Normal_Videos_event", "z_Normal_Videos_event"}


def find_official_benchmark(names: Iterable[str]) -> str | None:
    """Identify a benchmark by its videos.

    Args:
        names: Video names, with or without directories and extensions.

    Returns:
        The benchmark whose complete test set is exactly `names`, if any.
    """
    return DIGESTS.get(compute_digest(sorted(map(get_last_component, names))))


def select_benchmark_videos(
    benchmark: str,
    annotated: set[str],
    candidates: Sequence[VideoCandidate],
    included: Sequence[VideoCandidate],
    require_complete: bool,
) -> list[VideoCandidate]:
    """Select a benchmark's test videos from its download.

    Args:
        benchmark: A key of `SIZES`.
        annotated: The names in the annotation file, without directories and extensions.
        candidates: Every video of the download.
        included: The `candidates` that pass `include` and `exclude`.
        require_complete: Whether `candidates` must contain exactly the official test set.

    Returns:
        The test videos among `included`, one per name.

    Raises:
        NovaError: Lists the videos that are missing, duplicated or unlabelled.
    """
    expected = annotated
    if not find_official_benchmark(annotated):
        expected = annotated | _find_xd_siblings(candidates, annotated)
    unlabelled = {name for name in expected - annotated if parse_xd_categories(name)}
    problems = []
    if require_complete and find_official_benchmark(expected - unlabelled) != benchmark:
        counts = f"{len(annotated)} listed videos and {len(expected - annotated)} more beside them"
        problems.append((counts, f"these are not the official {SIZES[benchmark]}"))
    copies_by_name = defaultdict(list)
    for video in included:
        copies_by_name[get_last_component(video.name)].append(video)
    videos = []
    for name in sorted(expected & copies_by_name.keys()):
        copies = copies_by_name[name]
        copies = [copy for copy in copies if UCF_COPIES.isdisjoint(copy.name.split("/"))] or copies
        copies = [copy for copy in copies if copy.extension] or copies  # files before directories
        if not copies[0].path:
            problems.append((name, "missing"))
        elif len(copies) > 1:
            problems.append((" and ".join(copy.path for copy in copies), "duplicated"))
        elif name in unlabelled:
            problems.append((copies[0].path, "not in the annotations"))
        videos.append(copies[0])
    if problems:
        raise NovaError(
            f"The dataset is not the test set of {benchmark}:\n{format_by_cause(problems)}\n"
            "Unpack every archive of the download there, once. To omit some videos, list them "
            "under `exclude`; for a custom set, remove `benchmark`."
        )
    return videos


def _find_xd_siblings(candidates: Sequence[VideoCandidate], annotated: set[str]) -> set[str]:
    """XD-Violence lists no normal video, so only the directory separates test from training."""
    directories = defaultdict(set)
    for video in candidates:
        if parse_xd_categories(video.name) is not None:
            directories[video.path.rpartition("/")[0]].add(get_last_component(video.name))
    siblings = set().union(*(names for names in directories.values() if names & annotated))
    all_names = set().union(*directories.values())
    is_test_only = siblings <= annotated and not any(map(parse_xd_categories, all_names - siblings))
    return all_names if is_test_only else siblings | directories[""]
