"""A browser plays the videos that `export` writes."""

import pytest

from nova_vad.report.clips import export_clips
from nova_vad.report.label_studio import export_label_studio
from support.browsers import read_frame_number, wait_until_loaded
from support.exports import FPS, make_tool_input

pytestmark = pytest.mark.system


def read_displayed_numbers(page, video_path, frame_indices):
    (page_path := video_path.with_name("player.html")).write_text(
        f'<video id="player" src="{video_path.as_uri()}" preload="auto"></video>'
    )
    page.goto(page_path.as_uri())
    for frame_index in frame_indices:
        wait_until_loaded(page)
        page.evaluate(f"player.currentTime = {(frame_index + 0.5) / FPS}")
        wait_until_loaded(page)
        yield read_frame_number(page.locator("#player"))


def test_a_clip_plays_across_its_files(page, tmp_path):
    export_clips(make_tool_input(tmp_path / "videos"), tmp_path / "out", context_s=1)
    [path] = tmp_path.glob("out/clips/door/*.mp4")
    assert list(read_displayed_numbers(page, path, [0, 15, 29])) == [15, 30, 44]


def test_a_tool_finds_each_frame_of_a_paused_video_by_the_frame_rate(page, tmp_path):
    export_label_studio(make_tool_input(tmp_path / "videos"), tmp_path / "out", events_only=True)
    [path] = tmp_path.glob("out/media/*.mp4")
    assert list(read_displayed_numbers(page, path, [0, 12, 19])) == [0, 12, 19]
