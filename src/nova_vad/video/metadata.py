"""The wall-clock time in a video's header."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import av

from nova_vad.video.containers import get_format_name, open_video
from nova_vad.video.errors import VideoError

# An unset clock gives 1904, 1970, or the first days of 2000 or 2001.
MIN_TIMESTAMP = datetime(2002, 1, 1, tzinfo=UTC).timestamp()
MAX_TIMESTAMP = datetime(2100, 1, 1, tzinfo=UTC).timestamp()


def read_creation_time(path: Path) -> float | None:
    """Read a video's `creation_time`, or its first timestamp if that counts from 1970.

    The time may be that of the recording's start, of its end, or of a later transcoding.
    `resolve_cameras` decides which.

    Args:
        path: A video file or a frame directory.

    Returns:
        POSIX seconds. None for a directory, an unreadable file, or a header without a valid time.
    """
    with suppress(VideoError, ValueError), open_video(path) as (container, stream):
        timestamp = (container.start_time or 0) / av.time_base
        # DHAV's timestamps count local time.
        if timestamp < MIN_TIMESTAMP or get_format_name(container) == "dhav":
            time = datetime.fromisoformat(
                (stream.metadata | container.metadata).get("creation_time", "")
            )
            timestamp = time.replace(tzinfo=time.tzinfo or UTC).timestamp()
        if MIN_TIMESTAMP <= timestamp < MAX_TIMESTAMP:
            return timestamp
    return None
