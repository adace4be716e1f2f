"""Video-level labels define a video's category, and no frame labels."""

import pytest

from nova_vad.datasets.annotation_file import read_annotations
from nova_vad.datasets.annotations import match_annotations
from nova_vad.datasets.dataset import annotate_videos
from nova_vad.errors import NovaError
from nova_vad.evaluation.ground_truth import GroundTruth
from nova_vad.settings import DatasetSettings


@pytest.fixture
def match(tmp_path):
    def match_text(text):
        (tmp_path / "labels.csv").write_text(text)
        return match_annotations(read_annotations(tmp_path / "labels.csv"), "ab")

    return match_text


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("video,category\na,Fire\nb,Normal", "Fire"),
        ("Video labels\n\nClass;File name;frames\nFire;a.mp4;90\nnormal;b.mp4;20", "Fire"),
        ("video label\na.mp4 Road accident\nb.mp4 Normal_Videos", "Road accident"),
        ("video,start_s,end_s,category\na,,,Fire\nb,,,Normal", "Fire"),
        ("video,category\na,Fire\nb,Ｎｏｒｍａｌ", "Fire"),
        ("video,label\na,1\nb,0", "Anomaly"),
        ("video,label\na,1.00\nb,0.00", "Anomaly"),
        ("video,is_anomaly\na,TRUE\nb,FALSE", "Anomaly"),
        ("video,label,class_name\na,4,Fire\nb,7,Normal", "Fire"),
        ("video,label\na,Fight\nb,NonFight", "Fight"),
        ("video,label\na,Abnormal\nb,Normal", "Abnormal"),
        ("video,label\na,No helmet\nb,Normal", "No helmet"),
    ],
)
def test_a_table_without_times(match, text, category):
    truth = GroundTruth.from_annotations(match(text), {"a": 5, "b": 5}, None)
    assert truth.categories == {"a": (category,), "b": ()}
    assert (truth.frame_level, truth.is_anomalous) == (False, {"a": True, "b": False})
    assert truth.anomalous == [] and truth.count_totals(["a"])["anomalous_frames"] is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("video,category\na,Fire\nb,", "line 3 .* no category"),
        ("video,label\na,2\nb,0", "may or may not mean normal"),
        ("video,category\na,Fire\nb,Normal\na,Normal", "line 4: a and line 2 .* labels it normal"),
        ("video,category,start_s,duration_s\na,Fire,1,2", "neither an event nor a header"),
        ("video,frame,label\na,1,0\na,2,1", "neither an event nor a header"),
    ],
)
def test_ambiguous_tables_are_refused(match, text, message):
    with pytest.raises(NovaError, match=message):
        match(text)


def test_directory_names_are_labels_when_requested():
    settings = DatasetSettings(videos="videos", labels_from_folders=True)
    names = ["part-1/Arson/a", "Testing_Normal_Videos_Anomaly/b", "normal/yard/c", "arson/d"]
    annotations = annotate_videos(settings, names)
    assert [annotation.categories for annotation in annotations.values()] == [
        ("Arson",),
        (),
        (),
        ("Arson",),
    ]
    assert not any(annotation.frame_level for annotation in annotations.values())


def test_directory_labels_require_a_directory():
    settings = DatasetSettings(videos="videos", labels_from_folders=True)
    with pytest.raises(NovaError, match="top: in no directory"):
        annotate_videos(settings, ["Arson/a", "top"])
