"""The default locations of the cache and the store."""

import os
from pathlib import Path

import platformdirs


def get_cache_directory() -> Path:
    """Return the user's cache directory for nova-vad."""
    return platformdirs.user_cache_path("nova-vad")


def get_store_directory(configured: Path | None) -> Path:
    """Return `configured`, else `NOVA_VAD_STORE`, else the store in the user's cache."""
    path = configured or os.environ.get("NOVA_VAD_STORE") or get_cache_directory() / "store"
    return Path(path).expanduser().absolute()
