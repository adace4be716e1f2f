"""Real browsers, and videos whose frames show their index in binary."""

import base64
import io
import json
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image

QUIET_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
# Firefox then looks up no host name.
QUIET_PREFERENCES = {"network.dns.disabled": True, "network.manage-offline-status": False}
NO_CONTROLS_STYLE = (
    "video { object-fit: fill } ::-webkit-media-controls { display: none !important }"
)
IS_LOADED = "player.readyState >= 2 && !player.seeking"


def make_numbered_frames(count):
    for number in range(count):
        bits = (number >> np.arange(8) & 1).astype(np.uint8) * 255
        yield np.broadcast_to(np.repeat(bits, 16)[None, :, None], (80, 128, 3))


def decode_frame_number(png):
    """Decode the binary number along the bottom edge of a frame."""
    image = Image.open(io.BytesIO(png)).convert("L")
    width, height = image.size
    points = [(width * (2 * bit + 1) // 16, height * 5 // 6) for bit in range(7)]
    return sum(1 << bit for bit, point in enumerate(points) if image.getpixel(point) > 128)


def read_frame_number(element):
    return decode_frame_number(element.screenshot(style=NO_CONTROLS_STYLE))


def wait_until_loaded(page):
    page.wait_for_function(IS_LOADED)


def click_event(page, number=0, part="button"):
    """Return the player's time and frame after the click. A playback rate of 0 keeps both exact."""
    wait_until_loaded(page)
    page.evaluate("player.playbackRate = 0")
    page.locator(f"#events {part}").nth(number).click()
    wait_until_loaded(page)
    assert not page.evaluate("player.paused")
    return page.evaluate("player.currentTime"), read_frame_number(page.locator("#player"))


@contextmanager
def serve_without_ranges(directory):
    """The address of what `python -m http.server` would serve in `directory`."""
    handler = partial(SimpleHTTPRequestHandler, directory=directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Firefox:
    """The few WebDriver commands that the tests need. Playwright drives only its own Firefox."""

    def __init__(self, executable):
        with socket.create_server(("127.0.0.1", 0)) as probe_socket:
            self.port = probe_socket.getsockname()[1]
        self.driver = subprocess.Popen(
            ["geckodriver", f"--port={self.port}", "--websocket-port=0", f"--binary={executable}"],
            stdout=subprocess.PIPE,
        )
        self.driver.stdout.readline()  # "Listening on ..."
        threading.Thread(target=self.driver.stdout.read, daemon=True).start()
        self.session = "/session"
        options = {"args": ["-headless"], "prefs": QUIET_PREFERENCES}
        capabilities = {"alwaysMatch": {"moz:firefoxOptions": options}}
        self.session += "/" + self.send("", {"capabilities": capabilities})["sessionId"]

    def send(self, command, body=None, method=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        method = method or ("GET" if body is None else "POST")
        connection.request(
            method, self.session + command, (body is not None and json.dumps(body)) or None
        )
        reply = connection.getresponse()
        value = json.load(reply)["value"]
        connection.close()
        assert reply.status == 200, value
        return value

    def evaluate(self, expression):
        return self.send("/execute/sync", {"script": f"return {expression}", "args": []})

    def wait_until(self, expression):
        deadline = time.monotonic() + 30
        while not self.evaluate(expression):
            assert time.monotonic() < deadline, expression
            time.sleep(0.05)

    def find_element(self, selector):
        [reference] = self.send("/element", {"using": "css selector", "value": selector}).values()
        return f"/element/{reference}"

    def click(self, selector):
        self.send(f"{self.find_element(selector)}/click", {})

    def read_frame_number(self, selector):
        return decode_frame_number(
            base64.b64decode(self.send(f"{self.find_element(selector)}/screenshot"))
        )

    def close(self):
        try:
            self.send("", method="DELETE")
        finally:
            self.driver.terminate()
            self.driver.wait()
