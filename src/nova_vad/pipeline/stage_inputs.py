"""The user's files that stages read, and the files that they write without declaring them.

A rule passes these functions to `track`. Each takes the dataset and the job's other wildcards. A
`describe_*` function gives the inputs for the job's key. A `needs_*` function tells whether the job
must run although its key is unchanged.
"""

from collections.abc import Iterable
from pathlib import Path

from nova_vad.banks.instructions import read_templates
from nova_vad.encoder.weights import get_encoder_identity, get_file_signatures, read_weights
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.keys import build_job_key
from nova_vad.results.layout import MAIN_SAMPLING, VIDEOS
from nova_vad.results.problems import read_problems
from nova_vad.utils.files import compute_digest, compute_file_digest, read_json

Inputs = dict[str, object]


def describe_encoder(dataset: Dataset) -> Inputs:
    """The encoder's name, and its files if they are local."""
    return {"the encoder": get_encoder_identity(dataset.config.encoder)}


def describe_videos(dataset: Dataset, split: str = VIDEOS) -> Inputs:
    """All videos of a split with their regions, and how its feature files are read."""
    inputs: Inputs = {_label_videos(dataset, split): dataset.splits[split].digest}
    inputs |= _describe_regions(dataset, split, dataset.splits[split].paths)
    if dataset.settings.features:
        layout = dataset.settings.model_dump(include={"feature_stride", "feature_crop", "fps"})
        inputs[f"the stride, crop or frame rate of the features of {dataset.name}"] = layout
    return inputs


def describe_shard(dataset: Dataset, shard: str, split: str = VIDEOS) -> Inputs:
    """The videos of one shard."""
    digest = dataset.splits[split].compute_digest(dataset.shards[split][shard])
    return {_label_videos(dataset, split): digest}


def describe_embedding(dataset: Dataset, shard: str, split: str) -> Inputs:
    """The videos of one shard, the store, and which frames and regions are embedded."""
    target = {"the store": str(dataset.store_directory), "the frames to embed": dataset.spec.id}
    regions = _describe_regions(dataset, split, dataset.shards[split][shard])
    return describe_shard(dataset, shard, split) | target | regions


def describe_prompts(dataset: Dataset, bank: str) -> Inputs:
    """What an LLM is told when it generates a bank."""
    return {
        f"the domain {dataset.settings.domain}": dataset.domain.model_dump(),
        "the LLM's templates": read_templates(dataset.config.llm.templates),
    }


def describe_bank(dataset: Dataset, bank: str) -> Inputs:
    """One bank's text. That of a generated bank without edits follows from the job before."""
    bank_file = dataset.all_banks[bank]
    return {f"the bank {bank_file.path}": bank_file.user_text}


def describe_method(dataset: Dataset, name: str) -> Inputs:
    """What determines the scores of one user's method, apart from the content of a scores file."""
    settings = dataset.config.methods[name]
    # The function's path is omitted, so that moving a project reruns nothing.
    values = settings.model_dump(mode="json", exclude={"transform", "score", "threshold"})
    inputs: Inputs = {f"methods.{name}": [values, settings.kind]}
    if function := settings.function:
        label = f"the method {name} in {function.path.name}"
        inputs[label] = [function.name, dataset.method_sources[name]]
    return inputs


def describe_detector(dataset: Dataset, detector: str, split: str = VIDEOS) -> Inputs:
    """The method of one detector."""
    return describe_method(dataset, dataset.detectors[detector].method)


def describe_kind(dataset: Dataset, detector: str) -> Inputs:
    """A method's kind. The outputs for an earlier kind may still exist, and be older."""
    _, name, kind, _ = dataset.detectors[detector]
    return {f"the kind of the method {name}": kind} if kind else {}


def describe_event_inputs(dataset: Dataset, detector: str) -> Inputs:
    """A user's method's own threshold, and the feedback."""
    _, name, _, threshold = dataset.detectors[detector]
    inputs: Inputs = {f"the feedback on {dataset.name}": dataset.feedback_digest}
    if name in dataset.config.methods:
        inputs[f"methods.{name}.threshold"] = threshold
    return inputs


def describe_detector_list(dataset: Dataset) -> Inputs:
    """Which banks and methods there are."""
    label = "banks and methods" if len(dataset.detectors) > len(dataset.banks) else "banks"
    return {f"the list of {label} of {dataset.name}": list(dataset.detectors)}


def describe_bank_paths(dataset: Dataset) -> Inputs:
    """Where the banks and the feedback are, and whether there are labels."""
    paths = [str(bank.path.absolute()) for bank in dataset.banks.values()]
    inputs: Inputs = {f"the list of banks of {dataset.name}": paths}
    if feedback_path := dataset.settings.feedback:
        inputs[f"the path of the feedback on {dataset.name}"] = str(feedback_path.absolute())
    return inputs | describe_annotations(dataset)


def describe_annotations(dataset: Dataset) -> Inputs:
    """The labels."""
    return {f"the labels of {dataset.name}": [dataset.has_labels, dataset.annotations_digest]}


def describe_config(dataset: Dataset) -> Inputs:
    """All settings, which the page shows."""
    return {"the config": dataset.config.model_dump(mode="json", exclude={"llm"})}


def describe_location(dataset: Dataset) -> Inputs:
    """Where the results are, since links to videos are relative."""
    return {"the location of the results": str(dataset.layout.root.resolve())}


def needs_weights(dataset: Dataset) -> bool:
    """Whether the encoder's files are missing or changed."""
    path = dataset.layout.work.encoder
    return path.exists() and not read_weights(path).is_on_disk()


def needs_generated_bank(dataset: Dataset, bank: str) -> bool:
    """Whether a generated bank is neither as it was published nor edited."""
    bank_file, manifest = dataset.all_banks[bank], dataset.layout.work.get_bank_manifest(bank)
    if not manifest.exists() or bank_file.user_text is not None:
        return False
    digest = bank_file.path.exists() and compute_file_digest(bank_file.path)
    return digest != read_json(manifest)["published"]


def needs_entries(dataset: Dataset, shard: str, split: str) -> bool:
    """Whether a video failed for a transient cause, or an entry that will be read is gone.

    A missing entry is not worth GPU time until samples are to be taken from it.
    """
    path = dataset.layout.work.get_shard_manifest(split, shard)
    if not path.exists():
        return False
    manifest = read_json(path)
    if not all(is_permanent for _, is_permanent in manifest["failures"].values()):
        return True
    if not (dataset.resamples_entries or _needs_samples(dataset, split)):
        return False
    signatures = {
        video[key]: video[f"{key}_stamp"]
        for video in manifest["videos"].values()
        for key in ("entry", "window_entry")
        if key in video
    }
    return get_file_signatures(list(map(Path, signatures))) != signatures


def needs_exports(dataset: Dataset, detector: str) -> bool:
    """Whether a readable video's frame table or subtitles are missing."""
    path = dataset.layout.work.get_problems(VIDEOS)
    unreadable = read_problems(path).unreadable if path.exists() else {}
    paths = dataset.list_exports(
        dataset.detectors[detector].name, dataset.videos.paths.keys() - unreadable
    )
    return not all(map(Path.exists, paths))


def needs_named_scores(dataset: Dataset, detector: str) -> bool:
    """Whether the scores under the detector's name are missing. The output has its id."""
    return not dataset.layout.get_scores(dataset.detectors[detector].name).exists()


def needs_method_scores(dataset: Dataset, detector: str, split: str) -> bool:
    """Whether a method's `scores` file differs from the one that was read, even if it is older.

    Its digest cannot be part of the key, because a rule of the user's may write it in this run.
    """
    _, name, kind, _ = dataset.detectors[detector]
    if kind != "scores" or not (source := dataset.get_scores_source(name)).exists():
        return False
    path = dataset.layout.work.get_source_digest(split, detector)
    return not path.exists() or path.read_text() != compute_scores_digest(source)


def compute_scores_digest(path: Path) -> str:
    """Return the digest of a scores file, or of a directory of .npy files."""
    files = sorted(path.rglob("*.npy")) if path.is_dir() else [path]
    return compute_digest({str(f.relative_to(path)): compute_file_digest(f) for f in files})


def needs_previews(dataset: Dataset) -> bool:
    """Whether a preview is missing, or is a link that leads nowhere."""
    layout = dataset.layout
    previews = read_json(layout.previews_manifest) if layout.previews_manifest.exists() else {}
    names = [preview["file"] for preview in previews.values() if preview["file"]]
    return not all((layout.previews_directory / name).exists() for name in names)


def needs_curves(dataset: Dataset) -> bool:
    """Whether a file of curves that the page loads is missing."""
    layout = dataset.layout
    names = read_json(layout.work.page_files) if layout.work.page_files.exists() else ()
    return not all((layout.root / name).exists() for name in names)


def _needs_samples(dataset: Dataset, split: str) -> bool:
    keys = [
        build_job_key(dataset, "index_videos", {"split": split}, describe_videos(dataset, split)),
        build_job_key(dataset, "sample", {"split": split, "sampling": MAIN_SAMPLING}),
    ]
    has_samples = dataset.layout.work.get_samples(split).exists()
    return not (has_samples and all(key.is_recorded for key in keys))


def _describe_regions(dataset: Dataset, split: str, names: Iterable[str]) -> Inputs:
    """Empty for whole frames, so that the keys which earlier versions recorded still hold."""
    regions = dataset.splits[split].regions
    inputs: Inputs = {}
    if values := {name: regions[name].to_json() for name in names if name in regions}:
        inputs[f"the crop or mask of {_label_videos(dataset, split)}"] = values
    if dataset.has_motion_windows(split):
        # The method's stride selects the frames of the windows, also with `frames: full`.
        inputs[f"motion_crop of {dataset.name}"] = dataset.config.method.get_stage_values("sample")
    return inputs


def _label_videos(dataset: Dataset, split: str) -> str:
    return f"the videos of {dataset.name}" if split == VIDEOS else f"the {split} videos"
