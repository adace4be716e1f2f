import json
import traceback

import psutil
import pytest

from nova_vad.errors import NovaError
from nova_vad.monitoring.receivers import (
    CommandReceiver,
    DeliveryError,
    WebhookReceiver,
    create_receivers,
)
from nova_vad.monitoring.urls import parse_url
from support.http_server import run_http_server
from support.rtsp import wait_until

RECORD = {"record_id": "a:raised", "camera": "$(touch injected); `touch injected` '\""}


def create_webhook(server, timeout_s=30):
    text = server.url.replace("://", "://bot:SECRET@1@") + "/hooks/SECRET?key=SECRET"
    return WebhookReceiver(parse_url(text, ["http"], "--webhook"), timeout_s)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_command_gets_the_record_on_stdin_only(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CommandReceiver("cat >> alerts.jsonl").send_record(RECORD)
    assert [json.loads(path.read_text()) for path in tmp_path.iterdir()] == [RECORD]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("exit 3", "^exit status 3$"),
        ("./no-such-program SECRET", r"^exit status 127 \(command not found\)$"),
        ("kill -9 $$", "^it was ended by signal 9$"),
    ],
)
def test_failing_command_is_described(command, message):
    with pytest.raises(DeliveryError, match=message):
        CommandReceiver(command).send_record(RECORD)


def test_hanging_command_is_killed_with_its_children(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DeliveryError, match=r"killed after 0\.5 s"):
        CommandReceiver("sleep 600 & echo $! > pid; wait", timeout_s=0.5).send_record(RECORD)
    wait_until(lambda: not is_running(int((tmp_path / "pid").read_text())))


def test_webhook_gets_a_json_post_with_basic_authentication():
    with run_http_server(lambda request: request.send_body(status=204)) as server:
        create_webhook(server).send_record(RECORD)
    [request] = server.requests
    assert (request.command, request.path) == ("POST", "/hooks/SECRET?key=SECRET")
    assert request.headers["Content-Type"] == "application/json"
    assert request.headers["Authorization"] == "Basic Ym90OlNFQ1JFVEAx"
    assert json.loads(request.body) == RECORD


@pytest.mark.parametrize(
    ("respond", "message"),
    [
        (lambda request: request.send_error(500, request.path), "HTTP 500 Internal Server Error"),
        (lambda request: request.send_body(status=302, Location="/SECRET"), "not followed"),
        (lambda request: request.wfile.write(request.path.encode()), "BadStatusLine"),
    ],
)
def test_failing_webhook_is_described_without_its_url(respond, message):
    with run_http_server(respond) as server, pytest.raises(DeliveryError, match=message) as raised:
        create_webhook(server).send_record(RECORD)
    assert "SECRET" not in "".join(traceback.format_exception(raised.value))
    assert len(server.requests) == 1


def test_hanging_webhook_times_out():
    with (
        run_http_server(lambda request: request.hang()) as server,
        pytest.raises(DeliveryError, match=r"no response in 0\.05 s"),
    ):
        create_webhook(server, timeout_s=0.05).send_record(RECORD)


@pytest.mark.parametrize(
    ("command", "webhook", "message"),
    [(" ", None, "--on-event is empty"), (None, "file:///a", "--webhook must start with http://")],
)
def test_invalid_receiver_is_refused(command, webhook, message):
    with pytest.raises(NovaError, match=message):
        create_receivers(command, webhook)
