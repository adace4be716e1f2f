"""From one score per sample to one per frame."""

import numpy as np
from scipy.special import expit

from nova_vad.method.arrays import Array
from nova_vad.method.motion import sample_frames

KERNEL_RADIUS_SIGMAS = 4


def interpolate_samples(values: Array, stride: int, frame_count: int) -> Array:
    """Interpolate linearly; frames after the last sample keep its value. Shape (S,) to (T,)."""
    return np.interp(np.arange(frame_count), sample_frames(frame_count, stride), values)


def compute_motion_gate(motion: Array, threshold: float, slope: float) -> Array:
    """Return per-frame weights in (0, 1) that attenuate low-motion frames (Eq. 10). Shape (T,)."""
    return expit(slope * (motion - threshold))


def smooth_curve(curve: Array, sigma: float) -> Array:
    """Return `curve` convolved with a Gaussian truncated at 4σ, with reflected ends. Shape (T,)."""
    if not (radius := int(KERNEL_RADIUS_SIGMAS * sigma + 0.5)):
        return curve
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    # Equal to SciPy's gaussian_filter1d, which takes three times as long.
    return np.convolve(np.pad(curve, radius, "symmetric"), weights / weights.sum(), "valid")
