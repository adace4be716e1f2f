"""Helpers for files, YAML, CSV, arrays and threads, independent of videos."""
