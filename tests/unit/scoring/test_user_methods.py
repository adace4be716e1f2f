"""Users' `transform` and `score` functions: loading, results and errors."""

import sys
from dataclasses import replace
from textwrap import dedent

import numpy as np
import pytest

from nova_vad.errors import NovaError
from nova_vad.method.arrays import normalize_vectors
from nova_vad.scoring.samples import sample_video
from nova_vad.scoring.user_code import read_source_files
from nova_vad.scoring.user_methods import UserMethod, load_user_method
from nova_vad.scoring.video_scorer import VideoScorer
from nova_vad.settings import FunctionReference, Method, MethodSettings
from nova_vad.utils.yaml_files import parse_yaml, validate
from support.scoring import make_bank_from_pools

METHOD, FRAME_COUNT, SAMPLE_COUNT, WIDTH = Method(smoothing_sigma=4), 100, 7, 8


def make_unit_vectors(seed, *shape):
    return normalize_vectors(np.random.default_rng(seed).normal(size=shape).astype(np.float32))


def make_video(fast=False):
    embeddings = make_unit_vectors(0, FRAME_COUNT, WIDTH)
    return sample_video("gate/01", embeddings.__getitem__, FRAME_COUNT, 30, METHOD, fast)


VIDEO = make_video()
BANK = make_bank_from_pools(*make_unit_vectors(1, 2, 3, 4, WIDTH))


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def load_source(source, kind="score", **settings):
        (tmp_path / "ideas.py").write_text(dedent(source).lstrip("\n"))
        settings[kind] = f"{tmp_path}/ideas.py:idea"
        return load_user_method("mine", MethodSettings(**settings))

    return load_source


def compute_curve(kind, function, video=VIDEO, **options):
    return UserMethod("mine", kind, function, **options).compute_curve(video, BANK, METHOD)


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_transform_that_returns_its_input_gives_novas_scores_exactly(fast, dtype):
    video = make_video(fast)
    curve = compute_curve("transform", lambda video, bank: video.samples.astype(dtype), video)
    np.testing.assert_array_equal(curve, VideoScorer(video, BANK).compute_curve(METHOD))


def test_a_transform_is_normalized_and_takes_overridden_parameters():
    def center(video, bank, weight, scale):
        return scale * (video.samples - weight * video.samples.mean(axis=0))

    method = UserMethod("mine", "transform", center, {"weight": 0, "scale": 1e30})
    samples = method.with_parameters({"weight": 0.5}).transform_video(VIDEO, BANK, METHOD).samples
    expected = normalize_vectors(VIDEO.samples - 0.5 * VIDEO.samples.mean(axis=0))
    np.testing.assert_allclose(samples, expected, atol=1e-6)


def test_a_zero_sample_stays_zero():
    method = UserMethod("mine", "transform", lambda video, bank: 0 * video.samples)
    assert not method.transform_video(VIDEO, BANK, METHOD).samples.any()


def test_a_score_function_gets_novas_gate_and_smoothing():
    curve = compute_curve("score", lambda video, bank: video.nova_scores)
    np.testing.assert_array_equal(curve, VideoScorer(VIDEO, BANK).compute_curve(METHOD))


def test_sample_scores_are_only_interpolated_without_gate_and_smoothing():
    curve = compute_curve("score", lambda video, bank: video.frames, gate=False, smooth=False)
    np.testing.assert_allclose(curve, np.minimum(np.arange(FRAME_COUNT), 96))


def test_frame_scores_of_snippets_are_not_shifted():
    video = replace(VIDEO, motion=None, snippet_length=16)
    curve = compute_curve(
        "score", lambda video, bank: np.arange(video.frame_count), video, smooth=False
    )
    np.testing.assert_array_equal(curve, np.arange(FRAME_COUNT))


@pytest.mark.parametrize("fast", [False, True])
def test_motion_has_one_value_per_sample_in_both_modes(fast):
    shapes = []

    def record_shape(video, bank):
        shapes.append(video.motion.shape)
        return video.motion

    compute_curve("score", record_shape, make_video(fast))
    assert shapes == [(SAMPLE_COUNT,)]


def test_a_function_cannot_modify_shared_samples():
    def modify_samples(video, bank):
        video.samples[0] = 0

    with pytest.raises(NovaError, match=r"(?s)video.samples\[0\] = 0.*Modify a `.copy\(\)`"):
        compute_curve("transform", modify_samples)


@pytest.mark.parametrize(
    ("kind", "expression", "message"),
    [
        ("score", "video.samples", r"shape \(7, 8\).*\(7,\) with one row per sample.*`transform`"),
        ("transform", "video.samples.T", r"shape \(8, 7\). Expected \(7, 8\)"),
        ("score", "[0, 0, float('nan'), 0, 0, 0, 0]", "NaN for sample 2"),
        ("score", "[1e300] * 100", r"1e\+300 for frame 0"),
        ("score", "None", "It returned None"),
        ("score", "[[0], [0, 1]]", "cannot be converted"),
        ("score", "1 / 0", "ZeroDivisionError"),
        ("score", "video.samples.reshape(5, 5)", "ValueError: cannot reshape"),
        ("score", "__import__('sys').exit(3)", "SystemExit: 3"),
    ],
)
def test_an_error_names_the_method_the_video_and_the_line(load, kind, expression, message):
    method = load(f"def idea(video, bank):\n    unused = 1\n    return {expression}", kind)
    location = r'method mine failed on the video gate/01:\n  File "\S+ideas.py", line 3, in idea'
    with pytest.raises(NovaError, match=f"(?s){location}.*{message}"):
        method.compute_curve(VIDEO, BANK, METHOD)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def idea(video, bank)\n    pass", r"(?s)mine cannot be loaded.*line 1.*SyntaxError"),
        ("\n#\nimport missing_package\nidea = 1", r"(?s)line 2.*No module named 'missing_package'"),
        ("def other(video, bank): pass", "defines no function idea. It defines other."),
        ("idea = 1", "idea in .* is not a function"),
        ("def idea(video, bank, weight): pass", "missing a required argument: 'weight'"),
    ],
)
def test_an_invalid_file_is_refused(load, source, message):
    with pytest.raises(NovaError, match=message):
        load(source)


def test_an_edit_of_equal_size_is_loaded(load):
    results = [load(f"def idea(video, bank): return {n}").function(None, None) for n in (1, 2)]
    assert results == [1, 2]


def test_a_file_may_import_its_neighbours_and_define_dataclasses(load, tmp_path):
    (tmp_path / "neighbour_of_ideas.py").write_text("WEIGHT = 3")
    source = """
        from dataclasses import dataclass
        from neighbour_of_ideas import WEIGHT

        @dataclass
        class Options:
            weight: "int" = WEIGHT

        def idea(video, bank):
            return Options().weight
        """
    assert load(source).function(None, None) == 3


def test_source_files_include_local_imports_and_are_not_run(tmp_path):
    (tmp_path / "ideas.py").write_text("import numpy, first\nraise SystemExit\ndef idea(): pass")
    (tmp_path / "first.py").write_text("def load():\n    from second import x\n    import ideas")
    (tmp_path / "second.py").write_text("x = 1")
    (tmp_path / "unused.py").write_text("x = 1")
    sources = read_source_files(FunctionReference(tmp_path / "ideas.py", "idea"), "mine")
    assert [path.name for path in sources] == ["ideas.py", "first.py", "second.py"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "exactly one of"),
        ({"score": "a.py:f", "scores": "a.npz"}, "exactly one of"),
        ({"score": "a.py"}, "expected FILE.py:FUNCTION, but found 'a.py'"),
        ({"transform": "a.py:f", "gate": False}, "`transform` takes parameters, but not `gate`"),
        ({"scores": "a.npz", "parameters": {"k": 1}}, "not `parameters`"),
    ],
)
def test_invalid_settings_are_refused(settings, message):
    with pytest.raises(NovaError, match=message):
        validate(MethodSettings, settings, "The config")


def test_parameters_have_the_types_that_the_yaml_suggests():
    text = "{score: 'a.py:f', parameters: {values: [3, -0.5, 2.0, 1e-3, true, null, 007, e1]}}"
    settings = MethodSettings(**parse_yaml(text, "The config"))
    assert repr(settings.parameters["values"]) == "[3, -0.5, 2.0, 0.001, True, None, '007', 'e1']"
