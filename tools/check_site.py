"""Fail if a page of the built site links to a file that the site lacks.

Zensical checks links to pages, anchors and images, but not to other files, nor its navigation.
"""

import html
import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

LINK = re.compile(r'<a\s[^>]*\bhref="([^"]*)"')


def find_broken_links(site_directory: Path) -> list[str]:
    """Return `PAGE: LINK` for each relative link whose target is not a file."""
    broken_links = set()
    for page in site_directory.rglob("*.html"):
        for link in LINK.findall(page.read_text(encoding="utf-8")):
            url = urlsplit(html.unescape(link))
            is_relative = url.path and not url.scheme and not url.path.startswith("/")
            target = page.parent / unquote(url.path)
            if is_relative and not (target.is_file() or (target / "index.html").is_file()):
                broken_links.add(f"{page}: {link}")
    return sorted(broken_links)


if __name__ == "__main__":
    if broken_links := find_broken_links(Path(sys.argv[1])):
        sys.exit(
            "\n".join(["These targets are missing, or excluded by zensical.toml:", *broken_links])
        )
