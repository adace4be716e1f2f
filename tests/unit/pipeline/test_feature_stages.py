"""Planning and indexing a dataset of features, and a dataset's own encoder."""

import subprocess
import sys

import numpy as np
import pytest

import nova_vad
from nova_vad.encoder.weights import write_weights
from nova_vad.errors import NovaError
from nova_vad.pipeline import index_features, sample_videos
from nova_vad.pipeline.configuration import load_settings
from nova_vad.pipeline.dataset import Dataset
from nova_vad.pipeline.experiment_plan import ExperimentPlan
from nova_vad.results.problems import read_problems
from nova_vad.scoring.index import read_index
from nova_vad.scoring.samples import read_samples
from nova_vad.settings import Settings
from support.project import write_features
from support.videos import write_video


@pytest.fixture
def index_dataset(tmp_path, tiny_weights, monkeypatch):
    """Indexes `features/`, which holds 3 rows of `a`, with the given keys of the dataset."""
    monkeypatch.chdir(tmp_path)
    write_features(tmp_path / "features/a.npy", 3)
    write_weights(tmp_path / "encoder.json", tiny_weights)

    def run_stage(**values):
        dataset = Dataset(
            "d", load_settings([], {"datasets": {"d": {"features": "features"} | values}})
        )
        paths = [tmp_path / name for name in ("encoder.json", "index.h5", "problems.json")]
        index_features(dataset, "videos", *paths)
        return read_index(paths[1])

    return run_stage


def test_features_of_another_width_are_refused(index_dataset, tmp_path):
    np.save("features/b.npy", np.ones((3, 2048)))
    with pytest.raises(NovaError, match=r"(?s)have 32 numbers.*b\.npy: 2048 numbers per row"):
        index_dataset()


def test_an_unreadable_file_is_reported_and_the_others_are_indexed(index_dataset, tmp_path):
    (tmp_path / "features/b.npy").write_text("an interrupted download")
    assert list(index_dataset()) == ["a"]
    assert "not a complete .npy" in read_problems(tmp_path / "problems.json").unreadable["b"]


@pytest.mark.parametrize("frame_count", [40, 60])
def test_a_video_gives_its_frame_rate_but_not_its_length(index_dataset, tmp_path, frame_count):
    write_video(tmp_path / "videos/a.mp4", frame_count, fps=25)
    video = index_dataset(videos="videos")["a"]
    assert (video.has_video, video.fps) == (True, 25)
    assert np.allclose(video.times, np.arange(48) / 25)


def test_a_stride_that_contradicts_the_video_is_refused(index_dataset, tmp_path):
    write_video(tmp_path / "videos/a.mp4", 60)
    with pytest.raises(NovaError, match=r"(?s)At 8 frames per row.*3 rows.*has 60 frames"):
        index_dataset(videos="videos", feature_stride=8)


def test_features_are_scored_although_their_video_is_unreadable(index_dataset, tmp_path):
    (tmp_path / "a.mp4").write_text("not a video")
    assert not index_dataset(videos="a.mp4")["a"].has_video


def test_a_stride_that_contradicts_the_labels_is_refused(index_dataset, tmp_path):
    (tmp_path / "labels.txt").write_text("a.mp4  Fighting  30  40  -1  -1\n")
    with pytest.raises(NovaError, match=r"(?s)past the end.*read as 2 frames"):
        index_dataset(annotations="labels.txt", feature_stride=2)


def test_features_of_every_frame_have_motion(index_dataset, tmp_path):
    index_dataset(feature_stride=1)
    sample_videos(tmp_path / "index.h5", tmp_path / "samples.h5", nova_vad.Method(), False)
    (video,) = read_samples(tmp_path / "samples.h5")
    assert video.motion.shape == (3,)


def test_numbered_feature_files_are_joined_around_an_unreadable_one(index_dataset, tmp_path):
    (tmp_path / "features/b.npy").write_text("an interrupted download")
    write_features(tmp_path / "features/c.npy", 2)
    assert list(index_dataset(segments=True)) == ["a"]
    sample_videos(tmp_path / "index.h5", tmp_path / "samples.h5", nova_vad.Method(), False)
    (video,) = read_samples(tmp_path / "samples.h5")
    assert (len(video.samples), video.snippet_length, video.pauses) == (5, 16, [48])


@pytest.mark.parametrize(("fps", "video_count"), [(None, 3), (24, 2)])
def test_features_are_joined_by_time_only_at_a_known_rate(
    index_dataset, tmp_path, fps, video_count
):
    for second in (0, 2):
        write_features(tmp_path / f"features/2026-03-01_12-00-0{second}.npy", 3)
    assert len(index_dataset(fps=fps)) == video_count


def test_the_content_id_changes_with_the_rows(index_dataset, tmp_path):
    previous_id = index_dataset()["a"].content_id
    write_features(tmp_path / "features/a.npy", 3, seed=1)
    assert index_dataset()["a"].content_id != previous_id


def test_a_sweep_of_the_stride_is_refused_for_snippets():
    config = {"experiments": {"sweeps": {"stride": [8]}}, "datasets": {"d": {"features": "f"}}}
    plan = ExperimentPlan(Dataset("d", load_settings([], config)), "sweeps")
    with pytest.raises(NovaError, match="`stride: 8` needs every frame, but the features have"):
        plan.list_samplings()


def test_the_stages_import_neither_av_nor_torch():
    modules = ["feature_stages", "embedding_stages", "scoring_stages"]
    modules += ["event_stages", "metric_stages", "report_stages"]
    code = "".join(f"import nova_vad.pipeline.{module};" for module in modules)
    code += "import sys; print({'av', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("dataset", "message"),
    [({}, "give `videos` or `features`"), ({"videos": "v", "feature_stride": 8}, "apply only to")],
)
def test_a_dataset_with_inconsistent_inputs_is_refused(dataset, message):
    with pytest.raises(NovaError, match=message):
        load_settings([], {"datasets": {"d": dataset}})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": True}, "needs the model that made the features"),
        ({"features": True, "model": "m", "fast": True}, "--fast does not apply"),
        ({"stride": 16}, "Add --features"),
    ],
)
def test_detect_refuses_inconsistent_options(tmp_path, options, message):
    with pytest.raises(NovaError, match=message):
        nova_vad.detect(tmp_path, tmp_path / "out", **options)


@pytest.mark.parametrize(
    ("encoder", "expected"),
    [
        (None, ("a", "tag", "fast")),
        ({"frames": "full"}, ("a", "tag", "full")),
        ({"model": "b"}, ("b", None, "fast")),
    ],
)
def test_the_encoder_of_a_dataset_inherits_its_unset_keys(encoder, expected):
    defaults = {"model": "a", "pretrained": "tag", "frames": "fast"}
    config = {"encoder": defaults, "datasets": {"d": {"videos": "v", "encoder": encoder}}}
    settings = load_settings([], config)
    # Scripts receive a dump of the settings.
    for candidate in (settings, Settings.model_validate(settings.model_dump(mode="json"))):
        resolved = Dataset("d", candidate).config.encoder
        assert (resolved.model, resolved.pretrained, resolved.frames) == expected
