"""Filling the store: finding entries, sharing work, resuming and progress."""
