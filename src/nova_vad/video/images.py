"""Decode the images of a frame directory.

FFmpeg decodes JPEG, PNG and plain TIFF, since stored embeddings depend on its exact pixels. Its
strict mode, which is needed to detect truncation, rejects any TIFF tag that it does not know, such
as Orientation. Pillow decodes those TIFF files, and BMP and WebP.
"""

import io
from contextlib import suppress
from pathlib import Path
from typing import cast

import av
import numpy as np
from PIL import Image, ImageOps

from nova_vad import limits
from nova_vad.video.errors import VideoError, create_unreadable_error
from nova_vad.video.frames import UPRIGHT, FrameConverter, get_orientation

# By magic number, since files are often saved under another format's extension.
FFMPEG_CODECS = {b"\xff\xd8": "mjpeg", b"\x89P": "png", b"II": "tiff", b"MM": "tiff"}
PILLOW_FORMATS = ("TIFF", "BMP", "WEBP")
JPEG_START_OF_SCAN, JPEG_END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
JPEG_PADDING = (b"\xff\xff", b"\xff\x00")


def read_image(path: Path) -> av.VideoFrame:
    """Decode one image, and apply its EXIF orientation.

    Args:
        path: A JPEG, PNG, TIFF, BMP or WebP file, whatever its extension.

    Returns:
        The upright frame.

    Raises:
        VideoError: If the file is unreadable, incomplete or too large, or has signed, 32-bit or
            floating-point samples.
    """
    try:
        data = path.read_bytes() if path.stat().st_size else b""  # a pipe would never end
    except OSError as error:
        raise create_unreadable_error(path, error) from None
    frame = _decode_with_ffmpeg(path, data) or _decode_with_pillow(path, data)
    if frame is None:
        raise VideoError(
            f"{path} is not a whole JPEG, PNG, TIFF, BMP or WebP image of at most "
            f"{limits.MAX_FRAME_PIXELS:,} pixels. Copy it again."
        )
    return frame


def _decode_with_ffmpeg(path: Path, data: bytes) -> av.VideoFrame | None:
    codec_name = FFMPEG_CODECS.get(data[:2])
    if codec_name is None or (codec_name == "mjpeg" and not _has_jpeg_end_marker(data)):
        return None
    codec = cast(av.VideoCodecContext, av.CodecContext.create(codec_name, "r"))
    codec.thread_count = 1
    codec.options = {"err_detect": "crccheck+explode", "max_pixels": str(limits.MAX_FRAME_PIXELS)}
    with suppress(av.FFmpegError):
        for frame in codec.decode(av.Packet(data)):
            if get_orientation(frame) == UPRIGHT:
                return frame
            # Unlike the frames of a video, each image has its own orientation.
            pixels = FrameConverter(path, frame, 1).convert_to_rgb(frame)
            return av.VideoFrame.from_ndarray(pixels, "rgb24")
    return None


def _has_jpeg_end_marker(data: bytes) -> bool:
    """Check the main image, since FFmpeg accepts the zeros of a partly copied, preallocated file.

    Markers in an EXIF thumbnail, or in a video that a phone has appended, are not the image's.
    """
    position = 2
    while (position := data.find(b"\xff", position)) >= 0:
        marker = data[position : position + 2]
        if marker == JPEG_START_OF_SCAN:
            return data.find(JPEG_END_OF_IMAGE, position) >= 0
        segment_length = int.from_bytes(data[position + 2 : position + 4])
        position += 1 if marker in JPEG_PADDING else 2 + segment_length
    return False


def _decode_with_pillow(path: Path, data: bytes) -> av.VideoFrame | None:
    try:
        with Image.open(io.BytesIO(data), formats=PILLOW_FORMATS) as stored_image:
            if stored_image.width * stored_image.height > limits.MAX_FRAME_PIXELS:
                return None
            image = ImageOps.exif_transpose(stored_image)
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        return None
    if image.mode in ("I", "F"):
        raise VideoError(
            f"{path} has signed, 32-bit or floating-point samples (mode={image.mode}), which "
            "define no black and white level. Export it with 8 or 16 unsigned bits."
        )
    if image.mode.startswith("I;16"):  # `convert` would clip these at 255 instead of scaling them
        return av.VideoFrame.from_ndarray(np.asarray(image).astype(np.uint16), "gray16le")
    if image.mode == "L":
        return av.VideoFrame.from_ndarray(np.asarray(image), "gray")
    return av.VideoFrame.from_ndarray(np.asarray(image.convert("RGB")), "rgb24")
