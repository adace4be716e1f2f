"""The routes that read and modify drafts. They need no encoder, and work across reruns."""

from pathlib import Path
from typing import Annotated, Any

from flask import Blueprint, Response, jsonify, request
from pydantic import AfterValidator, BaseModel, Field

from nova_vad.banks.pools import Categories, normalize_categories
from nova_vad.errors import NovaError
from nova_vad.server.bank_file import is_shipped
from nova_vad.server.draft import Draft
from nova_vad.server.state import ServerState

_Text = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]


class _Category(BaseModel):
    name: _Text
    anomaly: list[_Text]
    normal: list[_Text]


class _DraftRequest(BaseModel):
    bank: str


class _EditRequest(_DraftRequest):
    id: Annotated[str, Field(max_length=100)]
    base: list[_Category]
    edited: list[_Category]


class _DiscardRequest(_DraftRequest):
    version: str


class _DismissRequest(_DraftRequest):
    conflicts: list[str] = []  # those that the page shows


class _SaveRequest(_DismissRequest):
    as_copy: bool = False


class _SaveOtherRequest(_DraftRequest):
    path: Path


def create_draft_blueprint(state: ServerState) -> Blueprint:
    """Create the routes, each of which responds with the bank's current draft.

    Args:
        state: The drafts that the routes read and modify.

    Returns:
        The blueprint, to be registered under the API's URL prefix.
    """
    blueprint = Blueprint("drafts", __name__)

    @blueprint.get("/draft")
    def get_draft() -> Response:
        bank = request.args["bank"]
        response = jsonify(_serialize_draft(state, bank))
        response.add_etag()  # the page polls this route
        response.make_conditional(request)
        response.call_on_close(lambda: state.warm_up(bank))
        return response

    @blueprint.post("/edit")
    def edit_draft() -> dict[str, Any]:
        body = _EditRequest.model_validate_json(request.get_data())
        base, edited = _index_categories(body.base), _index_categories(body.edited)
        state.get_session(body.bank).apply_edit(body.id, base, edited)
        return _serialize_draft(state, body.bank)

    @blueprint.post("/dismiss")
    def dismiss_conflicts() -> dict[str, Any]:
        body = _DismissRequest.model_validate_json(request.get_data())
        state.get_session(body.bank).dismiss_conflicts(body.conflicts)
        return _serialize_draft(state, body.bank)

    @blueprint.post("/discard")
    def discard_draft() -> dict[str, Any]:
        body = _DiscardRequest.model_validate_json(request.get_data())
        state.get_session(body.bank).discard_draft(body.version)
        return _serialize_draft(state, body.bank)

    @blueprint.post("/save")
    def save_draft() -> dict[str, Any]:
        body = _SaveRequest.model_validate_json(request.get_data())
        state.get_session(body.bank).save_draft(body.as_copy, body.conflicts)
        return _serialize_draft(state, body.bank)

    @blueprint.post("/save-other")
    def save_other_draft() -> dict[str, Any]:
        """Save a copy of a draft whose bank is no longer part of the run."""
        body = _SaveOtherRequest.model_validate_json(request.get_data())
        with state.draft_store.update() as stored:
            if (draft := stored.drafts.pop(body.path, None)) is None:
                raise NovaError(f"There are no unsaved edits to {body.path}.")
            copy_path = draft.merge_file().save(as_copy=True).path
        return _serialize_draft(state, body.bank) | {"savedPath": str(copy_path)}

    return blueprint


def _index_categories(categories: list[_Category]) -> Categories:
    """Omit blank sentences, and join categories of one name so that neither is lost."""
    indexed: Categories = {}
    for category in categories:
        pools = indexed.setdefault(category.name, {"anomaly": [], "normal": []})
        for side, sentences in pools.items():
            sentences.extend(filter(None, getattr(category, side)))
    return normalize_categories(indexed)


def _serialize_draft(state: ServerState, bank: str) -> dict[str, Any]:
    session = state.get_session(bank)
    draft, validation_error = session.read_draft(), None
    try:
        draft.build_text()
    except NovaError as error:
        validation_error = str(error)
    return {
        "name": session.baseline.bank.name,
        "version": draft.version,
        "feedbackVersion": state.run.feedback.read_version(),
        "categories": [{"name": name, **pools} for name, pools in draft.categories.items()],
        "path": str(draft.path),
        "isShipped": is_shipped(draft.path),
        "isCopy": draft.path.resolve() != draft.source.resolve(),
        "isUnsaved": draft.is_unsaved,
        "conflicts": draft.conflicts,
        "fileError": draft.file_error,
        "validationError": validation_error,
        "runNotice": state.describe_newer_run(request.args.get("run", state.run.id)),
        "otherDrafts": _list_other_drafts(state, draft),
    }


def _list_other_drafts(state: ServerState, current: Draft) -> list[dict[str, str | None]]:
    """List the other unsaved drafts. `bank` is None if no bank of the run opens the draft."""
    stored = state.draft_store.read()
    bank_names = {
        draft.path: name
        for name, bank in state.run.results.run.manifest.banks.items()
        if (draft := stored.find_draft(bank.source, bank.source))
    }
    return [
        {"path": str(path), "bank": bank_names.get(draft.path)}
        for path, draft in stored.drafts.items()
        if draft.path != current.path and draft.merge_file().is_unsaved
    ]
