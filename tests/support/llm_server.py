"""A loopback server for OpenAI's chat protocol. It sends queued responses, else valid replies."""

import itertools
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ACTIONS = ["running", "lying down", "hugging", "kneeling", "lifting a child"]
PROMPT_TOKENS, COMPLETION_TOKENS = 100, 40


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def template_name(self):
        """None if the request has no schema."""
        return self.body.get("response_format", {}).get("json_schema", {}).get("name")

    @property
    def schema(self):
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def make_completion(content=None, finish_reason="stop", refusal=None):
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    message = {"role": "assistant", "content": text, "refusal": refusal}
    return Response(
        {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": "scripted",
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": COMPLETION_TOKENS},
        }
    )


def make_error_response(status, message, code=None, retry_after="0.01"):
    error = {"message": message, "type": code, "param": None, "code": code}
    return Response({"error": error}, status, {"Retry-After": retry_after})


class LlmServer:
    """Use as a context manager.

    Attributes:
        requests: Every request received.
        intercept: A function of each Request. A Response that it returns overrides the queue.
    """

    def __init__(self):
        self.requests = []
        self.intercept = lambda request: None
        self.is_closing = threading.Event()
        self._queue = []
        self._sentence_numbers = itertools.count(1)
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.llm_server = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.is_closing.set()
        self._server.shutdown()
        self._server.server_close()

    def enqueue(self, template_name, *responses, prompt_contains=""):
        """Queue Responses, or functions from a Request to one, for the matching prompts."""
        self._queue += [(template_name, prompt_contains, response) for response in responses]

    def list_templates(self):
        return [request.template_name for request in self.requests]

    def filter_requests(self, template_name):
        return [request for request in self.requests if request.template_name == template_name]

    def make_valid_content(self, request):
        """The object that the request's prompt describes, with sentences that never repeat."""
        counts = dict(re.findall(r'^- "(\w+)": (?:a list of (\d+)|one)', request.prompt, re.M))
        if "actions" in counts:
            return {"actions": ACTIONS}
        return {
            key: [self._make_sentence(key) for _ in range(int(count))]
            if count
            else self._make_sentence(key)
            for key, count in counts.items()
        }

    def wait_until_closed(self, request):
        self.is_closing.wait(60)
        return make_completion(self.make_valid_content(request))

    def _make_sentence(self, key):
        verb = "slips" if key == "anomaly" else "rests"
        return f"Guest {next(self._sentence_numbers)} {verb} here."

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            if response := self.intercept(request):
                return response
            for index, (template_name, prompt_contains, _) in enumerate(self._queue):
                if template_name == request.template_name and prompt_contains in request.prompt:
                    response = self._queue.pop(index)[2]
                    break
            else:
                return make_completion(self.make_valid_content(request))
        return response(request) if callable(response) else response


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.llm_server.respond(Request(self.path, headers, body))
        is_text = isinstance(response.body, str)
        data = (response.body if is_text else json.dumps(response.body)).encode()
        with suppress(ConnectionError):  # the client may have timed out or been killed
            self.send_response(response.status)
            self.send_header("Content-Type", "text/html" if is_text else "application/json")
            self.send_header("Content-Length", str(len(data)))
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
