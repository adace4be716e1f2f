import numpy as np
import pytest
from PIL import Image

from nova_vad.report.thumbnail import write_thumbnail
from nova_vad.video.errors import VideoError
from support.exports import make_numbered_frames, read_number
from support.videos import write_frame_directory, write_video


def test_a_thumbnail_is_a_small_jpeg_of_the_frame_on_screen(tmp_path):
    path = write_video(tmp_path / "a.mp4", make_numbered_frames(range(5), (1280, 160)), 10)
    write_thumbnail(path, 0.35, tmp_path / "new/a.jpg")
    image = Image.open(tmp_path / "new/a.jpg")
    assert (image.format, image.size, read_number(np.asarray(image))) == ("JPEG", (640, 80), 3)


def test_a_frame_directory_is_read_at_the_provided_rate(tmp_path):
    path = write_frame_directory(tmp_path / "frames", make_numbered_frames(range(10)))
    write_thumbnail(path, 3.5, tmp_path / "a.jpg", fps=2)
    assert read_number(np.asarray(Image.open(tmp_path / "a.jpg"))) == 7


def test_an_unreadable_video_leaves_no_file(tmp_path):
    with pytest.raises(VideoError, match=r"Cannot read .*a\.mp4"):
        write_thumbnail(tmp_path / "a.mp4", 0, tmp_path / "a.jpg")
    assert not list(tmp_path.iterdir())
