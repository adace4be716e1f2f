"""A scripted HTTP server on loopback, which stands for a camera or a webhook."""

import http.server
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress


class RequestHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.requests.append(self)
        with suppress(OSError):  # the client has disconnected
            self.server.respond(self)

    do_POST = do_GET

    def send_body(self, body=b"", status=200, has_length=True, **headers):
        self.send_response(status)
        for name, value in (
            headers | ({"Content_Length": len(body)} if has_length else {})
        ).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def hang(self):
        """Keep the connection open until the server stops."""
        self.server.stop_event.wait()

    def log_message(self, *arguments):
        pass


@contextmanager
def run_http_server(respond, certificate=None):
    """Call `respond(handler)` for each request. The yielded server has `url` and `requests`."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler) as server:
        server.respond, server.requests, server.stop_event = respond, [], threading.Event()
        server.url = f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.stop_event.set()
            server.shutdown()


def create_certificate(directory):
    """Return the paths of a self-signed certificate for 127.0.0.1, and of its key."""
    certificate, key = directory / "server.crt", directory / "server.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    arguments = [*command.split(), *names, "-out", certificate, "-keyout", key]
    subprocess.run(arguments, check=True, capture_output=True)
    return certificate, key
