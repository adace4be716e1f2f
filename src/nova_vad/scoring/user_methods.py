"""Apply a user's `transform` or `score` function to a video, and validate what it returns."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from nova_vad.errors import NovaError
from nova_vad.method.arrays import Array, Indices
from nova_vad.method.motion import sample_frames
from nova_vad.scoring.encoded_bank import EncodedBank
from nova_vad.scoring.samples import VideoSamples
from nova_vad.scoring.user_code import format_return_statement, format_user_exception, load_function
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import Method, MethodSettings

# Rows this close to unit length are not rescaled, so that unchanged samples keep every bit.
UNIT_LENGTH_TOLERANCE = 1e-5


class VideoView:
    """The `video` argument of a user's function. Its arrays are read-only.

    Attributes:
        name: The video's name.
        samples: Unit embeddings, (S, D).
        stride: The number of frames between samples.
        frame_count: T.
        fps: The frame rate.
    """

    def __init__(self, video: VideoSamples, bank: EncodedBank, method: Method) -> None:
        self.name, self.frame_count, self.fps = video.name, video.frame_count, video.fps
        self.samples: Array = _view_read_only(video.samples)
        self.stride = video.resolve_method(method).stride
        self._scorer, self._method = VideoScorer(video, bank), method

    @cached_property
    def frames(self) -> Indices:
        """The index of each sample's frame, (S,)."""
        return sample_frames(self.frame_count, self.stride)

    @cached_property
    def motion(self) -> Array | None:
        """The motion around each sample (Eq. 9), (S,), or None if the video has no motion gate."""
        motion = self._scorer.compute_sample_motion(self._method)
        return None if motion is None else _view_read_only(motion)

    @cached_property
    def nova_scores(self) -> Array:
        """NOVA's score of each sample, before the gate and smoothing, (S,)."""
        return self._scorer.score_samples(self._method).scores


@dataclass(frozen=True)
class UserMethod:
    """A user's function, with its parameters.

    Attributes:
        name: For results and error messages.
        kind: A `transform` returns samples, and a `score` function returns scores.
        function: Called as `function(video, bank, **parameters)`.
        gate: Whether a `score` function's curve is gated.
        smooth: Whether it is smoothed.

    Raises:
        NovaError: If `function` cannot be called with these arguments.
    """

    name: str
    kind: Literal["transform", "score"]
    function: Callable[..., Any]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    gate: bool = True
    smooth: bool = True

    def __post_init__(self) -> None:
        try:
            inspect.signature(self.function).bind("video", "bank", **self.parameters)
        except (TypeError, ValueError) as error:
            arguments = ", ".join(["video", "bank", *(f"{key}=..." for key in self.parameters)])
            raise NovaError(
                f"The method {self.name} cannot be called with ({arguments}): {error}. Its "
                "function must take `video`, `bank` and each key of `parameters`."
            ) from None

    def with_parameters(self, parameters: Mapping[str, Any]) -> UserMethod:
        """Return a copy in which `parameters` override the configured ones."""
        return replace(self, parameters={**self.parameters, **parameters})

    def compute_curve(self, video: VideoSamples, bank: EncodedBank, method: Method) -> Array:
        """Run the function and all later steps.

        Args:
            video: The samples.
            bank: The sentence embeddings.
            method: NOVA's parameters.

        Returns:
            One score per frame, (T,).

        Raises:
            NovaError: If the function raises an exception, or returns an invalid array.
        """
        if self.kind == "transform":
            video = self.transform_video(video, bank, method)
            return VideoScorer(video, bank).compute_curve(method)
        shapes: dict[tuple[int, ...], str] = {(video.frame_count,): "frame"}
        shapes[(len(video.samples),)] = "sample"
        scores = self._call_function(video, bank, method, shapes).astype(float)
        is_skipped = {"gate": not self.gate, "smooth": not self.smooth}
        if len(scores) != len(video.samples):
            is_skipped |= {"interpolate": True, "center_snippets": True}
        skipped_steps = [step for step in is_skipped if is_skipped[step]]
        return VideoScorer(video).postprocess(scores, method, skipped_steps=skipped_steps)

    def transform_video(
        self, video: VideoSamples, bank: EncodedBank, method: Method
    ) -> VideoSamples:
        """Run a `transform`. The arguments and errors are those of `compute_curve`.

        Returns:
            `video` with the function's result, normalized, as its samples.
        """
        samples = self._call_function(video, bank, method, {video.samples.shape: "sample"})
        lengths = np.sqrt(np.einsum("sd,sd->s", samples, samples, dtype=float))
        lengths[(abs(lengths - 1) < UNIT_LENGTH_TOLERANCE) | (lengths == 0)] = 1
        samples = samples / lengths[:, None].astype(np.result_type(samples, np.float32))
        return replace(video, samples=np.ascontiguousarray(samples, video.samples.dtype))

    def _call_function(
        self,
        video: VideoSamples,
        bank: EncodedBank,
        method: Method,
        shapes: Mapping[tuple[int, ...], str],
    ) -> Array:
        """`shapes` gives what one row stands for, by each valid shape of the result."""
        subject = f"The method {self.name} failed on the video {video.name}"
        try:
            result = self.function(
                VideoView(video, bank, method), _view_bank(bank), **self.parameters
            )
        except (Exception, SystemExit) as error:
            hint = "\nThe arrays of `video` and `bank` are read-only. Modify a `.copy()`."
            hint *= isinstance(error, ValueError) and "read-only" in str(error)
            raise NovaError(f"{subject}:\n{format_user_exception(error)}{hint}") from error
        try:
            return _validate_result(result, shapes)
        except ValueError as error:
            location = format_return_statement(self.function)
            raise NovaError(f"{subject}:\n{location}\n{error}") from None


def load_user_method(name: str, settings: MethodSettings) -> UserMethod:
    """Run the file of a configured `transform` or `score` function.

    Args:
        name: The method's key in `methods`.
        settings: Its value.

    Returns:
        The method, with the configured parameters.

    Raises:
        NovaError: If the function cannot be loaded, or does not take these parameters.
    """
    assert settings.function and settings.kind != "scores", "a scores file has no function"
    function = load_function(settings.function, name)
    return UserMethod(
        name, settings.kind, function, settings.parameters, settings.gate, settings.smooth
    )


def _validate_result(result: Any, shapes: Mapping[tuple[int, ...], str]) -> Array:
    """Raise a ValueError unless `result` has one of `shapes`, and is finite in float32."""
    expected = ", or ".join(f"{shape} with one row per {unit}" for shape, unit in shapes.items())
    try:
        array = np.asarray(result)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"Its result cannot be converted to a NumPy array: {error}") from None
    if array.dtype.kind not in "biuf":
        actual = f"dtype {array.dtype}" if array.ndim else repr(result)[:80]
        raise ValueError(f"It returned {actual}. Expected real numbers of shape {expected}.")
    if array.shape not in shapes:
        hint = " A function that returns samples is a `transform`." * (
            array.ndim == 2 and array.shape[1] > 1 and all(len(shape) == 1 for shape in shapes)
        )
        raise ValueError(f"It returned shape {array.shape}. Expected {expected}.{hint}")
    with np.errstate(over="ignore"):
        is_finite = np.isfinite(array.astype(np.float32, copy=False))
    if not is_finite.all():
        position = np.unravel_index(is_finite.argmin(), array.shape)
        value = "NaN" if np.isnan(array[position]) else array[position]
        raise ValueError(
            f"It returned {value} for {shapes[array.shape]} {position[0]}. "
            "Every value must be finite in float32."
        )
    return array


def _view_bank(bank: EncodedBank) -> EncodedBank:
    """Return a copy with new lists and read-only arrays, since other videos share `bank`."""
    return replace(
        bank,
        categories=list(bank.categories),
        anomaly_sentences=list(map(list, bank.anomaly_sentences)),
        normal_sentences=list(map(list, bank.normal_sentences)),
        anomaly=list(map(_view_read_only, bank.anomaly)),
        normal=list(map(_view_read_only, bank.normal)),
        class_names=_view_read_only(bank.class_names),
    )


def _view_read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
