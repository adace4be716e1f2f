"""A loopback SOCKS5 proxy (RFC 1928) that forwards every connection to one loopback port."""

import select
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def run_socks_proxy(target_port: int) -> Iterator[tuple[int, list[int]]]:
    """Yield the proxy's port, and a list of the ports that its clients have requested."""
    requested_ports = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            _, method_count = self.rfile.read(2)
            self.rfile.read(method_count)
            self.wfile.write(b"\x05\x00")  # no authentication
            requested_ports.append(int.from_bytes(self.rfile.read(10)[-2:]))  # CONNECT to IPv4
            self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
            with socket.create_connection(("127.0.0.1", target_port)) as target:
                peers = {self.connection: target, target: self.connection}
                while readable := select.select(list(peers), [], [], 60)[0]:
                    if not (data := readable[0].recv(65536)):
                        break
                    peers[readable[0]].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy.server_address[1], requested_ports
        finally:
            proxy.shutdown()
