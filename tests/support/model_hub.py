"""A loopback server with the part of the Hugging Face Hub's API that downloads use."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

REPOSITORY = "lab/tiny"


class ModelHub(ThreadingHTTPServer):
    """Serves `REPOSITORY`. `revisions` maps names to files, and `failing_files` get HTTP 403."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.revisions = {}
        self.failing_files = set()


def _compute_sha1(content):
    return hashlib.sha1(content).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        route = urlsplit(self.path).path.partition(REPOSITORY)[2].split("/")[1:]
        action, revision, *filename = route or ["revision", "main"]
        for name, files in self.server.revisions.items():
            commit = _compute_sha1(name.encode())
            if revision in (name, commit):
                return self._send_route(action, commit, files, "/".join(filename))
        return self._send_response(404, {"X-Error-Code": "RevisionNotFound"})

    do_HEAD = do_GET

    def _send_route(self, action, commit, files, filename):
        headers = {"X-Repo-Commit": commit}
        if action == "revision":
            body = json.dumps({"id": REPOSITORY, "sha": commit}).encode()
        elif action == "tree":
            tree = [
                {"type": "file", "path": name, "size": len(content), "oid": _compute_sha1(content)}
                for name, content in files.items()
            ]
            body = json.dumps(tree).encode()
        elif filename in self.server.failing_files:
            return self._send_response(403, {})
        elif filename not in files:
            return self._send_response(404, headers | {"X-Error-Code": "EntryNotFound"})
        else:
            body = files[filename]
        return self._send_response(200, headers | {"ETag": _compute_sha1(body)}, body)

    def _send_response(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)
