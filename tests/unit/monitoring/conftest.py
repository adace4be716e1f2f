"""Fixtures that run `watch` in this process."""

from support.watch_fixtures import options, site  # noqa: F401
