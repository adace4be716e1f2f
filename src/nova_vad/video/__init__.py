"""Decoding videos, and the times of their frames."""
