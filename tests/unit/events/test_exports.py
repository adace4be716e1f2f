import csv

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.events import exports
from nova_vad.events.findings import BankFindings, Event, Findings, read_findings, write_findings
from nova_vad.results.layout import ResultsLayout


def make_findings(video="clip", category="Fighting", sentences=("One.", "Two."), start_s=1.5):
    interval = (start_s, start_s + 2, 45, 104, 2)
    event = Event("mine", video, *interval, category, 0.25, sentences, 1.75, ("+Arson",))
    return BankFindings("mine", "limit", 1.5, "given", "Given.", events=(event,))


def read_table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_findings_survive_their_file(tmp_path):
    findings = Findings(("clip",), {"mine": make_findings()})
    write_findings(tmp_path / "findings.json", findings)
    assert read_findings(tmp_path / "findings.json") == findings


def test_events_table_keeps_text_as_text(tmp_path):
    bank = make_findings("=1+1", "@home", ("-1+1", 'a, "b"'))
    exports.write_event_table(tmp_path / "events.csv", Findings(("=1+1",), {"mine": bank}))
    [row] = read_table(tmp_path / "events.csv")
    assert ",".join(row) == (
        "bank,video,start_s,end_s,start_frame,end_frame,peak_s,category,score,threshold,"
        "sentence_1,sentence_2,sentence_3,rule,strength,runner_up_1,runner_up_2,method,"
        "event_id,path,camera,start_time,end_time,"
        "normal_video,normal_time_s,motion_window"
    )
    assert list(row.values()) == [
        *("mine", "'=1+1", "1.5", "3.5", "45", "104", "2", "'@home", "0.25", "1.5"),
        *("'-1+1", 'a, "b"', "", "limit", "1.75", "'+Arson", "", "nova", *[""] * 8),
    ]


@given(st.lists(st.tuples(st.floats(0, 3e6), st.floats(0, 1)), min_size=1, max_size=15))
def test_frame_rows_hold_the_numbers(tmp_path_factory, rows):
    directory = tmp_path_factory.mktemp("frames")
    times, scores = np.array(rows).T
    exports.write_frame_scores(directory / "clip.csv", times, scores)
    read = read_table(directory / "clip.csv")
    assert [row["frame"] for row in read] == [str(frame) for frame in range(len(rows))]
    for row, time, score in zip(read, times, scores, strict=True):
        assert row["time_s"] == f"{time:.4f}"
        assert row["score"] == f"{score:.8f}"


def test_frame_rows_round_like_printf_and_replace_a_longer_file(tmp_path):
    for count in (3000, 2000):
        times, scores = np.arange(count) * 1001 / 24000, np.linspace(0, 1, count, dtype="f4")
        exports.write_frame_scores(tmp_path / "clip.csv", times, scores)
    rows = (f"{frame},{times[frame]:.4f},{float(scores[frame]):.8f}" for frame in range(2000))
    assert (tmp_path / "clip.csv").read_text().splitlines() == ["frame,time_s,score", *rows]


def test_a_long_video_has_every_frame_once(tmp_path):
    frames = np.arange(exports.ROWS_PER_BLOCK + 5)
    exports.write_frame_scores(tmp_path / "clip.csv", frames / 25, frames / 1e5)
    read = np.loadtxt(tmp_path / "clip.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(read, np.column_stack([frames, frames / 25, frames / 1e5]))


def test_a_player_reads_the_subtitles_as_text(tmp_path):
    bank = make_findings(
        category="a --> b", sentences=("<img src=x>\n\n& more",), start_s=3659.9996
    )
    exports.write_subtitles(tmp_path / "clip.vtt", bank.events)
    exports.write_subtitles(tmp_path / "calm.vtt", [])
    assert (tmp_path / "calm.vtt").read_text() == "WEBVTT\n\n"
    assert (tmp_path / "clip.vtt").read_text().count("-->") == 1
    with av.open(tmp_path / "clip.vtt") as file:
        [packet] = [packet for packet in file.demux() if packet.size]
        assert (packet.pts * packet.time_base, packet.duration * packet.time_base) == (3660, 2)
        assert packet.decode()[0].dialogue == b"a --> b (0.25)\n<img src=x> & more"


def test_videos_in_directories_and_with_the_longest_names_get_their_own_files(tmp_path):
    videos = [f"a/b/{'x' * 254}{ending}" for ending in "12"]
    layout = ResultsLayout(tmp_path)
    for video in videos:
        exports.write_frame_scores(layout.get_frame_table("b", video), np.zeros(1), np.zeros(1))
        exports.write_subtitles(layout.get_subtitles("b", video), [])
    assert sorted(path.suffix for path in tmp_path.glob("*/b/a/b/*")) == [".csv"] * 2 + [".vtt"] * 2


@pytest.mark.parametrize("scores", [[-12.5, 0, 3.25, -0.125], [-1e30, 0.5, 4e12]])
def test_frame_scores_of_any_sign_and_scale_are_exported(tmp_path, scores):
    exports.write_frame_scores(tmp_path / "a.csv", np.arange(len(scores)) / 2, np.array(scores))
    assert [float(row["score"]) for row in read_table(tmp_path / "a.csv")] == scores
