"""The Python API for embedding and scoring."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

import nova_vad
from nova_vad import Method, NovaError
from nova_vad.pipeline.scoring_stages import sample_videos
from nova_vad.scoring.defaults import resolve_api_method
from nova_vad.scoring.index import IndexedVideo, write_index
from nova_vad.scoring.samples import read_samples, sample_source
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.sources.store_entry import StoreEntrySource
from support.project import BANK
from support.videos import write_video

SCALED, UNSCALED = Method(scale_with_frame_rate=True), Method(scale_with_frame_rate=False)


@pytest.fixture(scope="module")
def scorer(tiny_model):
    return nova_vad.Scorer({"categories": BANK["categories"]}, model=tiny_model)


@pytest.fixture(scope="module")
def entries(tiny_model, tmp_path_factory):
    directory = tmp_path_factory.mktemp("scorer")
    video = write_video(directory / "clip.mp4", 70)
    return {
        fast: nova_vad.embed(video, model=tiny_model, fast=fast, store=directory / "store")["clip"]
        for fast in (True, False)
    }


def test_the_names_are_listed_and_all_exist():
    assert {"open_results", "compare", "embed", "Scorer"} <= set(dir(nova_vad))
    assert all(getattr(nova_vad, name) for name in dir(nova_vad))


def test_fast_rows_are_not_scored_as_consecutive_frames(scorer, entries):
    rows = entries[True].embeddings
    assert len(rows) < 70
    np.testing.assert_array_equal(scorer.score(rows), scorer.score(entries[True]))
    assert len(scorer.score(rows)) == 70
    with pytest.raises(NovaError, match="only some frames"):
        scorer.score(rows[1:])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_plain_copies_of_fast_rows_are_refused(scorer, entries, tmp_path, dtype):
    rows = np.asarray(entries[True].embeddings).astype(dtype)
    np.save(tmp_path / "rows.npy", rows)
    for copy in (rows, np.load(tmp_path / "rows.npy")):
        with pytest.raises(NovaError, match=r"only some frames.*10 rows.*Pass the entry"):
            scorer.score(copy)


def test_a_snippets_score_lies_at_its_middle(scorer, entries, tiny_model):
    method = Method(smoothing_sigma=0, motion_stabilization=False, stride=1)
    rows = entries[False].embeddings[::10]
    unsmoothed_scorer = nova_vad.Scorer(BANK, model=tiny_model, method=method)
    curve = unsmoothed_scorer.score(rows, stride=10)
    assert len(curve) == 70
    np.testing.assert_allclose(curve[5::10], unsmoothed_scorer.score(rows), rtol=1e-5)
    np.testing.assert_array_equal(
        scorer.score(rows[:, None], stride=10), scorer.score(rows, stride=10)
    )


@pytest.mark.parametrize("fast", [False, True])
def test_gating_and_smoothing_sample_scores_gives_the_scorers_curve(scorer, entries, fast):
    entry, method = entries[fast], scorer.method
    video = sample_source("", StoreEntrySource(entry, entry.times, entry.fps, fast), method)
    by_sample = VideoScorer(video, scorer.bank).score_samples(method).scores
    by_frame = np.interp(np.arange(70), np.arange(0, 70, 16), by_sample)
    for scores in (by_sample, by_frame):
        np.testing.assert_allclose(nova_vad.gate_and_smooth(scores, entry), scorer.score(entry))
    np.testing.assert_allclose(nova_vad.gate_and_smooth(by_frame), gaussian_filter1d(by_frame, 50))


def test_sentences_are_encoded_without_a_prefix(scorer, tiny_model):
    encoded = nova_vad.encode_sentences(["Normal scene: a quiet street"], model=tiny_model)
    np.testing.assert_array_equal(encoded[0], scorer.bank.normal[0][0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: nova_vad.Scorer(3, model=model), "`bank` must be a file or a dict.*not int"),
        (lambda model: nova_vad.Scorer({"Fighting": ["a"]}, model=model), "categories: .*required"),
        (lambda model: nova_vad.Scorer(BANK, model=["a"]), r"model: .*\['a'\]"),
        (lambda model: nova_vad.Scorer(model=model, method={}), "`method` must be.*not dict"),
        (lambda model: nova_vad.gate_and_smooth("high"), "not a list of numbers"),
        (lambda model: nova_vad.gate_and_smooth([1, 2], np.ones((5, 3))), "2 values.* 5 frames"),
        (lambda model: nova_vad.encode_sentences("a fight", model=model), "sentences: .*list"),
        (lambda model: nova_vad.embed(None, model=model), "paths: .*required"),
        (lambda model: nova_vad.open_results(None), "path of a results .*not NoneType"),
        (lambda model: nova_vad.compare(None), "a: this key is required"),
    ],
)
def test_an_invalid_argument_error_names_its_cause(tiny_model, call, message):
    with pytest.raises(NovaError, match=message):
        call(tiny_model)


@pytest.mark.parametrize(
    ("embeddings", "options", "message"),
    [
        (None, {}, "array of numbers, not NoneType"),
        ([[1.0], [1.0, 2.0]], {}, "`embeddings` is not an array"),
        (np.full((5, 32), np.nan), {}, "contains NaN"),
        (np.ones(32), {}, r"shape \(32,\)"),
        (np.ones((5, 7)), {}, r"shape \(5, 7\).*one row of 32 numbers"),
        (np.ones((5, 32)), {"fps": "fast"}, "fps: .*'fast'"),
        (np.ones((5, 32)), {"stride": 0}, "stride: .*0"),
    ],
)
def test_a_score_error_names_its_cause(scorer, embeddings, options, message):
    with pytest.raises(NovaError, match=message):
        scorer.score(embeddings, **options)


@pytest.mark.parametrize(
    ("method", "expected"),
    [(None, True), (Method(stride=8), True), (UNSCALED, False), (SCALED, True)],
)
def test_scaling_is_enabled_unless_set_explicitly(method, expected):
    resolved = resolve_api_method(method)
    assert resolved.scale_with_frame_rate is expected
    assert resolved.stride == (method or Method()).stride


@pytest.mark.parametrize(("fps", "stride", "sigma"), [(15, 8, 25), (60, 32, 100)])
def test_the_defaults_agree_at_other_frame_rates(scorer, tiny_model, tmp_path, fps, stride, sigma):
    video = write_video(tmp_path / "clip.mp4", 70, fps=fps)
    entry = nova_vad.embed(video, model=tiny_model, fast=True, store=tmp_path / "store")["clip"]
    lengths = {"stride": stride, "motion_distance": stride // 8, "smoothing_sigma": sigma}
    explicit = Method(scale_with_frame_rate=False, **lengths)
    expected = nova_vad.Scorer(BANK, model=tiny_model, method=explicit).score(entry)
    np.testing.assert_array_equal(scorer.score(entry), expected)
    scores = np.linspace(0, 1, 70)
    np.testing.assert_array_equal(
        nova_vad.gate_and_smooth(scores, entry),
        nova_vad.gate_and_smooth(scores, entry, method=explicit),
    )


@pytest.mark.parametrize("fps", [15, 60])
def test_an_unscaled_fast_entry_names_the_method_that_scores_it(scorer, tiny_model, tmp_path, fps):
    video, store = write_video(tmp_path / "clip.mp4", 70, fps=fps), tmp_path / "store"
    entry = nova_vad.embed(video, model=tiny_model, fast=True, store=store, method=UNSCALED)["clip"]
    with pytest.raises(NovaError, match=r"fast16x2.*Method\(scale_with_frame_rate=False\)"):
        scorer.score(entry)
    assert len(nova_vad.Scorer(BANK, model=tiny_model, method=UNSCALED).score(entry)) == 70


def test_the_sample_stage_uses_the_times_and_rate_of_the_index(entries, tmp_path):
    times = 2 + np.arange(70) / 15 + 60 * (np.arange(70) >= 40)
    video = IndexedVideo("clip", tmp_path / "unread.mp4", entries[False].path, 15.0, times)
    write_index(tmp_path / "index.h5", [video])
    sample_videos(tmp_path / "index.h5", tmp_path / "samples.h5", SCALED, False)
    (samples,) = read_samples(tmp_path / "samples.h5")
    assert (samples.fps, samples.pauses, len(samples.samples)) == (15, [40], 9)
