import json
import socket
from urllib.parse import quote

import psutil
import pytest

from nova_vad.errors import NovaError
from nova_vad.limits import MAX_TEXT_FILE_BYTES
from nova_vad.server.listening import run_server
from nova_vad.server.state import ServerState
from nova_vad.utils.files import read_json
from support.serving import BANK_TEXT


def get_preview_url(results, video):
    return "media/" + read_json(results / "report/media/previews.json")[video]["file"]


def test_unauthorized_requests_read_and_modify_nothing(client, results, bank_file):
    draft = client.get("draft", bank="bank")
    draft = client.edit_pool(draft, category="Fighting", side="normal", sentences=["new"])
    save = json.dumps({"bank": "bank", "version": draft["version"]})
    paths = [
        "/",
        "",
        "app/main.js",
        "api/draft?bank=bank",
        get_preview_url(results, "fight"),
        "/none",
    ]
    unauthorized_headers = [
        {"Cookie": ""},
        {"Cookie": client.cookie[:-1] + "é"},
        {"Host": f"other.example:{client.port}"},
        {"Host": f"localhost.other.example:{client.port}"},
        {"Origin": "http://other.example"},
        {"Origin": f"http://127.0.0.1:{client.port + 1}"},
        {"Origin": "null"},
    ]
    for headers in unauthorized_headers:
        responses = [client.send(path, **headers) for path in paths]
        for response in [*responses, client.send("api/save", save, **headers)]:
            assert response.status == 403 and len(response.body) < 100, headers
            assert client.root not in str(response.headers) and client.token not in str(
                response.headers
            )
    assert client.send("/?token=wrong", Cookie="").status == 403
    assert client.send(f"/?token={client.token}", Host="other.example").status == 403
    assert bank_file.read_bytes().decode() == BANK_TEXT


def test_a_tunnel_from_another_port_is_accepted(client, bank_file):
    draft = client.get("draft", bank="bank")
    draft = client.edit_pool(draft, category="Fighting", side="normal", sentences=["new"])
    save = json.dumps({"bank": "bank", "version": draft["version"]})
    tunnel = {"Host": "localhost:9", "Origin": "http://localhost:9"}  # `ssh -L` from another port
    assert client.send("api/save", save, **tunnel).status == 200
    assert "[new]" in bank_file.read_text()


def test_the_cookie_is_http_only_and_scoped_to_a_random_path(client):
    cookie = client.login_response.headers["Set-Cookie"]
    assert cookie.startswith(f"nova-vad-{client.port}=") and len(client.root) > 20
    assert {"HttpOnly", "SameSite=Lax", f"Path={client.root[:-1]}"} <= set(cookie.split("; "))


def test_only_the_files_of_the_page_are_served(client, results, bank_file):
    for name in ("notes.txt", "media/0123456789abcdef.mp4", "curves/0123456789abcdef.js"):
        (results / "report" / name).parent.mkdir(exist_ok=True)
        (results / "report" / name).symlink_to(bank_file)
        assert client.send(name).status == 404
    for path in ("../events.csv", "media/../../events.csv", "app/../app.py", "media/previews.json"):
        for form in (path, quote(path, safe=""), path.replace("..", "%2e%2e")):
            assert client.send(form).status == 404, form


def test_videos_support_range_requests(client, results, served_project):
    response = client.send(get_preview_url(results, "fight"), Range="bytes=10-29")
    assert response.status == 206
    assert response.body == (served_project.directory / "videos/fight.mp4").read_bytes()[10:30]


def test_bad_requests_get_plain_text_errors(client):
    too_long = {"Content-Length": str(MAX_TEXT_FILE_BYTES + 1)}
    assert client.send("api/edit", "{}", **too_long).status == 413
    for body in ("[" * 100_000, "{}", b"\xff"):
        assert client.send("api/edit", body).status == 400
    for query in ("draft", "draft?bank=<b>", "explain?bank=bank&video=calm&at=nan", "search?text="):
        response = client.send(f"api/{query}")
        assert (response.status, response.headers.get_content_type()) == (400, "text/plain"), query


def test_the_server_listens_only_on_loopback(client):
    listeners = [item.laddr for item in psutil.Process().net_connections() if not item.raddr]
    assert [item.ip for item in listeners if item.port == client.port] == ["127.0.0.1"]


def test_a_port_in_use_is_reported(results):
    with (
        socket.create_server(("127.0.0.1", 0)) as busy,
        pytest.raises(NovaError, match=r"is in use.*--port"),
        run_server(ServerState(results), busy.getsockname()[1]),
    ):
        pass
