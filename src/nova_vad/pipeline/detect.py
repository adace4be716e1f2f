"""`detect`: the whole workflow as one call."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from nova_vad.errors import NovaError
from nova_vad.events.findings import Findings, read_findings
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.encoder_choice import choose_encoder
from nova_vad.pipeline.launcher import run_workflow
from nova_vad.resources import DEFAULT_MODEL, SHIPPED_DOMAINS
from nova_vad.results.layout import VIDEOS, ResultsLayout
from nova_vad.results.problems import UnreadableVideosError
from nova_vad.scoring.defaults import resolve_api_method
from nova_vad.settings import (
    FunctionReference,
    Method,
    Settings,
    choose_frame_mode,
    get_store_directory,
)
from nova_vad.settings.regions import RegionInput
from nova_vad.utils.threads import count_usable_cores
from nova_vad.utils.yaml_files import validate

DATASET_NAME = "footage"
PathLike = Path | str


class PartialResultsError(UnreadableVideosError):
    """Some videos cannot be read. `findings` and the results directory cover all the others."""

    def __init__(self, message: str, findings: Findings) -> None:
        super().__init__(message)
        self.findings = findings


def detect(
    paths: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    features: bool = False,
    stride: int | None = None,
    feature_crop: int | None = None,
    exclude: str | Sequence[str] = (),
    fps: float | None = None,
    segments: bool | None = None,
    time_pattern: str | None = None,
    timezone: str | None = None,
    annotations: PathLike | None = None,
    unlisted: str = "error",
    domain: str = "surveillance",
    bank: PathLike | None = None,
    model: str | None = None,
    pretrained: str | None = None,
    fast: bool = False,
    sparse: bool = False,
    crop: RegionInput = (),
    mask: RegionInput = (),
    motion_crop: bool = False,
    store: PathLike | None = None,
    limit: float | None = None,
    threshold: float | None = None,
    calibrate: PathLike | Sequence[PathLike] = (),
    false_alarms_per_hour: float | None = None,
    reference: PathLike | Sequence[PathLike] = (),
    feedback: PathLike | None = None,
    method: Method | None = None,
    methods: str | Sequence[str] | Mapping[str, Mapping[str, Any]] = (),
    cores: int | None = None,
    progress: bool = True,
) -> Findings:
    """Find events in videos, and write scores, tables and a report.

    Args:
        paths: Video files, and directories that are searched recursively.
        out: The results directory. A second call reruns only what has changed.
        features: Whether to score the .npy files in `paths`. Videos there are then only played.
        stride: The number of frames per row of the features. The default is 16.
        feature_crop: The crop to read, from 0 to 9. The default is the first of a video's files,
            or the mean over an axis of crops.
        exclude: Names or patterns of videos to omit.
        fps: The frame rate of directories of images, and of features. The default is 30.
        segments: By default, a camera's files are joined if their times follow on. True also joins
            each directory's numbered files, in name order. False joins nothing.
        time_pattern: The form of the time in the files' paths, as in `{camera}_%d-%m-%Y_%H%M%S`.
        timezone: The zone of the cameras' clocks and of the events' times, such as `Europe/Berlin`
            or `+01:00`. The default is the machine's.
        annotations: A file or directory of labels, which adds metrics.
        unlisted: `normal` counts a video that the annotations omit as free of anomalies.
        domain: The shipped bank to use.
        bank: A bank file to use instead.
        model: An open_clip model. The default is the paper's with a GPU, and else a small one.
            With `features`, it is the model that made them, and is required.
        pretrained: The model's tag or checkpoint file.
        fast: Whether to encode only an eighth of the frames.
        sparse: Whether to encode only a sixteenth of the frames, and estimate their motion.
        crop: The only part of the frames to score: `X,Y,W,H` or four integers, in pixels. For
            single cameras, a list of `CAMERA=X,Y,W,H`, or a dict by camera.
        mask: Rectangles to hide, such as a screen or a road. The forms are those of `crop`, and a
            camera may have a list.
        motion_crop: Whether to also score the half-size window with the most motion.
        store: The directory of stored embeddings.
        limit: The strength that makes an event.
        threshold: Instead of a limit, the score at which an event begins. If a method has no
            margin, it applies only to such methods, whose scores have another scale than NOVA's.
        calibrate: Instead of a limit, videos without anomalies from which to derive it, for the
            cameras that they show.
        false_alarms_per_hour: The rate that `calibrate` and `reference` aim at. The default is 1.
        reference: Normal footage of the same cameras, which adds the method `reference`. That
            method is not zero-shot, and `limit`, `threshold` and `calibrate` do not apply to it.
        feedback: The events marked as normal. The default is feedback.csv in `out`.
        method: Parameters other than the paper's.
        methods: Your own methods, beside NOVA: `score` functions as FILE.py:FUNCTION, or a dict
            like the config key `methods`.
        cores: The default is all that the process may use.
        progress: Whether to print progress to stderr.

    Returns:
        The events. `banks[name]` has one detector's rule and threshold, and the highest moments of
        the videos without an event.

    Raises:
        NovaError: An argument or input is invalid, or a video cannot be read. In the last case the
            error's `findings` and the results cover all other videos.
    """
    options = dict(locals())
    del options["cores"], options["progress"]
    if cores is not None and not (isinstance(cores, int) and cores > 0):
        raise NovaError(f"`cores` must be an integer above 0, not {cores!r}.")
    settings = build_settings(**options)
    layout = ResultsLayout(settings.results.resolve())
    if out is None or (layout.root.exists() and not layout.root.is_dir()):
        raise NovaError(f"out={out} is not a directory. Give a directory for the results.")

    dataset = Dataset(DATASET_NAME, settings, layout)
    dataset.check()  # before anything is written
    for name, method_settings in settings.methods.items():
        if method_settings.scores and not (path := dataset.get_scores_source(name)).exists():
            raise NovaError(f"The method {name}: the scores file {path} does not exist.")
    if not model and not pretrained:
        normal_sets = [videos for split, videos in dataset.splits.items() if split != VIDEOS]
        normal_paths = [path for videos in normal_sets for path in videos.paths.values()]
        video_paths = dataset.videos.paths.values()
        settings = apply_encoder_choice(dataset.config, video_paths, progress, normal_paths)
    try:
        run_workflow(settings, layout, cores or count_usable_cores(), progress)
    except UnreadableVideosError as error:
        if layout.work.findings.exists() and layout.page.exists():
            raise PartialResultsError(str(error), read_findings(layout.work.findings)) from None
        raise
    return read_findings(layout.work.findings)


def build_settings(
    paths: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    features: bool = False,
    stride: int | None = None,
    feature_crop: int | None = None,
    exclude: str | Sequence[str] = (),
    fps: float | None = None,
    segments: bool | None = None,
    time_pattern: str | None = None,
    timezone: str | None = None,
    annotations: PathLike | None = None,
    unlisted: str = "error",
    domain: str = "surveillance",
    bank: PathLike | None = None,
    model: str | None = None,
    pretrained: str | None = None,
    fast: bool = False,
    sparse: bool = False,
    crop: RegionInput = (),
    mask: RegionInput = (),
    motion_crop: bool = False,
    store: PathLike | None = None,
    limit: float | None = None,
    threshold: float | None = None,
    calibrate: PathLike | Sequence[PathLike] = (),
    false_alarms_per_hour: float | None = None,
    reference: PathLike | Sequence[PathLike] = (),
    feedback: PathLike | None = None,
    method: Method | None = None,
    methods: str | Sequence[str] | Mapping[str, Mapping[str, Any]] = (),
) -> Settings:
    """Validate the arguments of `detect`, and return them as a config with one dataset.

    Raises:
        NovaError: An argument is invalid.
    """
    if domain not in SHIPPED_DOMAINS and not bank:
        raise NovaError(
            f"The domain must be {' or '.join(SHIPPED_DOMAINS)}, not {domain!r}. For categories "
            "of your own give a bank, or generate one in a project made by `nova-vad init`."
        )
    if false_alarms_per_hour is not None and not (calibrate or reference):
        raise NovaError(
            "A false-alarm rate needs normal footage to calibrate on (--calibrate or --reference)."
        )
    frames = choose_frame_mode(fast, sparse)
    _check_feature_arguments(features, stride, feature_crop, model, frames)
    dataset_config: dict[str, Any] = {"videos": paths, "exclude": exclude}
    dataset_config |= {"fps": fps, "annotations": annotations}
    dataset_config |= {"segments": segments, "time_pattern": time_pattern, "timezone": timezone}
    dataset_config |= {"crop": crop, "mask": mask, "motion_crop": motion_crop}
    dataset_config |= {"reference": reference, "feedback": feedback}
    if features:
        dataset_config |= {"features": paths, "feature_stride": stride}
        dataset_config |= {"feature_crop": feature_crop}
    dataset_config |= {"unlisted": unlisted} | ({"banks": bank} if bank else {"domain": domain})
    methods_config = _build_methods_config(methods)
    unscaled = [c for c in methods_config.values() if isinstance(c, dict) and "transform" not in c]
    if unscaled and threshold is not None:
        for method_config in unscaled:
            method_config.setdefault("threshold", threshold)
        threshold = None
    events_config = {"limit": limit, "threshold": threshold, "calibrate": calibrate}
    config = {
        "results": out,
        "store": store,
        "encoder": {"model": model, "pretrained": pretrained, "frames": frames},
        "method": method,
        "methods": methods_config,
        "events": events_config | {"false_alarms_per_hour": false_alarms_per_hour},
        "datasets": {DATASET_NAME: dataset_config},
    }
    settings = validate(Settings, config, "The request")
    return settings.model_copy(update={"method": resolve_api_method(settings.method)})


def _build_methods_config(methods: str | Sequence[str] | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(methods, Mapping):
        return {name: dict(c) if isinstance(c, Mapping) else c for name, c in methods.items()}
    config: dict[str, Any] = {}
    for text in methods if isinstance(methods, list | tuple) else [methods]:
        try:
            name = FunctionReference.parse(str(text)).name
        except ValueError as error:
            raise NovaError(f"--method (`methods`): {error}.") from None
        if config.setdefault(name, {"score": text}) != {"score": text}:
            raise NovaError(f"Two methods are named {name}, after their functions. Rename one.")
    return config


def _check_feature_arguments(
    features: bool, stride: int | None, feature_crop: int | None, model: str | None, frames: str
) -> None:
    if not features and (stride is not None or feature_crop is not None):
        raise NovaError("--stride and --feature-crop describe feature files. Add --features.")
    if features and frames != "full":
        raise NovaError(f"--{frames} does not apply to --features, which embeds no frame. Omit it.")
    if features and not model:
        raise NovaError(
            "--features needs the model that made the features, because the files do not record "
            "it. For VadCLIP's, give --model ViT-B-16-quickgelu --pretrained openai."
        )


def apply_encoder_choice(
    config: Settings, video_paths: Iterable[Path], announce: bool, normal_paths: Iterable[Path] = ()
) -> Settings:
    """Return `config` with the encoder of `choose_encoder`, for a user who named none.

    Args:
        config: The result of `build_settings`.
        video_paths: The videos to score.
        announce: Whether to say on stderr that the encoder is not the paper's.
        normal_paths: The calibration and reference videos.
    """
    store = get_store_directory(config.store)
    encoder = choose_encoder(video_paths, store, config.method, normal_paths, config.results)
    if encoder.model == DEFAULT_MODEL:
        return config
    if config.encoder.frames != "full":  # --fast or --sparse
        encoder = encoder.model_copy(update={"frames": config.encoder.frames})
    if announce:
        mode = "" if encoder.frames == "full" else f" in {encoder.frames} mode"
        print(
            f"No usable GPU, so this run uses {encoder.model}{mode}. "
            f"For the paper's encoder, give --model {DEFAULT_MODEL}.",
            file=sys.stderr,
        )
    return config.model_copy(update={"encoder": encoder})
