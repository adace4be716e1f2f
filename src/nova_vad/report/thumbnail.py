"""One frame of a video as a small JPEG."""

from pathlib import Path

from PIL import Image

from nova_vad.utils.files import write_atomically
from nova_vad.video.decoding import Frame
from nova_vad.video.seeking import SeekingDecoder
from nova_vad.video.transcoding import compute_display_size

MAX_SIDE_PIXELS = 640
JPEG_QUALITY = 85


def write_thumbnail(
    video_path: Path, time_s: float, output_path: Path, fps: float | None = None
) -> None:
    """Write the frame on screen at `time_s`, upright and at most 640 pixels on a side.

    Args:
        video_path: A video file or a frame directory.
        time_s: A time as in `decode`. Outside the video, the nearest frame is used.
        output_path: The JPEG file, which is replaced atomically.
        fps: The frame rate of a frame directory. Ignored for a file.

    Raises:
        VideoError: If `video_path` cannot be decoded.
        OSError: If `output_path` cannot be written.
    """
    frame = SeekingDecoder(video_path, fps).read_frame_at(time_s)
    with write_atomically(output_path) as temporary_path:
        save_thumbnail(frame, temporary_path)


def save_thumbnail(frame: Frame, path: Path, max_side: int = MAX_SIDE_PIXELS) -> None:
    """Write a decoded `frame` to `path` as `write_thumbnail` does, but not atomically."""
    image = Image.fromarray(frame.to_rgb()).resize(compute_display_size(frame, max_side))
    image.save(path, "JPEG", quality=JPEG_QUALITY)
