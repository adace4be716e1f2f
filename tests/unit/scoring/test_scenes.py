import numpy as np
import pytest

from nova_vad.method.arrays import normalize_vectors
from nova_vad.scoring.scenes import (
    MAX_RUNS_PER_VIDEO,
    CameraMatch,
    CameraMatcher,
    describe_scene,
    match_cameras,
    read_camera_assignment,
    write_camera_assignment,
)
from support.cameras import GATE, ROOF, YARD, make_samples, make_video


def make_scene(root, name, view, camera=""):
    samples = make_samples(view, 20) if view.ndim == 1 else view
    return describe_scene(make_video(name, samples, root, camera=camera)[0], samples)


def test_flat_directories_of_several_scenes_are_matched_by_appearance():
    views = {"a": GATE, "b": YARD, "c": GATE}
    known = [make_scene("/train/videos", name, view) for name, view in views.items()]
    views = {"x": YARD, "y": GATE, "z": ROOF}
    scored = [make_scene("/test/videos", name, view) for name, view in views.items()]
    members, matches = match_cameras(known, scored)
    assert members == {"a": ["a", "c"], "b": ["b"]}
    assert matches == {"x": ("b", "appearance"), "y": ("a", "appearance")}


def test_equal_directory_names_in_two_trees_decide_whatever_the_appearance():
    known = [make_scene("/quiet", "gate/day", GATE), make_scene("/quiet", "gate/night", YARD)]
    members, matches = match_cameras(known, [make_scene("/today", "gate/fog", ROOF)])
    assert (members, matches) == (
        {"gate": ["gate/day", "gate/night"]},
        {"gate/fog": ("gate", "name")},
    )


def test_a_source_directory_can_have_the_name_of_a_camera():
    known = [make_scene("/quiet/gate", "b", GATE)]
    assert match_cameras(known, [make_scene("/today", "gate/a", ROOF)]).matches == {
        "gate/a": ("gate", "name")
    }


def test_one_directory_may_hold_unrelated_cameras():
    known = [make_scene("/videos", "Arson/a", GATE)]
    assert not match_cameras(known, [make_scene("/videos", "Arson/b", YARD)]).matches


@pytest.mark.parametrize("camera", ["", "videos"])
def test_a_generic_directory_name_identifies_no_camera(camera):
    known = [make_scene("/falls", "videos/a", GATE, camera)]
    assert not match_cameras(known, [make_scene("/streets", "videos/b", YARD, camera)]).matches


def test_footage_of_a_named_camera_does_not_apply_to_another_that_looks_alike():
    scored = [make_scene("/today", name, GATE) for name in ("gate/a", "yard/a", "unsorted")]
    assert match_cameras([make_scene("/quiet", "gate/b", GATE)], scored).matches == {
        "gate/a": ("gate", "name"),
        "unsorted": ("gate", "appearance"),
    }


def test_cameras_that_are_named_after_their_source_are_matched_by_appearance():
    known = [make_scene(f"/{day}", f"{day}/0", GATE, camera=day) for day in ("monday", "tuesday")]
    members, matches = match_cameras(known, [make_scene("/today", "0", GATE, camera="today")])
    assert members == {"monday": ["monday/0", "tuesday/0"]}
    assert matches == {"0": ("monday", "appearance")}


def test_all_recordings_of_a_named_camera_get_its_match():
    views = {"night": YARD, "day": GATE}
    scored = [make_scene("/today", name, view, "today") for name, view in views.items()]
    assert list(match_cameras([make_scene("/quiet", "a", GATE)], scored).matches) == list(views)


def test_a_camera_that_was_unknown_at_startup_is_matched_by_name():
    matcher = CameraMatcher([make_scene("/quiet", "gate/b", GATE, "gate")])
    scene = make_scene("/today", "gate/a", ROOF, "gate")
    assert matcher.find_camera(scene) == CameraMatch("gate", "name")


def test_a_gradual_change_connects_two_views_of_one_camera():
    dusk = normalize_vectors(np.linspace(GATE, YARD, 200))
    views = {"day": GATE, "night": YARD, "dusk": dusk}
    matcher = CameraMatcher(make_scene("/quiet", name, view) for name, view in views.items())
    assert list(map(sorted, matcher.members.values())) == [sorted(views)]


def start_at_gate(view):
    return np.vstack([make_samples(GATE, 8), make_samples(view, 80)])


def test_a_video_that_an_anomaly_nearly_fills_still_shows_its_camera():
    matcher = CameraMatcher([make_scene("/quiet", "a", GATE)])
    assert matcher.find_camera(make_scene("/today", "b", start_at_gate(YARD))).camera == "a"


def test_two_cameras_that_share_only_a_title_screen_do_not_match():
    matcher = CameraMatcher([make_scene("/quiet", "a", start_at_gate(ROOF))])
    assert matcher.find_camera(make_scene("/today", "b", start_at_gate(YARD))) is None


@pytest.mark.parametrize(("sample_count", "run_count"), [(1, 1), (5000, MAX_RUNS_PER_VIDEO)])
def test_the_size_of_an_appearance_is_bounded(sample_count, run_count):
    scene = make_scene("/today", "a", make_samples(GATE, sample_count))
    assert np.linalg.norm(scene.appearance, axis=1) == pytest.approx(np.ones(run_count))


def test_an_assignment_survives_its_file(tmp_path):
    assignment = match_cameras([make_scene("/quiet", "a", GATE)], [make_scene("/today", "b", GATE)])
    write_camera_assignment(tmp_path / "cameras.json", assignment)
    assert read_camera_assignment(tmp_path / "cameras.json").group_matches() == {"a": ["b"]}
