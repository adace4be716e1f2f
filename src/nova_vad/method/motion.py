"""Motion-aware stabilization (MAS), and sampling."""

import numpy as np

from nova_vad.method.arrays import Array, Indices, normalize_vectors

# Below 1, because an embedding's distance saturates sooner than the pixel difference.
PIXEL_EXPONENT = 0.8


def sample_frames(frame_count: int, stride: int) -> Indices:
    """Return the frame index of each sample: 0, `stride`, 2 * `stride`, and so on. Shape (S,)."""
    return np.arange(0, frame_count, stride)


def find_neighbours(frames: Indices, distance: int, frame_count: int) -> tuple[Indices, Indices]:
    """Return the frames compared for motion: t-1 and t+1 at `distance` 2, clamped to the video."""
    after = frames + distance // 2
    return np.maximum(after - distance, 0), np.minimum(after, frame_count - 1)


def compute_motion(before: Array, after: Array) -> Array:
    """Return one minus the cosine of each frame's neighbours (Eq. 9). Shapes (T, D) to (T,)."""
    return 1 - np.einsum("td,td->t", before, after)


def estimate_motion(samples: Array, pixel_changes: Array) -> Array:
    """Estimate Eq. 9 at each sample, without the embedding of its earlier neighbour.

    The motion between two samples is scaled by the neighbours' fraction of the pixel difference
    between those samples, to the power `PIXEL_EXPONENT`. Of the two estimates, from the previous
    and the next sample, the lower is used, so that a cut or a pause on one side is not motion.

    Args:
        samples: The unit embedding of each sample's later neighbour, (S, D).
        pixel_changes: That frame's pixel difference from the earlier neighbour, and from the
            previous sample's frame, (S, 2).

    Returns:
        The motion, (S,). It is 0 if there is a single sample.
    """
    if len(samples) == 1:
        return np.zeros(1, samples.dtype)
    pair_changes, step_changes = pixel_changes[:, 0], pixel_changes[1:, 1]
    step_motion = np.maximum(compute_motion(samples[:-1], samples[1:]), 0)
    to_previous, to_next = (
        step_motion * np.minimum(1, changes / np.maximum(step_changes, 1e-6)) ** PIXEL_EXPONENT
        for changes in (pair_changes[1:], pair_changes[:-1])
    )
    lower = np.minimum(to_previous[:-1], to_next[1:])
    motion = np.concatenate([to_next[:1], lower, to_previous[-1:]])
    # At a stride of 1, the earlier neighbour is the previous sample, so the motion is known.
    motion[1:] = np.where(pair_changes[1:] == step_changes, to_previous, motion[1:])
    return motion.astype(samples.dtype)


def compute_window_mean(embeddings: Array, centres: Indices, window: int) -> Array:
    """Average the frames around each sample (Eq. 8).

    Args:
        embeddings: Unit embeddings of consecutive frames, (T, D).
        centres: The row of each sample, (S,).
        window: W, in frames. At the ends, only the frames that exist are averaged.

    Returns:
        Unit means, (S, D).
    """
    total = np.zeros((len(centres), embeddings.shape[1]), embeddings.dtype)
    for offset in range(-(window // 2), (window + 1) // 2):
        frames = centres + offset
        exists = (frames >= 0) & (frames < len(embeddings))
        total[exists] += embeddings[frames[exists]]
    return normalize_vectors(total)
