"""Write docs/reference/, or check that it is current."""

import argparse
import sys
from pathlib import Path

from tools.reference import cli, config, python

NOTICE = "<!-- Generated from the code by `make reference`. Do not edit. -->"
PAGES = {"cli.md": cli, "config.md": config, "python.md": python}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--check", action="store_true", help="fail if a page is outdated")
    arguments = parser.parse_args()
    for name, module in PAGES.items():
        path = arguments.directory / name
        text = "\n\n".join(filter(None, [*module.render_page(), NOTICE])) + "\n"
        if not arguments.check:
            path.write_text(text, encoding="utf-8")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            sys.exit(f"{path} is outdated. Run `make reference`.")


if __name__ == "__main__":
    main()
