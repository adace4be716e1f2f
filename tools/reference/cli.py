"""The command line's reference, from what `--help` prints."""

import re
from collections.abc import Iterator

from typer import Context
from typer.core import TyperArgument, TyperGroup, TyperOption
from typer.main import get_command

from nova_vad.cli import app
from tools.reference.markdown import escape_text, render_code_block, render_table


def list_commands(parent: Context) -> Iterator[Context]:
    """Yield the context of each command below the group `parent`, without the groups."""
    for name, command in parent.command.commands.items():
        context = Context(command, parent, name)
        if isinstance(command, TyperGroup):
            yield from list_commands(context)
        elif not command.hidden:
            yield context


def create_root_context() -> Context:
    """Return the context of `nova-vad` itself."""
    return Context(get_command(app), info_name="nova-vad")


def render_page() -> Iterator[str]:
    """Yield the Markdown blocks of cli.md."""
    root = create_root_context()
    commands = {
        context.command_path.removeprefix("nova-vad "): context for context in list_commands(root)
    }
    yield "# Command line"
    yield "`nova-vad COMMAND --help` prints the same, and `nova-vad --version` the version."
    yield escape_text(root.command.epilog)
    yield render_table(
        ["Command", "Purpose"],
        (
            [f"[`{name}`](#{name.replace(' ', '-')})", _get_help(context).partition("\n\n")[0]]
            for name, context in commands.items()
        ),
    )
    for name, context in commands.items():
        parameters = [parameter for parameter in context.command.params if not parameter.hidden]
        arguments = [_get_metavar(item) for item in parameters if isinstance(item, TyperArgument)]
        options = ["[OPTIONS]"] if len(arguments) < len(parameters) else []
        yield f"## `{name}`"
        yield _get_help(context)
        yield render_code_block("text", " ".join([context.command_path, *options, *arguments]))
        yield render_table(
            ["Argument or option", "Meaning"],
            (_describe_parameter(parameter, context) for parameter in parameters),
        )
        yield escape_text(context.command.epilog or "")


def _get_help(context: Context) -> str:
    return escape_text(context.command.help or "")


def _get_metavar(argument: TyperArgument) -> str:
    return argument.metavar or argument.name.upper()


def _describe_parameter(parameter: TyperArgument | TyperOption, context: Context) -> list[str]:
    declaration, help_text = parameter.get_help_record(context)
    if isinstance(parameter, TyperArgument):
        declaration = _get_metavar(parameter)
    # A table cell cannot hold `a|b` in a way that both GitHub and the site render.
    declaration = re.sub(r"(?<=\w)\|(?=\w)", ",", declaration)
    return [f"`{declaration}`", escape_text(help_text)]
