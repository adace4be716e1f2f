"""Generates docs/reference/ from the help texts, config descriptions and docstrings."""
