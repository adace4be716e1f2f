"""The mapper: converts batches of frames to embeddings, off the decoding thread."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from nova_vad.embedding.reader import Batch
from nova_vad.embedding.stage_timer import StageTimer
from nova_vad.encoder.image_encoder import ImageEncoder, InputImage
from nova_vad.store.entry import EmbeddedFrames
from nova_vad.video.decoding import Frame


def convert_frame(frame: Frame) -> InputImage:
    """Convert a decoded frame to the encoder's input.

    Args:
        frame: The frame, in any pixel format.

    Returns:
        Its upright RGB pixels and its pixel aspect ratio.

    Raises:
        av.FFmpegError: If the pixel format has no conversion to RGB.
    """
    return InputImage(frame.to_rgb(), float(frame.pixel_aspect))


def map_batches(
    batches: Iterable[Batch], encoder: ImageEncoder, timer: StageTimer
) -> Iterator[EmbeddedFrames]:
    """Embed batches concurrently, with at most `encoder.queue_length` of them in memory.

    Args:
        batches: Consumed on the calling thread. Each one's `frames_to_encode` is cleared.
        encoder: The image encoder.
        timer: Receives the time spent in conversion and in the model.

    Yields:
        The rows of each batch, in order. A repeated frame has the preceding row's embedding.
    """

    def embed_batch(batch: Batch) -> EmbeddedFrames:
        with timer.measure("conversion"):
            future = encoder.submit([convert_frame(frame) for frame in batch.frames_to_encode])
            batch.frames_to_encode.clear()
        with timer.measure("the model"):
            embeddings = future.result()
        is_encoded = np.array(batch.is_encoded)
        row_embeddings = embeddings[is_encoded.cumsum() - 1]
        return EmbeddedFrames(np.array(batch.frame_indices), row_embeddings, is_encoded)

    # `map` submits one batch beyond `buffersize` before it waits for the oldest.
    buffer_size = max(1, encoder.queue_length - 1)
    with ThreadPoolExecutor(encoder.queue_length) as executor:
        yield from executor.map(embed_batch, batches, buffersize=buffer_size)
