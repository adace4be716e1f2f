"""The routes that read a run's results. Responses are JSON, and errors are plain text."""

from typing import Any

from flask import Blueprint, abort, request

from nova_vad.report.details import DetailPacker
from nova_vad.server.change import build_change_data
from nova_vad.server.feedback_api import create_feedback_blueprint
from nova_vad.server.state import ServerState

MAX_SEARCH_HITS = 20
JsonObject = dict[str, Any]


def create_blueprint(state: ServerState) -> Blueprint:
    """Create the routes.

    Args:
        state: The run and the drafts that the routes read.

    Returns:
        The blueprint, to be registered under the API's URL prefix.
    """
    blueprint = Blueprint("api", __name__)
    blueprint.register_blueprint(create_feedback_blueprint(state))

    @blueprint.before_request
    def check_run_id() -> None:
        if request.args.get("run", state.run.id) != state.run.id:
            abort(409, "There has been a newer run. Reload the page; your edits are kept.")

    @blueprint.get("/search")
    def search() -> JsonObject:
        text, results = request.args["text"], state.run.results
        hits, encoder = results.search(text, MAX_SEARCH_HITS), results.run.encoder
        return {"hits": hits, "truncated": encoder.count_tokens([text])[0] > encoder.token_limit}

    @blueprint.get("/scores")
    def get_scores() -> JsonObject:
        """Rescore with the draft. The routes below then read these results."""
        return state.get_session(request.args["bank"]).score_draft()

    @blueprint.get("/explain")
    def explain() -> JsonObject:
        results = state.get_results(request.args["bank"])
        video, time_s = request.args["video"], request.args.get("at", type=float)
        if results.detector.kind == "reference":
            return dict(results.explain_reference(video, time_s))
        return dict(results.explain(video, time_s))

    @blueprint.get("/detail")
    def get_detail() -> JsonObject:
        """The curves of the recording that holds `video`, or of one `chunk` of it."""
        draft = state.get_session(request.args["bank"])
        results = draft.results
        name = results.run.files.get_recording(results.find_video(request.args["video"])).name
        previous = draft.baseline.recording_curves[name]
        packer = DetailPacker(results.footage.videos[name], results.bank.categories, previous)
        if "chunk" not in request.args:
            return packer.pack_detail()
        chunk = request.args.get("chunk", -1, type=int)
        if not 0 <= chunk < len(packer.chunk_starts):
            abort(404, f"{name} has no chunk {request.args['chunk']}.")
        return packer.pack_chunk(chunk)

    @blueprint.get("/change")
    def get_change() -> JsonObject:
        """A separate request, because the intervals take longer than the new curves."""
        draft = state.get_session(request.args["bank"])
        return build_change_data(*map(state.run.feedback.apply, (draft.baseline, draft.results)))

    return blueprint
