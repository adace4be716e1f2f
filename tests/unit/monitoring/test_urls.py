import traceback
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_vad.datasets.cameras import CameraIdentifier, build_segment_name
from nova_vad.errors import NovaError
from nova_vad.monitoring.urls import is_stream_source, parse_stream_sources


def parse_source(text):
    [source] = parse_stream_sources([text])
    return source


@pytest.mark.parametrize(
    "password",
    ["plain", "p@ss", "pa/ss", "pa#ss", "pa?ss", "12345#", "a:b c+d", "100%", "p@s#s/1", "pä=ß"],
)
def test_unescaped_password_reaches_the_client_escaped(password):
    url = urlsplit(parse_source(f"rtsp://admin:{password}@10.0.0.2:8554/a?b=1").url.reveal())
    assert (url.username, unquote(url.password)) == ("admin", password)
    assert (url.hostname, url.port, url.path, url.query) == ("10.0.0.2", 8554, "/a", "b=1")


def test_escaped_password_is_not_escaped_twice():
    text = "rtsp://admin:p%40ss%2F1@[::1]:8554/stream"
    assert parse_source(text).url.reveal() == text


@given(st.text("Zq19@/#?:%=& ", min_size=1, max_size=10))
def test_any_password_is_parsed_exactly_or_refused(password):
    try:
        source = parse_source(f"rtsp://admin:{password}@camera.test/stream")
    except NovaError as error:
        assert str(error).startswith("The URL of stream 1 has more than one possible host.")
    else:
        assert (str(source.url), source.url.path) == ("rtsp://camera.test", "/stream")


@pytest.mark.parametrize(
    "template",
    [
        "rtsp://admin:{}@10.0.0.2/stream",
        "http://10.0.0.2/video.cgi?user=admin&pwd={}&channel=1",
        "http://10.0.0.2/flv?port=1935&token={}",
        "http://10.0.0.2/videostream.cgi?loginuse=admin&loginpas={}",
        "rtsp://10.0.0.2/user=admin&password={}&channel=1&stream=0.sdp",
        "rtsp://10.0.0.2/user=admin_password={}_channel=1_stream=0.sdp",
    ],
)
def test_source_is_shown_and_named_alike_for_any_password(template):
    first, second = (parse_source(template.format(password)) for password in ("SECRET", "a@b#c"))
    assert repr(first) == repr(second)
    assert "SECRET" not in f"{first} {first.url} {first.url!r}"


def test_secret_without_a_parameter_name_is_not_shown():
    assert "SECRET" not in repr(parse_source("rtsps://10.0.0.2:7441/SECRET?enableSrtp"))


def test_hash_in_an_http_query_is_sent():
    assert parse_source("http://camera.test/?pwd=a#b").url.path == "/?pwd=a%23b"


def test_channels_of_one_recorder_are_different_cameras():
    urls = [f"rtsp://10.0.0.2/user=admin_password=x_channel={n}_stream=0.sdp" for n in (1, 2)]
    assert len({source.camera for source in parse_stream_sources(urls)}) == 2


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://10.12.20.25/a",
        "rtsp://[::1]/a",
        f"http://{'a' * 200}.test/a",
        "rtsp://../a",
        "Hof_Süd-2=rtsp://10.0.0.2/a",
    ],
)
def test_detect_reads_the_camera_name_back_from_a_segment_path(text, tmp_path):
    camera, start = parse_source(text).camera, datetime(2027, 1, 9, tzinfo=UTC)
    path = tmp_path / camera / "2027-01-09" / f"{build_segment_name(start)}.mp4"
    assert CameraIdentifier([tmp_path]).identify(path)[:2] == (camera, start)


def test_url_can_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("DOOR_URL", "rtsp://admin:pw@10.0.0.2/a?b=1\n")
    source = parse_source("door=env:DOOR_URL")
    assert (source.camera, source.url.reveal()) == ("door", "rtsp://admin:pw@10.0.0.2/a?b=1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rtps://admin:SECRET@10.0.0.2/a", "must start with rtsp://, rtsps://"),
        ("rtsp:/admin:SECRET@10.0.0.2/a", "must start with rtsp://"),
        ("admin:SECRET@10.0.0.2/a", "must start with rtsp://"),
        ("admin:SECRET=1@10.0.0.2/a", "must start with rtsp://"),
        ("rtsp://admin:SECRET", "no valid host and port"),
        ("rtsp://admin:SECRET@10.0.0.2:70000/a", "no valid host and port"),
        ("rtsp://admin:a@SECRET/b@10.0.0.2/a", "more than one possible host"),
        ("rtsp://admin:SECRET@10.0.0.2/a\r\nb", "one line"),
        (f"rtsp://admin:SECRET@10.0.0.2/{'a' * 4000}", "at most 4,000"),
        ("..=rtsp://admin:SECRET@10.0.0.2/a", "must start with a letter"),
        ("2027-01-09=rtsp://admin:SECRET@10.0.0.2/a", "must start with a letter"),
        ("recycler=rtsp://admin:SECRET@10.0.0.2/a", "never searched"),
        ("env:rtsp://admin:SECRET@10.0.0.2/a", "the name of a variable"),
        ("env:NOVA_VAD_UNSET_URL", "NOVA_VAD_UNSET_URL is not set"),
    ],
    ids=lambda value: value[:40],
)
def test_invalid_source_is_refused_without_its_password(text, message):
    assert is_stream_source(text)
    with pytest.raises(NovaError, match=message) as raised:
        parse_source(text)
    assert "secret" not in "".join(traceback.format_exception(raised.value)).lower()


def test_two_streams_cannot_share_a_name():
    with pytest.raises(NovaError, match="Two streams are named Door"):
        parse_stream_sources(["door=rtsp://10.0.0.2/a", "Door=rtsp://10.0.0.3/a"])


@pytest.mark.parametrize("text", ["videos", "/data/12:00@door", "site=north/videos", "http:old"])
def test_path_is_not_a_stream(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "http:old").mkdir()
    assert not is_stream_source(text)
