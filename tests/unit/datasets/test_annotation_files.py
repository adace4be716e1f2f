"""Annotation files as the benchmarks publish them, and as people type or export their own."""

import contextlib
import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.datasets.annotation_file import read_annotations
from nova_vad.datasets.annotation_records import AnnotationRecord
from nova_vad.datasets.annotations import label_videos, match_annotations
from nova_vad.datasets.benchmark_sets import find_official_benchmark
from nova_vad.errors import NovaError


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("annotations") / "labels.csv"

    def read_text(text, unit=None):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_annotations(path, unit)

    return read_text


def list_events(annotations):
    return [(entry.video, *span) for entry in annotations.entries for span in entry.intervals]


@pytest.mark.parametrize(
    ("directory", "official", "benchmark", "totals"),
    [
        ("ucf", "Temporal_*", "ucf-crime", (290, 1_111_808, 84_331)),
        ("xd", "annotations.txt", "xd-violence", (800, 2_335_801, 539_562)),
    ],
)
def test_the_benchmarks_and_their_variants(
    shared_data, read, directory, official, benchmark, totals
):
    directory = shared_data / "annotations" / directory
    with (directory / "frame-counts.csv").open() as file:
        counts = {f"part/{row['video']}": int(row["frames"]) for row in csv.DictReader(file)}
    assert find_official_benchmark(counts) == benchmark
    assert find_official_benchmark(list(counts)[1:]) is None

    expected = match_annotations(read_annotations(next(directory.glob(official))), counts)
    labels = label_videos(expected, counts).values()
    assert (len(labels), sum(map(len, labels)), sum(map(np.sum, labels))) == totals
    if benchmark == "ucf-crime":
        numbers = {
            name: [n for span in annotation.intervals for n in span]
            for name, annotation in expected.items()
        }
        lines = (f"{name}.mp4|{counts[name]}|{[*row, -1, -1]}" for name, row in numbers.items())
        assert match_annotations(read("\n".join(lines)), counts) == expected
    variants = list(directory.glob("variant-*"))
    assert variants
    for variant in variants:
        assert match_annotations(read_annotations(variant), counts) == expected


@pytest.mark.parametrize(
    "text",
    [
        "a  Arson  5  1200  -1  -1  \n",
        "\ufeffa\tArson\t5\t1200\t-1\t-1\r\n\r\n",
        "# my labels\na 1500 Arson 5 1200 -1 -1",
        "a,Arson,5.0,1200.0,-1.0,-1.0\r",
        "a|1412|[5, 1200, -1, -1]\r\n",
        "# name|frames|[events]\n\na | 1412 | [5 1200]",
        "video,start_frame,end_frame\na,5,1200\n",
        "\ufeffsep=;\r\nMy labels;;\r\n;;\r\nEnd Frame;VIDEO;Start Frame\r\n1.200;a;5\r\n;;\r\n",
        'File name, First frame, Last frame\n"a" , 5, "1,200"\n',
        'video,start_frame,end_frame\na,5.00,"1,200.00"\n',
        "video startFrame endFrame\na   5   1200\n",
        "# video start_frame end_frame\na 5 1200\n",
        "| video | start frame | end frame |\n|---|---|---|\n| a | 5 | 1200 |\n",
        ",id,video,start_s,end_s,start_frame,end_frame\n0,7,a,0.2,40,5,1200\n",
        "video,start_frame_1,end_frame_1,start_frame_2,end_frame_2\na,5,1200,,\n",
        'video,start_frame,end_frame,notes\na,5,1200,"two\nlines"\nvideo,start_frame,end_frame,notes',
    ],
)
def test_frames_in_many_forms(read, text):
    annotations = read(text)
    assert (annotations.unit, list_events(annotations)) == ("frames", [("a", 5, 1200)])


@pytest.mark.parametrize(
    "text",
    [
        "video,start_s,end_s\na,1.5,65\n",
        "Video;Start (s);End (s)\na;1,5;65\n",
        "Video;Start (s);End (s)\na;1,500;65,000\n",
        'video,start_seconds,end_seconds\na,"1,5","65,000"\n',
        "video\tstart time (ms)\tend time (ms)\na\t1500\t65000\n",
        "video,start,end\na,0:01.5,1:05\n",
        "clip;from;to\na;00:00:01,500;00:01:05,000\n",
        "video,start (mm:ss),end (mm:ss)\na,00:01.5,01:05\n",
        "video,start,end\na,1.5 s,65sec\n",
        "video,start (min:sec),end (min:sec)\na,0:01.5,1:05\n",
        "a 0:01.5 1:05 Road accident\n",
    ],
)
def test_times_in_many_forms(read, text):
    annotations = read(text)
    assert (annotations.unit, list_events(annotations)) == ("seconds", [("a", 1.5, 65)])


@pytest.mark.parametrize(
    "text", ["video,start,end\na,1,2", "video,start time,end time\na,1,2", "a 1 2", "a,1,2,Fire"]
)
def test_the_unit_is_never_guessed(read, text):
    with pytest.raises(NovaError, match=r"frames or seconds.*`annotation_unit`"):
        read(text)
    for unit in ("frames", "seconds"):
        assert (read(text, unit).unit, list_events(read(text, unit))) == (unit, [("a", 1, 2)])


def test_a_unit_that_contradicts_the_header_is_refused(read):
    with pytest.raises(NovaError, match="gives seconds, but `annotation_unit` says frames"):
        read("video,start_s,end_s\na,1,2", "frames")


def test_names_with_spaces_in_a_list(read):
    text = 'my clip 2.mp4 Fire 1 2 -1 -1\n"b 2" Fire 3 4 -1 -1\n#3.mp4 Fire 5 6 -1 -1'
    assert list_events(read(text)) == [("my clip 2.mp4", 1, 2), ("b 2", 3, 4), ("#3.mp4", 5, 6)]


def test_categories_and_normal_rows(read):
    rows = "a,1,2,Fire\na,3,4,theft\nb,1,2,\nc,,,\nd,0,9,Normal\ne,1,2,fire\nf,-,-,normal"
    matched = match_annotations(read(f"video,start_s,end_s,class\n{rows}"), "abcdef")
    assert {
        name: annotation.categories for name, annotation in matched.items() if annotation.intervals
    } == {
        "a": ("Fire", "theft"),
        "b": ("Anomaly",),
        "e": ("Fire",),
    }
    assert not any(matched[name].categories for name in "cdf")


@pytest.mark.parametrize(
    ("headings", "cells", "category"),
    [
        ("lens_type", "normal", "Anomaly"),
        ("priority_class,event", "normal,Fire", "Fire"),
        ("Anomaly type,lens_type", "Fire,normal", "Fire"),
        ("label,class_name", "1,Fire", "Fire"),
    ],
)
def test_only_a_complete_heading_names_the_category(read, headings, cells, category):
    (entry,) = read(f"video_name,start_frame,end_frame,{headings}\na,1,2,{cells}").entries
    assert (entry.categories, entry.intervals) == ((category,), ((1, 2),))


def test_one_error_on_many_lines_is_stated_once(read):
    with pytest.raises(NovaError, match="and 285 more: frame numbers are integers") as error:
        read("video,start_frame,end_frame\n" + "".join(f"v{n},{n}.5,999\n" for n in range(290)))
    assert len(str(error.value).splitlines()) == 2


def test_padding_means_no_event_whatever_the_category(read):
    assert read("clip.mp4 MSAD -1 -1 -1 -1").entries == (AnnotationRecord("line 1", "clip.mp4"),)


def test_xd_names_carry_their_categories(read):
    (entry,) = read("Film.2001__#00-01_label_B6-G-0.mp4 1 2 5 9").entries
    assert entry.categories == ("Car Accident", "Explosion")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a Fire 1 2 -1 -1\n\nb Fire 9 3 -1 -1", r"line 3 \(b 9 3 -1 -1\): .* ends before"),
        ("a Fire 1 2 -1 -1\nb Fire 1 2 3", "line 2 .* both a start and an end"),
        ("a Fire 1 -1 -1 -1", "line 1 .* both a start and an end"),
        ("a_label_G-0-0 -1 -1", "line 1 .* a category but no start"),
        ("a Normal 1 2 -1 -1", "line 1 .* is called normal"),
        ("a Fire 1 2 -1 -1\nb Fire 1 2 x 4", "line 2 .* expected a video"),
        ("video,start_s,end_s\na,1,", "line 2 .* both a start and an end"),
        ("video,start_s,end_s,class\na,1,2,\nb,,,Fire", "line 3 .* a category but no start"),
        ("video,start_s,end_s\n,1,2", "line 2 .* no video is named"),
        ("video,start_s,end_s\na,-5,2", "line 2 .* from 0 up"),
        ("video,start_s,end_s\na,1,inf", "line 2 .* a number"),
        ("video,start_s,end_s\na,1,5,2,5", "line 2 .* more cells than the header"),
        ("video;start_s;end_s\na;1,5;1.234", "line 2 .* decimals or thousands"),
        ("video,start_frame,end_frame\na,1,2.000", "line 2 .* decimals or thousands"),
        ("video,start_frame,end_frame\na,1.5,2", "line 2 .* frame numbers are integers"),
        ("video,start_frame,end_frame\na,0:01,0:02", "line 2 .* expected frames"),
        ("video,start,end\na,45,1:05", "line 2 .* has no unit"),
        ("video,start,end\na,0:10,0:75", "line 2 .* expected mm:ss"),
        ("video,start,end\na,00:00:01:12,00:00:02:00", "line 2 .* expected mm:ss"),
        ("video,start_s,end_s,label\na,1,2,0", "line 2 .* may or may not mean normal"),
        ("video,start_s,end_s,event,class\na,1,2,Fire,Normal", "line 2 .* calls it normal"),
        ("video,start_s,end_s,event,label\na,1,2,Fire,0", "line 2 .* calls it normal"),
        ("video,start_frame,end_frame,start_2,end_2\na,1,2,5,6", "line 1 is neither"),
        ("video,start_frame,end_frame,start_s\na,1,2,\nb,,,3", "line 3 .* in frames"),
        ("a|90|[1, 2]\nb|[3, 4]", "line 2 .* expected `video"),
        ("a|90|[1, 2, 3]", "line 1 .* both a start and an end"),
        ("Normal_Videos_003_x264|90|[1, 2]", "line 1 .* is called normal"),
        ("video,start_frame,end_frame,start_s,end_s\na,1,2,,\nb,,,1,2", "line 3 .* in frames"),
        ('video,start_s,end_s,notes\na,1,2,"open\nb,3,4,\n', "line 2: a quote is never closed"),
        ("video,start (hh:mm),end (hh:mm)\na,1:00,1:05", "line 1 is neither"),
        ("video,start_s,duration_s\na,1,5", "line 1 is neither"),
        ("video,start_s,end_s\n", "holds no starts and ends"),
        ("video,start,end,start_time,end_time\na,30,60,1,2", "line 1 is neither"),
        ("video,start_s,end_s,class\na,1,2,Fire\0", "line 2 .* it holds a control character"),
        ("Arson/a.mp4\nArson/b.mp4\n", "holds no starts and ends"),
        ("", "holds no starts and ends"),
        ("video,start_s,end_s\ncafé,1,2".encode("cp1252"), "not UTF-8 text"),
        ("video,start_s,end_s\na,1,2".encode("utf-16"), "not UTF-8 text"),
    ],
)
def test_errors_are_named(read, text, message):
    with pytest.raises(NovaError, match=f"(?s)labels.csv.*{message}"):
        read(text)


def test_every_bad_line_is_listed_at_once(read):
    with pytest.raises(NovaError, match=r"(?s)line 2.*line 4"):
        read("video,start_s,end_s\na,2,1\nb,1,2\nc,x,2")


def test_a_table_with_a_column_for_each_frame_is_refused(read):
    with pytest.raises(NovaError, match="frames or seconds"):
        read(("a" + ",0,1" * 20_000 + "\n") * 2)


@pytest.mark.parametrize(("name", "message"), [("absent.txt", "No such file"), ("", "no .npy or")])
def test_a_path_without_labels_is_refused(tmp_path, name, message):
    with pytest.raises(NovaError, match=f"Cannot read the annotations .*{message}"):
        read_annotations(tmp_path / name)


NAMES = st.text("ab 1,;\"'={}#-.é火", min_size=1).map(lambda name: f"v{name}.mp4")
ROWS = st.lists(st.tuples(NAMES, st.integers(0, 999), st.integers(999, 10**7)), min_size=1)


@given(ROWS, st.sampled_from(",;\t"), st.sampled_from(["\n", "\r\n"]))
def test_spreadsheet_output_round_trips(read, rows, delimiter, ending):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending)
    writer.writerows([("video", "start_frame", "end_frame"), *rows])
    assert list_events(read(text.getvalue())) == rows


@given(
    st.sampled_from(["", "video,start,end\n", "video start_s end_s\n", "video,label\n", "a|9|["]),
    st.text('a1-.,;: "|]\n\0'),
)
def test_any_text_gives_valid_events_or_a_message(read, header, text):
    with contextlib.suppress(NovaError):
        assert all(0 <= start <= end for _, start, end in list_events(read(header + text)))
