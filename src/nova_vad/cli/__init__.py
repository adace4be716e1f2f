"""The `nova-vad` command. Each command imports what it needs, so that `--help` answers at once."""

import sys
from typing import Annotated

import typer

from nova_vad import __version__, errors
from nova_vad.cli import (
    bank,
    compare,
    detect,
    dismiss,
    evaluate,
    explain,
    export,
    init,
    render,
    search,
    serve,
    store,
    watch,
)
from nova_vad.errors import NovaError, UnexpectedError
from nova_vad.utils.gc_tuning import reduce_gc_frequency

app = typer.Typer(
    help="Training-free zero-shot video anomaly detection.",
    epilog="Exit status: 0 done, 1 a problem that the message names, 2 wrong usage, "
    "3 an unexpected failure, 130 interrupted, 143 terminated.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(detect.detect)
app.command()(watch.watch)
app.command()(dismiss.dismiss)
app.command()(explain.explain)
app.command()(search.search)
app.command()(serve.serve)
app.command()(compare.compare)
app.command()(compare.history)
app.command()(evaluate.evaluate)
app.command()(render.render)
app.command()(export.export)
app.command()(init.init)
app.add_typer(bank.app, name="bank")
app.add_typer(store.app, name="store")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"nova-vad {__version__}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    reduce_gc_frequency()
    try:
        app(prog_name="nova-vad")
    except (NovaError, OSError) as error:
        print(f"Error: {errors.describe_error(error)}", file=sys.stderr)
        sys.exit(3 if isinstance(error, UnexpectedError) else 1)
