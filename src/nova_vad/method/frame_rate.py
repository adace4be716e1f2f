"""Preserve the duration in seconds of parameters that the paper gives in frames."""

from nova_vad.settings import Method

REFERENCE_FPS = 30
UNSCALED_FPS = (20, 36)


def scale_to_frame_rate(method: Method, fps: float) -> Method:
    """Scale the stride, window, motion distance and σ by `fps / 30`, each to at least 1.

    Args:
        method: The parameters. Unchanged unless `scale_with_frame_rate` is set.
        fps: The video's frame rate. Rates within `UNSCALED_FPS` are not scaled.

    Returns:
        The parameters for this video. Scaling them again changes nothing.
    """
    if not method.scale_with_frame_rate or UNSCALED_FPS[0] <= fps <= UNSCALED_FPS[1]:
        return method
    factor = fps / REFERENCE_FPS
    scaled: dict[str, float] = {
        name: max(1, round(getattr(method, name) * factor))
        for name in ("stride", "window", "motion_distance")
    }
    if method.smoothing_sigma:
        scaled["smoothing_sigma"] = max(1.0, method.smoothing_sigma * factor)
    return method.model_copy(update=scaled | {"scale_with_frame_rate": False})
