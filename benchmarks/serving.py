"""Latency after an edit in `nova-vad serve`, over HTTP, at UCF-Crime's size."""

import json
import uuid
from typing import Any
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from benchmarks.measurement import Figures, Setup, measure_median_seconds
from benchmarks.project import BenchmarkProject, generate_sentence, prepare_dataset
from nova_vad.server.listening import run_server
from nova_vad.server.state import ServerState


class Client:
    """Logs in with the token as a browser does, and then sends the cookie."""

    def __init__(self, address: str) -> None:
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        with self._opener.open(address) as response:
            self._api_url = urljoin(response.url, "api/")

    def get(self, route: str, **fields: object) -> Any:
        return self._send(f"{route}?{urlencode(fields)}")

    def post(self, route: str, draft: Figures, **fields: object) -> Any:
        body = {"bank": draft["name"], "id": uuid.uuid4().hex} | fields
        return self._send(route, json.dumps(body).encode())

    def _send(self, path: str, body: bytes | None = None) -> Any:
        with self._opener.open(self._api_url + path, body) as response:
            return json.load(response)


def measure_requests(setup: Setup) -> Figures:
    """The requests that the page makes. It sends the first 0.25 s after the last key."""
    project = BenchmarkProject(setup.work / "serving", *prepare_dataset(setup))
    state = ServerState(project.directory / "results/d")
    state.warm_up("bank")
    largest_video = max(state.run.results.curves.items(), key=lambda item: len(item[1]))[0]
    with run_server(state, 0) as address:
        client = Client(address)
        draft = client.get("draft", bank="bank")

        def send_edit() -> None:
            first, *others = draft["categories"]
            edited = [first | {"normal": [generate_sentence(), *first["normal"][1:]]}, *others]
            draft.update(client.post("edit", draft, base=draft["categories"], edited=edited))
            client.get("scores", bank="bank")
            client.get("detail", bank="bank", video=largest_video)

        calls = {
            "curves_events_and_auc": send_edit,
            "then_the_paired_change": lambda: client.get("change", bank="bank"),
            "explanation": lambda: client.get("explain", bank="bank", video=largest_video, at=1),
            "search": lambda: client.get("search", text=generate_sentence()),
        }
        seconds = measure_median_seconds(calls, setup.repeats)
        client.post("discard", draft, version=draft["version"])  # leave no draft behind
        return {"seconds": seconds}
