"""Access control: accept only same-origin requests that carry the server's token.

Browsers send a cookie of 127.0.0.1 to every port, including the servers of a node's other users.
The cookie is therefore scoped to a random path, which prefixes every route.
"""

import re
import secrets

from flask import Flask, Response, abort, request

# Any port is accepted, because `ssh -L` may forward from a different one.
LOOPBACK_HOST_PATTERN = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
SECURITY_HEADERS = {
    "Cache-Control": "private, no-cache",
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' data: blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class AccessControl:
    """The random token and URL prefix of one server."""

    def __init__(self) -> None:
        self.token = secrets.token_hex(24)
        self.path = f"/{secrets.token_hex(12)}"

    def register(self, app: Flask) -> None:
        """Check every request, and add the security headers and the cookie to responses.

        Args:
            app: The app to protect.
        """
        app.before_request(self._check_request)
        app.after_request(self._set_response_headers)

    def _check_request(self) -> None:
        host = request.headers.get("Host", "")
        if not LOOPBACK_HOST_PATTERN.fullmatch(host):
            abort(403, "Open this server as 127.0.0.1 or localhost, through `ssh -L` if need be.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "Other sites may not use this server.")
        if not (self._is_token(request.args.get("token")) or self._has_cookie()):
            abort(403, "Open the address that `nova-vad serve` printed, with its token.")

    def _set_response_headers(self, response: Response) -> Response:
        response.headers.update(SECURITY_HEADERS)
        if response.status_code < 400 and self._is_token(request.args.get("token")):
            response.set_cookie(
                _get_cookie_name(), self.token, path=self.path, httponly=True, samesite="Lax"
            )
        return response

    def _has_cookie(self) -> bool:
        return any(map(self._is_token, request.cookies.getlist(_get_cookie_name())))

    def _is_token(self, candidate: str | None) -> bool:
        return secrets.compare_digest((candidate or "").encode(), self.token.encode())


def _get_cookie_name() -> str:
    return f"nova-vad-{request.environ['SERVER_PORT']}"
