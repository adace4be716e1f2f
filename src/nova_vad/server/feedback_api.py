"""The routes that dismiss an event and undo that. They write the run's feedback file."""

from typing import Any

from flask import Blueprint, request
from pydantic import BaseModel

from nova_vad.errors import NovaError
from nova_vad.events.placement import to_recording_event
from nova_vad.report.viewer_data import build_bank_data
from nova_vad.results.feedback import dismiss_event, get_feedback_path, undo_dismissal
from nova_vad.server.state import ServerState


class _DismissRequest(BaseModel):
    bank: str
    video: str  # the recording and the event's start in it, as the page has them
    start_s: float


class _UndoRequest(BaseModel):
    dismissal_id: str


def create_feedback_blueprint(state: ServerState) -> Blueprint:
    """Create the routes.

    Args:
        state: The run whose events are dismissed.

    Returns:
        The blueprint, to be registered on that of api.py.
    """
    blueprint = Blueprint("feedback", __name__)

    @blueprint.get("/events")
    def get_events() -> dict[str, Any]:
        """A saved detector's events under the current feedback, or None if the page has them."""
        saved = state.get_saved_results(request.args["bank"])
        current = state.run.feedback.apply(saved)
        if current.findings == saved.findings:
            return {"bank": None}
        return {"bank": build_bank_data(current.findings, current.footage)}

    @blueprint.post("/dismiss-event")
    def add_dismissal() -> dict[str, Any]:
        body = _DismissRequest.model_validate_json(request.get_data())
        results = state.get_results(body.bank)
        for event in (*results.findings.events, *results.findings.suppressed):
            recording_event = to_recording_event(event, results.run.files)
            if (recording_event.video, recording_event.start_s) == (body.video, body.start_s):
                row = dismiss_event(results.run, event)
                return {"dismissalId": row.id, "path": str(get_feedback_path(results.run))}
        raise NovaError("Nothing was dismissed, because that event has just changed.")

    @blueprint.post("/undo-dismissal")
    def remove_dismissal() -> dict[str, Any]:
        body = _UndoRequest.model_validate_json(request.get_data())
        undo_dismissal(state.run.results.run, body.dismissal_id)
        return {}

    return blueprint
