"""Thumbnails of normal frames, and the other new findings on the page and in plots."""

import pytest
from PIL import Image

from nova_vad.events import loading
from nova_vad.report.normal_frames import write_normal_frames
from nova_vad.results.layout import VIDEOS
from nova_vad.results.results import open_results
from nova_vad.results.timeline import build_timeline
from nova_vad.scoring.reference_scores import NormalFrame
from support.browsers import decode_frame_number, make_numbered_frames
from support.camera_findings import CameraFindingsRun
from support.reports import make_indexed_video
from support.videos import write_video


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "clip.mp4"
    return make_indexed_video(write_video(path, make_numbered_frames(120), 10))


@pytest.fixture(scope="module")
def page_path(tmp_path_factory, clip):
    return CameraFindingsRun(tmp_path_factory.mktemp("run"), clip).write_page()


def make_frame(path, index):
    return NormalFrame("quiet", str(path), index, index / 10)


def test_a_thumbnail_shows_its_frame(tmp_path, clip):
    files = write_normal_frames(tmp_path, [make_frame(clip.path, index) for index in (91, 0)])
    numbers = {key: decode_frame_number(path.read_bytes()) for key, path in files.items()}
    assert numbers == {"quiet#91": 91, "quiet#0": 0}


def test_a_thumbnail_of_a_frame_directory_follows_its_frame_rate(tmp_path):
    (tmp_path / "frames").mkdir()
    for index, pixels in enumerate(make_numbered_frames(9)):
        Image.fromarray(pixels).save(tmp_path / f"frames/{index}.png")
    (path,) = write_normal_frames(tmp_path, [make_frame(tmp_path / "frames", 7)]).values()
    assert decode_frame_number(path.read_bytes()) == 7


def test_a_rerun_decodes_nothing_and_deletes_only_stale_thumbnails(tmp_path, clip, monkeypatch):
    frames = [make_frame(clip.path, index) for index in (1, 2)]
    first_path, _ = write_normal_frames(tmp_path, frames).values()
    (tmp_path / "mine.jpg").touch()
    monkeypatch.delattr("nova_vad.video.seeking.SeekingDecoder.read_frame_at")
    write_normal_frames(tmp_path, frames[:1])
    assert set(tmp_path.glob("*.jpg")) == {first_path, tmp_path / "mine.jpg"}


def test_a_missing_reference_video_logs_a_warning(tmp_path, caplog):
    assert write_normal_frames(tmp_path, [make_frame(tmp_path / "gone.mp4", 3)]) == {}
    assert "cannot show the normal frames of quiet" in caplog.text


def test_the_metrics_say_that_videos_have_feedback(page_path):
    section = page_path.read_text().partition('<section id="metrics"')[2].partition("</section>")[0]
    assert "Feedback on 1 video" in section


@pytest.mark.parametrize(
    ("video", "label"),
    [("gate/a", "Limit 2.5 (calibrated)"), ("my yard/b", "Limit 1.35 (default, not calibrated)")],
)
def test_a_plot_has_the_limit_of_its_camera(page_path, monkeypatch, video, label):
    results = open_results(page_path.parents[1])
    monkeypatch.setattr(results, "get_scored_video", read_scored_videos(results).videos.get)
    assert build_timeline(results, video, common_scale=False).level.label == label


def read_scored_videos(results):
    """A synthetic run has sample scores, but no samples from which to compute them."""
    paths = results.run.manifest.get_paths(results.run.layout, "mine")
    index_path = results.run.layout.work.get_index(VIDEOS)
    files = paths.bank_path, paths.scores_path, paths.sample_scores_path
    return loading.read_scored_videos(index_path, *files, results.method, results.detector)
