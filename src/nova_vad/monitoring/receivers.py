"""One attempt to pass a record to `--on-event COMMAND` or to `--webhook URL`."""

import http.client
import os
import signal
import subprocess
import urllib.error
import urllib.request
from abc import ABC, abstractmethod
from contextlib import suppress

from nova_vad import __version__
from nova_vad.errors import NovaError
from nova_vad.monitoring.event_log import LogRecord, encode_record
from nova_vad.monitoring.urls import SecretUrl, describe_request_error, parse_url

COMMAND_TIMEOUT_S = 60
WEBHOOK_TIMEOUT_S = 10
SHELL_STATUS_CAUSES = {126: " (not executable)", 127: " (command not found)"}


class DeliveryError(NovaError):
    """A receiver did not accept a record. The message shows neither a command nor a URL."""


class Receiver(ABC):
    """A destination for the log's records.

    Attributes:
        name: The stem of the file that saves its position. It does not depend on the command or
            the URL, so that correcting either delivers the records that had failed.
        option: What messages call it.
    """

    name: str
    option: str

    @abstractmethod
    def send_record(self, record: LogRecord) -> None:
        """Pass on one record, and raise `DeliveryError` unless it is accepted in time."""

    def cancel(self) -> None:  # noqa: B027
        """Release what a running `send_record` would leave behind when this process exits."""


class CommandReceiver(Receiver):
    """Runs a shell command for each record, which it gets on stdin only.

    Args:
        command: The user's text, which `sh -c` gets unchanged.
        timeout_s: After this time, the command and its child processes are killed.
    """

    name, option = "command", "--on-event"

    def __init__(self, command: str, timeout_s: float = COMMAND_TIMEOUT_S) -> None:
        self._command, self._timeout_s = command, timeout_s
        self._process: subprocess.Popen[bytes] | None = None

    def send_record(self, record: LogRecord) -> None:
        try:
            with subprocess.Popen(
                self._command, shell=True, stdin=subprocess.PIPE, start_new_session=True
            ) as process:
                self._process = process
                try:
                    process.communicate(encode_record(record), self._timeout_s)
                finally:
                    self.cancel()
        except subprocess.TimeoutExpired:
            raise DeliveryError(f"it was killed after {self._timeout_s:g} s") from None
        except OSError as error:
            raise DeliveryError(f"it could not start: {error.strerror}") from None
        if (status := process.returncode) < 0:
            raise DeliveryError(f"it was ended by signal {-status}")
        if status:
            raise DeliveryError(f"exit status {status}{SHELL_STATUS_CAUSES.get(status, '')}")

    def cancel(self) -> None:
        if (process := self._process) and process.poll() is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


class _RedirectRefuser(urllib.request.HTTPRedirectHandler):
    """urllib would repeat the POST as a GET without the record, and report success."""

    def redirect_request(self, *arguments: object, **keywords: object) -> None:
        return None


class WebhookReceiver(Receiver):
    """Posts each record as JSON, and expects a 2xx status.

    Args:
        url: Its user and password are sent with basic authentication.
        timeout_s: For connecting, and for each read and write.
    """

    name, option = "webhook", "--webhook"

    def __init__(self, url: SecretUrl, timeout_s: float = WEBHOOK_TIMEOUT_S) -> None:
        self._url, self._timeout_s = url, timeout_s
        self._opener = urllib.request.build_opener(_RedirectRefuser)

    def send_record(self, record: LogRecord) -> None:
        headers = {"Content-Type": "application/json", "User-Agent": f"nova-vad/{__version__}"}
        if authorization := self._url.encode_basic_auth():
            headers["Authorization"] = authorization
        url, body = self._url.reveal_without_credentials(), encode_record(record)
        request = urllib.request.Request(url, body, headers)
        try:
            self._opener.open(request, timeout=self._timeout_s).close()
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = describe_request_error(error, self._timeout_s)
            if isinstance(error, urllib.error.HTTPError):
                error.close()
                if 300 <= error.code < 400:
                    cause += "; redirects are not followed, so pass the final URL"
            raise DeliveryError(cause) from None


def create_receivers(command: str | None, webhook: str | None) -> list[Receiver]:
    """Create the receivers of a command line.

    Args:
        command: The value of `--on-event`.
        webhook: The value of `--webhook`: a URL, or `env:VARIABLE`.

    Returns:
        One receiver for each value that is not None.

    Raises:
        NovaError: If `command` is empty, or `webhook` is not an HTTP or HTTPS URL.
    """
    receivers: list[Receiver] = []
    if command is not None:
        if not command.strip():
            raise NovaError("--on-event is empty. Pass a command that reads JSON from stdin.")
        receivers.append(CommandReceiver(command))
    if webhook is not None:
        receivers.append(WebhookReceiver(parse_url(webhook, ("http", "https"), "--webhook")))
    return receivers
