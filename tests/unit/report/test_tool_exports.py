"""The files for FiftyOne and Label Studio. tests/system/exports passes them to those tools."""

from dataclasses import replace
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

import numpy as np
import pytest

from nova_vad.errors import NovaError
from nova_vad.report.fiftyone_dataset import export_fiftyone
from nova_vad.report.label_studio import export_label_studio
from nova_vad.sources.feature_file import FeatureLayout
from nova_vad.utils.files import read_json
from nova_vad.video.decoding import decode
from nova_vad.video.transcoding import get_playback_duration
from support.exports import (
    CATEGORIES,
    FPS,
    index_file,
    make_event,
    make_export_input,
    make_numbered_frames,
    make_tool_input,
    read_files,
    read_numbers,
    write_numbered_file,
)
from support.videos import write_frame_directory

EXPORTERS = pytest.mark.parametrize(
    ("export", "index_name"),
    [(export_fiftyone, "samples.json"), (export_label_studio, "tasks.json")],
)


@pytest.fixture(scope="module")
def tool_input(tmp_path_factory):
    return make_tool_input(tmp_path_factory.mktemp("videos"))


@pytest.fixture
def video(tmp_path):
    return write_numbered_file(tmp_path / "a.mp4", range(20))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def get_media_path(out, task):
    return out / parse_qs(urlsplit(task["data"]["video"]).query)["d"][0]


def list_ranges(prediction):
    return [region["value"]["ranges"] for region in prediction["result"]]


def test_label_studio_gets_an_event_in_each_file_with_frames_counted_from_1(tool_input, out):
    assert export_label_studio(tool_input, out, events_only=False) == 4
    tasks = read_json(out / "tasks.json")
    assert [list(map(list_ranges, task["predictions"][::-1])) for task in tasks] == [
        [[], []],
        [[[{"start": 26, "end": 30}]], []],
        [[[{"start": 1, "end": 5}]], []],
        [[], [[{"start": 13, "end": 20}]]],
    ]
    assert [item["model_version"] for item in tasks[0]["predictions"]] == ["v1.2+mine", "bank"]
    assert tasks[2]["data"]["start_time"] == "2026-03-01T12:00:03.000+00:00"


def test_label_studio_gets_playable_copies_at_a_constant_rate(tool_input, out):
    export_label_studio(tool_input, out, events_only=False)
    for task, file in zip(
        read_json(out / "tasks.json"), tool_input.files.files.values(), strict=True
    ):
        path, expected_times = get_media_path(out, task), np.arange(len(file.times)) / FPS
        assert task["data"]["fps"] == FPS and read_numbers(path) == read_numbers(file.path)
        assert [frame.time for frame in decode(path)] == pytest.approx(expected_times)
        assert get_playback_duration(path, len(file.times) / FPS)


def test_the_labelling_config_has_each_category_once_as_text(tool_input, out):
    export_label_studio(tool_input, out, events_only=True)
    labels = ElementTree.parse(out / "labeling_config.xml").findall("TimelineLabels/Label")
    assert [label.get("value") for label in labels] == CATEGORIES
    assert labels[1].get("html") == "Theft of $5 &amp; &lt;b&gt;&quot;more&quot;&lt;/b&gt;"


def test_a_time_lapse_of_images_is_encoded_at_one_frame_per_second(tmp_path, out):
    path = write_frame_directory(tmp_path / "frames", make_numbered_frames(range(5)))
    export_label_studio(make_export_input([index_file(path, fps=0.2)], []), out, events_only=False)
    [task] = read_json(out / "tasks.json")
    assert task["data"]["fps"] == 1 and read_numbers(get_media_path(out, task)) == list(range(5))
    assert [frame.time for frame in decode(get_media_path(out, task))] == list(range(5))


def test_a_prediction_score_is_within_the_range_that_label_studio_accepts(video, out):
    events = [replace(make_event(video, 1, 2, bank=str(score)), score=score) for score in (-3, 7)]
    export_label_studio(make_export_input([video], events), out, events_only=False)
    predictions = read_json(out / "tasks.json")[0]["predictions"]
    assert [(item["score"], item["result"][0]["score"]) for item in predictions] == [
        (1, 7),
        (0, -3),
    ]


def test_an_event_of_features_ends_with_the_last_frame_of_the_video(video, out):
    features = replace(video, times=np.arange(32) / FPS, features=FeatureLayout(16))
    export_label_studio(make_export_input([features], [make_event(features, 16, 31)]), out, False)
    [task] = read_json(out / "tasks.json")
    assert list_ranges(task["predictions"][0]) == [[{"start": 17, "end": 20}]]


def test_fiftyone_gets_copies_only_of_videos_that_it_cannot_play(tool_input, out):
    assert export_fiftyone(tool_input, out, events_only=True) == 3
    samples = read_json(out / "samples.json")["samples"]
    original_path = str(tool_input.files.files["door/a"].path)
    expected = [original_path, "media/door/b.mp4", "media/x & y #1.ü.mp4"]
    assert [sample["filepath"] for sample in samples] == expected
    assert {name for name in read_files(out) if name.endswith(".mp4")} == set(expected[1:])


def test_fiftyone_gets_a_field_per_detector_and_an_event_in_each_file(tool_input, out):
    export_fiftyone(tool_input, out, events_only=True)
    first, second, paused = read_json(out / "samples.json")["samples"]
    [head], [tail] = first["events_bank"]["detections"], second["events_bank"]["detections"]
    assert (head["support"], tail["support"]) == ([26, 30], [1, 5])
    assert head["event_id"] == tail["event_id"] and head["_id"] != tail["_id"]
    assert paused["events_v1_2_mine"]["detections"][0]["label"] == CATEGORIES[1]


@pytest.mark.parametrize(
    ("banks", "expected"), [(["a"], ["events"]), (["a.b", "a-b"], ["events_a_b", "events_a_b_"])]
)
def test_fiftyone_field_names_are_distinct_identifiers(video, out, banks, expected):
    events = [make_event(video, 1, 2, bank=bank) for bank in banks]
    export_fiftyone(make_export_input([video], events), out, events_only=False)
    assert list(read_json(out / "metadata.json")["classes"]) == expected


@EXPORTERS
def test_a_missing_video_is_omitted_and_reported(tmp_path, video, out, export, index_name):
    moved = write_numbered_file(tmp_path / "moved.mp4", range(5))
    moved.path.unlink()
    export_input = make_export_input([video, moved], [])
    assert export(export_input, out, events_only=False) == 1
    assert list(export_input.problems) == ["moved"]
    assert "moved.mp4" not in (out / index_name).read_text()


@EXPORTERS
def test_an_earlier_export_stays_if_no_video_is_left(video, out, export, index_name):
    export(make_export_input([video], []), out, events_only=False)
    expected = (out / index_name).read_bytes()
    video.path.write_bytes(b"changed")
    with pytest.raises(NovaError, match=r"(?s)Nothing was written.*a\.mp4 has changed"):
        export(make_export_input([video], []), out, events_only=False)
    assert (out / index_name).read_bytes() == expected


@EXPORTERS
def test_a_second_export_gives_the_same_files(tool_input, out, export, index_name):
    export(tool_input, out, events_only=False)
    expected = read_files(out)
    export(tool_input, out, events_only=False)
    assert read_files(out) == expected and index_name in expected


@EXPORTERS
def test_nothing_is_written_beside_a_users_file_of_the_same_name(
    tool_input, out, export, index_name
):
    out.mkdir()
    (out / index_name).write_text("mine")
    with pytest.raises(NovaError, match=rf"(?s)Nothing was written.*{index_name}"):
        export(tool_input, out, events_only=False)
    assert read_files(out) == {index_name: b"mine"}
