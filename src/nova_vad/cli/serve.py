"""`nova-vad serve`."""

import socket
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode, urlsplit

from typer import Option

from nova_vad.cli.options import BankName, ResultsDirectory
from nova_vad.errors import format_bullet_list

if TYPE_CHECKING:
    from nova_vad.server.draft_store import DraftStore


def serve(
    results: ResultsDirectory,
    port: Annotated[
        int | None,
        Option(metavar="N", min=0, max=65535, help="Default: the first free one from 8765."),
    ] = None,
    bank: BankName = None,
) -> None:
    """Open the report as a web app, to search, explain moments and edit a bank."""
    from nova_vad.server.listening import run_server
    from nova_vad.server.state import ServerState

    state = ServerState(results, bank)
    with suppress(KeyboardInterrupt), run_server(state, port) as address:
        fragment = f"#{urlencode({'bank': state.run.results.detector.name})}" if bank else ""
        print(address + fragment, flush=True)
        port = urlsplit(address).port
        tunnel = f"ssh -L {port}:127.0.0.1:{port} {socket.gethostname()}"
        print(f"From another machine, first run: {tunnel}\nCtrl-C stops it.", file=sys.stderr)
        _print_unsaved_edits(state.draft_store)
        state.warm_up(state.run.results.bank.name)
        threading.Event().wait()
    with state.draft_store.lock:  # a save that is under way ends first
        _print_unsaved_edits(state.draft_store)


def _print_unsaved_edits(store: DraftStore) -> None:
    for draft in store.read().drafts.values():
        if edits := draft.merge_file().list_edits():
            heading = f"Unsaved edits to {draft.path}, kept in {store.path}:"
            print(f"\n{heading}\n{format_bullet_list(edits)}", file=sys.stderr)
