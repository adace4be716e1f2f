"""Parse the URLs of streams and webhooks, and keep their secrets out of every message.

A secret can be anywhere after the host: some cameras take `/user=admin_password=...`, and the whole
path of a Slack webhook is one. Messages therefore show only the scheme, the host and the port.
"""

import base64
import os
import re
import ssl
import urllib.error
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import quote, unquote_to_bytes

from nova_vad.datasets.search import SYSTEM_DIRECTORY_NAME
from nova_vad.errors import NovaError
from nova_vad.utils.files import compute_digest

DEFAULT_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
MAX_URL_CHARACTERS = 4000  # FFmpeg truncates a URL at 4,096 bytes
ENVIRONMENT_PREFIX = "env:"
CAMERA_NAME = re.compile(r"[^\W\d_][\w-]{0,59}")
URL_LIKE_SOURCE = re.compile(r"(rtsps?|https?|env):|.*://|[^/]*:.*@", re.IGNORECASE)
HOST_AND_PATH = re.compile(r"([\w.-]+|\[[\da-fA-F:.]+\])(?::(\d{1,5}))?([/?].*|)", re.ASCII)
USER_INFO = re.compile(r"[^:/?#]*(:.*)?")
# A value ends at the next parameter, which XMEye cameras introduce with an underscore.
CREDENTIAL_PARAMETER = re.compile(
    r"(user(name)?|usr|login(use|pas)?|pass(word|wd)?|pwd?|token|key|secret|auth|jwt|sig(nature)?)"
    r"=.*?(?=[&;]|_[a-z]+=|$)",
    re.IGNORECASE,
)
UNTRUSTED_CERTIFICATE = "its certificate is not trusted"
USER_INFO_SAFE_CHARACTERS = "!$&'()*+,;="
PATH_SAFE_CHARACTERS = "!$&'()*+,;=:@/?%[]"


@dataclass(frozen=True)
class SecretUrl:
    """A URL whose `str` and `repr` hold only its scheme, host and port.

    Attributes:
        path: With the query; percent-encoded.
        credentials: The user and the password, decoded.
    """

    scheme: str
    host: str
    port: int | None
    path: str = field(repr=False)
    credentials: tuple[bytes, bytes] | None = field(repr=False)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}" + (f":{self.port}" if self.port else "")

    def reveal(self) -> str:
        """Return the whole URL. Pass it to a client only, and never show that client's errors."""
        if self.credentials is None:
            return f"{self}{self.path}"
        user, password = (quote(part, USER_INFO_SAFE_CHARACTERS) for part in self.credentials)
        return str(self).replace("://", f"://{user}:{password}@") + self.path

    def reveal_without_credentials(self) -> str:
        """Return the URL as urllib takes it. The path may still hold a secret."""
        return f"{self}/{self.path.removeprefix('/')}"

    def encode_basic_auth(self) -> str | None:
        """Return the value of an Authorization header, or None if there are no credentials."""
        if self.credentials is None:
            return None
        return f"Basic {base64.b64encode(b':'.join(self.credentials)).decode()}"


@dataclass(frozen=True)
class StreamSource:
    """A stream to record. `camera` is also the name of its directory."""

    camera: str
    url: SecretUrl


def parse_url(text: str, schemes: Collection[str], subject: str) -> SecretUrl:
    """Parse a URL whose password may contain unescaped `@`, `/`, `?` or `#`.

    Args:
        text: The URL, or `env:VARIABLE` to read it from the environment.
        schemes: The accepted schemes, in lower case.
        subject: What errors call the URL, since they never quote it.

    Returns:
        The URL.

    Raises:
        NovaError: If the variable is not set, or the URL is invalid or has two possible hosts.
    """
    if text.startswith(ENVIRONMENT_PREFIX):
        text = _read_variable(text.removeprefix(ENVIRONMENT_PREFIX), subject)
    scheme, separator, remainder = text.strip().partition("://")
    if not separator or (scheme := scheme.lower()) not in schemes:
        prefixes = ", ".join(f"{name}://" for name in schemes)
        raise NovaError(f"{subject} must start with {prefixes} or {ENVIRONMENT_PREFIX}.")
    if len(text) > MAX_URL_CHARACTERS or not remainder.isprintable():
        raise NovaError(
            f"{subject} must be one line of at most {MAX_URL_CHARACTERS:,} printable characters."
        )
    host_indices = [0, *(match.end() for match in re.finditer("@", remainder))]
    urls = [url for index in host_indices if (url := _split_url(scheme, remainder, index))]
    if not urls:
        raise NovaError(
            f"{subject} has no valid host and port. Write {scheme}://USER:PASSWORD@HOST:PORT/PATH."
        )
    if len(urls) > 1:  # the wrong choice would show a part of the password, and send the rest
        raise NovaError(
            f"{subject} has more than one possible host. Write each @ in its password, path and "
            "query as %40, and each / and ? in its password as %2F and %3F."
        )
    return urls[0]


def is_stream_source(text: str) -> bool:
    """Check whether a command-line argument is a stream, even a mistyped one, and not a path.

    Args:
        text: The argument.

    Returns:
        True if it may hold a password, so that only `parse_stream_sources` may report on it.
    """
    return bool(URL_LIKE_SOURCE.match(_split_name(text)[1])) and not os.path.lexists(text)


def parse_stream_sources(texts: Iterable[str]) -> list[StreamSource]:
    """Parse the streams of a command line.

    Args:
        texts: Each is `[NAME=]URL` or `[NAME=]env:VARIABLE`.

    Returns:
        The sources, in order. Without NAME, the camera is named by `derive_camera_name`.

    Raises:
        NovaError: If a URL or a name is invalid, or two streams have one name.
    """
    sources: dict[str, StreamSource] = {}
    for number, text in enumerate(texts, 1):
        camera, address = _split_name(text)
        if camera is not None and not CAMERA_NAME.fullmatch(camera):
            raise NovaError(
                f"The name of stream {number} must start with a letter, and have at most 60 "
                "letters, digits, _ and -. Write NAME=URL."
            )
        if camera and SYSTEM_DIRECTORY_NAME.fullmatch(camera):
            raise NovaError(f"A directory named {camera} is never searched. Choose another NAME.")
        url = parse_url(address, DEFAULT_PORTS, f"The URL of stream {number}")
        camera = camera or derive_camera_name(url)
        if camera.casefold() in sources:  # some file systems ignore case
            raise NovaError(f"Two streams are named {camera}. Give each its own name: NAME=URL.")
        sources[camera.casefold()] = StreamSource(camera, url)
    return list(sources.values())


def derive_camera_name(url: SecretUrl) -> str:
    """Name a camera after its host, port and path. Another password gives the same name.

    Args:
        url: The stream.

    Returns:
        For example "ip-192-168-1-10-3fa9c1". The digest is too short to confirm a guessed secret.
    """
    host = re.sub(r"[^a-z\d]+", "-", url.host).strip("-")[:50]
    public_path = CREDENTIAL_PARAMETER.sub("", url.path)
    digest = compute_digest([url.host, url.port or DEFAULT_PORTS[url.scheme], public_path])
    return f"{'' if host[:1].isalpha() else 'ip-'}{host}-{digest[:6]}"


def describe_request_error(error: Exception, timeout_s: float) -> str:
    """Describe a failure of urllib without the text of `error`, which can quote the URL.

    Args:
        error: What urllib raised.
        timeout_s: The request's timeout.

    Returns:
        A phrase without a full stop.
    """
    if isinstance(error, urllib.error.HTTPError):
        phrase = f" {HTTPStatus(error.code).phrase}" if error.code in HTTPStatus else ""
        return f"HTTP {error.code}{phrase}"
    cause = error.reason if isinstance(error, urllib.error.URLError) else error
    if isinstance(cause, TimeoutError):
        return f"no response in {timeout_s:g} s"
    if isinstance(cause, ssl.SSLCertVerificationError):
        return UNTRUSTED_CERTIFICATE
    return getattr(cause, "strerror", None) or type(cause).__name__


def _split_name(text: str) -> tuple[str | None, str]:
    name, separator, address = text.partition("=")
    return (name, address) if separator and not re.search("[:/]", name) else (None, text)


def _read_variable(name: str, subject: str) -> str:
    if not name.isidentifier():
        raise NovaError(f"{subject} must have the name of a variable after {ENVIRONMENT_PREFIX}.")
    if not (value := os.environ.get(name)):
        raise NovaError(f"{subject} is missing: the environment variable {name} is not set.")
    return value


def _split_url(scheme: str, remainder: str, host_index: int) -> SecretUrl | None:
    """Return the URL if the text after `://` is valid with its host at `host_index`."""
    user_info = remainder[: max(0, host_index - 1)]
    match = HOST_AND_PATH.fullmatch(remainder, host_index)
    if not match or not USER_INFO.fullmatch(user_info):
        return None
    host, port, path = match[1].lower(), int(match[2]) if match[2] else None, match[3]
    if port is not None and not 0 < port < 2**16:
        return None
    user, _, password = user_info.partition(":")
    credentials = (unquote_to_bytes(user), unquote_to_bytes(password)) if user_info else None
    # An HTTP client would drop what follows a #. RTSP has no fragments, and sends it.
    safe_characters = PATH_SAFE_CHARACTERS + ("#" if scheme.startswith("rtsp") else "")
    return SecretUrl(scheme, host, port, quote(path, safe_characters), credentials)
