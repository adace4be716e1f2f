"""The LLM's instructions: Jinja templates, each of which `llm.templates` can override."""

from pathlib import Path

from nova_vad.errors import NovaError
from nova_vad.utils.yaml_files import read_text

TEMPLATE_DIRECTORY = Path(__file__).parent / "templates"


def read_templates(override_directory: Path | None = None) -> dict[str, str]:
    """Read the shipped templates and their overrides.

    Args:
        override_directory: Contains .txt files that replace the templates of the same name.

    Returns:
        The text of every template, by file name.

    Raises:
        NovaError: If `override_directory` has no template, or an unknown or unreadable one.
    """
    paths = {path.name: path for path in sorted(TEMPLATE_DIRECTORY.glob("*.txt"))}
    if override_directory:
        override_paths = {path.name: path for path in override_directory.glob("[!.]*.txt")}
        if not override_paths or override_paths.keys() - paths.keys():
            raise NovaError(
                f"llm.templates: the directory {override_directory} must contain one or more of "
                f"{', '.join(paths)}, but its .txt files are: "
                f"{', '.join(override_paths) or 'none'}."
            )
        paths |= override_paths
    return {name: read_text(path) for name, path in paths.items()}


class Instructions:
    """Renders templates in Jinja's sandbox.

    Args:
        templates: The result of `read_templates`.
        **shared_variables: Variables that every template can use.
    """

    def __init__(self, templates: dict[str, str], **shared_variables: object) -> None:
        # The Snakefile reads templates at every start; only LLM jobs need Jinja.
        import jinja2.sandbox

        self._environment = jinja2.sandbox.SandboxedEnvironment(
            loader=jinja2.DictLoader(templates),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
        )
        self._environment.globals.update(shared_variables)

    def render(self, name: str, **variables: object) -> str:
        """Render one template.

        Args:
            name: The template's file name without `.txt`.
            **variables: Variables that add to or override the shared ones.

        Returns:
            The text, without surrounding whitespace.

        Raises:
            NovaError: If the template has a syntax error or uses an undefined variable.
        """
        from jinja2 import TemplateError

        try:
            return self._environment.get_template(f"{name}.txt").render(variables).strip()
        except TemplateError as error:
            line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
            raise NovaError(f"Fix the LLM template {name}.txt{line}: {error}") from None
