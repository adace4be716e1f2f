"""Download the playlists and segments of HLS over HTTPS on FFmpeg's behalf.

FFmpeg's HLS demuxer passes neither `ca_file` nor `tls_verify` to its own requests, and PyAV's
built-in path of trusted certificates exists only on Red Hat systems.
"""

import http.client
import io
import ssl
import urllib.error
import urllib.request

from nova_vad.errors import NovaError
from nova_vad.monitoring.urls import SecretUrl, parse_url

MAX_RESPONSE_BYTES = 2**28


class _AuthorizationHandler(urllib.request.BaseHandler):
    """Adds a URL's credentials to each request for its host and port, also after a redirect."""

    def __init__(self, url: SecretUrl) -> None:
        self._prefix, self._authorization = f"{url}/", url.encode_basic_auth()

    def https_request(self, request: urllib.request.Request) -> urllib.request.Request:
        if self._authorization and request.full_url.startswith(self._prefix):
            request.add_unredirected_header("Authorization", self._authorization)
        return request


class HlsDownloader:
    """Implements PyAV's `io_open`.

    Args:
        url: The playlist. Its credentials are sent only to its own host and port.
        timeout_s: For connecting, and for each read.
        verify_tls: Whether the server's certificate must be trusted.

    Attributes:
        error: Why the last download failed, or None. Its text may quote a URL.
    """

    def __init__(self, url: SecretUrl, timeout_s: float, verify_tls: bool) -> None:
        context = ssl.create_default_context()
        if not verify_tls:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        self._opener = urllib.request.build_opener(
            urllib.request.HTTPSHandler(context=context),
            urllib.request.HTTPCookieProcessor(),
            _AuthorizationHandler(url),
        )
        self._url, self._timeout_s = url, timeout_s
        self.error: Exception | None = None

    def resolve_playlist_url(self) -> str:
        """Return the playlist's URL after redirects, to which its entries are relative."""
        return self._download(self._url.reveal_without_credentials(), {})[0]

    def open_url(self, url: str, flags: int, options: dict[str, str]) -> io.BytesIO:
        """Return a URL's content. It is empty after a failure, since PyAV prints exceptions."""
        return io.BytesIO(self._download(url, options)[1])

    def _download(self, text: str, options: dict[str, str]) -> tuple[str, bytes]:
        try:
            if not text.startswith(("http://", "https://")):
                raise NovaError("its playlist has an encrypted entry, or one that is not HTTP")
            url = parse_url(text, ("http", "https"), "an entry of its playlist")
            request = urllib.request.Request(url.reveal_without_credentials())
            if "end_offset" in options:
                last_byte = int(options["end_offset"]) - 1
                request.add_header("Range", f"bytes={options['offset']}-{last_byte}")
            with self._opener.open(request, timeout=self._timeout_s) as response:
                content = response.read(MAX_RESPONSE_BYTES)
            if len(content) == MAX_RESPONSE_BYTES:
                raise NovaError(f"an HLS segment is past the limit of {len(content) // 2**20} MiB")
        except (NovaError, OSError, ValueError, http.client.HTTPException) as error:
            self.error = error
            if isinstance(error, urllib.error.HTTPError):
                error.close()
            return text, b""
        self.error = None
        return response.url, content
