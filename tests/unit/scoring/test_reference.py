from dataclasses import replace

import numpy as np
import pytest

from nova_vad.errors import NovaError
from nova_vad.method.arrays import normalize_vectors
from nova_vad.scoring import reference
from nova_vad.scoring.index import Placement, build_recording
from nova_vad.scoring.reference_scores import (
    NormalFrame,
    read_reference_scores,
    write_reference_scores,
)
from nova_vad.scoring.reference_search import SampleSelector, find_nearest_samples
from nova_vad.settings import Method
from support.cameras import (
    ACTION,
    FPS,
    GATE,
    STRIDE,
    YARD,
    make_samples,
    make_split,
    make_video,
    score_splits,
)


def make_drifting_samples(count):
    """Neighbours in time are nearly equal, and distant samples differ."""
    return normalize_vectors(GATE + np.linspace(0, 0.6, count)[:, None] * YARD).astype(np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_the_search_equals_sorting_all_distances(seed):
    generator = np.random.default_rng(seed)
    samples, normal = (normalize_vectors(generator.normal(size=(n, 8))) for n in (300, 40))
    positions = np.where(generator.random(300) < 0.5, np.nan, generator.integers(40, size=300))
    distances, rows = find_nearest_samples(samples, positions, normal, np.arange(40.0), 6)
    expected = np.where(
        abs(positions[:, None] - np.arange(40)) <= 6, np.inf, 1 - samples @ normal.T
    )
    assert distances == pytest.approx(np.sort(expected)[:, :5].mean(axis=1))
    assert rows.tolist() == expected.argmin(axis=1).tolist()


def test_the_selection_retains_a_rare_sample_and_the_requested_fraction():
    samples, selector = make_samples(GATE, 3000, action=slice(1777, 1778)), SampleSelector(0.01)
    for part in np.array_split(samples, 700):
        selector.add_samples(part)
    selected, indices = selector.finish()
    assert (len(set(indices)), 1777 in indices) == (30, True)
    np.testing.assert_array_equal(selected, samples[indices])


def test_an_unseen_action_scores_high_and_a_seen_one_does_not():
    scored = {"a": make_samples(GATE, 60, seed=1, action=slice(40, 50))}
    unseen, seen = (
        score_splits(scored, {"b": make_samples(GATE, 60, action=action)}).curves["a"]
        for action in (None, slice(5, 15))
    )
    assert unseen.argmax() // STRIDE in range(43, 47)
    assert unseen.max() > 0.1 > 0.01 > max(unseen[: 30 * STRIDE].max(), seen.max())


def test_a_video_is_not_scored_against_another_camera():
    scores = score_splits({"a": make_samples(YARD, 30)}, {"b": make_samples(GATE, 30)})
    assert (scores.curves["a"].max(), scores.videos["a"].nearest) == (0, None)


def test_the_nearest_frame_is_in_its_file_of_a_recording():
    samples = make_samples(GATE, 40, action=slice(33, 34))
    first, _ = make_video("gate/0", samples[:30], "/normal")
    placement = Placement(30 * STRIDE, 30 * STRIDE / FPS)
    second, _ = make_video("gate/1", samples[30:], "/normal", placement=placement)
    index, video = {"gate/0": build_recording([first, second])}, make_video("gate/0", samples)[1]
    scored = make_split({"gate/a": make_samples(GATE + 0.6 * ACTION, 3)}, "/today")
    scores = reference.score_against_reference(*scored, index, lambda: [video], Method())
    expected = NormalFrame("gate/1", "/normal/gate/1.mp4", 3 * STRIDE, 1.5)
    assert scores.videos["gate/a"].nearest.get_frame(1) == expected


def test_one_long_file_is_held_out_without_its_neighbours_in_time():
    samples = make_drifting_samples(200)
    held_out = score_splits({"a": samples[:9]}, {"b": samples}).held_out["b"]
    assert held_out.scores.min() > 1 - samples[-1] @ samples[-40]
    assert held_out.durations_s.sum() == held_out.reference_s == 100


def test_a_video_in_the_reference_gets_its_held_out_scores():
    samples = make_drifting_samples(200)
    scores = score_splits({"a": samples}, {"b": samples})
    assert scores.videos["a"].is_in_reference
    assert scores.curves["a"][::STRIDE] == pytest.approx(scores.held_out["b"].scores, abs=1e-6)


def test_a_copy_in_the_reference_does_not_lower_the_held_out_scores():
    samples = make_drifting_samples(100)
    once, twice = (
        score_splits({"a": samples[:9]}, dict.fromkeys(names, samples)).held_out["b"].scores
        for names in ("b", "bc")
    )
    np.testing.assert_array_equal(once, twice)


def test_a_still_recording_of_identical_files_has_low_held_out_scores():
    samples = make_samples(GATE, 8, noise=0)
    files = [
        make_video(f"gate/{i}", samples, placement=Placement(i * 8 * STRIDE, i * 4.0))[0]
        for i in range(5)
    ]
    index, video = (
        {"gate/0": build_recording(files)},
        make_video("gate/0", np.tile(samples, (5, 1)))[1],
    )
    (camera,) = reference.build_reference(index, lambda: [video], Method()).cameras.values()
    assert camera.held_out.scores.max() < 1e-6


def test_a_long_reference_is_reduced_and_scored_in_parts(monkeypatch):
    monkeypatch.setattr(reference, "MAX_SEARCHED_SAMPLES", 100)
    monkeypatch.setattr(reference, "MAX_HELD_OUT_SAMPLES", 2048)
    scores = score_splits({"a": make_samples(GATE, 9, 1)}, {"b": make_samples(GATE, 4096)})
    held_out = scores.held_out["b"]
    assert len(scores.videos["a"].nearest.frames) == 100
    assert (np.bincount(held_out.segments).tolist(), held_out.reference_s) == ([1024, 1024], 2048)


def test_no_score_spreads_across_a_pause():
    cameras = reference.build_reference(
        *make_split({"b": make_samples(GATE, 30)}, "/normal"), Method()
    ).cameras
    recording, video = make_video("a", make_samples(GATE, 20, seed=1, action=slice(10, 20)))
    pause = 10 * STRIDE - 3
    curve = cameras["b"].score_video(recording, replace(video, pauses=[pause]), Method()).curve
    assert curve[:pause].max() < 0.01 < 0.1 < curve[pause:].min()


def test_a_reference_that_is_too_short_for_every_camera_is_refused():
    with pytest.raises(NovaError, match=r"at least 10 s and 12 samples .* 9\.5 s and 19 samples"):
        score_splits({"a": make_samples(GATE, 30)}, {"b": make_samples(GATE, 19)})


def test_the_scores_survive_their_file(tmp_path):
    scored = {"a": make_samples(GATE, 9, 1), "short": make_samples(YARD, 9), "c": ACTION[None]}
    scores = score_splits(scored, {"a": make_samples(GATE, 30), "b": make_samples(YARD, 5)})
    write_reference_scores(tmp_path / "scores.h5", scores)
    restored = read_reference_scores(tmp_path / "scores.h5")
    np.testing.assert_equal(restored, scores)
    assert restored.assignment.matches["short"].camera == "b"
