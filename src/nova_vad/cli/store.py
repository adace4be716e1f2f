"""`nova-vad store`."""

from collections import Counter
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from nova_vad.cli.options import StoreDirectory
from nova_vad.errors import NovaError, format_bullet_list

app = Typer(help="List, verify and prune the store of embeddings.", no_args_is_help=True)


@app.command("list")
def list_entries(directory: StoreDirectory = None) -> None:
    """Show each entry with its size, frames, model and video."""
    from nova_vad.store.maintenance import inspect_entry, open_existing_store
    from nova_vad.store.names import get_recorded_key

    store, sizes_mb = open_existing_store(directory), []
    keys = {path: get_recorded_key(path) for path in store.list_entries()}
    key_width = max(map(len, keys.values()), default=0)
    for path, key in keys.items():
        try:
            sizes_mb.append(path.stat().st_size / 1e6)
        except OSError:  # deleted concurrently, or inaccessible
            sizes_mb.append(0)
        state, summary = inspect_entry(path, verify=False)
        description = summary if state == "sound" else state
        print(f"{key:<{key_width}} {sizes_mb[-1]:8.1f} MB  {description}")
    print(f"{len(sizes_mb)} entries, {sum(sizes_mb):.1f} MB, in {store.root}")


@app.command()
def verify(directory: StoreDirectory = None) -> None:
    """Read and check every entry. The exit status is 1 unless all are sound."""
    from nova_vad.store.maintenance import inspect_entry, open_existing_store

    state_counts: Counter[str] = Counter()
    for state, error_message in map(inspect_entry, open_existing_store(directory).list_entries()):
        state_counts[state] += 1
        if state != "sound":
            print(error_message)
    print(
        ", ".join(f"{state_counts[state]} {state}" for state in ("sound", "damaged", "unchecked"))
    )
    raise Exit(int(state_counts.total() > state_counts["sound"]))


@app.command()
def prune(
    entries: Annotated[
        list[str] | None, Argument(metavar="ENTRY", help="Names from `store list`.")
    ] = None,
    directory: StoreDirectory = None,
    yes: Annotated[bool, Option("--yes", help="Remove the files that are shown.")] = False,
) -> None:
    """Show abandoned temporary files, damaged entries and named entries; remove them with --yes.

    Temporary files are abandoned after a day, and checkpoints after 14 days. An entry that cannot
    be checked is removed only if you name it.
    """
    from nova_vad.store.maintenance import find_removable_files, open_existing_store

    has_removable_files, error_messages = False, []
    for path, reason in find_removable_files(open_existing_store(directory), entries or []):
        has_removable_files = True
        try:
            if yes:
                path.unlink(missing_ok=True)
            print(f"{'removed' if yes else 'would remove'} {path} ({reason})")
        except OSError as error:
            error_messages.append(f"{path}: {error.strerror}")
    if error_messages:
        raise NovaError(
            "Failed to remove these files. Ask their owners to remove them:\n"
            + format_bullet_list(error_messages)
        )
    if not has_removable_files:
        print("Nothing to remove.")
    elif not yes:
        print("Nothing was removed. Add --yes to remove these files.")
