"""`exclude` and the calibration videos."""

from nova_vad.pipeline.video_sets import find_normal_videos
from nova_vad.settings import DatasetSettings
from support.videos import write_video


def test_exclude_omits_a_calibration_video(tmp_path):
    for name in ("normal/a.mp4", "normal/b.mp4"):
        write_video(tmp_path / name, 1)
    settings = DatasetSettings(videos=tmp_path / "videos", exclude=["b.mp4", "*.part"])
    assert list(find_normal_videos([tmp_path / "normal"], settings).paths) == ["a"]


def test_a_video_that_is_held_out_of_the_dataset_is_still_calibrated_on(tmp_path):
    path = write_video(tmp_path / "videos/a.mp4", 1)
    settings = DatasetSettings(videos=tmp_path / "videos", exclude=["a.mp4"])
    videos = find_normal_videos([path], settings)
    assert (videos.paths, videos.optional_names) == ({"a": path}, {"a"})
