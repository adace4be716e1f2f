"""The web app: the report's page with the panels added, its files, and the panels' API."""

import json
import re

from flask import Flask, abort, redirect, render_template, request, send_file
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from nova_vad.errors import NovaError, describe_error
from nova_vad.limits import MAX_TEXT_FILE_BYTES
from nova_vad.report.page import build_import_map
from nova_vad.server.access import AccessControl
from nova_vad.server.api import create_blueprint
from nova_vad.server.draft_api import create_draft_blueprint
from nova_vad.server.state import ServerState

PLAIN_TEXT_HEADERS = {"Content-Type": "text/plain; charset=utf-8"}
IMPORT_MAP_PATTERN = re.compile(r'(?<=<script type="importmap">)[^<]*')


def create_app(state: ServerState, access: AccessControl) -> Flask:
    """Create the web app.

    Args:
        state: The run and the drafts to serve.
        access: The token and the URL prefix.

    Returns:
        The Flask app.
    """
    app = Flask(__name__, static_url_path=f"{access.path}/app")
    # DEBUG is explicit, because FLASK_DEBUG would otherwise enable the debugger.
    app.config.update(DEBUG=False, MAX_CONTENT_LENGTH=MAX_TEXT_FILE_BYTES)
    access.register(app)
    for blueprint in (create_blueprint(state), create_draft_blueprint(state)):
        app.register_blueprint(blueprint, url_prefix=f"{access.path}/api")

    @app.get("/")
    def redirect_to_page() -> ResponseReturnValue:
        return redirect(f"{access.path}/?token={access.token}")

    @app.get(f"{access.path}/")
    @app.get(f"{access.path}/index.html")
    def get_page() -> ResponseReturnValue:
        state.refresh()
        run = state.run
        before, end, after = _replace_import_map(run.page).rpartition("</body>")
        tools = render_template("tools.html", run=run.id, store_key=state.draft_store.key)
        return before + tools + end + after

    @app.get(f"{access.path}/<path:name>")
    def get_report_file(name: str) -> ResponseReturnValue:
        return send_file(state.run.find_report_file(name) or abort(404))

    @app.errorhandler(HTTPException)
    def handle_http_error(error: HTTPException) -> ResponseReturnValue:
        return error.description or error.name, error.code or 500, PLAIN_TEXT_HEADERS

    @app.errorhandler(NovaError)
    @app.errorhandler(OSError)
    def handle_user_error(error: NovaError | OSError) -> ResponseReturnValue:
        return describe_error(error), 400, PLAIN_TEXT_HEADERS

    @app.errorhandler(ValidationError)
    def handle_validation_error(error: ValidationError) -> ResponseReturnValue:
        return f"The request to {request.endpoint} is malformed: {error}", 400, PLAIN_TEXT_HEADERS

    return app


def _replace_import_map(page: str) -> str:
    """Use the installed viewer modules, which the panels import, whichever version wrote `page`."""
    return IMPORT_MAP_PATTERN.sub(lambda _: json.dumps(build_import_map()), page, count=1)
