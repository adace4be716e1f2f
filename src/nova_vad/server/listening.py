"""Run the app on the loopback address, which no other machine can reach."""

import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits
from werkzeug.serving import WSGIRequestHandler, make_server

from nova_vad.errors import NovaError
from nova_vad.server.access import AccessControl
from nova_vad.server.app import create_app
from nova_vad.server.state import ServerState

HOST = "127.0.0.1"
DEFAULT_PORTS = range(8765, 8815)
POLL_INTERVAL_S = 0.1


class _RequestHandler(WSGIRequestHandler):
    timeout = 120  # seconds until an idle connection releases its thread

    def log(self, *arguments: object) -> None:
        """Log nothing, since URLs contain the token."""


@contextmanager
def run_server(state: ServerState, port: int | None = None) -> Iterator[str]:
    """Serve the app on background threads until the context exits.

    Args:
        state: The run and the drafts to serve.
        port: The port; 0 for any, or None for the first free one of `DEFAULT_PORTS`.

    Yields:
        The URL, with its token.

    Raises:
        NovaError: If `port` cannot be bound.
    """
    access = AccessControl()
    app = create_app(state, access)
    with _bind_socket(port) as server_socket:
        port = server_socket.getsockname()[1]
        server = make_server(
            HOST,
            port,
            app,
            threaded=True,
            request_handler=_RequestHandler,
            fd=server_socket.fileno(),
        )
    threading.Thread(target=server.serve_forever, args=[POLL_INTERVAL_S], daemon=True).start()
    try:
        # Rescoring is many small matrix products, which BLAS threading slows down.
        with threadpool_limits(1, "blas"):
            yield f"http://{HOST}:{port}/?token={access.token}"
    finally:
        server.shutdown()


def _bind_socket(port: int | None) -> socket.socket:
    for candidate in [*DEFAULT_PORTS, 0] if port is None else [port]:
        try:
            return socket.create_server((HOST, candidate))
        except OSError as error:
            cause = (
                "is in use" if error.errno == errno.EADDRINUSE else "cannot be bound by this user"
            )
    raise NovaError(f"Port {port} {cause}. Give another with --port, or none to get a free one.")
