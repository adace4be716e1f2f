"""Which labels mean normal, which columns are read, and the exports of other tools."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from nova_vad.datasets import annotation_file
from nova_vad.datasets.annotation_file import read_annotations
from nova_vad.datasets.annotations import match_annotations
from nova_vad.errors import NovaError

FIGHT = ("a", "Fighting", 1, 2)
BORIS_HEADER = (
    "Observation id,Observation type,Source,Time offset (s),Media duration (s),FPS (frame/s),"
    "Subject,Behavior,Behavioral category,Behavior type,Start (s),Stop (s),Duration (s),"
    "Media file name,Image index start,Image index stop,Comment start,Comment stop\n"
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "a.txt"

    def read_text(text):
        path.write_text(text)
        return read_annotations(path)

    return read_text


def list_events(annotations):
    return [
        (record.video.removesuffix(".mp4"), *record.categories, *interval)
        for record in annotations.entries
        for interval in record.intervals
    ]


@pytest.mark.parametrize(
    "label",
    [
        *("NonFight", "nofight", "no_violence", "Non-violent", "not-fall", "No anomaly detected"),
        *("Normal_Videos", "Testing_Normal_Videos_Anomaly", "background", "None", "accident-free"),
    ],
)
def test_a_timed_normal_row_is_no_event(read, label):
    annotations = read(f"video,start_s,end_s,label\na,1,2,Fighting\nb,0,3,{label}")
    assert list_events(annotations) == [FIGHT]


@pytest.mark.parametrize(
    "label",
    [
        *("Nonchalant theft", "Noise", "Abnormal", "AbNormal", "Not normal", "Notice removal"),
        *("No helmet", "Non-compliance", "No fall protection", "Faster than normal", "Free fall"),
    ],
)
def test_a_real_category_remains_an_event(read, label):
    assert list_events(read(f"video,start_s,end_s,label\na,1,2,{label}")) == [("a", label, 1, 2)]


@settings(derandomize=True, max_examples=50)
@given(
    st.from_regex(r"Z[a-z]{3,8}", fullmatch=True),
    st.sampled_from(["Non", "non-", "no_", "Not ", "NO "]),
)
def test_the_negation_of_any_category_in_the_file_is_normal(read, category, prefix):
    annotations = read(f"video,start_s,end_s,label\na,1,2,{category}\nb,0,3,{prefix}{category}")
    assert list_events(annotations) == [("a", category, 1, 2)]


@pytest.mark.parametrize(
    ("heading", "anomalous", "normal", "category"),
    [
        ("Behavior", "Fighting", "Normal", "Fighting"),
        ("labels", "Fighting", "Normal", "Fighting"),
        ("ground truth", "Fighting", "Normal", "Fighting"),
        ("label", "1", "0", "Anomaly"),
        ("is_anomalous", "TRUE", "FALSE", "Anomaly"),
        ("is_normal", "0", "1", "Anomaly"),
    ],
)
def test_label_headings(read, heading, anomalous, normal, category):
    annotations = read(f"video,start_s,end_s,{heading}\na,1,2,{anomalous}\nb,0,3,{normal}")
    assert list_events(annotations) == [("a", category, 1, 2)]


@pytest.mark.parametrize(
    "text",
    [
        "video,label,starting,ending\na,Fighting,00:01,00:02\nb,Normal,,",
        "video,label,tstart (s),tend (s)\na,Fighting,1,2",
        "video,start_s,end_s,category,action,status\na,1,2,Fighting,no action,normal",
        "# video labels\na Fighting 1 2 -1 -1",
        "Media file,Behavior,Behavior type,Start （s）,Stop （s）\na.mp4,Fighting,STATE,1,2",
        "Media file,Behavior,Behavior type,Start (s),Stop (s)\n"
        "a.mp4,Fighting,STATE,1,2\nb.mp4,Normal,STATE,0,2.9",
        BORIS_HEADER + "o,Media file,player #1:a.mp4,10.1,4,30,,Fighting,Not defined,STATE,"
        "11.1,12.1,1,a.mp4,30,60,,",
        BORIS_HEADER + "o,Media file,player #1:z.mp4;a.mp4,0,8.000;4.000,30;30,,Fighting,,STATE,"
        "9,10,1,a.mp4,NA,NA,,",
        "Begin Time - ss.msec\tEnd Time - ss.msec\tdefault\tFile\n1.0\t2.0\tFighting\ta.eaf",
        "Begin Time - msec\tEnd Time - msec\tDuration - msec\tdefault\n1000\t2000\t1000\tFighting",
        '"#file:///v/a.mp4 -- offset: 0, duration: 00:00:04.000 / 4.000 / 4000"\n\n'
        "default\t\t00:00:01.000\t1.0\t00:00:02.000\t2.0\t00:00:01.000\t1.0\tFighting\n"
        "default\t\t00:00:02.000\t2.0\t00:00:03.000\t3.0\t00:00:01.000\t1.0\tNormal",
        "Begin Time - msec\tEnd Time - msec\tdefault\tNotes\n"
        "1000\t2000\tFighting\t\n2000\t3000\tNormal\tdark\n3000\t4000\t\tblurred",
        "default\tP1\t00:00:01.000\t00:00:02.000\tFighting\ta.eaf\t/v/a.eaf",
        "a\tFighting\t00:00:01.000\t00:00:02.000",
    ],
)
def test_tables_and_exports_give_the_same_event(read, text):
    assert list_events(read(text)) == [FIGHT]


def test_msad_names_carry_their_categories(read):
    header = "name,scenario,total frames,starting frame of anomaly,ending frame of anomaly"
    annotations = read(f"{header}\nTraffic_accident_7,road,120,30,60")
    assert annotations.unit == "frames"
    assert list_events(annotations) == [("Traffic_accident_7", "Traffic accident", 30, 60)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("video,start_s,end_s,status\na,1,2,Normal", "'status' could hold the label"),
        ("video,start_s,end_s,violence\na,1,2,1\nb,1,2,0", "'violence' could hold the label"),
        ("video,start_s,end_s,type,final_label\na,1,2,A,NonFight", "'final_label' could hold"),
        ("video,label,inicio,fin\na,Fight,00:01,00:02\nb,Normal,,", "'inicio', 'fin' could hold"),
        ("video,label,t0,t1\na,Fight,1,2", "'t0', 't1' could hold times"),
        ("video,label,when\na,Fight,0:01-0:02", "'when' could hold times"),
        ("video,label,start_s,duration_s\na,Fight,1,2", "'start_s', 'duration_s' do not form"),
        ("video,start_s,end_s,label\na,1,2,NonGraffiti", "'NonGraffiti' is a negation"),
        ("Behavior,Behavior type,Time,Media file name\nFight,START,1,a", "Aggregated events"),
    ],
)
def test_an_ambiguous_column_or_label_is_named(read, text, message):
    with pytest.raises(NovaError, match=message):
        read(text)


def test_metadata_columns_are_not_times(read):
    annotations = read("video,label,fps,frames,height,width\na,Fight,30,90,240,320")
    assert not annotations.frame_level


def test_the_summary_names_the_columns_and_the_normal_labels(tmp_path):
    (tmp_path / "a.csv").write_text("File,From (s),To (s),Class\na,1,2,Fight\nb,0,3,NonFight")
    assert annotation_file.describe_annotations(tmp_path / "a.csv").splitlines() == [
        "a.csv: videos from 'File'; seconds from 'From (s)', 'To (s)'; labels from 'Class'.",
        "Labels counted as normal: 'NonFight'.",
    ]


def test_a_benchmark_list_has_no_summary(read):
    assert read("a Fire 1 2 -1 -1\nb Normal -1 -1 -1 -1").summary == ""


@pytest.mark.parametrize(
    ("struct", "expected"),
    [
        ({"Annotation_file": {"EventName": "Fighting", "Anno": [[2, 3]]}}, [FIGHT]),
        (
            {"Annotation_file": {"EventName": "Fighting", "Anno": [[2, 3], [8, 9], [-1, -1]]}},
            [FIGHT, ("a", "Fighting", 7, 8)],
        ),
        ({"Annotation_file": {"EventName": "Normal", "Anno": []}}, []),
        ({"Testing_Videos1": {"name": "a.mp4", "Ann": [[0.05, 0.05]]}}, []),
    ],
)
def test_ucf_mat_files_count_frames_from_one(tmp_path, struct, expected):
    savemat(tmp_path / "a.mat", struct)
    assert list_events(read_annotations(tmp_path)) == expected


def test_a_joined_array_is_named_as_such(tmp_path):
    np.save(tmp_path / "gt.npy", np.zeros(210))
    with pytest.raises(NovaError, match="One array for all videos has no video boundaries"):
        match_annotations(read_annotations(tmp_path / "gt.npy"), ["a", "b"], "normal")
