"""A client of `nova-vad serve`."""

import json
import uuid
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit


class Response(NamedTuple):
    status: int
    headers: object
    body: bytes


class Client:
    """Logs in with the token as a browser does, and then sends the cookie."""

    def __init__(self, address):
        parts = urlsplit(address)
        self.port, self.token, self.cookie = parts.port, parts.query.removeprefix("token="), ""
        self.login_response = self.send(f"/?{parts.query}")
        self.cookie = self.login_response.headers["Set-Cookie"].partition(";")[0]
        self.root = urlsplit(self.login_response.headers["Location"]).path

    def send(self, path, body=None, **headers):
        """Send a request. A relative `path` is appended verbatim to the URL prefix."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        path = path if path.startswith("/") else self.root + path
        connection.request("POST" if body else "GET", path, body, {"Cookie": self.cookie} | headers)
        response = connection.getresponse()
        content = response.read()
        connection.close()
        return Response(response.status, response.headers, content)

    def get(self, route, **fields):
        return _parse_json_response(self.send(f"api/{route}?{urlencode(fields)}"))

    def post(self, route, draft, **fields):
        body = {"bank": draft["name"], "version": draft["version"]} | fields
        return _parse_json_response(self.send(f"api/{route}", json.dumps(body)))

    def edit_pool(self, draft, category, side, sentences):
        """Edit and rescore as the page does. The result has the keys of both responses."""
        edited = [
            entry | {side: sentences} if entry["name"] == category else entry
            for entry in draft["categories"]
        ]
        return self.edit_categories(draft, edited) | self.get("scores", bank=draft["name"])

    def edit_categories(self, draft, edited):
        fields = {"id": uuid.uuid4().hex, "base": draft["categories"], "edited": edited}
        return self.post("edit", draft, **fields)


class ApiError(Exception):
    """The server responded with a status other than 200."""

    pass


def _parse_json_response(response):
    if response.status != 200:
        raise ApiError(f"{response.status}: {response.body.decode()}")
    return json.loads(response.body)
