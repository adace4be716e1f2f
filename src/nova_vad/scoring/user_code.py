"""Load a function from a user's file, and locate the user's lines for error messages."""

import ast
import dis
import inspect
import symtable
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from nova_vad.errors import NovaError
from nova_vad.settings import FunctionReference
from nova_vad.utils.files import compute_digest

MAX_SOURCE_BYTES = 2**22
MAX_LISTED_FRAMES = 5
LIBRARY_DIRECTORIES = (
    Path(__file__).parents[1],
    *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")),
)


def read_source_files(reference: FunctionReference, method_name: str) -> dict[Path, bytes]:
    """Read a function's file, and the modules that it imports from its directory. Nothing runs.

    Args:
        reference: The function.
        method_name: For error messages.

    Returns:
        Each file's content, starting with that of `reference.path`.

    Raises:
        NovaError: If a file is unreadable or no valid Python, or the function is not defined.
    """
    sources: dict[Path, bytes] = {}
    pending_paths = [reference.path]
    try:
        while pending_paths:
            if (path := pending_paths.pop()) not in sources:
                sources[path] = _read_source(path, method_name)
                tree = ast.parse(sources[path], path)
                pending_paths += _find_local_imports(tree, reference.path.parent)
        source = decode_source(sources[reference.path])
        symbols = symtable.symtable(source, str(reference.path), "exec")
    except SyntaxError as error:
        raise _build_load_error(method_name, error) from None
    if reference.name not in symbols.get_identifiers() and "import *" not in source:
        functions = [symbol.get_name() for symbol in symbols.get_symbols() if symbol.is_namespace()]
        raise NovaError(
            f"The method {method_name}: {reference.path} defines no function {reference.name}. "
            f"It defines {', '.join(functions) or 'none'}."
        )
    return sources


def load_function(reference: FunctionReference, method_name: str) -> Callable[..., Any]:
    """Run a user's file as a new module, which may import the modules in its directory.

    Args:
        reference: The function.
        method_name: For error messages.

    Returns:
        The function.

    Raises:
        NovaError: As `read_source_files`, or if the file raises an exception.
    """
    source = read_source_files(reference, method_name)[reference.path]
    path = reference.path.absolute()
    module = ModuleType(f"nova_vad_method_{compute_digest([str(path), method_name])}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # where dataclasses and pickle look it up
    directory = str(path.parent)
    sys.path.insert(0, directory)  # as for a script
    try:
        # Not imported, because cached bytecode misses an edit of equal size within one second.
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise _build_load_error(method_name, error) from error
    finally:
        sys.path.remove(directory)
    if directory not in sys.path:
        sys.path.append(directory)  # for imports inside functions; last, so that it shadows none
    function = getattr(module, reference.name, None)
    if not callable(function):
        raise NovaError(
            f"The method {method_name}: {reference.name} in {reference.path} is not a function."
        )
    return function


def format_user_exception(error: BaseException) -> str:
    """Format an exception as Python does, but with only the innermost frames of the user's code."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<frozen")
        and not any(map(Path(frame.filename).is_relative_to, LIBRARY_DIRECTORIES))
    ]
    lines = traceback.format_list(frames[-MAX_LISTED_FRAMES:])
    return "".join(lines + traceback.format_exception_only(error)).rstrip()


def format_return_statement(function: Callable[..., Any]) -> str:
    """Format a function's `return` line as in a traceback, or its first line if it has several."""
    function = inspect.unwrap(getattr(function, "func", function))  # `func` of a partial
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    if code is None:
        return f"  {function!r}"
    lines = {op.line_number for op in dis.get_instructions(code) if op.opname == "RETURN_VALUE"}
    line = lines.pop() if len(lines) == 1 else code.co_firstlineno
    frame = traceback.FrameSummary(code.co_filename, line, code.co_name)
    return "".join(traceback.format_list([frame])).rstrip()


def _read_source(path: Path, method_name: str) -> bytes:
    if not path.is_file():
        raise NovaError(f"The method {method_name}: the file {path.absolute()} does not exist.")
    if path.stat().st_size > MAX_SOURCE_BYTES:
        raise NovaError(
            f"The method {method_name}: {path} exceeds the limit of {MAX_SOURCE_BYTES >> 20} MiB."
        )
    return path.read_bytes()


def _find_local_imports(tree: ast.AST, directory: Path) -> Iterator[Path]:
    """Yield each imported module in `directory`, and all files of each imported package there."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names = [node.module]
        else:
            continue
        for top_level_name in sorted({name.partition(".")[0] for name in names}):
            yield from directory.glob(f"{top_level_name}.py")
            yield from sorted(directory.glob(f"{top_level_name}/**/*.py"))


def _build_load_error(method_name: str, error: BaseException) -> NovaError:
    return NovaError(f"The method {method_name} cannot be loaded:\n{format_user_exception(error)}")
